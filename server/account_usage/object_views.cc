#include <map>

#include "absl/strings/str_join.h"
#include "catalog/retention.h"
#include "catalog/routine_details.h"
#include "loading/formats/format_options.h"
#include "loading/options.h"
#include "parser/secrets.h"
#include "pipeline/pipes/pipe.h"
#include "pipeline/runtime/system_views.h"
#include "server/account_usage/account_usage.h"
#include "server/account_usage/inventory.h"
#include "server/postgres/catalog/entities.h"
#include "session/sequences.h"
#include "session/statement_run.h"
#include "statements/access/policies.h"
#include "statements/tags/tags.h"
#include "types/strings.h"

namespace freshet {
namespace {

using enum ast::ObjectKind;
using ViewValues = std::vector<NamedValues>;
// Gives an object's rows, from the values that all objects have.
using RowAdder = void (*)(const Inventoried&, NamedValues common, StatementRun&, ViewValues& rows);

Value YesOrNoText(bool flag) { return Value::String(flag ? "YES" : "NO"); }

void Add(NamedValues own, NamedValues common, ViewValues& rows) {
  own.merge(common);
  rows.push_back(std::move(own));
}

Value RetentionInDays(const Inventoried& item, const StatementRun& run) {
  return item.deleted ? Value() : Value::Integer(RetentionOf(item.object, run.catalog()) / kDay);
}

void AddContainer(const Inventoried& item, NamedValues common, StatementRun& run,
                  ViewValues& rows) {
  Add({{"catalog_id", common["schema_catalog_id"]},
       {"catalog_name", common["schema_catalog"]},
       {"is_transient", YesOrNoText(item.object.is_transient)},
       {"retention_time", RetentionInDays(item, run)},
       {"type", Value::String("STANDARD")}},
      common, rows);
}

void AddTable(const Inventoried& item, NamedValues common, StatementRun& run, ViewValues& rows) {
  const Object& table = item.object;
  if (table.kind == kView || table.kind == kExternalTable) {
    const char* type = table.kind == kView ? "VIEW" : "EXTERNAL TABLE";
    return Add({{"table_type", Value::String(type)}}, std::move(common), rows);
  }
  const TableSize size = SizeOf(table, run);
  const std::optional<Micros> changed = run.engine().store().LastChangeTime(table.id);
  const Value defined = common["last_altered"];
  Add({{"table_type", Value::String("BASE TABLE")},
       {"is_transient", YesOrNoText(table.is_transient)},
       {"is_dynamic", YesOrNoText(table.kind == kDynamicTable)},
       {"is_iceberg", YesOrNoText(table.iceberg.has_value())},
       {"clustering_key", StringOrNull(table.cluster_by)},
       {"row_count", table.access.row_policy ? Value() : Value::Integer(size.rows)},
       {"bytes", Value::Integer(size.bytes)},
       {"retention_time", RetentionInDays(item, run)},
       {"last_ddl", defined},
       {"last_altered", changed > defined.Get<Micros>() ? Value::Instant(*changed) : defined}},
      common, rows);
}

void AddPolicy(const Inventoried& item, NamedValues common, StatementRun& /*run*/,
               ViewValues& rows) {
  Add({{"policy_signature", Value::String(SignatureOfPolicy(item.object))},
       {"policy_return_type", Value::String(ResultTypeOfPolicy(item.object).ToString())},
       {"policy_body", Value::String(item.object.definition.text)}},
      std::move(common), rows);
}

void AddStorage(const Inventoried& item, NamedValues common, StatementRun& run, ViewValues& rows) {
  const TableSize size = SizeOf(item.object, run);
  Add({{"id", common["table_id"]},
       {"is_transient", YesOrNoText(item.object.is_transient)},
       {"active_bytes", Value::Integer(item.deleted ? 0 : size.bytes)},
       {"time_travel_bytes", Value::Integer(size.dead_bytes + (item.deleted ? size.bytes : 0))},
       {"failsafe_bytes", Value::Integer(0)},
       {"deleted", Value::Boolean(item.deleted.has_value())},
       {"table_created", common["created"]},
       {"table_dropped", InstantOrNull(item.deleted)}},
      common, rows);
}

void AddView(const Inventoried& item, NamedValues common, StatementRun& /*run*/, ViewValues& rows) {
  Add({{"view_definition", Value::String(item.object.definition.text)}}, std::move(common), rows);
}

std::string BareTypeName(Type type) {
  const std::string name = Type(type.id).ToString();
  return type.id == TypeId::kText ? "TEXT" : name.substr(0, name.find('('));
}

void AddColumns(const Inventoried& item, NamedValues common, StatementRun& /*run*/,
                ViewValues& rows) {
  int64_t position = 0;
  for (const Column& column : item.object.columns) {
    const Type type = column.type();
    const auto only_if = [](bool holds, int64_t number) {
      return holds ? Value::Integer(number) : Value();
    };
    const std::string& by_default = column.default_value.text;
    Add({{"column_id", Value::Integer(column.stored.id)},
         {"column_name", Value::String(column.name)},
         {"ordinal_position", Value::Integer(++position)},
         {"column_default", by_default.empty() ? Value() : Value::String(by_default)},
         {"is_nullable", YesOrNoText(!column.not_null)},
         {"data_type", Value::String(BareTypeName(type))},
         {"character_maximum_length",
          only_if(type.id == TypeId::kText && type.length > 0, type.length)},
         {"numeric_precision", only_if(type.id == TypeId::kNumber, type.precision)},
         {"numeric_scale", only_if(type.id == TypeId::kNumber, type.scale)},
         {"datetime_precision", only_if(HasSeconds(type.id), type.fraction_digits())},
         {"is_identity", YesOrNoText(column.identity_sequence != 0)},
         {"comment", StringOrNull(column.comment)}},
        common, rows);
  }
}

void AddSequence(const Inventoried& item, NamedValues common, StatementRun& run, ViewValues& rows) {
  const auto& details = item.object.As<SequenceDetails>();
  Add({{"data_type", Value::String("NUMBER")},
       {"numeric_precision", Value::Integer(38)},
       {"numeric_scale", Value::Integer(0)},
       {"start_value", Value::String(Concat(details.first()))},
       {"next_value", Value::Of(Type::Integer(), run.engine().sequences().Peek(item.object))},
       {"increment", Value::String(Concat(details.step()))},
       {"cycle_option", YesOrNoText(false)},
       {"ordered", YesOrNoText(true)}},
      std::move(common), rows);
}

void AddStage(const Inventoried& item, NamedValues common, StatementRun& /*run*/,
              ViewValues& rows) {
  const std::optional<std::string> url = KeptText(item.object, "url");
  Add({{"stage_url", StringOrNull(url)},
       {"stage_type", Value::String(url ? "External Named" : "Internal Named")}},
      std::move(common), rows);
}

void AddFileFormat(const Inventoried& item, NamedValues common, StatementRun& /*run*/,
                   ViewValues& rows) {
  NamedValues options;
  for (const FormatProperty& property : FormatProperties(KeptOptions(item.object))) {
    options[ToLower(property.name)] = Value::String(property.value);
  }
  options["file_format_type"] = options["type"];
  Add(std::move(options), std::move(common), rows);
}

void AddPipe(const Inventoried& item, NamedValues common, StatementRun& /*run*/, ViewValues& rows) {
  Add({{"definition", Value::String(WithoutSecrets(item.object.definition.text))},
       {"is_autoingest_enabled", YesOrNoText(IsAutoIngest(item.object))}},
      std::move(common), rows);
}

void AddExternalTable(const Inventoried& item, NamedValues common, StatementRun& /*run*/,
                      ViewValues& rows) {
  const Object& table = item.object;
  Add({{"location",
        Value::String(Concat("@", *KeptText(table, "stage"), "/", *KeptText(table, "path")))}},
      std::move(common), rows);
}

void AddRoutine(const Inventoried& item, NamedValues common, StatementRun& /*run*/,
                ViewValues& rows) {
  const Object& routine = item.object;
  std::vector<std::string> parameters;
  for (const Column& each : routine.columns)
    parameters.push_back(Concat(each.name, " ", each.type().ToString()));
  const std::string_view kind = ast::KindName(routine.kind);
  Add({{"argument_signature", Value::String(Concat("(", absl::StrJoin(parameters, ", "), ")"))},
       {"data_type", Value::String(routine.As<RoutineDetails>().returns)},
       {Concat(kind, "_language"), Value::String(routine.As<RoutineDetails>().LanguageName())},
       {Concat(kind, "_definition"), Value::String(WithoutSecrets(routine.definition.text))}},
      std::move(common), rows);
}

void AddTag(const Inventoried& item, NamedValues common, StatementRun& /*run*/, ViewValues& rows) {
  Add({{"tag_database_id", common["tag_catalog_id"]},
       {"tag_database", common["tag_catalog"]},
       {"tag_comment", common["comment"]},
       {"allowed_values", AllowedValuesOf(item.object)}},
      common, rows);
}

void AddTagReferences(const Inventoried& item, NamedValues common, StatementRun& run,
                      ViewValues& rows) {
  for (const TagReference& reference : TagsSetOn(item.object, run.catalog())) {
    const std::vector<std::string> tag = run.catalog().PathOf(*reference.tag);
    const Column* column = reference.column;
    Add({{"tag_database", Value::String(tag[0])},
         {"tag_schema", Value::String(tag[1])},
         {"tag_id", Value::Integer(reference.tag->id)},
         {"tag_name", Value::String(tag[2])},
         {"tag_value", Value::String(reference.value)},
         {"object_database", common["object_catalog"]},
         {"object_deleted", InstantOrNull(item.deleted)},
         {"domain", Value::String(column ? "COLUMN" : DomainOf(item.object))},
         {"column_id", column ? Value::Integer(column->stored.id) : Value()},
         {"column_name", column ? Value::String(column->name) : Value()}},
        common, rows);
  }
}

struct ObjectView {
  const char* name;
  std::vector<ObjectKind> kinds;
  const char* prefix;
  const char* columns;  // Between those that name the object, and its times and comment.
  RowAdder add;
  bool is_in_information_schema = false;  // Besides those that PostgreSQL's has.

  ViewRows Lister() const {
    return [*this](StatementRun& run, const Resolver& viewer) {
      ViewValues rows;
      ForEachObject(kinds, run, viewer,
                    [&](const Inventoried& item) { add(item, item.Values(prefix), run, rows); });
      return rows;
    };
  }
};

// Of the objects that lie in a schema.
std::vector<ObjectView> SchemaObjectViews() {
  return {
      {"tables",
       {kTable, kDynamicTable, kView, kExternalTable},
       "table",
       "table_type text, is_transient text, is_dynamic text, is_iceberg text, clustering_key text, "
       "row_count int, "
       "bytes int, retention_time int, last_ddl time",
       AddTable},
      {"views", {kView}, "table", "view_definition text", AddView},
      {"columns",
       {kTable, kDynamicTable, kView, kExternalTable},
       "table",
       "column_id int, column_name name, ordinal_position int, column_default text, is_nullable "
       "text, "
       "data_type text, character_maximum_length int, numeric_precision int, numeric_scale int, "
       "datetime_precision int, is_identity text",
       AddColumns},
      {"sequences",
       {kSequence},
       "sequence",
       "data_type text, numeric_precision int, numeric_scale int, start_value text, next_value "
       "int, "
       "increment text, cycle_option text, ordered text",
       AddSequence,
       true},
      {"stages", {kStage}, "stage", "stage_url text, stage_type text", AddStage},
      {"file_formats",
       {kFileFormat},
       "file_format",
       "file_format_type text, record_delimiter text, field_delimiter text, skip_header text, "
       "date_format text, time_format text, timestamp_format text, binary_format text, escape "
       "text, "
       "escape_unenclosed_field text, trim_space text, field_optionally_enclosed_by text, null_if "
       "text, "
       "compression text, error_on_column_count_mismatch text",
       AddFileFormat,
       true},
      {"pipes", {kPipe}, "pipe", "definition text, is_autoingest_enabled text", AddPipe, true},
      {"external_tables", {kExternalTable}, "table", "location text", AddExternalTable, true},
      {"masking_policies",
       {kMaskingPolicy},
       "policy",
       "policy_signature text, policy_return_type text, policy_body text",
       AddPolicy},
      {"row_access_policies",
       {kRowAccessPolicy},
       "policy",
       "policy_signature text, policy_return_type text, policy_body text",
       AddPolicy},
      {"functions",
       {kUserFunction},
       "function",
       "argument_signature text, data_type text, function_language text, function_definition text",
       AddRoutine},
      {"procedures",
       {kProcedure},
       "procedure",
       "argument_signature text, data_type text, procedure_language text, procedure_definition "
       "text",
       AddRoutine}};
}

void RegisterSchemaObjectView(const ObjectView& view, Engine& engine) {
  const std::string_view of = view.prefix;
  const Fields columns = ParseColumns(
      Concat(of, "_id int, ", of, "_name name, ", of, "_schema_id int, ", of, "_schema name, ", of,
             "_catalog_id int, ", of, "_catalog name, ", of, "_owner name, ", view.columns,
             ", created time, last_altered time, deleted time, comment text"));
  AddUsageView(engine, view.name, columns, view.Lister());
  if (!view.is_in_information_schema) return;
  Fields own = columns;
  std::erase_if(own, [](const Field& field) {
    return field.name.ends_with("_id") || field.name == "deleted";
  });
  std::swap(own[0], own[2]);  // The database comes first.
  AddInformationView(engine, view.name, own, Concat(of, "_catalog"), view.Lister());
}

// These name all their columns.
std::vector<ObjectView> OtherViews() {
  return {
      {"databases",
       {kDatabase},
       "database",
       "database_id int, database_name name, database_owner name, is_transient text, comment text, "
       "created time, last_altered time, deleted time, retention_time int, type text",
       AddContainer},
      {"schemata",
       {kSchema},
       "schema",
       "schema_id int, schema_name name, catalog_id int, catalog_name name, schema_owner name, "
       "retention_time int, is_transient text, comment text, created time, last_altered time, "
       "deleted time",
       AddContainer},
      {"table_storage_metrics",
       {kTable, kDynamicTable},
       "table",
       "id int, table_name name, table_schema_id int, table_schema name, table_catalog_id int, "
       "table_catalog name, is_transient text, active_bytes int, time_travel_bytes int, "
       "failsafe_bytes int, "
       "retained_for_clone_bytes int, deleted flag, table_created time, table_dropped time, "
       "comment text",
       AddStorage},
      {"tags",
       {kTag},
       "tag",
       "tag_id int, tag_name name, tag_schema_id int, tag_schema name, tag_database_id int, "
       "tag_database name, "
       "tag_owner name, tag_comment text, created time, last_altered time, deleted time, "
       "allowed_values array",
       AddTag},
      {"tag_references",
       {kDatabase, kSchema, kTable, kDynamicTable, kExternalTable, kView, kStream, kTask, kAlert,
        kStage, kPipe, kUserFunction, kProcedure},
       "object",
       "tag_database name, tag_schema name, tag_id int, tag_name name, tag_value text, "
       "object_database name, "
       "object_schema name, object_id int, object_name name, object_deleted time, domain text, "
       "column_id int, "
       "column_name name",
       AddTagReferences}};
}

// No earlier sizes are kept, so there is a row only for today.
ViewValues StorageByDatabase(bool is_total, StatementRun& run, const Resolver& viewer) {
  std::map<ObjectId, std::pair<std::string, int64_t>> sizes;
  if (is_total) sizes[0];
  ForEachObject({kTable, kDynamicTable}, run, viewer, [&](const Inventoried& item) {
    if (item.database == nullptr) return;
    const TableSize size = SizeOf(item.object, run);
    auto& [name, bytes] = sizes[is_total ? 0 : item.database->id];
    name = item.database->name;
    bytes += size.bytes + size.dead_bytes;
  });
  ViewValues rows;
  for (const auto& [id, size] : sizes) {
    rows.push_back(
        {{"usage_date", Value::Of(TypeId::kDate, run.now() / kDay)},
         {"database_id", Value::Integer(id)},
         {"database_name", Value::String(size.first)},
         {is_total ? "storage_bytes" : "average_database_bytes", Value::Integer(size.second)},
         {is_total ? "failsafe_bytes" : "average_failsafe_bytes", Value::Integer(0)}});
  }
  return rows;
}

}  // namespace

void RegisterObjectViews(Engine& engine) {
  for (const ObjectView& view : SchemaObjectViews()) RegisterSchemaObjectView(view, engine);
  for (const ObjectView& view : OtherViews()) {
    AddUsageView(engine, view.name, ParseColumns(view.columns), view.Lister());
  }
  AddUsageView(
      engine, "storage_usage",
      ParseColumns("usage_date date, storage_bytes int, stage_bytes int, failsafe_bytes int"),
      std::bind_front(StorageByDatabase, true));
  AddUsageView(engine, "database_storage_usage_history",
               ParseColumns("usage_date date, database_id int, database_name name, deleted time, "
                            "average_database_bytes int, average_failsafe_bytes int"),
               std::bind_front(StorageByDatabase, false));
}

}  // namespace freshet
