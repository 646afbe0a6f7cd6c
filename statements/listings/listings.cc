// What SHOW and DESCRIBE tell of the core kinds of object.
#include <algorithm>
#include <utility>

#include "catalog/resolver.h"
#include "catalog/retention.h"
#include "planner/outside_tables.h"
#include "session/engine.h"
#include "session/objects.h"
#include "session/sequences.h"
#include "session/session.h"
#include "session/shown_names.h"
#include "session/statement_run.h"
#include "statements/listings/show.h"
#include "statements/parameters.h"
#include "statements/query.h"
#include "statements/register.h"
#include "statements/tables/table_details.h"
#include "statements/tables/tables.h"
#include "types/strings.h"

namespace freshet {
namespace {

using ConstraintKind = ast::Constraint::Kind;

constexpr Type kText = TypeId::kText;

Listing OneRowEach(Fields columns, Row (*row_of)(const Object&, StatementRun&)) {
  return {std::move(columns), [row_of](const Object& object, StatementRun& run) {
            return std::vector<Row>{row_of(object, run)};
          }};
}

Value YesOrNo(bool flag) { return Value::String(flag ? "Y" : "N"); }

Value RecordedOr(const Object& object, std::string_view key, const char* fallback) {
  const TextByName& values = object.As<RecordedOptions>().values;
  const auto found = values.find(key);
  return Value::String(found == values.end() ? fallback : found->second);
}

Value CommentOf(const Object& object) { return Value::String(object.comment.value_or("")); }

Value KindOf(const Object& object) {
  if (object.session != 0) return Value::String("TEMPORARY");
  if (object.is_transient) return Value::String("TRANSIENT");
  const bool is_dynamic = object.kind == ObjectKind::kDynamicTable;
  return Value::String(is_dynamic ? "TABLE" : ToUpper(ast::KindName(object.kind)));
}

Value RetentionDays(const Object& object, const Catalog& catalog) {
  return Value::String(Concat(RetentionOf(object, catalog) / kDay));
}

Row TableRow(const Object& table, StatementRun& run) {
  const TableDetails details = TableDetailsOf(table);
  return ShowRow(
      table, run.catalog(),
      {KindOf(table), CommentOf(table), Value::String(table.cluster_by.value_or("")),
       CountRows(table, run), OwnerValue(table, run), RetentionDays(table, run.catalog()),
       Value::String(details.change_tracking == true ? "ON" : "OFF"),
       YesOrNo(details.enable_schema_evolution == true),
       YesOrNo(table.kind == ObjectKind::kDynamicTable), YesOrNo(table.iceberg.has_value())});
}

Row ViewRow(const Object& view, StatementRun& run) {
  const auto& ddl = HooksOf(ObjectKind::kView, run).ddl;
  return ShowRow(
      view, run.catalog(),
      {KindOf(view), CommentOf(view), OwnerValue(view, run),
       Value::String(view.definition.empty() ? "" : ddl(view, SqlName(view.name), run.catalog())),
       Value::String(view.access.is_secure ? "true" : "false")});
}

Row SequenceRow(const Object& sequence, StatementRun& run) {
  return ShowRow(sequence, run.catalog(),
                 {KindOf(sequence), CommentOf(sequence),
                  Value::Of(Type::Integer(), run.engine().sequences().Peek(sequence)),
                  Value::Integer(sequence.As<SequenceDetails>().step()), OwnerValue(sequence, run),
                  YesOrNo(true)});
}

Row ContainerRow(const Object& container, StatementRun& run) {
  const Catalog& catalog = run.catalog();
  const NameScope scope = run.session().scope();
  const ObjectPtr database = catalog.Find(container.parent);
  const bool is_current = database ? run.resolver().CurrentSchema(scope).get() == &container
                                   : container.name == scope.database;
  return {Value::Instant(container.created_on),
          Value::String(container.name),
          database ? Value::String(database->name) : Value::Null(kText),
          Value::Null(kText),
          KindOf(container),
          CommentOf(container),
          YesOrNo(is_current),
          OwnerValue(container, run),
          RetentionDays(container, catalog),
          Value::String(container.access.is_managed ? "MANAGED ACCESS" : "")};
}

Row WarehouseRow(const Object& warehouse, StatementRun& run) {
  return {Value::Instant(warehouse.created_on),
          Value::String(warehouse.name),
          Value::String("STARTED"),
          RecordedOr(warehouse, "warehouse_type", "STANDARD"),
          RecordedOr(warehouse, "warehouse_size", "X-Small"),
          YesOrNo(run.session().warehouse() == ToLower(warehouse.name)),
          RecordedOr(warehouse, "auto_suspend", "600"),
          RecordedOr(warehouse, "auto_resume", "true"),
          CommentOf(warehouse),
          OwnerValue(warehouse, run)};
}

Row AccountObjectRow(const Object& object, StatementRun& /*run*/) {
  return {Value::Instant(object.created_on), Value::String(object.BareName()), CommentOf(object)};
}

bool IsInKey(const Column& column, ConstraintKind kind, const Object& table) {
  return std::ranges::any_of(table.constraints, [&](const Constraint& key) {
    return key.kind == kind && std::ranges::count(key.columns, column.stored.id) > 0;
  });
}

Value TextUnlessEmpty(const std::string& text) {
  return text.empty() ? Value::Null(kText) : Value::String(text);
}

Value DefaultOf(const Column& column, const Catalog& catalog) {
  if (column.identity_sequence == 0) return TextUnlessEmpty(column.default_value.text);
  const ast::Identity identity = IdentityOf(column, catalog);
  return Value::String(
      Concat("IDENTITY START ", identity.start, " INCREMENT ", identity.increment));
}

// With the length or precision that Snowflake gives a type that declares none.
std::string FullTypeName(Type type) {
  if (type.length != 0) return type.ToString();
  if (type.id == TypeId::kText) return Type::Varchar(16'777'216).WithCollationOf(type).ToString();
  if (type.id == TypeId::kBinary) return "BINARY(8388608)";
  return type.ToString() + (HasSeconds(type.id) ? "(9)" : "");
}

Value MaskNameOf(const Column& column, const Object& relation, const StatementRun& run) {
  const PolicyUse* mask = relation.access.MaskOf(column.name);
  const ObjectPtr policy = mask != nullptr ? run.catalog().Find(mask->policy) : nullptr;
  if (!policy) return Value::Null(kText);
  const NameCase name_case = run.session().settings().conventions().name_case;
  return Value::String(ShownQualifiedName(*policy, run.catalog(), name_case));
}

std::vector<Row> ColumnRows(const Object& relation, StatementRun& run) {
  const NameCase name_case = run.session().settings().conventions().name_case;
  std::vector<Row> rows;
  for (const Column& column : relation.columns) {
    rows.push_back(
        {Value::String(ShownName(column.name, column.is_quoted, name_case)),
         Value::String(column.structure.empty() ? FullTypeName(column.type()) : column.structure),
         Value::String(column.computed.empty() ? "COLUMN" : "VIRTUAL"), YesOrNo(!column.not_null),
         DefaultOf(column, run.catalog()),
         YesOrNo(IsInKey(column, ConstraintKind::kPrimaryKey, relation)),
         YesOrNo(IsInKey(column, ConstraintKind::kUnique, relation)), Value::Null(kText),
         TextUnlessEmpty(column.computed.text), StringOrNull(column.comment),
         MaskNameOf(column, relation, run), Value::Null(kText)});
  }
  return rows;
}

// The columns of ShowFields(), kind and comment, and then `more`.
Fields CoreFields(Fields more) {
  more.insert(more.begin(), {{"kind", kText}, {"comment", kText}});
  return ShowFields(more);
}

void RegisterAccountListings(Handlers& handlers) {
  handlers.Kind(ObjectKind::kWarehouse).show = OneRowEach({{"created_on", TypeId::kTimestampLtz},
                                                           {"name", Type::Name()},
                                                           {"state", kText},
                                                           {"type", kText},
                                                           {"size", Type::Name()},
                                                           {"is_current", kText},
                                                           {"auto_suspend", kText},
                                                           {"auto_resume", kText},
                                                           {"comment", kText},
                                                           {"owner", Type::Name()}},
                                                          WarehouseRow);
  handlers.Kind(ObjectKind::kResourceMonitor).show = OneRowEach(
      {{"created_on", TypeId::kTimestampLtz}, {"name", Type::Name()}, {"comment", kText}},
      AccountObjectRow);
}

}  // namespace

Fields ShowFields(const Fields& more) {
  Fields fields = {{"created_on", TypeId::kTimestampLtz},
                   {"name", Type::Name()},
                   {"database_name", Type::Name()},
                   {"schema_name", Type::Name()}};
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

Row ShowRow(const Object& object, const Catalog& catalog, const Row& more) {
  const std::vector<std::string> path = catalog.PathOf(object);
  Row row = {Value::Instant(object.created_on), Value::String(object.BareName()),
             Value::String(path[0]), Value::String(path[1])};
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

Listing ColumnListing() {
  return {{{"name", Type::Name()},
           {"type", kText},
           {"kind", kText},
           {"null?", kText},
           {"default", kText},
           {"primary key", kText},
           {"unique key", kText},
           {"check", kText},
           {"expression", kText},
           {"comment", kText},
           {"policy name", kText},
           {"privacy domain", kText}},
          ColumnRows};
}

Value OwnerValue(const Object& object, const StatementRun& run) {
  return Value::String(OwnerName(object, run.catalog()));
}

Value CountRows(const Object& table, StatementRun& run) {
  if (run.resolver().AccessOf(table).row_policy) return Value::Null(Type::Integer());
  if (IsForeignIceberg(table)) {
    return Value::Integer(
        run.environment().outside_tables().EstimateRows(table.id, {}, run.transaction()));
  }
  const BoundAggregate count = MakeAggregate("count", {});
  const PlanPtr scan = MakePlan(op::Scan{.table = table.id, .name = table.name}, {});
  const PlanPtr total = MakePlan(op::Aggregate{.calls = {{count.function, count.arguments}}},
                                 {scan}, {ColumnPool().Add("count", Type::Integer())});
  return FetchRows(total, run)[0][0];
}

void RegisterListings(Engine& engine) {
  Handlers& handlers = engine.handlers();
  handlers.Kind(ObjectKind::kTable).describe = ColumnListing();
  handlers.Kind(ObjectKind::kTable).show =
      OneRowEach(CoreFields({{"cluster_by", kText},
                             {"rows", Type::Integer()},
                             {"owner", Type::Name()},
                             {"retention_time", kText},
                             {"change_tracking", kText},
                             {"enable_schema_evolution", kText},
                             {"is_dynamic", kText},
                             {"is_iceberg", kText}}),
                 TableRow);
  handlers.Kind(ObjectKind::kView).describe = ColumnListing();
  handlers.Kind(ObjectKind::kView).show = OneRowEach(
      CoreFields({{"owner", Type::Name()}, {"text", kText}, {"is_secure", kText}}), ViewRow);
  handlers.Kind(ObjectKind::kSequence).show =
      OneRowEach(CoreFields({{"next_value", Type::Integer()},
                             {"interval", Type::Integer()},
                             {"owner", Type::Name()},
                             {"ordered", kText}}),
                 SequenceRow);
  for (const ObjectKind kind : {ObjectKind::kDatabase, ObjectKind::kSchema}) {
    handlers.Kind(kind).show = OneRowEach(CoreFields({{"is_current", kText},
                                                      {"owner", Type::Name()},
                                                      {"retention_time", kText},
                                                      {"options", kText}}),
                                          ContainerRow);
  }
  RegisterAccountListings(handlers);
}

}  // namespace freshet
