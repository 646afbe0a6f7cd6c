#include "storage/upkeep.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "storage/compaction.h"
#include "storage/store.h"
#include "storage/table.h"
#include "types/error.h"
#include "types/log.h"

namespace freshet {
namespace {

using std::chrono::milliseconds;

// Commits that come close together share one look, by when their snapshots are gone too.
constexpr milliseconds kPause{20};
constexpr milliseconds kRetryPause{1000};

bool DeservesFile(const Partition& partition) {
  const Segment& rows = *partition.segment;
  return !rows.is_sealed() && OutgrowsTail(rows.rows(), rows.bytes());
}

}  // namespace

Upkeep::Upkeep(Store& store) : store_(store), thread_([this] { Run(); }) {}

void Upkeep::Consider(ObjectId table) {
  const std::lock_guard lock(mutex_);
  if (due_.empty()) changed_.notify_all();
  due_.insert(table);
}

void Upkeep::AwaitRound() {
  std::unique_lock lock(mutex_);
  const uint64_t round = rounds_wanted_ = rounds_begun_ + 1;
  changed_.notify_all();
  changed_.wait(lock, [&] { return rounds_done_ >= round; });
}

void Upkeep::AwaitIdle() {
  const auto is_idle = [this] {
    const std::lock_guard lock(mutex_);
    return due_.empty() && rounds_done_ == rounds_begun_;
  };
  do {
    AwaitRound();
  } while (!is_idle());
}

void Upkeep::Stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    changed_.notify_all();
  }
  thread_.join();
}

void Upkeep::Run() {
  std::set<ObjectId> postponed;
  bool may_have_more = false;
  std::unique_lock lock(mutex_);
  const auto is_urgent = [&] {
    return is_stopping_ || may_have_more || rounds_wanted_ > rounds_begun_;
  };
  const auto has_work = [&] { return is_urgent() || !due_.empty(); };
  while (!is_stopping_) {
    if (postponed.empty()) changed_.wait(lock, has_work);
    changed_.wait_for(lock, kRetryPause, has_work);
    changed_.wait_for(lock, kPause, is_urgent);
    postponed.merge(std::exchange(due_, {}));
    ++rounds_begun_;
    lock.unlock();
    may_have_more = DoRound(postponed);
    lock.lock();
    ++rounds_done_;
    changed_.notify_all();
  }
}

bool Upkeep::DoRound(std::set<ObjectId>& tables) {
  bool may_have_more = false;
  // After a failure, a table waits for its next commit.
  const auto attempt = [&](const std::function<Outcome()>& step) {
    try {
      const Outcome outcome = step();
      may_have_more = may_have_more || outcome == Outcome::kMayHaveMore;
      return outcome;
    } catch (...) {
      LogWarning("could not compact a table: " + CurrentError().message());
      return Outcome::kDone;
    }
  };
  std::erase_if(tables, [&](ObjectId table) {
    return attempt([&] { return Tend(table); }) != Outcome::kTryLater;
  });
  attempt([&] {
    if (store_.memory_bytes_ <= store_.options_.tail_bytes) return Outcome::kDone;
    RelieveMemory();
    return Outcome::kMayHaveMore;
  });
  return may_have_more;
}

Upkeep::Outcome Upkeep::Tend(ObjectId id) {
  const std::shared_ptr<Table> table = store_.FindTable(id);
  if (!table) return Outcome::kDone;
  if (table->dropped_at() != 0) return Forget(id, *table);
  const Horizon horizon = store_.HorizonOf(id);
  std::vector<Partition> closed = table->ClosedPartitions();
  Outcome outcome = Outcome::kDone;
  if (std::vector<Partition> sources = ChooseCompaction(closed, horizon); !sources.empty()) {
    Compact(id, *table, std::move(sources), horizon);
    closed = table->ClosedPartitions();
    outcome = Outcome::kMayHaveMore;
  } else if (!horizon.readers.empty() && !ChooseCompaction(closed, {horizon.pinned}).empty()) {
    outcome = Outcome::kTryLater;
  }
  for (const Partition& partition : closed) {
    if (DeservesFile(partition)) Seal(id, partition);
  }
  return outcome;
}

Upkeep::Outcome Upkeep::Forget(ObjectId id, const Table& dropped) {
  const std::vector<Partition> all = dropped.Partitions([](const Partition&) { return true; });
  const Version created = all.empty() ? dropped.dropped_at() : all.front().first_created;
  if (store_.holds().MayReadDropped(created, dropped.dropped_at())) return Outcome::kTryLater;
  store_.ForgetTable(id);
  return Outcome::kDone;
}

void Upkeep::Compact(ObjectId id, const Table& table, std::vector<Partition> sources,
                     const Horizon& horizon) {
  const Compaction compaction(store_, std::move(sources), horizon);
  store_.Reorganize(id, compaction.change(), [&](TableChange& change) {
    compaction.CatchUp(table.ClosedPartitions(), change);
    change.history_start = std::max(change.history_start, table.history_start());
  });
}

void Upkeep::Seal(ObjectId id, Partition partition) {
  partition.segment =
      std::make_shared<SealedSegment>(store_.disk(), partition.id, partition.segment->ReadAll());
  store_.Reorganize(id, {.sealed = {partition}});
}

void Upkeep::RelieveMemory() {
  const auto bytes_of = [this](ObjectId table) { return store_.FindTable(table)->memory_bytes(); };
  const ObjectId id = std::ranges::max(store_.TableIds(), {}, bytes_of);
  const std::shared_ptr<Table> table = store_.FindTable(id);
  store_.Reorganize(id, {.closes_tail = true});
  const std::vector<Partition> closed = table->ClosedPartitions();
  if (closed.empty()) return;
  const Partition largest = std::ranges::max(closed, {}, &Partition::memory_bytes);
  if (largest.segment->is_sealed() && largest.deletes.bytes() > 0) {
    return Compact(id, *table, {largest}, store_.HorizonOf(id));
  }
  for (const Partition& partition : closed) {
    if (!partition.segment->is_sealed()) Seal(id, partition);
  }
}

}  // namespace freshet
