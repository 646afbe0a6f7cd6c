#include "functions/arguments.h"
#include "functions/vectorize.h"
#include "lake/table_statements.h"
#include "parser/parser.h"
#include "session/objects.h"
#include "session/statement_run.h"
#include "statements/listings/show.h"

namespace freshet {
namespace {

Value NameOrNull(ObjectId id, const Catalog& catalog) {
  const ObjectPtr object = catalog.Find(id);
  return object ? Value::String(object->name) : Value();
}

Value TextOrNull(const std::string& text) { return text.empty() ? Value() : Value::String(text); }

Fields IcebergTableFields() {
  return ShowFields({{"owner", Type::Name()},
                     {"external_volume_name", Type::Name()},
                     {"catalog_name", Type::Name()},
                     {"iceberg_table_type", TypeId::kText},
                     {"catalog_table_name", TypeId::kText},
                     {"catalog_namespace", TypeId::kText},
                     {"base_location", TypeId::kText},
                     {"comment", TypeId::kText},
                     {"auto_refresh", TypeId::kText},
                     {"metadata_location", TypeId::kText},
                     {"snapshot_id", TypeId::kText},
                     {"synced_on", TypeId::kTimestampLtz}});
}

// The metadata file, its snapshot, and when that was published or read.
Row SnapshotValues(const Object& table, const Transaction& transaction) {
  if (IsForeignIceberg(table)) {
    const ListHead head = FileLists::HeadOf(table.id, {}, transaction);
    const std::optional<Micros> read_on = transaction.store().LastChangeTime(table.id);
    return {Value::String(head.metadata_url),
            head.snapshot ? Value::String(Concat(*head.snapshot)) : Value(),
            read_on ? Value::Instant(*read_on) : Value()};
  }
  const std::optional<Publication> publication =
      ReadPublication(table.id, std::nullopt, transaction);
  if (!publication || publication->snapshots.empty()) return Row(3);
  const PublishedSnapshot& snapshot = publication->snapshots.back();
  return {Value::String(publication->metadata_url), Value::String(Concat(snapshot.id)),
          Value::Instant(snapshot.time)};
}

std::vector<Row> ShowIcebergTable(const Object& table, StatementRun& run) {
  const IcebergOptions& options = *table.iceberg;
  const bool is_managed = IsManagedIceberg(table);
  Row more = {OwnerValue(table, run),
              NameOrNull(options.volume, run.catalog()),
              is_managed ? Value::String("SNOWFLAKE")
                         : NameOrNull(options.catalog_integration, run.catalog()),
              Value::String(is_managed ? "MANAGED" : "UNMANAGED"),
              TextOrNull(options.catalog_table_name),
              TextOrNull(options.catalog_namespace),
              TextOrNull(options.base_location),
              StringOrNull(table.comment),
              Value::String(options.auto_refresh ? "true" : "false")};
  // Whoever knows the metadata file and has the volume can read the rows.
  const bool shows_files =
      run.resolver().Allows(table, privilege::kSelect) && !table.access.has_policies();
  for (const Value& value : shows_files ? SnapshotValues(table, run.transaction()) : Row(3))
    more.push_back(value);
  return {ShowRow(table, run.catalog(), more)};
}

std::string IcebergInformation(Text name, StatementRun& run, PublishingJobs& publishing) {
  ObjectPtr table;
  try {
    table = run.resolver().Get(ObjectKind::kTable, ParseObjectName(name), run.session().scope(),
                               privilege::kSelect);
  } catch (SqlError& error) {
    error.WithoutPosition();
    throw;
  }
  if (!table->iceberg)
    throw SqlError(SqlState::kWrongObjectType, table->Label() + " is not an Iceberg table");
  if (table->access.has_policies()) run.resolver().Require(*table, privilege::kOwnership);
  std::string url;
  if (IsForeignIceberg(*table)) {
    url = FileLists::HeadOf(table->id, {}, run.transaction()).metadata_url;
  } else if (const auto publication =
                 publishing.Publish(table->id, [&] { run.context().CheckCanceled(); })) {
    url = publication->metadata_url;
  } else {
    throw SqlError(SqlState::kUndefinedTable, table->Label() + " was dropped");
  }
  return Json::Object({{"metadataLocation", url}, {"status", "success"}}).ToText();
}

}  // namespace

void RegisterIcebergListings(Engine& engine, PublishingJobs& publishing) {
  KindHooks& hooks = engine.handlers().Kind(ObjectKind::kTable);
  hooks.category = [](const Object& table) { return table.iceberg ? "iceberg" : ""; };
  hooks.show_category["iceberg"] = {IcebergTableFields(), ShowIcebergTable};
  engine.functions().AddScalar(
      "system$get_iceberg_table_information", [&publishing](const CallSite& call) {
        RequireArguments(call, 1, 1);
        return MakeRowCall(
            {call.name, "", Volatility::kVolatile}, TypeId::kText, {AsText(call.arguments[0])},
            [&publishing](KernelScope& scope, Text name) {
              return IcebergInformation(name, StatementRun::Of(scope.call().context), publishing);
            });
      });
}

}  // namespace freshet
