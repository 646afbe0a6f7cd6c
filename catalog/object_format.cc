#include "catalog/object_format.h"

#include "storage/bytes.h"
#include "storage/tagged_fields.h"
#include "types/strings.h"

namespace freshet {

// These numbers are stored.
static_assert(static_cast<int>(Dialect::kPostgres) == 1 && static_cast<int>(NameCase::kUpper) == 1);
static_assert(static_cast<int>(ast::Constraint::Kind::kCheck) == 3);

template <>
struct TagsOf<StoredSql> {
  static void Visit(const auto& tag) {
    tag("text", &StoredSql::text);
    tag("dialect", &StoredSql::dialect);
    tag("standard_conforming_strings", &StoredSql::standard_conforming_strings);
    tag("name_case", &StoredSql::name_case);
    tag("labels_by_text", &StoredSql::labels_by_text);
  }
};

template <>
struct TagsOf<StoredColumn> {
  static void Visit(const auto& tag) {
    tag("id", &StoredColumn::id);
    tag("type", &StoredColumn::type);
    tag("fill", &StoredColumn::fill);
  }
};

template <>
struct TagsOf<Column> {
  static void Visit(const auto& tag) {
    tag("name", &Column::name);
    tag("stored", &Column::stored);
    tag("not_null", &Column::not_null);
    tag("default_value", &Column::default_value);
    tag("identity_sequence", &Column::identity_sequence);
    tag("computed", &Column::computed);
    tag("comment", &Column::comment);
    tag("is_evolved", &Column::is_evolved);
    tag("is_quoted", &Column::is_quoted);
    tag("is_inferred", &Column::is_inferred);
    tag("tags", &Column::tags);
    tag("structure", &Column::structure);
  }
};

template <>
struct TagsOf<Constraint> {
  static void Visit(const auto& tag) {
    tag("kind", &Constraint::kind);
    tag("name", &Constraint::name);
    tag("columns", &Constraint::columns);
    tag("references", &Constraint::references);
    tag("check", &Constraint::check);
  }
};

template <>
struct TagsOf<MetricUse> {
  static void Visit(const auto& tag) {
    tag("function", &MetricUse::function);
    tag("columns", &MetricUse::columns);
    tag("other_tables", &MetricUse::other_tables);
    tag("expectations", &MetricUse::expectations);
    tag("is_suspended", &MetricUse::is_suspended);
  }
};

template <>
struct TagsOf<Object> {
  static void Visit(const auto& tag) {
    tag("id", &Object::id);
    tag("parent", &Object::parent);
    tag("name", &Object::name);
    tag("is_quoted", &Object::is_quoted);
    tag("session", &Object::session);
    tag("is_transient", &Object::is_transient);
    tag("created_on", &Object::created_on);
    tag("created_after", &Object::created_after);
    tag("altered_on", &Object::altered_on);
    tag("comment", &Object::comment);
    tag("columns", &Object::columns);
    tag("last_column_id", &Object::last_column_id);
    tag("constraints", &Object::constraints);
    tag("definition", &Object::definition);
    tag("frozen_where", &Object::frozen_where);
    tag("cluster_by", &Object::cluster_by);
    tag("parameters", &Object::parameters);
    tag("tags", &Object::tags);
    tag("metrics", &Object::metrics);
    tag("metric_schedule", &Object::metric_schedule);
    tag("access", &Object::access);
    tag("fed_by", &Object::fed_by);
    tag("why_unreadable", &Object::why_unreadable);
    tag("iceberg", &Object::iceberg);
  }
};

ObjectKind StoredKindNamed(std::string_view name) {
  for (const ObjectKind kind : ast::StoredKinds()) {
    if (ast::KindName(kind) == name) return kind;
  }
  throw SqlError(SqlState::kDataCorrupted, "the catalog holds the unknown kind " + Quoted(name));
}

std::string EncodeObject(const Object& object) {
  ByteWriter out;
  out.String(ast::KindName(object.kind)).String(object.details.Encode());
  return out.String(EncodeTagged(object)).Take();
}

Object DecodeObject(std::string_view bytes) {
  ByteReader in(bytes);
  const ObjectKind kind = StoredKindNamed(in.String());
  const std::string_view details = in.String();
  auto object = DecodeTagged<Object>(in.String());
  object.kind = kind;
  object.details = Details(std::string(details));
  return object;
}

}  // namespace freshet
