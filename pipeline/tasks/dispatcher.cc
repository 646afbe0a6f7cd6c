#include "pipeline/tasks/dispatcher.h"

#include <algorithm>
#include <utility>

#include "pipeline/properties.h"
#include "pipeline/streams/streams.h"
#include "pipeline/tasks/graph_runner.h"
#include "pipeline/tasks/task.h"
#include "session/statement_run.h"

namespace freshet {
namespace {

// A condition that stays true with no new commit means that the body fails or does not consume.
constexpr Micros kRepeatGap = 30 * kSecond;
// Two tasks that feed each other would never let the manual clock move.
constexpr int kMostRunsAtOneInstant = 100;

}  // namespace

void Dispatcher::OnCommit(const std::vector<ObjectId>& tables) {
  const std::lock_guard lock(mutex_);
  for (const ObjectId table : tables) {
    const auto [first, end] = watchers_.equal_range(table);
    for (auto watcher = first; watcher != end; ++watcher) {
      watches_.at(watcher->second).has_news = true;
      Wake(watcher->second, background_.Now());
    }
  }
}

void Dispatcher::OnCatalogChange() {
  background_.scheduler().Arm({JobName::Kind::kSurveyTasks}, background_.Now(),
                              [this](Micros /*due*/) { Survey(); });
}

void Dispatcher::Wake(ObjectId root, Micros when) {
  background_.scheduler().Arm({JobName::Kind::kTaskGraph, root}, when,
                              [this, root](Micros /*due*/) { Drive(root); });
}

// The watches are installed before the jobs look, so no commit falls between the two.
void Dispatcher::Survey() {
  const CatalogPtr catalog = background_.engine().catalogs().Latest();
  const std::vector<ObjectPtr> tasks = catalog->All(ObjectKind::kTask);
  std::map<ObjectId, Watch> watches;
  for (const ObjectPtr& task : tasks) {
    if (IsTriggered(*task)) watches[task->id] = {task, WatchedTables(*task, *catalog)};
  }
  const std::lock_guard lock(mutex_);
  watchers_.clear();
  for (auto& [id, watch] : watches) {
    const auto known = watches_.find(id);
    if (known != watches_.end() && known->second.task == watch.task &&
        known->second.tables == watch.tables) {
      watch = known->second;
    }
    for (const ObjectId table : watch.tables) watchers_.emplace(table, id);
  }
  watches_ = std::move(watches);
  std::set<ObjectPtr> roots;
  for (const ObjectPtr& task : tasks) {
    if (!IsRoot(*task)) continue;
    roots.insert(task);
    const bool has_news = watches_.contains(task->id) && watches_.at(task->id).has_news;
    if (has_news || !roots_.contains(task)) Wake(task->id, background_.Now());
  }
  roots_ = std::move(roots);
}

std::vector<ObjectId> Dispatcher::WatchedTables(const Object& task, const Catalog& catalog) {
  std::vector<ObjectId> tables;
  try {
    for (const ObjectPtr& stream : TaskSession(background_, task, catalog).WatchedStreams()) {
      std::ranges::copy(TablesOfStream(*stream), std::back_inserter(tables));
    }
  } catch (const SqlError&) {
    // The next check of the condition meets the same error, and makes it a failed run.
    tables.clear();
  }
  // Losing a table is news too: the stream is stale, and a failed run should say so.
  std::erase_if(tables, [&](ObjectId table) { return !catalog.Find(table); });
  return tables;
}

void Dispatcher::Drive(ObjectId root_id) {
  const CatalogPtr catalog = background_.engine().catalogs().Latest();
  const ObjectPtr root = catalog->Find(root_id);
  if (!root || !IsRoot(*root)) return;
  try {
    RunWhatIsDue(root, catalog);
  } catch (...) {
    Wake(root_id, background_.Now() + kRepeatGap);
    throw;
  }
}

void Dispatcher::RunWhatIsDue(const ObjectPtr& root, const CatalogPtr& catalog) {
  Store& store = background_.engine().store();
  const ObjectId root_id = root->id;
  GraphRunner runner(background_, history_, root, catalog);
  runner.Recover();
  const std::optional<Micros> moment = LastMoment(*root, background_.Now());
  if (Transaction transaction(store); moment && *moment > runner.progress().last_moment) {
    runner.Start(*moment, "SCHEDULE", transaction);
  }
  if (Transaction transaction(store); ReadRequest(root_id, transaction)) {
    transaction.Lock(WriteLock(*root), {});
    transaction.ReadAt(store.Latest());
    const Micros asked = ReadRequest(root_id, transaction).value_or(background_.Now());
    WriteRequest(root_id, std::nullopt, transaction);
    runner.Start(asked, "EXECUTE_TASK", transaction);
  }
  if (IsTriggered(*root)) CheckTrigger(*root, *catalog, runner);
  if (const auto next = NextMoment(*root, runner.progress().last_moment)) Wake(root_id, *next);
}

void Dispatcher::CheckTrigger(const Object& root, const Catalog& catalog, GraphRunner& runner) {
  const Micros now = background_.Now();
  {
    const std::lock_guard lock(mutex_);
    const auto watch = watches_.find(root.id);
    if (watch == watches_.end()) return;
    if (const Micros earliest = EarliestRun(watch->second); earliest > now) {
      return Wake(root.id, earliest);
    }
    watch->second.has_news = false;
  }
  bool holds = false;
  try {
    holds = TaskSession(background_, root, catalog).ConditionHolds();
    if (!holds) return;
  } catch (const SqlError&) {
    // The run evaluates the condition again, and reports the error.
    holds = false;
  }
  Transaction transaction(background_.engine().store());
  runner.Start(now, "TRIGGER", transaction, holds);
  const std::lock_guard lock(mutex_);
  if (const auto found = watches_.find(root.id); found != watches_.end()) {
    Watch& watch = found->second;
    watch.runs_at_that_instant = watch.last_run == now ? watch.runs_at_that_instant + 1 : 1;
    watch.last_run = now;
    Wake(root.id, std::max(EarliestRun(watch), now));
  }
}

Micros Dispatcher::EarliestRun(const Watch& watch) {
  if (!watch.last_run) return INT64_MIN;
  const std::optional<int64_t> seconds =
      NumberProperty(*watch.task, "user_task_minimum_trigger_interval_in_seconds");
  if (seconds > 0) return *watch.last_run + *seconds * kSecond;
  const bool may_run_at_once = watch.has_news && watch.runs_at_that_instant < kMostRunsAtOneInstant;
  return *watch.last_run + (may_run_at_once ? 0 : kRepeatGap);
}

}  // namespace freshet
