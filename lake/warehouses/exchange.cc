#include "lake/warehouses/exchange.h"

#include <algorithm>
#include <utility>

#include "catalog/iceberg_options.h"
#include "functions/operators.h"
#include "lake/files/data_file_writer.h"
#include "lake/foreign/file_scan.h"
#include "lake/foreign/snapshot_listing.h"
#include "lake/iceberg/json_fields.h"
#include "lake/managed/snapshot_metadata.h"
#include "loading/parquet/chunk_writer.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

// A bare NULL travels as a boolean.
Type TypeInTransit(Type type) { return type.id == TypeId::kNull ? TypeId::kBoolean : type; }

bool HasAll(const iceberg::Schema& schema, const std::vector<StoredColumn>& columns) {
  return std::ranges::all_of(columns, [&](const StoredColumn& column) {
    return iceberg::FindField(schema, column.id) != nullptr;
  });
}

SqlError WrongResult(std::string_view fault) {
  return {kEngineFailed, Concat("the result that the warehouse wrote ", fault)};
}

std::vector<StoredColumn> ColumnsOfResult(const iceberg::Schema& schema,
                                          const PlanColumns& wanted) {
  if (schema.size() != wanted.size()) throw WrongResult("has another number of columns");
  std::vector<StoredColumn> columns;
  for (size_t i = 0; i < schema.size(); ++i) {
    const Type type = iceberg::SqlTypeOf(schema[i]);
    const Type expected = TypeInTransit(wanted[i].type);
    if (type.id != expected.id || type.scale != expected.scale || schema[i].type == "float") {
      throw WrongResult(Concat("has the type ", schema[i].type, " for a ", expected.ToString()));
    }
    columns.push_back({schema[i].id, type});
  }
  return columns;
}

}  // namespace

Exchange::Exchange(const WarehouseServices& services, ObjectId volume, StatementRun& run)
    : services_(services),
      volume_id_(volume),
      run_(run),
      volume_(volume, run.catalog(), run.engine(), [&run] { run.context().CheckCanceled(); }) {
  volume_.CheckWritable();
}

std::optional<HeldTable> Exchange::Publish(const Object& table,
                                           const std::vector<StoredColumn>& columns,
                                           Version version) {
  const auto check_canceled = [this] { run_.context().CheckCanceled(); };
  if (IsForeignIceberg(table)) {
    const ListHead head = FileLists::HeadOf(table.id, RowSet::AsOf(version), run_.transaction());
    if (!head.snapshot) return HeldTable{{.is_empty = true}};
    if (!HasAll(head.schema, columns)) return std::nullopt;
    const Volume own(head.volume, run_.catalog(), run_.engine(), check_canceled);
    return Lend({head.metadata_url, ReadMetadataText(head.metadata_url, own)}, head.schema);
  }
  const Publication publication =
      services_.publisher.PublishAt(table, version, volume_id_, check_canceled);
  if (publication.is_copy) services_.publishing.ArmSweep();
  // The rows whose times were cut may have gone since.
  const auto was_cut = [&](const StoredColumn& column) {
    return std::ranges::count(publication.cut_columns, column.id) > 0;
  };
  if (std::ranges::any_of(columns, was_cut)) return std::nullopt;
  return Lend({publication.metadata_url, MetadataText(publication)}, publication.schema());
}

HeldTable Exchange::Copy(const std::string& name, const std::vector<StoredColumn>& columns,
                         Generator<Batch> rows) {
  iceberg::Schema schema;
  for (const StoredColumn& column : columns) {
    schema.push_back(
        {column.id, Concat("c", column.id), iceberg::TypeFor(TypeInTransit(column.type)).value()});
  }
  // Parquet cannot have rows without columns.
  if (schema.empty()) schema.push_back({1, "nothing", "boolean"});
  std::optional<Batch> waiting = rows.Next();
  if (!waiting) return {{.is_empty = true}};
  const auto next = [&](const iceberg::ContentFile& /*so_far*/) -> std::optional<Batch> {
    if (!waiting) return std::nullopt;
    if (std::ranges::any_of(waiting->columns, parquet::HasNanos)) {
      throw CannotSend(Concat("a time with nanoseconds, as ", name, " has,"));
    }
    if (columns.empty()) waiting->columns = {Vector::Constant(Value::Boolean(true), waiting->size)};
    return std::exchange(waiting, rows.Next());
  };
  ScratchFolders::Hold folder = services_.scratch.HoldNew(volume_id_);
  const std::string url = services_.scratch.LocationOf(*folder, volume_) + "/data/rows.parquet";
  return Describe(std::move(folder), schema, {WriteDataFile(volume_, url, schema, next)}, {});
}

HeldTable Exchange::Gather(const iceberg::Schema& schema, std::vector<iceberg::ContentFile> files,
                           const iceberg::NameMapping& mapping) {
  return Describe(services_.scratch.HoldNew(volume_id_), schema, std::move(files), mapping);
}

HeldTable Exchange::Describe(ScratchFolders::Hold folder, const iceberg::Schema& schema,
                             std::vector<iceberg::ContentFile> files,
                             const iceberg::NameMapping& mapping) {
  Publication table = DraftOfTable(services_.scratch.LocationOf(*folder, volume_), schema);
  PublishedSnapshot snapshot = NextSnapshot(table, run_.now());
  for (iceberg::ContentFile& file : files) {
    file.snapshot = snapshot.id;
    file.sequence = snapshot.sequence;
    table.files[++table.last_file_number].data = std::move(file);
  }
  table.updated_on = snapshot.time;
  AddSnapshot(std::move(snapshot), "append", {}, volume_, table);
  HeldTable held = Lend({table.metadata_url, MetadataText(table, mapping)}, schema);
  held.folder = std::move(folder);
  return held;
}

HeldTable Exchange::Lend(ServedTable served, const iceberg::Schema& schema) {
  HeldTable held{.lease = services_.work_tables.Lend(std::move(served))};
  held.table = {.schema = std::string(kWorkNamespace), .name = *held.lease};
  for (const iceberg::Field& field : schema) held.table.columns[field.id] = field.name;
  return held;
}

HeldTable Exchange::Expect() {
  HeldTable held{.folder = services_.scratch.HoldNew(volume_id_)};
  const std::string location = services_.scratch.LocationOf(*held.folder, volume_);
  held.lease = services_.work_tables.Expect(location);
  held.table = {.schema = std::string(kWorkNamespace), .name = *held.lease, .location = location};
  return held;
}

ServedTable Exchange::CreatedTable(const HeldTable& created) const {
  if (std::optional<ServedTable> served = services_.work_tables.Find(*created.lease)) {
    return *std::move(served);
  }
  throw SqlError(kEngineFailed, "the warehouse reported success, but created no table here")
      .Hint("ENGINE_CATALOG must name a catalog that points at this server.");
}

PlanPtr Exchange::Read(const HeldTable& created, const PlanColumns& columns, ColumnPool& pool) {
  const ServedTable served = CreatedTable(created);
  const MetadataFile file{served.metadata_url,
                          iceberg::ParseMetadata(iceberg::JsonDocument(served.metadata).root())};
  const auto no_files = std::make_shared<const FileList>(ListHead(), FilesByManifest());
  const FileScanRequest request{
      .list = ListSnapshot(file, no_files, {}, /*is_followed=*/false, volume_, run_.context()).list,
      .columns = ColumnsOfResult(file.metadata.schema, columns)};
  // The volume has other roles' rows too.
  for (const ListedFile* data : request.list->data_files()) {
    if (!data->url.starts_with(created.table.location + "/")) {
      throw WrongResult("has a file outside its own folder");
    }
  }
  auto source = std::make_shared<TableFunction>(TableFunction{
      .name = "remote rows", .estimated_rows = static_cast<double>(request.list->rows())});
  source->source.emplace().open = [request, volume = volume_, folder = created.folder](
                                      const Batch&, const RecordUse&, EvalContext& context) {
    return ScanFiles(request, volume, context);
  };
  PlanColumns read;
  op::Project casts;
  for (size_t i = 0; i < columns.size(); ++i) {
    read.push_back(pool.Add("remote value", request.columns[i].type));
    source->columns.push_back({"remote value", read.back().type});
    casts.exprs.push_back(columns[i].type.id == TypeId::kNull
                              ? MakeConstant(Value())
                              : MakeCast(read.back().ref(), columns[i].type));
  }
  return MakePlan(std::move(casts), {MakePlan(op::TableCall{{source}}, {MakeSingleRow()}, read)},
                  columns);
}

std::string Exchange::KeptUrl(const std::string& name) const {
  return MetadataUrlOfDraft(services_.scratch.LocationOf(name, volume_));
}

void Exchange::Keep(const HeldTable& created) {
  volume_.Write(KeptUrl(*created.folder), OnePiece(CreatedTable(created).metadata));
}

std::optional<HeldTable> Exchange::FindKept(const std::string& name) {
  const std::string url = KeptUrl(name);
  if (!volume_.Has(url)) return std::nullopt;
  return Lend({url, volume_.ReadAll(url)}, {});
}

}  // namespace freshet
