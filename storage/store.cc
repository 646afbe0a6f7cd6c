#include "storage/store.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "storage/commit_format.h"
#include "storage/table.h"
#include "storage/upkeep.h"
#include "types/error.h"
#include "types/log.h"
#include "types/strings.h"

namespace freshet {

namespace {

// DDL and compaction may free space.
void RequireRoomFor(const Commit& commit, const Disk& disk) {
  size_t bytes = 0;
  bool may_free_space = commit.attachment != nullptr;
  for (const auto& [table, change] : commit.tables) {
    bytes += change.encoded_appended.size();
    may_free_space = may_free_space || change.drops_table || !change.removed.empty();
  }
  for (const auto& [key, value] : commit.records) bytes += value ? value->size() : 0;
  disk.RequireRoom(bytes, may_free_space);
}

std::vector<PartitionId> FilesNamedBy(const Commit& commit) {
  std::vector<PartitionId> files;
  const auto add = [&files](const Partition& partition) {
    if (!partition.segment->is_sealed()) return;
    files.push_back(static_cast<const SealedSegment&>(*partition.segment).file());
  };
  for (const auto& [table, change] : commit.tables) {
    std::ranges::for_each(change.added, add);
    std::ranges::for_each(change.sealed, add);
  }
  return files;
}

// For what must follow a commit that is on disk. A restart recovers from there.
template <typename Step>
void DoOrStop(const Step& step) {
  try {
    step();
  } catch (...) {
    LogError("stopping, as a stored commit could not take effect: " + CurrentError().message());
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace

Store::Store(const std::filesystem::path& folder, const Clock& clock, StoreOptions options)
    : clock_(clock), options_(std::move(options)), disk_(folder, options_.disk) {
  try {
    Recover();
    upkeep_ = std::make_unique<Upkeep>(*this);
  } catch (...) {
    disk_.StopDeleting();
    throw;
  }
}

Store::~Store() {
  upkeep_->Stop();
  disk_.StopDeleting();
}

void Store::Recover() {
  const Counters counters = ReadCounters(disk_);
  last_id_ = counters.last_id;
  last_row_id_ = counters.last_row_id;
  if (counters.version > 0) clock_.AdvanceTo(counters.time);
  for (const auto& [pin, version] : ReadPins(disk_)) holds_.SetPin(pin, version);
  ReplayTables(disk_, [this](ObjectId table, const TableChange& change, Version version) {
    Apply(table, change, version);
  });
  // New rows start a new tail, and compaction joins the short ones that restarts leave.
  for (const auto& [id, table] : tables_) table->Apply({.closes_tail = true}, counters.version);
  Publish(counters.version, nullptr);
}

SnapshotPtr Store::Latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

Version Store::Write(Commit commit) {
  // Many writers together can outrun the one thread that moves their rows to files.
  if (!commit.tables.empty() && memory_bytes_ > 2 * options_.tail_bytes) upkeep_->AwaitRound();
  Waiter waiter{std::move(commit)};
  AwaitWritten(waiter);
  return waiter.version;
}

void Store::Reorganize(ObjectId table, TableChange change,
                       const std::function<void(TableChange&)>& complete) {
  Waiter waiter{{.tables = {{table, std::move(change)}}}, [&](Commit& commit) {
                  if (FindTable(table)->dropped_at() != 0) return commit.tables.clear();
                  if (complete) complete(commit.tables.at(table));
                }};
  AwaitWritten(waiter);
}

void Store::AwaitWritten(Waiter& waiter) {
  RequireRoomFor(waiter.commit, disk_);
  disk_.Ingest(FilesNamedBy(waiter.commit));
  std::unique_lock lock(queue_mutex_);
  queue_.push_back(&waiter);
  const bool is_first = !std::exchange(has_leader_, true);
  lock.unlock();
  if (is_first || waiter.Sleep() == Waiter::Fate::kLeads) TakeTurnAsLeader();
  if (waiter.error) std::rethrow_exception(waiter.error);
  DoOrStop([&] { Announce(waiter.commit); });
}

Store::Waiter::Fate Store::Waiter::Sleep() {
  std::unique_lock lock(mutex);
  woken.wait(lock, [this] { return fate != Fate::kWaits; });
  return fate;
}

// The waiter may be gone as soon as its mutex is free.
void Store::Waiter::Wake(Fate its_fate) {
  const std::lock_guard lock(mutex);
  fate = its_fate;
  woken.notify_one();
}

void Store::TakeTurnAsLeader() {
  const std::vector<Waiter*> group = TakeGroup();
  const std::exception_ptr error = TryLead(group);
  std::unique_lock lock(queue_mutex_);
  Waiter* next = queue_.empty() ? nullptr : queue_.front();
  has_leader_ = next != nullptr;
  if (!has_leader_) queue_idle_.notify_all();
  lock.unlock();
  // It comes first, since the disk is idle until it runs.
  if (next != nullptr) next->Wake(Waiter::Fate::kLeads);
  for (Waiter* member : group) {
    member->error = error;
    member->Wake(Waiter::Fate::kIsDone);
  }
}

std::vector<Store::Waiter*> Store::TakeGroup() {
  const std::lock_guard lock(queue_mutex_);
  auto end = std::ranges::find_if(queue_, [](Waiter* each) { return each->complete != nullptr; });
  if (end == queue_.begin()) ++end;
  std::vector<Waiter*> group(queue_.begin(), end);
  queue_.erase(queue_.begin(), end);
  return group;
}

std::exception_ptr Store::TryLead(const std::vector<Waiter*>& group) {
  try {
    // Only leaders change it.
    if (write_failure_) {
      disk_.ResumeWriting();
      LogInfo("the data folder can be written again");
      const std::lock_guard lock(mutex_);
      write_failure_.reset();
    }
    Lead(group);
    return nullptr;
  } catch (...) {
    // The batch may have reached the disk all the same, and name files that are about to be let go.
    disk_.StopDeleting();
    const std::lock_guard lock(mutex_);
    if (!write_failure_) LogError(write_failure_.emplace(CurrentError().message()));
    return std::current_exception();
  }
}

void Store::Lead(const std::vector<Waiter*>& group) {
  const SnapshotPtr before = Latest();
  Version version = before->version;
  std::shared_ptr<const void> attachment = before->attachment;
  const Micros now = clock_.Now();
  DiskBatch batch;
  std::map<ObjectId, Arrivals> arrivals;
  for (Waiter* member : group) {
    member->version = ++version;
    if (member->complete) member->complete(member->commit);
    for (auto& [table, change] : member->commit.tables) {
      if (!change.deleted.empty()) FollowMoves(table, change);
      TableFor(table).PlaceInTail(change, [this] { return NewId(); });
      if (!change.changes_rows()) continue;
      if (!arrivals.contains(table)) arrivals[table] = TableFor(table).arrivals();
      AddArrival(table, version, member->commit.origin.value_or(now), now, arrivals[table]);
      change.arrivals = arrivals[table];
    }
    EncodeCommit(member->commit, version, disk_, batch);
    Timeline::Append(version, now, member->commit.authorship, batch);
    if (member->commit.attachment) attachment = member->commit.attachment;
  }
  EncodeCounters({version, now, last_id_, last_row_id_}, batch);
  disk_.Write(batch);
  DoOrStop([&] {
    for (const Waiter* member : group) Apply(member->commit, member->version);
    Publish(version, std::move(attachment));
  });
}

void Store::FollowMoves(ObjectId table, TableChange& change) {
  if (const auto moves = WatchedMoves(table)) {
    change.deleted = moves->Follow(std::move(change.deleted));
  }
  // Once written, such a delete would keep the folder from opening.
  const Table& stored = TableFor(table);
  for (const auto& [partition, positions] : change.deleted) FRESHET_CHECK(stored.Has(partition));
}

std::shared_ptr<const RowMoves> Store::WatchMoves(ObjectId table) {
  const std::scoped_lock lock(watch_mutex_, mutex_);
  if (std::shared_ptr<RowMoves> watched = watched_moves_[table].lock()) return watched;
  const auto forget = [this, table](RowMoves* unwatched) {
    const std::unique_ptr<RowMoves> owned(unwatched);
    const std::lock_guard guard(mutex_);
    if (watched_moves_[table].expired()) watched_moves_.erase(table);
  };
  std::shared_ptr<RowMoves> moves(std::make_unique<RowMoves>().release(), forget);
  watched_moves_[table] = moves;
  return moves;
}

std::shared_ptr<RowMoves> Store::WatchedMoves(ObjectId table) const {
  const std::lock_guard lock(mutex_);
  const auto watched = watched_moves_.find(table);
  return watched == watched_moves_.end() ? nullptr : watched->second.lock();
}

void Store::AddArrival(ObjectId table, Version version, Micros origin, Micros now,
                       Arrivals& arrivals) const {
  std::vector<Version> positions;
  for (const bool bookmarks : {false, true}) {
    for (const auto& [owner, at] : holds_.PinsOf(table, bookmarks)) positions.push_back(at);
  }
  arrivals.Add(version, origin, now, positions, holds_.OldestSnapshot());
}

void Store::Apply(const Commit& commit, Version version) {
  for (const auto& [table, change] : commit.tables) Apply(table, change, version);
  for (const auto& [pin, pinned] : commit.pins) holds_.SetPin(pin, pinned);
}

void Store::Apply(ObjectId table, const TableChange& change, Version version) {
  Table& stored = TableFor(table);
  // Under the mutex, a writer either starts to watch before the rows move, or reads them after.
  std::unique_lock lock(watch_mutex_, std::defer_lock);
  if (!change.moves.empty()) {
    lock.lock();
    if (const auto moves = WatchedMoves(table)) moves->Add(change.moves);
  }
  const size_t bytes_before = stored.memory_bytes();
  stored.Apply(change, version);
  memory_bytes_ += stored.memory_bytes() - bytes_before;
}

void Store::Publish(Version version, std::shared_ptr<const void> attachment) {
  SnapshotPtr snapshot = holds_.Add({version, disk_.TakeSnapshot(), std::move(attachment)});
  const std::lock_guard lock(mutex_);
  latest_.swap(snapshot);  // The previous one retires after the lock is released.
}

void Store::Announce(const Commit& commit) {
  std::vector<ObjectId> changed;
  for (const auto& [table, change] : commit.tables) {
    if (change.changes_rows()) changed.push_back(table);
    upkeep_->Consider(table);
  }
  for (const auto& [pin, pinned] : commit.pins) upkeep_->Consider(pin.table);
  const std::lock_guard lock(listener_mutex_);
  if (listener_ && !changed.empty()) listener_(changed);
}

void Store::Attach(std::shared_ptr<const void> attachment) {
  std::unique_lock lock(queue_mutex_);
  queue_idle_.wait(lock, [&] { return !has_leader_; });
  Publish(Latest()->version, std::move(attachment));
  ReviewTables();
}

void Store::OnCommit(std::function<void(const std::vector<ObjectId>&)> listener) {
  const std::lock_guard lock(listener_mutex_);
  listener_ = std::move(listener);
}

int64_t Store::NewRowIds(size_t count) {
  return last_row_id_.fetch_add(static_cast<int64_t>(count)) + 1;
}

std::shared_ptr<Table> Store::FindTable(ObjectId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = tables_.find(id);
  return found == tables_.end() ? nullptr : found->second;
}

bool Store::ChangedSince(ObjectId table, Version version) const {
  const std::shared_ptr<Table> found = FindTable(table);
  return found && found->last_change() > version;
}

std::optional<Micros> Store::OldestChange(ObjectId table, Version after, Version through) const {
  const std::shared_ptr<Table> found = FindTable(table);
  if (!found || found->last_change() <= after) return std::nullopt;
  return found->arrivals().OldestOrigin(after, through);
}

std::optional<Micros> Store::LastChangeTime(ObjectId table) const {
  const std::shared_ptr<Table> found = FindTable(table);
  return found ? found->arrivals().last_time() : std::nullopt;
}

Version Store::BookmarkOf(ObjectId owner, ObjectId table) const {
  return holds_.PinsOf(table, /*bookmarks=*/true)[owner];
}

std::optional<std::string> Store::WhyUnwritable() const {
  try {
    disk_.RequireRoom(0);
  } catch (const SqlError& error) {
    return error.message();
  }
  const std::lock_guard lock(mutex_);
  return write_failure_;
}

Version Store::HistoryStart(ObjectId table) const {
  const std::shared_ptr<Table> found = FindTable(table);
  return found ? found->history_start() : 0;
}

std::vector<ObjectId> Store::PinnersOf(ObjectId table) const {
  std::vector<ObjectId> owners;
  for (const auto& [owner, version] : holds_.PinsOf(table)) owners.push_back(owner);
  return owners;
}

void Store::ReviewTables() {
  for (const ObjectId table : TableIds()) upkeep_->Consider(table);
}

void Store::AwaitUpkeep() {
  ReviewTables();
  upkeep_->AwaitIdle();
}

Table& Store::TableFor(ObjectId id) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Table>& table = tables_[id];
  if (!table) table = std::make_shared<Table>();
  return *table;
}

std::vector<ObjectId> Store::TableIds() const {
  const std::lock_guard lock(mutex_);
  std::vector<ObjectId> ids;
  for (const auto& [id, table] : tables_) ids.push_back(id);
  return ids;
}

Horizon Store::HorizonOf(ObjectId table) {
  SnapshotPtr latest = Latest();
  const Micros retention = options_.retention ? options_.retention(table, *latest) : 0;
  Version retained = std::exchange(latest, nullptr)->version;
  if (retention > 0) retained = timeline_.VersionAt(clock_.Now() - retention, retained);
  return holds_.HorizonOf(table, retained);
}

void Store::ForgetTable(ObjectId id) {
  distinct_counts_.Forget(id);
  const std::lock_guard lock(mutex_);
  tables_.erase(id);
}

}  // namespace freshet
