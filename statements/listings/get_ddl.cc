// GET_DDL, and the CREATE statements of the core kinds of object.
#include "statements/listings/get_ddl.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "catalog/routine_details.h"
#include "functions/arguments.h"
#include "functions/vectorize.h"
#include "parser/respelling.h"
#include "parser/routines.h"
#include "parser/secrets.h"
#include "planner/binder/view_details.h"
#include "session/engine.h"
#include "session/objects.h"
#include "session/sequences.h"
#include "session/session.h"
#include "session/statement_run.h"
#include "statements/register.h"
#include "statements/tables/table_details.h"
#include "statements/tables/tables.h"
#include "types/decimal.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

using ConstraintKind = ast::Constraint::Kind;

// In an order in which the objects of a schema can be created.
constexpr ObjectKind kKinds[] = {
    ObjectKind::kDatabase,        ObjectKind::kSchema,
    ObjectKind::kSequence,        ObjectKind::kMaskingPolicy,
    ObjectKind::kRowAccessPolicy, ObjectKind::kTag,
    ObjectKind::kFileFormat,      ObjectKind::kStage,
    ObjectKind::kSecret,          ObjectKind::kConnection,
    ObjectKind::kSource,          ObjectKind::kTable,
    ObjectKind::kExternalTable,   ObjectKind::kView,
    ObjectKind::kDynamicTable,    ObjectKind::kUserFunction,
    ObjectKind::kProcedure,       ObjectKind::kPipe,
    ObjectKind::kStream,          ObjectKind::kTask,
    ObjectKind::kAlert,           ObjectKind::kDataMetric,
    ObjectKind::kWarehouse,
};

using OptionTexts = std::map<std::string, std::optional<std::string>>;

std::optional<std::string> FlagText(std::optional<bool> flag) {
  if (!flag) return std::nullopt;
  return *flag ? "true" : "false";
}

// Those of the kind's own options that are set, the object's parameters and its clustering key, in
// order of their names.
std::string OptionClauses(const Object& object, OptionTexts options = {}) {
  options["cluster_by"] = object.cluster_by;
  for (const auto& [name, value] : object.parameters) {
    options[name] = ParseDecimal(value, 0) ? value : SqlString(value);
  }
  std::string text;
  for (const auto& [name, value] : options) {
    if (value)
      text += name == "cluster_by" ? " cluster by " + *value : Concat(" ", name, " = ", *value);
  }
  return text + CommentClause(object);
}

// The DDL must not lose a policy in silence, so it names even one that has been dropped.
std::string PolicyName(const PolicyUse& use, const Catalog& catalog) {
  const ObjectPtr policy = catalog.Find(use.policy);
  return policy ? catalog.QualifiedName(*policy) : "unknown_policy";
}

std::string ColumnsOfPolicy(const PolicyUse& use) {
  const auto append = [](std::string* out, const std::string& name) { *out += SqlName(name); };
  return Concat("(", absl::StrJoin(use.columns, ", ", append), ")");
}

std::string ContainerDdl(const Object& container, const std::string& name,
                         const Catalog& /*catalog*/) {
  return Concat(CreateHead(container, name),
                container.access.is_managed ? " with managed access" : "",
                OptionClauses(container));
}

std::string SequenceDdl(const Object& sequence, const std::string& name,
                        const Catalog& /*catalog*/) {
  const auto& details = sequence.As<SequenceDetails>();
  OptionTexts options;
  if (details.start) options["start"] = Concat(*details.start);
  if (details.increment) options["increment"] = Concat(*details.increment);
  return CreateHead(sequence, name) + OptionClauses(sequence, options);
}

std::string ColumnText(const Column& column, const Object& table, const Catalog& catalog) {
  const bool is_collated_by_default = DefaultCollation(table, catalog) != kNoCollation;
  const Type type = column.type();
  const bool is_plain_integer = type == Type::Integer();
  // In a column list, these two words start something else.
  const bool is_keyword = column.name == "like" || column.name == "constraint";
  std::string text = Concat(is_keyword ? Quoted(column.name) : SqlName(column.name), " ",
                            is_plain_integer ? "INT" : column.TypeText());
  if (is_collated_by_default && type.id == TypeId::kText && !type.IsCollated())
    text += " COLLATE ''";
  if (!column.computed.empty()) text += " as " + column.computed.text;
  if (column.not_null) text += " not null";
  if (!column.default_value.empty()) text += " default " + column.default_value.text;
  if (column.identity_sequence != 0) {
    const ast::Identity identity = IdentityOf(column, catalog);
    text += Concat(" autoincrement start ", identity.start, " increment ", identity.increment);
  }
  return text + MaskClause(column, table, catalog) + CommentClause(column);
}

std::string ConstraintBody(const Constraint& constraint, const Object& table) {
  std::vector<std::string> names;
  for (const StoredColumnId id : constraint.columns) {
    names.push_back(SqlName(table.ColumnWithId(id)->name));
  }
  const std::string columns = Concat("(", absl::StrJoin(names, ", "), ")");
  switch (constraint.kind) {
    case ConstraintKind::kPrimaryKey:
      return "primary key " + columns;
    case ConstraintKind::kUnique:
      return "unique " + columns;
    case ConstraintKind::kForeignKey:
      return Concat("foreign key ", columns, " references ", constraint.references);
    case ConstraintKind::kCheck:
      return Concat("check (", constraint.check.text, ")");
  }
  FRESHET_UNREACHABLE();
}

std::string TableDdl(const Object& table, const std::string& name, const Catalog& catalog) {
  if (IsForeignIceberg(table)) {
    return Concat(CreateHead(table, name), IcebergClauses(table, catalog),
                  RowPolicyClause(table, catalog), OptionClauses(table));
  }
  std::vector<std::string> lines;
  for (const Column& column : table.columns) lines.push_back(ColumnText(column, table, catalog));
  for (const Constraint& constraint : table.constraints) {
    lines.push_back(
        (constraint.name.empty() ? "" : Concat("constraint ", SqlName(constraint.name), " ")) +
        ConstraintBody(constraint, table));
  }
  const auto& details = table.As<TableDetails>();
  const OptionTexts options = {
      {"change_tracking", FlagText(details.change_tracking)},
      {"enable_schema_evolution", FlagText(details.enable_schema_evolution)}};
  return Concat(CreateHead(table, name), " (\n  ", absl::StrJoin(lines, ",\n  "), "\n)",
                IcebergClauses(table, catalog), RowPolicyClause(table, catalog),
                OptionClauses(table, options));
}

std::string ViewDdl(const Object& view, const std::string& name, const Catalog& catalog) {
  std::string text = CreateHead(view, name);
  const auto& details = view.As<ViewDetails>();
  if (details.has_column_list || !view.access.masks.empty()) {
    std::vector<std::string> columns;
    for (const Column& column : view.columns) {
      columns.push_back(SqlName(column.name) + MaskClause(column, view, catalog) +
                        CommentClause(column));
    }
    text += Concat(" (", absl::StrJoin(columns, ", "), ")");
  }
  text += RowPolicyClause(view, catalog);
  text += OptionClauses(view, {{"change_tracking", FlagText(details.change_tracking)}});
  return Concat(text, " as\n", view.definition.text);
}

// The object with its strings as this session would have to write them. The statements in a
// procedure, task or pipe stay as they are, since their options have escapes of their own.
Object SpelledFor(const StatementRun& run, Object object) {
  const Settings& settings = run.session().settings();
  const bool is_standard = settings.conventions().standard_conforming_strings;
  const auto respell = [](StoredSql& sql, bool to_standard) {
    sql.text = RespellStrings(sql.text, sql.standard_conforming_strings, to_standard);
    sql.standard_conforming_strings = to_standard;
  };
  const auto escape = [&](std::string& text) {
    if (!is_standard) absl::StrReplaceAll({{"\\", "\\\\"}}, &text);
  };
  for (auto& [name, value] : object.parameters) escape(value);
  if (const auto& string_literals = HooksOf(object.kind, run).string_literals) {
    for (std::string* text : string_literals(object)) escape(*text);
  }
  if (object.frozen_where) {
    object.frozen_where = RespellStrings(
        *object.frozen_where, object.definition.standard_conforming_strings, is_standard);
  }
  if (IsRelation(object.kind)) respell(object.definition, is_standard);
  if (object.kind == ObjectKind::kUserFunction && !object.As<RoutineDetails>().has_handler()) {
    respell(object.definition, settings.body_conventions().standard_conforming_strings);
  }
  if (object.comment) escape(*object.comment);
  for (auto& [tag, value] : object.tags) escape(value);
  for (Column& column : object.columns) {
    respell(column.default_value, is_standard);
    respell(column.computed, is_standard);
    if (column.comment) escape(*column.comment);
    for (auto& [tag, value] : column.tags) escape(value);
  }
  for (Constraint& constraint : object.constraints) respell(constraint.check, is_standard);
  return object;
}

// Tags are set by statements of their own, since a schema may have one that it holds itself.
std::string TagStatements(const Object& object, const std::string& name, bool is_qualified,
                          const Catalog& catalog) {
  const std::string signature = object.name.substr(object.BareName().size());
  std::string text;
  const auto add = [&](const TagValues& tags, const std::string& place) {
    for (const auto& [id, value] : tags) {
      const ObjectPtr tag = catalog.Find(id);
      if (!tag) continue;
      const bool is_near = tag->parent == object.parent || tag->parent == object.id;
      text +=
          Concat("\nalter ", ast::KindName(object.kind), " ", name, signature, place, " set tag ",
                 is_near && !is_qualified ? SqlName(tag->name) : catalog.QualifiedName(*tag), " = ",
                 SqlString(value), ";");
    }
  };
  add(object.tags, "");
  for (const Column& column : object.columns)
    add(column.tags, " modify column " + SqlName(column.name));
  return text;
}

std::vector<ObjectPtr> ContentsInOrder(const Object& object, const Resolver& resolver) {
  if (IsRelation(object.kind)) return {};
  std::vector<ObjectPtr> children = resolver.Children(object.id);
  std::erase_if(children, [&](const ObjectPtr& child) {
    return IsInformationSchema(*child) || !resolver.ShowsDefinition(*child) || child->fed_by != 0;
  });
  // Views, functions and dynamic tables may read each other, so they stay in order of creation.
  std::ranges::stable_sort(children, {}, [](const ObjectPtr& child) {
    const bool is_view =
        child->kind == ObjectKind::kView || child->kind == ObjectKind::kUserFunction;
    return std::ranges::find(kKinds, is_view ? ObjectKind::kDynamicTable : child->kind);
  });
  return children;
}

// The object's statement, and then those of all that it contains.
void AppendDdl(const Object& object, bool is_qualified, const StatementRun& run, std::string& out) {
  const Catalog& catalog = run.catalog();
  const auto& ddl = HooksOf(object.kind, run).ddl;
  if (!ddl) throw Unsupported("GET_DDL of " + object.Label());
  Object bare = object;
  bare.name = object.BareName();
  const std::string name = is_qualified ? catalog.QualifiedName(bare) : SqlName(bare.name);
  const Object spelled = SpelledFor(run, object);
  out += Concat(out.empty() ? "" : "\n\n", ddl(spelled, name, catalog), ";");
  for (const ObjectPtr& child : ContentsInOrder(object, run.resolver()))
    AppendDdl(*child, is_qualified, run, out);
  out += TagStatements(spelled, name, is_qualified, catalog);
}

ObjectKind KindNamed(Text name) {
  const std::string words = absl::StrReplaceAll(ToLower(name), {{"iceberg_", ""}, {"_", " "}});
  const auto* found = std::ranges::find(kKinds, words, ast::KindName);
  if (found != std::end(kKinds)) return *found;
  throw InvalidArgument(Concat("GET_DDL knows no kind of object ", QuotedValue(name)));
}

ObjectPtr ObjectForDdl(Text kind, Text name, const StatementRun& run) {
  const Resolver resolver = run.resolver();
  const NameScope scope = run.session().scope();
  const bool is_policy = EqualsIgnoreCase(kind, "policy");
  ObjectKind wanted = is_policy ? ObjectKind::kMaskingPolicy : KindNamed(kind);
  const ast::ObjectName parsed =
      ast::IsRoutine(wanted) ? ParseRoutineName(name) : ParseObjectName(name);
  if (is_policy && resolver.Find(ObjectKind::kRowAccessPolicy, parsed, scope)) {
    wanted = ObjectKind::kRowAccessPolicy;
  }
  ObjectPtr object = resolver.Get(wanted, parsed, scope, privilege::kAny);
  if (resolver.ShowsDefinition(*object)) return object;
  throw resolver.Denied(*object,
                        object->access.is_secure ? privilege::kOwnership : privilege::kMonitor);
}

std::string GetDdl(KernelScope& scope, Text kind, Text name, bool is_qualified) {
  const StatementRun& run = StatementRun::Of(scope.call().context);
  std::string text;
  try {
    AppendDdl(*ObjectForDdl(kind, name, run), is_qualified, run, text);
  } catch (SqlError& error) {
    error.WithoutPosition();
    throw;
  }
  return WithoutSecrets(text);
}

}  // namespace

std::string CreateHead(const Object& object, const std::string& name) {
  const char* lifetime = object.is_transient ? "transient " : "";
  if (object.session != 0) lifetime = "temporary ";
  std::string kind(ast::KindName(object.kind));
  if (object.iceberg) kind.insert(kind.find("table"), "iceberg ");
  return Concat("create or replace ", object.access.is_secure ? "secure " : "", lifetime, kind, " ",
                name);
}

std::string IcebergClauses(const Object& table, const Catalog& catalog) {
  if (!table.iceberg) return "";
  const auto name_of = [&](ObjectId id) {
    const ObjectPtr object = catalog.Find(id);
    return object ? SqlName(object->name) : "dropped";
  };
  std::string text;
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) text += Concat(" ", option, " = ", SqlString(value));
  };
  const IcebergOptions& options = *table.iceberg;
  add("catalog", IsManagedIceberg(table) ? "SNOWFLAKE" : name_of(options.catalog_integration));
  add("external_volume", name_of(options.volume));
  add("base_location", options.base_location);
  add("catalog_namespace", options.catalog_namespace);
  add("catalog_table_name", options.catalog_table_name);
  return text + (options.auto_refresh ? " auto_refresh = true" : "");
}

std::string MaskClause(const Column& column, const Object& relation, const Catalog& catalog) {
  const PolicyUse* mask = relation.access.MaskOf(column.name);
  if (mask == nullptr) return "";
  return Concat(" with masking policy ", PolicyName(*mask, catalog),
                mask->columns.size() > 1 ? " using " + ColumnsOfPolicy(*mask) : "");
}

std::string RowPolicyClause(const Object& relation, const Catalog& catalog) {
  const std::optional<PolicyUse>& use = relation.access.row_policy;
  if (!use) return "";
  return Concat(" with row access policy ", PolicyName(*use, catalog), " on ",
                ColumnsOfPolicy(*use));
}

std::string CommentClause(const Object& object) {
  return object.comment ? " comment = " + SqlString(*object.comment) : "";
}

std::string CommentClause(const Column& column) {
  return column.comment ? " comment " + SqlString(*column.comment) : "";
}

void RegisterGetDdl(Engine& engine) {
  Handlers& handlers = engine.handlers();
  handlers.Kind(ObjectKind::kDatabase).ddl = ContainerDdl;
  handlers.Kind(ObjectKind::kSchema).ddl = ContainerDdl;
  handlers.Kind(ObjectKind::kSequence).ddl = SequenceDdl;
  handlers.Kind(ObjectKind::kTable).ddl = TableDdl;
  handlers.Kind(ObjectKind::kView).ddl = ViewDdl;
  engine.functions().Add({
      .name = "get_ddl",
      .volatility = Volatility::kSession,
      .defaults = {Value::Boolean(false)},
      .kernel = Vectorize([](KernelScope& scope, Text kind, Text name, bool is_qualified) {
        return GetDdl(scope, kind, name, is_qualified);
      }),
  });
}

}  // namespace freshet
