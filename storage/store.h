#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/commit.h"
#include "storage/distinct_counts.h"
#include "storage/locks.h"
#include "types/clock.h"

namespace freshet {

class Table;
class Upkeep;

struct StoreOptions {
  DiskOptions disk;
  size_t tail_bytes = size_t{128} << 20;       // For rows and deletes that are not in files.
  size_t transaction_bytes = size_t{1} << 30;  // For what one transaction has not yet committed.
  // For how long a table keeps its deleted rows, even if no pin needs them. May be empty.
  std::function<Micros(ObjectId table, const Snapshot& latest)> retention;
};

// A data folder's tables, records and pins. A table exists from its first write; one that was never
// written is empty. Safe to call from any thread. It must outlive its snapshots and transactions.
//
// Commits that arrive together share one leader, which numbers them, writes one synced batch, and
// then publishes them in order. Nothing is visible earlier. After a failed write reads go on, and
// commits are refused until the disk has recovered. A failure after the write stops the process,
// since memory would be behind the disk.
class Store {
 public:
  // Opens the folder, and moves the clock up to the time of its last commit.
  Store(const std::filesystem::path& folder, const Clock& clock, StoreOptions options = {});
  ~Store();

  SnapshotPtr Latest() const;
  // Returns the commit's version once it is durable and visible.
  Version Write(Commit commit);
  // For start-up: sets the attachment of the latest snapshot, and starts the upkeep.
  void Attach(std::shared_ptr<const void> attachment);
  // Sets the function that hears, after each commit, whose rows it changed. It must be quick.
  void OnCommit(std::function<void(const std::vector<ObjectId>& tables)> listener);

  ObjectId NewId() { return ++last_id_; }
  // Returns the first of `count` consecutive numbers.
  int64_t NewRowIds(size_t count);

  // Gathers the moves of the table's rows from now on, for as long as someone has the result. The
  // deletes of commits follow them.
  std::shared_ptr<const RowMoves> WatchMoves(ObjectId table);

  // Null if it was never written.
  std::shared_ptr<Table> FindTable(ObjectId id) const;
  // Whether a commit after this version, perhaps one that is not yet visible, changed its rows.
  bool ChangedSince(ObjectId table, Version version) const;
  // The origin of the table's oldest change in (after, through], if it has one there. It is exact
  // if a pin or bookmark has held `after` all along.
  std::optional<Micros> OldestChange(ObjectId table, Version after, Version through) const;
  std::optional<Micros> LastChangeTime(ObjectId table) const;
  // As last committed, or 0.
  Version BookmarkOf(ObjectId owner, ObjectId table) const;
  // Why a commit would be refused now, if it would.
  std::optional<std::string> WhyUnwritable() const;
  // The oldest version as of which the table can still be read.
  Version HistoryStart(ObjectId table) const;
  // How much of its past must be kept.
  Horizon HorizonOf(ObjectId table);
  // The owners of the table's pins.
  std::vector<ObjectId> PinnersOf(ObjectId table) const;
  // Has the upkeep look at every table, as it must when time has passed.
  void ReviewTables();
  // Returns once no sealing or compaction can make progress.
  void AwaitUpkeep();

  const Clock& clock() const { return clock_; }
  const StoreOptions& options() const { return options_; }
  Disk& disk() { return disk_; }
  Timeline& timeline() { return timeline_; }
  HistoryHolds& holds() { return holds_; }
  LockManager& locks() { return locks_; }
  DistinctCounts& distinct_counts() { return distinct_counts_; }

 private:
  friend class Upkeep;

  struct Waiter {
    enum class Fate : uint8_t { kWaits, kLeads, kIsDone };

    Commit commit;
    // If there is one, the leader calls it with no other commit under way, and writes this alone.
    std::function<void(Commit&)> complete;
    Version version = 0;
    std::exception_ptr error;
    // Each sleeps alone, until its commit is written or it must lead.
    std::mutex mutex;
    std::condition_variable woken;
    Fate fate = Fate::kWaits;

    Fate Sleep();
    void Wake(Fate its_fate);
  };

  // For upkeep, which holds no lock. `complete` may adapt the change to the table as it is just
  // before. Nothing happens to a table that has been dropped.
  void Reorganize(ObjectId table, TableChange change,
                  const std::function<void(TableChange&)>& complete = {});
  void AwaitWritten(Waiter& waiter);
  // Writes the commit at the front of the queue, with all that can join it.
  void TakeTurnAsLeader();
  // Takes the commits that can be written together from the front of the queue.
  std::vector<Waiter*> TakeGroup();
  void Recover();
  // Gives what kept the group from being written, or null.
  std::exception_ptr TryLead(const std::vector<Waiter*>& group);
  void Lead(const std::vector<Waiter*>& group);
  void FollowMoves(ObjectId table, TableChange& change);
  std::shared_ptr<RowMoves> WatchedMoves(ObjectId table) const;
  void AddArrival(ObjectId table, Version version, Micros origin, Micros now,
                  Arrivals& arrivals) const;
  void Apply(const Commit& commit, Version version);
  void Apply(ObjectId table, const TableChange& change, Version version);
  void Publish(Version version, std::shared_ptr<const void> attachment);
  void Announce(const Commit& commit);
  Table& TableFor(ObjectId id);

  std::vector<ObjectId> TableIds() const;
  void ForgetTable(ObjectId id);

  const Clock& clock_;
  StoreOptions options_;
  Disk disk_;
  Timeline timeline_{disk_};
  HistoryHolds holds_;
  LockManager locks_;
  DistinctCounts distinct_counts_;
  std::atomic<int64_t> last_id_ = 0;
  std::atomic<int64_t> last_row_id_ = 0;
  std::atomic<size_t> memory_bytes_ = 0;  // Of all tables.

  std::mutex watch_mutex_;    // Held while rows move.
  mutable std::mutex mutex_;  // Guards the next four.
  std::map<ObjectId, std::shared_ptr<Table>> tables_;
  std::map<ObjectId, std::weak_ptr<RowMoves>> watched_moves_;
  SnapshotPtr latest_;
  std::optional<std::string> write_failure_;

  std::mutex queue_mutex_;  // Guards the next two.
  std::vector<Waiter*> queue_;
  bool has_leader_ = false;
  std::condition_variable queue_idle_;

  std::mutex listener_mutex_;
  std::function<void(const std::vector<ObjectId>&)> listener_;
  std::unique_ptr<Upkeep> upkeep_;
};

}  // namespace freshet
