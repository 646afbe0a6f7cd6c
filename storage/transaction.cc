#include "storage/transaction.h"

#include <algorithm>
#include <utility>

#include "storage/commit_format.h"

namespace freshet {

namespace {

// About what it takes to undo a write, and to describe a file.
constexpr size_t kBytesPerWrite = 128;
constexpr size_t kBytesPerFile = 4096;

// The positions of the partition that the scan reads, or those that it leaves out.
Positions PositionsOf(const PartitionScan& scan, bool are_read) {
  const std::vector<StoredColumn> columns = {AddressColumn()};
  PositionSet is_read;
  Generator<Batch> batches = scan.Read(columns);
  while (const std::optional<Batch> batch = batches.Next()) {
    for (size_t row = 0; row < batch->size; ++row) {
      is_read[PositionOf(batch->columns[0].Get<int64_t>(row))] = true;
    }
  }
  Positions positions;
  for (size_t position = 0; position < scan.partition().segment->rows(); ++position) {
    if (is_read[position] == are_read) positions.Add(position);
  }
  return positions;
}

}  // namespace

TablePositions Transaction::TableWrites::AllDeleted() const {
  TablePositions all = deleted;
  for (const auto& [partition, positions] : discarded) all[partition].Append(positions);
  std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
  return all;
}

Transaction::Transaction(Store& store)
    : store_(store), snapshot_(store.Latest()), locks_(store.locks()) {}

bool Transaction::Lock(const LockRequest& request, const LockWait& wait) {
  if (!locks_.Acquire(request, wait)) return false;
  if (!request.shared) moves_[request.object] = store_.WatchMoves(request.object);
  return true;
}

std::vector<PartitionScan> Transaction::Scan(ObjectId table, RowSet rows) const {
  const auto own = rows.kind == RowSet::Kind::kCurrent ? writes_.find(table) : writes_.end();
  if (rows.kind == RowSet::Kind::kCurrent) rows = RowSet::AsOf(snapshot_->version);
  std::vector<Partition> partitions = CommittedPartitions(table, rows);
  std::vector<PartitionScan> scans;
  if (own == writes_.end()) {
    for (Partition& partition : partitions) scans.emplace_back(std::move(partition), rows);
    return scans;
  }
  const TableWrites& writes = own->second;
  partitions.insert(partitions.end(), writes.partitions.begin(), writes.partitions.end());
  if (writes.growing) partitions.push_back({writes.growing->id(), writes.growing->View()});
  TablePositions deleted = writes.AllDeleted();
  if (const auto moves = moves_.find(table); moves != moves_.end()) {
    deleted = moves->second->Follow(std::move(deleted), [&](PartitionId id) {
      return std::ranges::count(partitions, id, &Partition::id) > 0;
    });
  }
  for (const Partition& partition : partitions) {
    scans.emplace_back(partition, rows, std::move(deleted[partition.id]));
  }
  return scans;
}

std::vector<Partition> Transaction::CommittedPartitions(ObjectId table, RowSet rows) const {
  const std::shared_ptr<Table> committed = store_.FindTable(table);
  if (!committed) return {};
  std::vector<Partition> partitions = committed->Partitions(
      [rows](const Partition& partition) { return PartitionScan::MayHold(partition, rows); });
  const Version oldest = rows.kind == RowSet::Kind::kAsOf ? rows.through : rows.after;
  if (oldest < committed->history_start() &&
      !store_.holds().Keeps(*snapshot_, table, oldest, rows.through)) {
    throw SqlError(kHistoryGone, "the rows of that moment have passed their retention period");
  }
  return partitions;
}

void Transaction::Adopt(std::span<TableWriter> writers, const ForEachTask& for_each) {
  TableWriter::Finish(writers, for_each);
  size_t files = 0;
  for (TableWriter& writer : writers) {
    files += writer.files_.size();
    TableWrites& writes = writes_[writer.table_];
    for (Partition& file : writer.files_) AddPartition(writes, std::move(file));
    if (writer.pending_.size() > 0) AddFewRows(writes, {writer.ids_, writer.pending_.View()});
    for (const auto& [first, end] : writer.new_id_ranges_) new_id_ranges_[end] = first;
  }
  Hold(kBytesPerWrite + files * kBytesPerFile);
}

void Transaction::AddPartition(TableWrites& writes, Partition partition) {
  undo_.emplace_back([&writes, id = partition.id, rows = partition.segment->rows()] {
    DiscardRows(writes, id, 0, rows);
  });
  writes.partitions.push_back(std::move(partition));
}

void Transaction::AddFewRows(TableWrites& writes, const StoredRows& rows) {
  if (writes.growing && !writes.growing->Takes(rows)) SealGrowing(writes);
  if (!writes.growing) writes.growing.emplace(store_.NewId(), rows);
  const size_t begin = writes.growing->size();
  writes.growing->Append(rows.batch);
  undo_.emplace_back([&writes, id = writes.growing->id(), begin, end = writes.growing->size()] {
    DiscardRows(writes, id, begin, end);
  });
  if (writes.growing->IsLarge()) SealGrowing(writes);
}

void Transaction::SealGrowing(TableWrites& writes) {
  const PartitionId id = writes.growing->id();
  auto file = std::make_shared<SealedSegment>(store_.disk(), id, writes.growing->View()->ReadAll());
  writes.partitions.push_back({id, std::move(file)});
  writes.growing.reset();
}

void Transaction::Hold(size_t bytes) {
  const size_t limit = store_.options().transaction_bytes;
  held_bytes_ += bytes;
  if (held_bytes_ > limit) {
    throw SqlError(SqlState::kOutOfMemory, "the transaction has outgrown its share of memory")
        .Hint("Commit more often, or start the server with a higher --memory-limit.");
  }
  size_t growing_bytes = 0;
  for (auto& [table, writes] : writes_) {
    growing_bytes += writes.growing ? writes.growing->bytes() : 0;
    if (writes.growing && held_bytes_ + growing_bytes > limit) SealGrowing(writes);
  }
}

// New rows are undone by deleting them, which works even if they have been sealed since.
void Transaction::DiscardRows(TableWrites& writes, PartitionId partition, size_t begin,
                              size_t end) {
  writes.discarded[partition].AddRun(begin, end);
}

void Transaction::Delete(ObjectId table, std::span<const int64_t> addresses) {
  TablePositions rows;
  for (const int64_t address : addresses) rows[PartitionOf(address)].Add(PositionOf(address));
  Delete(table, rows);
}

void Transaction::Delete(ObjectId table, const TablePositions& rows) {
  size_t bytes = 0;
  for (const auto& [partition, positions] : rows) {
    Positions& deleted = writes_[table].deleted[partition];
    undo_.emplace_back([&deleted, size = deleted.size()] { deleted.Truncate(size); });
    deleted.Append(positions);
    bytes += kBytesPerWrite + positions.bytes();
  }
  Hold(bytes);
}

void Transaction::DeleteAll(ObjectId table) {
  TablePositions rows;
  for (const PartitionScan& scan : Scan(table, {})) {
    Positions live = PositionsOf(scan, /*are_read=*/true);
    if (!live.empty()) rows[scan.partition().id] = std::move(live);
  }
  Delete(table, rows);
}

bool Transaction::Inserted(Int128 row_id) const {
  const auto range = new_id_ranges_.upper_bound(HighHalf(row_id));
  return range != new_id_ranges_.end() && range->second <= HighHalf(row_id);
}

void Transaction::DropTable(ObjectId table) { Set(commit_.tables, table, {.drops_table = true}); }

void Transaction::CloneTable(ObjectId source, Version version, ObjectId clone) {
  TableChange change{.history_start = snapshot_->version};
  for (const PartitionScan& scan : Scan(source, RowSet::AsOf(version))) {
    Partition partition = scan.partition();
    partition.id = store_.NewId();
    partition.deletes = {};
    partition.deletes.Add(kNeverVisible, PositionsOf(scan, /*are_read=*/false));
    if (partition.live_rows() > 0) change.added.push_back(std::move(partition));
  }
  Set(commit_.tables, clone, std::move(change));
}

void Transaction::NoteStatement(int64_t session, int64_t number, int64_t caller) {
  Authorship& authorship = commit_.authorship;
  authorship = {session, authorship.first == 0 ? number : authorship.first, number, caller};
}

std::optional<std::string> Transaction::GetRecord(std::string_view key) const {
  const auto own = commit_.records.find(key);
  if (own != commit_.records.end()) return own->second;
  return GetCommittedRecord(key);
}

std::optional<std::string> Transaction::GetCommittedRecord(std::string_view key) const {
  return store_.disk().Get(RecordKey(key), snapshot_->records);
}

std::map<std::string, std::string> Transaction::GetRecords(std::string_view prefix) const {
  std::map<std::string, std::string> records;
  const size_t skipped = RecordKey("").size();
  const auto add = [&](std::string_view key, std::string_view value) {
    records.emplace(key.substr(skipped), value);
  };
  store_.disk().Scan(RecordKey(prefix), add, snapshot_->records);
  auto own = commit_.records.lower_bound(prefix);
  for (; own != commit_.records.end() && own->first.starts_with(prefix); ++own) {
    records.erase(own->first);
    if (own->second) records.emplace(own->first, *own->second);
  }
  return records;
}

void Transaction::PutRecord(const std::string& key, std::optional<std::string> value) {
  // Deleting is not counted, so that what was stored can always be dropped.
  if (value) Hold(kBytesPerWrite + key.size() + value->size());
  Set(commit_.records, key, std::move(value));
}

void Transaction::PutRecordUnderVersion(const std::string& prefix, std::string value) {
  Set(commit_.records_under_version, prefix, std::move(value));
}

void Transaction::DeleteRecords(std::string_view prefix) {
  for (const auto& [key, value] : GetRecords(prefix)) PutRecord(key, std::nullopt);
}

void Transaction::MarkOutsideEffect() const {
  if (commit_mark_) store_.Write({.records = {{*commit_mark_, ""}}});
}

void Transaction::Pin(PinName pin, std::optional<Version> version) {
  Set(commit_.pins, pin, version);
}

template <typename Map>
void Transaction::Set(Map& map, const typename Map::key_type& key,
                      typename Map::mapped_type value) {
  if (const auto previous = map.find(key); previous != map.end()) {
    undo_.emplace_back([&map, key, kept = previous->second] { map[key] = kept; });
  } else {
    undo_.emplace_back([&map, key] { map.erase(key); });
  }
  map[key] = std::move(value);
}

void Transaction::RollBackTo(size_t mark) {
  for (; undo_.size() > mark; undo_.pop_back()) undo_.back()();
}

TableChange Transaction::ToChange(TableWrites writes) {
  TableChange change{.deleted = writes.AllDeleted()};
  const auto take_deleted = [&change](PartitionId id) {
    auto entry = change.deleted.extract(id);
    return entry ? std::move(entry.mapped()) : Positions();
  };
  for (Partition& partition : writes.partitions) {
    partition.deletes.Add(kNeverVisible, take_deleted(partition.id));
    if (partition.live_rows() > 0) change.added.push_back(std::move(partition));
  }
  if (writes.growing) {
    change.appended = writes.growing->View()->ReadAll();
    if (const Positions dead = take_deleted(writes.growing->id()); !dead.empty()) {
      std::vector<bool> is_dead(change.appended.batch.size);
      dead.ForEach([&](uint32_t position) { is_dead[position] = true; });
      Selection alive;
      for (uint32_t row = 0; row < is_dead.size(); ++row) {
        if (!is_dead[row]) alive.push_back(row);
      }
      change.appended.batch = change.appended.batch.Select(std::move(alive));
    }
    change.encoded_appended = change.appended.Encode();
  }
  return change;
}

void Transaction::RollBack() {
  after_commit_.clear();
  held_bytes_ = 0;
  undo_.clear();
  new_id_ranges_.clear();
  commit_ = {};
  writes_.clear();
  ReleaseLocks();
}

void Transaction::ReleaseLocks() {
  moves_.clear();
  locks_.ReleaseAll();
}

Version Transaction::Commit() {
  held_bytes_ = 0;
  undo_.clear();
  new_id_ranges_.clear();
  const std::vector<std::function<void()>> actions = std::exchange(after_commit_, {});
  freshet::Commit commit = std::exchange(commit_, {});
  for (auto& [table, writes] : std::exchange(writes_, {})) {
    TableChange change = ToChange(std::move(writes));
    if (!change.added.empty() || change.appended.batch.size > 0 || !change.deleted.empty()) {
      commit.tables[table] = std::move(change);
    }
  }
  if (commit_mark_ && !commit.empty()) commit.records.try_emplace(*commit_mark_, "");
  const Version version = commit.empty() ? snapshot_->version : store_.Write(std::move(commit));
  ReleaseLocks();
  for (const std::function<void()>& action : actions) action();
  return version;
}

}  // namespace freshet
