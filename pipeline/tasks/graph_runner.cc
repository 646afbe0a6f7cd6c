#include "pipeline/tasks/graph_runner.h"

#include <thread>

#include "absl/cleanup/cleanup.h"
#include "catalog/account.h"
#include "functions/scalar/generation.h"
#include "pipeline/notifications/integrations.h"
#include "pipeline/tasks/task.h"
#include "pipeline/tasks/task_session.h"
#include "session/statement_run.h"
#include "types/log.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr int64_t kDefaultFailuresToSuspend = 10;
constexpr int64_t kDefaultTimeoutMs = kHour / kMillisecond;
constexpr int64_t kLongestTimeoutMs = 7 * kDay / kMillisecond;
constexpr size_t kMostParallelTasks = 64;
constexpr size_t kMostRetriableRuns = 20;
constexpr const char* kAutomaticRetry = "AUTOMATIC RETRY";

int64_t RetriesOf(const Object& root, const Catalog& catalog) {
  return InheritedNumber(root, "task_auto_retry_attempts", catalog).value_or(0);
}

bool IsOneTooMany(FailureCount failures, const SqlError& error, const Object& root,
                  const Catalog& catalog, Micros now) {
  const int64_t most = InheritedNumber(root, "suspend_task_after_num_failures", catalog)
                           .value_or(kDefaultFailuresToSuspend);
  failures.Add(error, now);
  return IsStarted(root) && most > 0 && failures.count >= most;
}

// RESUME starts the count of failures anew.
Progress ProgressOf(const Object& root, const Transaction& transaction) {
  Progress progress = ReadProgress(root.id, transaction);
  if (root.As<TaskDetails>().resumed_on > progress.resumed_on) {
    progress.resumed_on = *root.As<TaskDetails>().resumed_on;
    progress.failures = {};
  }
  return progress;
}

void NoteEnd(const Object& task, const TaskReport& report, GraphRun& run) {
  run.tasks[task.id].state = report.state;
  run.tasks[task.id].return_value = report.return_value;
  if (report.error && !run.first_error) {
    run.first_error = {task.name, std::string(report.error->state().code),
                       MessageOf(*report.error)};
  }
}

}  // namespace

GraphRunner::GraphRunner(Background& background, TaskHistory& history, Outbox& outbox,
                         ObjectPtr root, CatalogPtr catalog)
    : background_(background),
      history_(history),
      outbox_(outbox),
      root_(std::move(root)),
      catalog_(std::move(catalog)),
      tasks_(GraphOf(root_, *catalog_)),
      began_(background.Now()),
      origins_(root_->id, tasks_, Transaction(background.engine().store())) {}

void GraphRunner::Start(Micros scheduled_time, const char* scheduled_from,
                        const std::optional<std::string>& config, Transaction& transaction,
                        bool is_checked) {
  run_ = {RandomUuid(), scheduled_time, scheduled_from, MergedConfig(*root_, config)};
  run_.is_checked = is_checked;
  run_.started = began_;
  run_.retries_left = RetriesOf(*root_, *catalog_);
  // Marking the root here spares a commit.
  run_.tasks[root_->id].started = began_;
  Begin(transaction, [&](Progress& progress) {
    if (run_.scheduled_from == "SCHEDULE") progress.last_moment = scheduled_time;
    const std::string fingerprint = FingerprintOf(tasks_);
    if (std::exchange(progress.fingerprint, fingerprint) != fingerprint) ++progress.graph_version;
    run_.graph_version = progress.graph_version;
    progress.latest_group_id = run_.group_id;
  });
}

void GraphRunner::Retry(GraphRun failed, Transaction& transaction) {
  run_ = std::move(failed);
  run_.retries_left = 0;
  PrepareAttempt("MANUAL RETRY", UnsuccessfulTasks());
  DeleteRun(root_->id, RunList::kFailed, run_.group_id, transaction);
  Begin(transaction, [&](Progress& progress) { std::erase(progress.retriable, run_.group_id); });
}

void GraphRunner::Recover(GraphRun cut_off) {
  run_ = std::move(cut_off);
  Transaction transaction(background_.engine().store());
  // A run that may itself have caused the crash gets only one more try.
  was_cut_off_twice_ = run_.HasAny(RunState::kExecuting) && run_.follows_crash;
  std::set<ObjectId> again;
  for (const ObjectPtr& task : tasks_) {
    if (!run_.Has(task->id, RunState::kExecuting)) continue;
    if (FailCutOffTask(*task, transaction)) again.insert(task->id);
  }
  // What is still marked has been dropped since.
  const size_t dropped = std::erase_if(run_.tasks, [&](const auto& entry) {
    transaction.PutRecord(EffectKey(root_->id, run_, entry.first), std::nullopt);
    return entry.second.state == RunState::kExecuting;
  });
  if (!again.empty() || (dropped > 0 && !was_cut_off_twice_)) {
    history_.AppendGraph(*root_, run_, "FAILED", *catalog_, transaction);
    PrepareAttempt(kAutomaticRetry, again);
    run_.follows_crash = true;
  }
  Begin(transaction, [](Progress& /*progress*/) {});
}

bool GraphRunner::FailCutOffTask(const Object& task, Transaction& transaction) {
  const bool had_effect = transaction.GetRecord(EffectKey(root_->id, run_, task.id)).has_value();
  const TaskReport report{
      .state = RunState::kFailed,
      .started = run_.tasks[task.id].started,
      .error = SqlError(kAdminShutdown,
                        Concat("interrupted by a server restart",
                               had_effect ? ", after it had committed part of its work" : ""))};
  if (had_effect || was_cut_off_twice_) {
    RecordEnd(task, report, run_, transaction);
    return false;
  }
  history_.AppendTask(task, *root_, run_, report, *catalog_, transaction);
  NoteEnd(task, report, run_);
  return true;
}

void GraphRunner::Begin(Transaction& transaction, const std::function<void(Progress&)>& change) {
  if (std::optional<Progress> progress = LockProgress(transaction)) {
    change(*progress);
    last_success_ = progress->last_success;
    WriteProgress(root_->id, *progress, transaction);
    WriteRun(root_->id, RunList::kUnderWay, run_, transaction);
  }
  transaction.Commit();
}

std::set<ObjectId> GraphRunner::UnsuccessfulTasks() const {
  std::set<ObjectId> tasks;
  for (const auto& [id, task] : run_.tasks) {
    if (task.state != RunState::kSucceeded && task.state != RunState::kSkipped) tasks.insert(id);
  }
  return tasks;
}

void GraphRunner::PrepareAttempt(const char* scheduled_from, const std::set<ObjectId>& again) {
  for (const ObjectId task : again) run_.tasks.erase(task);
  if (IsFinalizer(*tasks_.back())) run_.tasks.erase(tasks_.back()->id);
  ++run_.attempt;
  run_.scheduled_from = scheduled_from;
  run_.started = background_.Now();
  run_.follows_crash = false;
  if (UnsuccessfulTasks().empty()) run_.first_error.reset();
  first_error_.reset();
  launched_.clear();
}

void GraphRunner::RunToEnd(const std::function<void()>& on_root_end) {
  do {
    RunAttempt(on_root_end);
  } while (EndAttempt());
}

void GraphRunner::RunAttempt(const std::function<void()>& on_root_end) {
  attempt_began_ = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads;  // They are joined after the lock is released.
  std::exception_ptr fault;
  size_t running = 0;
  const auto run_task = [&](const ObjectPtr& task) {
    std::exception_ptr thrown;
    try {
      RunTask(task);
    } catch (...) {
      thrown = std::current_exception();
    }
    if (task == root_) {
      is_root_over_ = true;
      on_root_end();
    }
    const std::lock_guard lock(mutex_);
    if (thrown) fault = thrown;
    --running;
    task_ended_.notify_one();
  };

  std::unique_lock lock(mutex_);
  is_root_over_ = !IsReady(*root_);
  while (true) {
    std::vector<ObjectPtr> ready;
    for (const ObjectPtr& task : tasks_) {
      if (!fault && IsReady(*task)) ready.push_back(task);
    }
    if (ready.empty() && running == 0 && !fault && IsDueToFinalize(*tasks_.back())) {
      ready.push_back(tasks_.back());
    }
    if (ready.empty() && running == 0) break;
    if (ready.empty() || running == kMostParallelTasks) {
      task_ended_.wait(lock);
      continue;
    }
    launched_.insert(ready[0]->id);
    const bool is_alone = ++running == 1 && ready.size() == 1;
    lock.unlock();
    if (is_alone || background_.engine().clock().is_manual()) {
      run_task(ready[0]);
    } else {
      threads.emplace_back(run_task, ready[0]);
    }
    lock.lock();
  }
  lock.unlock();
  threads.clear();
  if (fault) std::rethrow_exception(fault);
}

bool GraphRunner::EndAttempt() {
  Transaction transaction(background_.engine().store());
  if (suspends_) transaction.Lock(ExclusiveLock(*root_), {});
  std::optional<Progress> progress = LockProgress(transaction);
  const std::lock_guard lock(mutex_);
  if (!run_.Has(root_->id, RunState::kSkipped)) {
    history_.AppendGraph(*root_, run_, StateOfGraph(), *catalog_, transaction);
  }
  const bool retries = progress && run_.HasAny(RunState::kFailed) && run_.retries_left > 0 &&
                       cancelled_.empty() && !was_cut_off_twice_;
  if (retries) {
    --run_.retries_left;
    PrepareAttempt(kAutomaticRetry, UnsuccessfulTasks());
    WriteRun(root_->id, RunList::kUnderWay, run_, transaction);
  } else {
    DeleteRun(root_->id, RunList::kUnderWay, run_.group_id, transaction);
    if (progress) EndRun(*progress, transaction);
  }
  if (progress && suspends_) SuspendRoot(transaction);
  transaction.Commit();
  return retries;
}

void GraphRunner::EndRun(Progress& progress, Transaction& transaction) {
  if (run_.HasAny(RunState::kFailed) || run_.HasAny(RunState::kCancelled)) {
    if (first_error_ && cancelled_.empty()) progress.failures.Add(*first_error_, background_.Now());
    if (suspends_) progress.failures = {};
    WriteRun(root_->id, RunList::kFailed, run_, transaction);
    progress.retriable.push_back(run_.group_id);
    if (progress.retriable.size() > kMostRetriableRuns) {
      DeleteRun(root_->id, RunList::kFailed, progress.retriable.front(), transaction);
      progress.retriable.erase(progress.retriable.begin());
    }
  } else if (run_.Has(root_->id, RunState::kSucceeded) || root_->kind == ObjectKind::kAlert) {
    progress.failures = {};
    ClearCarried(root_->id, transaction);
    Announce(*root_, run_, std::nullopt, transaction);
    if (!progress.last_success || progress.last_success->scheduled_time <= run_.scheduled_time) {
      progress.last_success = {run_.group_id, run_.scheduled_time};
    }
  }
  WriteProgress(root_->id, progress, transaction);
}

void GraphRunner::SuspendRoot(Transaction& transaction) {
  LogError(root_->Label() + " was suspended, after too many failures in a row");
  background_.engine().EditCatalog(transaction, [&](CatalogEdit& edit) {
    Object suspended = *edit.catalog().Find(root_->id);
    Suspend(suspended, SuspendReason::kFailures, background_.Now());
    edit.Put(std::move(suspended));
  });
}

void GraphRunner::Announce(const Object& task, const GraphRun& run,
                           const std::optional<SqlError>& error, Transaction& transaction) const {
  // As in Snowflake, the root's integration also hears of its children.
  const auto option = error ? &TaskDetails::error_integration : &TaskDetails::success_integration;
  const std::optional<std::string>& own = task.As<TaskDetails>().*option;
  const std::optional<std::string>& name = own ? own : root_->As<TaskDetails>().*option;
  if (!name) return;
  NamedValues event = {
      {"messageType", Value::String(error ? "USER_TASK_FAILED" : "GRAPH_SUCCEEDED")},
      {"taskName", Value::String(catalog_->QualifiedName(task))},
      {"taskId", Value::String(Concat(task.id))},
      {"rootTaskName", Value::String(catalog_->QualifiedName(*root_))},
      {"rootTaskId", Value::String(Concat(root_->id))}};
  NamedValues details = {{"runId", Value::String(Concat(run.scheduled_time / kMillisecond))},
                         {"graphRunGroupId", Value::String(run.group_id)},
                         {"attemptNumber", Value::Integer(run.attempt)}};
  if (error) {
    details["errorCode"] = Value::String(error->state().code);
    details["errorMessage"] = Value::String(MessageOf(*error));
  }
  const std::string subject = task.Label() + (error ? " failed" : " succeeded");
  outbox_.AddEvent(*name, "TASK", subject, std::move(event), details, transaction);
}

const char* GraphRunner::StateOfGraph() const {
  if (run_.HasAny(RunState::kCancelled)) return NameOf(RunState::kCancelled);
  if (run_.HasAny(RunState::kFailed)) return NameOf(RunState::kFailed);
  return NameOf(run_.Has(root_->id, RunState::kSkipped) ? RunState::kSkipped
                                                        : RunState::kSucceeded);
}

void GraphRunner::Cancel(ObjectId task) {
  const std::lock_guard lock(mutex_);
  if (task != root_->id && !sessions_.contains(task)) return;
  for (const ObjectPtr& each : tasks_) {
    const bool is_running = sessions_.contains(each->id);
    if (each->id != task && (task != root_->id || (IsFinalizer(*each) && !is_running))) continue;
    cancelled_.insert(each->id);
    if (is_running) sessions_.at(each->id)->Cancel();
  }
}

// Every started parent has succeeded, and there is at least one. The root counts as started.
bool GraphRunner::IsReady(const Object& task) const {
  const bool has_ended = run_.tasks.contains(task.id) && !run_.Has(task.id, RunState::kExecuting);
  if (has_ended || launched_.contains(task.id)) return false;
  if (task.id == root_->id) return true;
  std::vector<ObjectId> parents = ParentsOf(task);
  std::erase_if(parents,
                [this](ObjectId id) { return id != root_->id && !IsStarted(*catalog_->Find(id)); });
  const auto has_succeeded = [this](ObjectId id) { return run_.Has(id, RunState::kSucceeded); };
  return IsStarted(task) && !parents.empty() && std::ranges::all_of(parents, has_succeeded);
}

bool GraphRunner::IsDueToFinalize(const Object& task) const {
  return IsFinalizer(task) && IsStarted(task) && !run_.tasks.contains(task.id) &&
         !run_.Has(root_->id, RunState::kSkipped);
}

void GraphRunner::RunTask(const ObjectPtr& task) {
  MarkExecuting(*task);
  TaskReport report;
  try {
    Execute(task, report);
  } catch (...) {
    if (background_.is_stopping()) throw;
    Fail(*task, CurrentError(), report);
  }
}

void GraphRunner::MarkExecuting(const Object& task) {
  if (const std::lock_guard lock(mutex_); run_.tasks.contains(task.id)) return;
  Transaction transaction(background_.engine().store());
  Save(transaction, [&](GraphRun& run) { run.tasks[task.id].started = background_.Now(); });
}

void GraphRunner::Execute(const ObjectPtr& task, TaskReport& report) {
  TaskContext context(task, root_, catalog_);
  context.last_success = last_success_;
  context.origins = &origins_;
  {
    const std::lock_guard lock(mutex_);
    context.run = run_;
  }
  TaskSession session(background_, context);
  session.List(task->kind == ObjectKind::kAlert ? "alert" : "task", *task, *catalog_,
               task->definition.text);
  const Session::TimeLimit limit(*session, DeadlineOf(*task));
  {
    const std::lock_guard lock(mutex_);
    sessions_[task->id] = &*session;
    if (cancelled_.contains(task->id)) session->Cancel();
  }
  const absl::Cleanup leave = [&] {
    report.return_value = context.return_value();
    const std::lock_guard lock(mutex_);
    sessions_.erase(task->id);
  };

  session->CheckCanceled();
  session.CheckMayRun();
  report.state = RunState::kSkipped;
  if ((task == root_ && std::exchange(root_condition_holds_, false)) || session.ConditionHolds()) {
    report.started = background_.Now();
    const int64_t number = session->results().next_number();
    const absl::Cleanup note_id = [&] {
      report.query_id = session->results().IdOf(number);
      report.remote_query_id = context.remote_query_id;
    };
    session.RunBody();
    report.state = RunState::kSucceeded;
    report.return_value = context.return_value();
  }
  Finish(*task, report, *session->block().ForStatement());
}

void GraphRunner::Fail(const Object& task, SqlError error, TaskReport& report) {
  Transaction transaction(background_.engine().store());
  const FailureCount failures = ProgressOf(*root_, transaction).failures;
  {
    const std::lock_guard lock(mutex_);
    const bool was_cancelled = error.state() == SqlState::kCanceled && cancelled_.contains(task.id);
    const bool is_late = std::chrono::steady_clock::now() - attempt_began_ >=
                         std::chrono::milliseconds(TimeoutMsOf(task));
    if (error.state() == SqlState::kCanceled && !was_cancelled && is_late) {
      error = SqlError(error.state(),
                       Concat("the run reached its timeout of ", TimeoutMsOf(task), " ms"))
                  .Within(error.context());
    }
    report.state = was_cancelled ? RunState::kCancelled : RunState::kFailed;
    report.suspends = cancelled_.empty() && run_.retries_left == 0 &&
                      IsOneTooMany(failures, error, *root_, *catalog_, background_.Now());
    suspends_ = suspends_ || report.suspends;
    if (!first_error_) first_error_ = SqlError(error).WithoutPosition().Within(task.Label());
  }
  LogWarning(Concat(task.Label(), " failed: ", MessageOf(error)));
  report.error = std::move(error);
  Finish(task, report, transaction);
}

void GraphRunner::RecordEnd(const Object& task, const TaskReport& report, GraphRun& run,
                            Transaction& transaction) {
  history_.AppendTask(task, *root_, run, report, *catalog_, transaction);
  NoteEnd(task, report, run);
  transaction.PutRecord(EffectKey(root_->id, run, task.id), std::nullopt);
  const bool has_failed = report.state == RunState::kFailed;
  if (has_failed) Announce(task, run, report.error, transaction);
  if (!background_.engine().catalogs().Latest()->Find(task.id)) return;
  origins_.NoteEnd(task, has_failed ? std::optional(MessageOf(*report.error)) : std::nullopt,
                   transaction);
}

void GraphRunner::Finish(const Object& task, const TaskReport& report, Transaction& transaction) {
  Save(transaction, [&](GraphRun& run) { RecordEnd(task, report, run, transaction); });
  background_.Count(task.id, report.state == RunState::kFailed, report.started);
}

void GraphRunner::Save(Transaction& transaction, const std::function<void(GraphRun&)>& change) {
  // The lock keeps DROP from slipping in between, which would leave the record behind.
  transaction.Lock(SharedLock(*root_), {});
  const std::lock_guard lock(mutex_);
  GraphRun changed = run_;
  change(changed);
  if (background_.engine().catalogs().Latest()->Find(root_->id)) {
    WriteRun(root_->id, RunList::kUnderWay, changed, transaction);
  }
  transaction.Commit();
  run_ = std::move(changed);
}

std::optional<Progress> GraphRunner::LockProgress(Transaction& transaction) const {
  transaction.Lock(SharedLock(*root_), {});
  transaction.Lock(WriteLock(*root_), {});
  transaction.ReadAt(background_.engine().store().Latest());
  const ObjectPtr present = CatalogOf(*transaction.snapshot())->Find(root_->id);
  return present ? std::optional(ProgressOf(*present, transaction)) : std::nullopt;
}

int64_t GraphRunner::TimeoutMsOf(const Object& task) const {
  const int64_t of_root =
      InheritedNumber(*root_, "user_task_timeout_ms", *catalog_).value_or(kDefaultTimeoutMs);
  const int64_t timeout_ms = OwnNumber(task, "user_task_timeout_ms").value_or(of_root);
  return timeout_ms == 0 ? kLongestTimeoutMs : timeout_ms;
}

// The root's time-out bounds the whole attempt. The finalizer must run even so, and gets it afresh.
Deadline GraphRunner::DeadlineOf(const Object& task) const {
  const bool has_own_time = OwnNumber(task, "user_task_timeout_ms") || IsFinalizer(task);
  return (has_own_time ? std::chrono::steady_clock::now() : attempt_began_) +
         std::chrono::milliseconds(TimeoutMsOf(task));
}

}  // namespace freshet
