#include "lake/managed/snapshot_writer.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "executor/execution.h"
#include "executor/result_cursor.h"
#include "executor/row_claims.h"
#include "functions/operators.h"
#include "functions/scalar/generation.h"
#include "lake/files/data_file_reader.h"
#include "lake/files/data_file_writer.h"
#include "lake/managed/snapshot_metadata.h"
#include "loading/parquet/chunk_writer.h"
#include "session/engine.h"
#include "session/statement_run.h"
#include "storage/table_writer.h"

namespace freshet {
namespace {

// A change writes a file of deletes for each data file that it touches, so those are few and large.
constexpr int64_t kDataFileBytes = int64_t{512} << 20;
// So many files of about one size become one, so each row is rewritten a few times in its life.
constexpr size_t kFilesToMerge = 8;
constexpr size_t kFewDeleteFiles = 4;

enum MapColumn : uint8_t { kMappedFile, kMappedPosition, kMappedAddress, kMappedRowId };

std::vector<StoredColumn> MapColumns() { return {{1, Type::Integer(18)}, {2, Type::Integer(18)}}; }

std::vector<int64_t> FilesToRewrite(const std::map<int64_t, PublishedFile>& files) {
  std::vector<int64_t> chosen;
  std::map<uint64_t, std::vector<int64_t>> by_size;
  for (const auto& [number, file] : files) {
    if (3 * file.live_rows() <= 2 * file.data.rows) {
      chosen.push_back(number);
    } else if (file.data.bytes < kDataFileBytes / 4) {
      by_size[std::bit_width(static_cast<uint64_t>(file.live_rows())) / 3].push_back(number);
    }
  }
  for (const auto& [size, numbers] : by_size) {
    if (numbers.size() >= kFilesToMerge)
      chosen.insert(chosen.end(), numbers.begin(), numbers.end());
  }
  return chosen;
}

// The rows of one plan whose id, which comes last, another has.
PlanPtr WithIdsOf(const PlanPtr& rows, const PlanPtr& others) {
  return MakeJoin(JoinKind::kSemi, rows, MakeSelect(others, {others->columns.back()}),
                  MakeComparison("=", rows->columns.back().ref(), others->columns.back().ref()));
}

Batch PlacesOf(int64_t file, int64_t first, size_t count) {
  const Type type = MapColumns().front().type;
  Vector positions = Vector::Allocate(type, count);
  std::iota(positions.mutable_data<int64_t>(), positions.mutable_data<int64_t>() + count, first);
  return {{Vector::Constant(Value::Of(type, file), count), positions}, count};
}

}  // namespace

SnapshotWriter::SnapshotWriter(Publication& publication, const Object& table, const Volume& volume,
                               StatementRun& run, const std::function<void()>& check_canceled)
    : publication_(publication),
      table_(table),
      volume_(volume),
      run_(run),
      check_canceled_(check_canceled),
      snapshot_(NextSnapshot(publication, run.engine().clock().Now())) {
  run.transaction().Lock({publication.row_map, LockRequest::Kind::kWrite}, {});
}

void SnapshotWriter::MoveTo(Version version) {
  using Kind = RowSet::Kind;
  const bool is_first = publication_.snapshots.empty();
  const Version from = std::exchange(publication_.version, version);
  if (TakeSchema() || is_first) {
    while (!publication_.files.empty()) RemoveFile(publication_.files.begin()->first);
    run_.transaction().DeleteAll(publication_.row_map);
    publication_.cut_columns.clear();
    has_lost_rows_ = !removed_.empty();
    AddRows(ScanOfTable(RowSet::AsOf(version)));
  } else if (from != version) {
    RowSet lost{Kind::kLost, std::min(from, version), std::max(from, version)};
    RowSet gained{Kind::kGained, lost.after, lost.through};
    if (version < from) std::swap(lost, gained);
    DeleteRows(lost);
    AddRows(ScanOfTable(gained));
  }
  Finish(!has_lost_rows_ ? "append" : has_gained_rows_ ? "overwrite" : "delete");
}

bool SnapshotWriter::Compact() {
  std::vector<ExprPtr> numbers;
  for (const int64_t number : FilesToRewrite(publication_.files)) {
    numbers.push_back(MakeConstant(Value::Integer(number)));
    RemoveFile(number);
  }
  if (numbers.empty()) return false;
  PlanPtr mapped = ScanOfMap();
  mapped = MakeFilter(
      mapped, MakeIn(mapped->columns[kMappedFile].ref(), numbers, run_.context().time_settings()));
  RowClaims claims(run_.execution().memory());
  claims.ClaimAll(MakeSelect(mapped, {mapped->columns[kMappedAddress]}), run_.execution());
  AddRows(WithIdsOf(ScanOfTable(RowSet::AsOf(publication_.version)), mapped));
  run_.transaction().Delete(publication_.row_map, claims.Rows());
  Finish("replace");
  return true;
}

bool SnapshotWriter::TakeSchema() {
  const iceberg::Schema schema = PublishedSchema(table_, publication_.is_copy);
  const bool is_first = publication_.schemas.empty();
  if (!is_first && schema == publication_.schema()) return false;
  const auto is_unwritten = [&](const iceberg::Field& field) {
    if (is_first || iceberg::FindField(publication_.schema(), field.id) != nullptr) return false;
    return field.id <= publication_.last_column_id ||
           !table_.ColumnWithId(field.id)->stored.fill.is_null();
  };
  const bool lacks_values = std::ranges::any_of(schema, is_unwritten);
  for (const iceberg::Field& field : schema)
    publication_.last_column_id = std::max(publication_.last_column_id, field.id);
  publication_.schemas.emplace(is_first ? 0 : publication_.schemas.rbegin()->first + 1, schema);
  return lacks_values;
}

PlanPtr SnapshotWriter::ScanOfMap() {
  op::Scan scan{publication_.row_map, "published rows", {}, MapColumns()};
  scan.stored.insert(scan.stored.end(), {AddressColumn(), RowIdColumn()});
  PlanColumns columns;
  for (const StoredColumn& column : scan.stored)
    columns.push_back(columns_.Add("place", column.type));
  return MakePlan(std::move(scan), {}, columns);
}

PlanPtr SnapshotWriter::ScanOfTable(RowSet rows) {
  op::Scan scan{table_.id, table_.name, rows};
  for (const iceberg::Field& field : publication_.schema())
    scan.stored.push_back(table_.ColumnWithId(field.id)->stored);
  scan.stored.push_back(RowIdColumn());
  PlanColumns columns;
  for (const StoredColumn& column : scan.stored)
    columns.push_back(columns_.Add("value", column.type));
  return MakePlan(std::move(scan), {}, columns);
}

void SnapshotWriter::DeleteRows(RowSet lost) {
  const PlanPtr ids = MakePlan(op::Scan{table_.id, table_.name, lost, {RowIdColumn()}}, {},
                               {columns_.Add("lost id", TypeId::kRowId)});
  const PlanPtr places = WithIdsOf(ScanOfMap(), ids);
  const op::Sort sort{
      {{places->columns[kMappedFile].ref()}, {places->columns[kMappedPosition].ref()}}};
  Execution& execution = run_.execution();
  ResultCursor cursor(execution.Open(MakePlan(sort, {places})), execution);
  RowClaims claims(execution.memory());
  std::optional<size_t> conflict;
  int64_t file = 0;
  std::vector<int64_t> positions;
  while (const std::optional<Batch> batch = cursor.Next()) {
    check_canceled_();
    claims.Claim(batch->columns[kMappedAddress], /*updates=*/false, conflict);
    for (size_t row = 0; row < batch->size; ++row) {
      const auto number = batch->columns[kMappedFile].Get<int64_t>(row);
      if (number != file)
        DeletePositions(std::exchange(file, number), std::exchange(positions, {}));
      positions.push_back(batch->columns[kMappedPosition].Get<int64_t>(row));
    }
  }
  DeletePositions(file, std::move(positions));
  run_.transaction().Delete(publication_.row_map, claims.Rows());
}

// The new file takes in the earlier ones that are not much larger, so that they stay few.
void SnapshotWriter::DeletePositions(int64_t number, std::vector<int64_t> positions) {
  if (positions.empty()) return;
  has_lost_rows_ = true;
  PublishedFile& file = publication_.files.at(number);
  if (std::ssize(positions) == file.live_rows()) return RemoveFile(number);
  const bool merges = file.deletes.size() >= kFewDeleteFiles;
  while (merges && !file.deletes.empty() && file.deletes.back().rows <= 2 * std::ssize(positions)) {
    const iceberg::ContentFile& earlier = removed_.emplace_back(std::move(file.deletes.back()));
    file.deletes.pop_back();
    const DeletedPositions read =
        ReadPositionDeletes(volume_, {earlier.url, earlier.bytes, earlier.rows}, run_.context());
    for (const auto& [url, more] : read)
      positions.insert(positions.end(), more.begin(), more.end());
  }
  std::ranges::sort(positions);
  file.deletes.push_back(
      Added(WritePositionDeletes(volume_, NewUrl("-deletes.parquet"), file.data.url, positions)));
}

void SnapshotWriter::RemoveFile(int64_t number) {
  PublishedFile file = std::move(publication_.files.extract(number).mapped());
  removed_.push_back(std::move(file.data));
  std::ranges::move(file.deletes, std::back_inserter(removed_));
}

void SnapshotWriter::AddRows(const PlanPtr& rows) {
  Execution& execution = run_.execution();
  TableWriter map(run_.engine().store(), publication_.row_map, MapColumns());
  ResultCursor cursor(execution.Open(rows), execution);
  for (std::optional<Batch> waiting = cursor.Next(); waiting;) {
    const int64_t number = ++publication_.last_file_number;
    const auto next = [&](const iceberg::ContentFile& so_far) -> std::optional<Batch> {
      check_canceled_();
      if (!waiting || so_far.bytes >= kDataFileBytes) return std::nullopt;
      map.Put(PlacesOf(number, so_far.rows, waiting->size), waiting->columns.back(),
              Vector::Constant(Value::Boolean(false), waiting->size));
      NoteCutTimes(*waiting);
      return std::exchange(waiting, cursor.Next());
    };
    publication_.files[number].data =
        Added(WriteDataFile(volume_, NewUrl(".parquet"), publication_.schema(), next));
    has_gained_rows_ = true;
  }
  run_.transaction().Adopt({&map, 1});
}

void SnapshotWriter::NoteCutTimes(const Batch& rows) {
  for (size_t i = 0; publication_.is_copy && i < publication_.schema().size(); ++i) {
    const int32_t id = publication_.schema()[i].id;
    if (std::ranges::count(publication_.cut_columns, id) == 0 &&
        parquet::HasNanos(rows.columns[i])) {
      publication_.cut_columns.push_back(id);
    }
  }
}

iceberg::ContentFile SnapshotWriter::Added(iceberg::ContentFile file) {
  file.snapshot = snapshot_.id;
  file.sequence = snapshot_.sequence;
  return file;
}

void SnapshotWriter::Finish(const char* operation) {
  AddSnapshot(std::move(snapshot_), operation, removed_, volume_, publication_);
}

std::string SnapshotWriter::NewUrl(const char* ending) const {
  return Concat(publication_.location, "/data/", RandomUuid(), ending);
}

}  // namespace freshet
