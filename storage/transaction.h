#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/commit.h"
#include "storage/locks.h"
#include "storage/partition_scan.h"
#include "storage/store.h"
#include "storage/table.h"
#include "storage/table_writer.h"
#include "types/error.h"

namespace freshet {

// A scan of a version that retention has let go.
inline constexpr SqlState kHistoryGone{"72000"};

// Writes that take effect together, and the locks that guard them. It reads one snapshot plus its
// own writes. Destroying it rolls it back. One thread may change it, or many may read it.
class Transaction {
 public:
  explicit Transaction(Store& store);

  Store& store() const { return store_; }
  const SnapshotPtr& snapshot() const { return snapshot_; }
  // Moves to a later snapshot, as each statement does under READ COMMITTED.
  void ReadAt(SnapshotPtr snapshot) { snapshot_ = std::move(snapshot); }
  // Returns false if it held the lock already. It does not move the snapshot.
  bool Lock(const LockRequest& request, const LockWait& wait);

  // Later writes of this transaction do not change what the scans read.
  std::vector<PartitionScan> Scan(ObjectId table, RowSet rows) const;

  // Takes the rows of one statement's writers. Requires: a shared schema lock on each table.
  void Adopt(std::span<TableWriter> writers, const ForEachTask& for_each = OneByOne);
  // Requires: the table's write lock, held since before the addresses were read; none repeats.
  void Delete(ObjectId table, std::span<const int64_t> addresses);
  void Delete(ObjectId table, const TablePositions& rows);
  void DeleteAll(ObjectId table);
  // Whether it may have changed the table's rows.
  bool HasWritten(ObjectId table) const { return writes_.contains(table); }
  // Whether this transaction inserted the row with this id.
  bool Inserted(Int128 row_id) const;
  // Requires: the table's exclusive schema lock, and no write to it in this transaction.
  void DropTable(ObjectId table);

  // Gives a new table the rows that another had at a version, ids included. It shares their files.
  void CloneTable(ObjectId source, Version version, ObjectId clone);

  // Records are small values that later layers keep under keys of their own.
  std::optional<std::string> GetRecord(std::string_view key) const;
  // As the snapshot has it, whatever this transaction wrote.
  std::optional<std::string> GetCommittedRecord(std::string_view key) const;
  std::map<std::string, std::string> GetRecords(std::string_view prefix) const;
  void PutRecord(const std::string& key, std::optional<std::string> value);
  // Its key is the prefix and then the commit's version, so it can be read only after the commit.
  void PutRecordUnderVersion(const std::string& prefix, std::string value);
  void DeleteRecords(std::string_view prefix);

  // Has each commit that writes anything write this empty record too, unless it sets it itself.
  void MarkCommits(std::string key) { commit_mark_ = std::move(key); }
  // Commits that record now and by itself, ahead of work with an effect outside the store.
  void MarkOutsideEffect() const;

  // Without a version, it removes the pin. Requires: a snapshot or a pin holds that version now.
  void Pin(PinName pin, std::optional<Version> version);
  void Attach(std::shared_ptr<const void> attachment) {
    commit_.attachment = std::move(attachment);
  }

  // Notes that a statement runs in this transaction, for the timeline.
  void NoteStatement(int64_t session, int64_t number, int64_t caller);

  // Notes that it carries on changes of this age. The oldest counts. See Arrivals.
  void NoteOrigin(std::optional<Micros> origin) {
    commit_.origin = Earlier(commit_.origin, origin);
  }
  std::optional<Micros> origin() const { return commit_.origin; }

  // Runs once the next commit is visible, unless it is rolled back. It must not throw.
  void AfterCommit(std::function<void()> action) { after_commit_.push_back(std::move(action)); }

  // A point to return to. Locks are kept.
  size_t Mark() const { return undo_.size(); }
  void RollBackTo(size_t mark);

  // Makes the writes durable and visible, and releases the locks. Returns the commit's version, or
  // the snapshot's if there was nothing to write. Afterwards the transaction is empty.
  Version Commit();
  // Drops the writes and releases the locks.
  void RollBack();

 private:
  struct TableWrites {
    std::vector<Partition> partitions;
    std::optional<GrowingPartition> growing;
    // Of committed partitions and of those above, where the rows lay at the time.
    TablePositions deleted;
    TablePositions discarded;  // New rows whose writing was undone.

    TablePositions AllDeleted() const;
  };

  std::vector<Partition> CommittedPartitions(ObjectId table, RowSet rows) const;
  void AddPartition(TableWrites& writes, Partition partition);
  void AddFewRows(TableWrites& writes, const StoredRows& rows);
  void SealGrowing(TableWrites& writes);
  // Counts what a write has left in memory. Rows move to files to make room; past that it is 53200.
  void Hold(size_t bytes);
  static void DiscardRows(TableWrites& writes, PartitionId partition, size_t begin, size_t end);
  void ReleaseLocks();
  static TableChange ToChange(TableWrites writes);
  // Sets an entry of one of the commit's maps in a way that can be undone.
  template <typename Map>
  void Set(Map& map, const typename Map::key_type& key, typename Map::mapped_type value);

  Store& store_;
  SnapshotPtr snapshot_;
  LockManager::Owner locks_;
  std::map<ObjectId, std::shared_ptr<const RowMoves>> moves_;  // Of what it may delete from.
  std::map<ObjectId, TableWrites> writes_;
  std::map<int64_t, int64_t> new_id_ranges_;  // From each range's end to its first.
  freshet::Commit commit_;
  std::vector<std::function<void()>> undo_;
  std::vector<std::function<void()>> after_commit_;
  std::optional<std::string> commit_mark_;
  size_t held_bytes_ = 0;  // Without the rows that are still growing.
};

}  // namespace freshet
