#include "storage/compaction.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "storage/store.h"
#include "types/vector_builder.h"

namespace freshet {
namespace {

constexpr size_t kMergeWidth = 4;
constexpr size_t kLongestDeadListBytes = 4096;

// Its columns, with the version column last whether or not it is stored.
std::vector<StoredColumn> ColumnsToCopy(const Partition& partition) {
  std::vector<StoredColumn> columns = partition.segment->columns();
  std::erase_if(columns, [](const StoredColumn& column) {
    return column.id == kVersionColumn || column.id == kDeletedColumn;
  });
  columns.push_back(partition.version_column());
  return columns;
}

bool HaveSameColumns(const Partition& a, const Partition& b) {
  return std::ranges::equal(ColumnsToCopy(a), ColumnsToCopy(b), {}, &StoredColumn::id,
                            &StoredColumn::id);
}

// A file with live rows is rewritten once a quarter is dead, to keep scans fast, and one without to
// move a long list of deletes out of memory. Otherwise only space is at stake, so half of the rows
// must be ready to go.
bool IsWasteful(const Partition& partition, const Horizon& horizon) {
  const Segment& rows = *partition.segment;
  const Deletes& deletes = partition.deletes;
  if (4 * deletes.count() < rows.rows()) return false;
  const bool is_large = rows.is_sealed() || OutgrowsTail(rows.rows(), rows.bytes());
  if (is_large && (partition.live_rows() > 0 || deletes.bytes() > kLongestDeadListBytes)) {
    return true;
  }
  const Version needless = horizon.For(partition.first_created);
  if (const auto summary = deletes.summary()) return summary->median <= needless;
  return 2 * deletes.CountThrough(needless) >= rows.rows();
}

// Sizes within a factor of four count as similar, so a row is copied only a few times.
size_t SizeClassOf(const Partition& partition) {
  return std::bit_width(partition.segment->rows()) / 2;
}

bool FitInOne(std::span<const Partition> partitions) {
  size_t rows = 0;
  size_t bytes = 0;
  for (const Partition& partition : partitions) {
    rows += partition.segment->rows();
    bytes += partition.segment->bytes();
  }
  return rows <= kPartitionRows && bytes <= kPartitionBytes;
}

Deletes::Summary SummaryOf(std::vector<Version> versions) {
  std::ranges::sort(versions);
  return {versions.front(), versions[(versions.size() - 1) / 2], versions.back()};
}

}  // namespace

std::vector<Partition> ChooseCompaction(std::span<const Partition> closed, const Horizon& horizon) {
  // By whether all rows are dead, and by size.
  std::map<std::pair<bool, size_t>, std::vector<Partition>> neighbours;
  for (const Partition& partition : closed) {
    if (IsWasteful(partition, horizon)) return {partition};
    if (2 * partition.segment->rows() > kPartitionRows) continue;
    std::vector<Partition>& run = neighbours[{partition.live_rows() == 0, SizeClassOf(partition)}];
    if (!run.empty() && !HaveSameColumns(run.back(), partition)) run.clear();
    run.push_back(partition);
    while (!FitInOne(run) && run.size() > 1) run.erase(run.begin());
    if (run.size() == kMergeWidth) return run;
  }
  return {};
}

Compaction::Compaction(Store& store, std::vector<Partition> sources, const Horizon& horizon)
    : sources_(std::move(sources)) {
  for (const Partition& source : sources_) change_.removed.push_back(source.id);
  CopyLiveRows(store);
  CopyDeadRows(store, horizon);
}

void Compaction::CopyLiveRows(Store& store) {
  std::vector<Selection> chosen;
  uint32_t count = 0;
  for (const Partition& source : sources_) {
    Selection& live = chosen.emplace_back();
    if (source.live_rows() == 0) continue;
    const auto dead = source.deletes.Through(source.deletes.last_version());
    for (uint32_t row = 0; row < source.segment->rows(); ++row) {
      if (!dead || !(*dead)[row]) live.push_back(row);
    }
    change_.moves[source.id] = {.first = count, .left_behind = dead};
    count += live.size();
  }
  if (count == 0) return;
  change_.added.push_back(Copy(store, chosen, {}));
  for (auto& [source, move] : change_.moves) move.target = change_.added.front().id;
}

void Compaction::CopyDeadRows(Store& store, const Horizon& horizon) {
  std::vector<Selection> chosen;
  std::vector<Version> versions;
  for (const Partition& source : sources_) {
    Selection& needed = chosen.emplace_back();
    if (source.deletes.count() == 0) continue;
    const size_t rows = source.segment->rows();
    const std::vector<Version> deleted = source.deletes.ByRow(rows);
    const std::vector<Version> created = source.CreatedByRow();
    for (uint32_t row = 0; row < rows; ++row) {
      if (deleted[row] == kNotDeleted) continue;
      if (deleted[row] <= horizon.For(created[row])) {
        change_.history_start = std::max(change_.history_start, deleted[row]);
      } else {
        needed.push_back(row);
        versions.push_back(deleted[row]);
      }
    }
  }
  if (versions.empty()) return;
  Partition& output = change_.added.emplace_back(Copy(store, chosen, versions));
  output.deletes = Deletes(output.segment, SummaryOf(std::move(versions)));
}

Partition Compaction::Copy(Store& store, const std::vector<Selection>& chosen,
                           std::span<const Version> deleted) const {
  StoredRows rows;
  std::vector<Type> types;
  for (const StoredColumn& column : ColumnsToCopy(sources_[0])) {
    rows.ids.push_back(column.id);
    types.push_back(column.type);
  }
  BatchBuilder copied(types);
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (chosen[i].empty()) continue;
    Batch batch{.size = chosen[i].size()};
    for (const StoredColumn& column : ColumnsToCopy(sources_[i])) {
      batch.columns.push_back(sources_[i].segment->Open(column)->Gather(chosen[i]));
    }
    copied.Append(batch);
  }
  rows.batch = copied.View();
  const ColumnStats created = Summarize(rows.batch.columns.back());
  if (!deleted.empty()) {
    rows.ids.push_back(kDeletedColumn);
    rows.batch.columns.push_back(Vector::Allocate(DeletedColumn().type, deleted.size()));
    std::ranges::copy(deleted, rows.batch.columns.back().mutable_data<Version>());
  }
  Partition output{store.NewId(), MakeMemorySegment(rows, rows.bytes()), created.min.Get<Version>(),
                   created.max.Get<Version>()};
  if (rows.IsLarge()) {
    output.segment = std::make_shared<SealedSegment>(store.disk(), output.id, rows);
  }
  return output;
}

void Compaction::CatchUp(std::span<const Partition> present, TableChange& change) const {
  std::map<Version, Positions> deleted;
  for (const Partition& now : present) {
    const auto source = std::ranges::find(sources_, now.id, &Partition::id);
    if (source == sources_.end()) continue;
    for (const Deletes::Entry* entry : now.deletes.EntriesAfter(source->deletes.last_version())) {
      change.moves.at(now.id).Follow(entry->positions, deleted[entry->version]);
    }
  }
  for (auto& [version, positions] : deleted) {
    change.added.front().deletes.Add(version, std::move(positions));
  }
}

}  // namespace freshet
