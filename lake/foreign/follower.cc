#include "lake/foreign/follower.h"

#include <algorithm>
#include <utility>

#include "lake/foreign/rest_client.h"
#include "session/objects.h"
#include "session/statement_run.h"
#include "statements/tables/table_details.h"
#include "types/log.h"

namespace freshet {
namespace {

constexpr size_t kMostForeignColumns = 10'000;

// A name that needs no quotes reads in any case, unless another differs from it only so.
std::string ColumnNameOf(const iceberg::Field& field, const std::map<std::string, int>& spellings) {
  const std::string lower = ToLower(field.name);
  return SqlName(lower) == lower && spellings.at(lower) == 1 ? lower : field.name;
}

// A column keeps its comment and its tags.
void TakeColumns(const iceberg::Schema& schema, Object& table) {
  if (schema.size() > kMostForeignColumns) {
    throw SqlError(SqlState::kLimitExceeded,
                   Concat("a table has at most ", kMostForeignColumns, " columns"));
  }
  std::map<std::string, int> spellings;
  for (const iceberg::Field& field : schema) ++spellings[ToLower(field.name)];
  std::vector<Column> columns;
  for (const iceberg::Field& field : schema) {
    const Column* known = table.ColumnWithId(field.id);
    Column& column = columns.emplace_back(known != nullptr ? *known : Column{.comment = field.doc});
    column.name = ColumnNameOf(field, spellings);
    column.is_quoted = SqlName(column.name) != column.name;
    column.stored = {field.id, iceberg::SqlTypeOf(field)};
    column.not_null = field.is_required;
    table.last_column_id = std::max(table.last_column_id, field.id);
  }
  table.columns = std::move(columns);
}

bool HaveSameColumns(const Object& a, const Object& b) {
  return std::ranges::equal(a.columns, b.columns, [](const Column& x, const Column& y) {
    return x.name == y.name && x.stored.id == y.stored.id && x.type() == y.type() &&
           x.not_null == y.not_null;
  });
}

CatalogIntegration IntegrationOf(const Object& table, const Catalog& catalog) {
  if (const ObjectPtr object = catalog.Find(table.iceberg->catalog_integration))
    return CatalogIntegration(*object);
  throw SqlError(SqlState::kUndefinedObject, "the table's catalog integration has been dropped");
}

bool RefreshesItself(const ObjectPtr& table) {
  return table && table->iceberg && table->iceberg->auto_refresh;
}

}  // namespace

MetadataFile SnapshotFollower::Find(const Object& table, const std::optional<std::string>& path,
                                    const Volume& volume, StatementRun& run) const {
  const CatalogIntegration integration = IntegrationOf(table, run.catalog());
  if (!integration.is_enabled) {
    throw SqlError(SqlState::kWrongState,
                   Concat("the catalog integration of ", table.Label(), " is not enabled"));
  }
  if (path.has_value() == integration.rest.has_value()) {
    throw SqlError(SqlState::kInvalidParameter,
                   path ? "a table of a REST catalog takes no metadata path"
                        : "a table of an OBJECT_STORE catalog needs the path of a metadata file")
        .Hint("CREATE takes it as METADATA_FILE_PATH = 'path', and ALTER as REFRESH 'path'.");
  }
  if (path)
    return ReadMetadataFile(path->find(":/") == std::string::npos ? volume.url() + *path : *path,
                            volume);
  const IcebergOptions& options = *table.iceberg;
  const std::string& name_space =
      options.catalog_namespace.empty() ? integration.default_namespace : options.catalog_namespace;
  if (name_space.empty() || options.catalog_table_name.empty()) {
    throw SqlError(SqlState::kSyntaxError,
                   "a table of a REST catalog needs CATALOG_NAMESPACE and CATALOG_TABLE_NAME");
  }
  MetadataFile file = LoadFromCatalog(*integration.rest, name_space, options.catalog_table_name,
                                      allowed_, [&] { run.context().CheckCanceled(); });
  volume.CheckInside(file.url);
  return file;
}

void SnapshotFollower::Follow(Object& table, const std::optional<std::string>& path,
                              StatementRun& run) const {
  Transaction& transaction = run.transaction();
  const Volume volume(table.iceberg->volume, run.catalog(), run.engine(),
                      [&] { run.context().CheckCanceled(); });
  const MetadataFile file = Find(table, path, volume, run);
  const ListHead head = FileLists::HeadOf(table.id, {}, transaction);
  if (head.serial != 0 && head.uuid != file.metadata.uuid && !head.uuid.empty()) {
    throw SqlError(SqlState::kWrongState,
                   Concat("cannot refresh ", table.Label(),
                          ": the metadata is of another table, with another UUID"))
        .Hint("If the table was replaced, run CREATE OR REPLACE ICEBERG TABLE.");
  }
  if (head.metadata_url == file.url && head.snapshot == file.metadata.current_snapshot &&
      head.schema == file.metadata.schema)
    return;
  TakeColumns(file.metadata.schema, table);
  const bool is_followed = !transaction.store().PinnersOf(table.id).empty() ||
                           TableDetailsOf(table).change_tracking == true;
  const SnapshotListing listing = ListSnapshot(file, rows_.lists().Read(table.id, {}, transaction),
                                               {transaction.store().NewId(), table.iceberg->volume},
                                               is_followed, volume, run.context());
  FileLists::Write(table.id, *listing.list, listing.appended, transaction);
}

void SnapshotFollower::Refresh(ObjectId id, const std::optional<std::string>& path,
                               StatementRun& run) {
  if (const ObjectPtr named = run.catalog().Find(id))
    run.locks().Take({SharedLock(*named), WriteLock(*named)});
  const ObjectPtr before = run.catalog().Find(id);
  if (!before) return;
  Object table = *before;
  Follow(table, path, run);
  if (HaveSameColumns(table, *before)) {
    run.transaction().Commit();
  } else {
    AlterObject(
        id,
        [&](Object& latest) {
          latest.columns = table.columns;
          latest.last_column_id = table.last_column_id;
        },
        run, Alters::kState);
  }
  const std::lock_guard lock(mutex_);
  faults_.erase(id);
}

bool SnapshotFollower::RefreshByItself(ObjectId id) {
  if (!RefreshesItself(background_.engine().catalogs().Latest()->Find(id))) return false;
  JobSession session(background_);
  StatementRun run(*session, std::make_shared<Transaction>(background_.engine().store()));
  try {
    Refresh(id, std::nullopt, run);
  } catch (const SqlError& error) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(faults_[id], error.message()) != error.message() &&
        !background_.is_stopping()) {
      LogWarning("could not refresh an Iceberg table: " + error.message());
    }
    throw;
  }
  return true;
}

void SnapshotFollower::Poll(ObjectId id) {
  const CatalogPtr catalog = background_.engine().catalogs().Latest();
  const ObjectPtr table = catalog->Find(id);
  if (!RefreshesItself(table) || !catalog->Find(table->iceberg->catalog_integration)) return;
  background_.scheduler().Arm({JobName::Kind::kFollowSnapshot, id},
                              background_.Now() + IntegrationOf(*table, *catalog).refresh_interval,
                              [this, id](Micros /*due*/) {
                                Poll(id);
                                try {
                                  RefreshByItself(id);
                                } catch (const SqlError&) {  // It is kept as the table's fault.
                                }
                              });
}

void SnapshotFollower::OnCatalogChange() {
  background_.scheduler().Arm({JobName::Kind::kSurveyForeignTables}, background_.Now(),
                              [this](Micros /*due*/) {
                                changes_.Follow(*background_.engine().catalogs().Latest(),
                                                [&](const CatalogFollower::News& news) {
                                                  for (const ObjectChange& change : news.changes) {
                                                    if (RefreshesItself(change.after))
                                                      Poll(change.after->id);
                                                  }
                                                });
                              });
}

std::optional<std::string> SnapshotFollower::FaultOf(ObjectId table) const {
  const std::lock_guard lock(mutex_);
  return faults_.contains(table) ? std::optional(faults_.at(table)) : std::nullopt;
}

}  // namespace freshet
