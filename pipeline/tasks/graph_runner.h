#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/tasks/task_history.h"

namespace freshet {

// A fresh session that runs in a task's own schema, dialect and parameters.
class TaskSession : public JobSession {
 public:
  TaskSession(Background& background, const Object& task, const Catalog& catalog);

  // Whether the task's WHEN holds. True if it has none.
  bool ConditionHolds();
  // The streams that the WHEN asks about.
  std::vector<ObjectPtr> WatchedStreams();

 private:
  const Object& task_;
};

// Runs one root's graph, a task at a time, with the definitions of one catalog.
//
// A task is marked as executing before it starts. Its body then commits together with its history
// row and with the mark of the next task, so a crash leaves it either done or untouched.
class GraphRunner {
 public:
  GraphRunner(Background& background, TaskHistory& history, ObjectPtr root, CatalogPtr catalog);

  const Progress& progress() const { return progress_; }
  // Goes on with a run that a crash cut off.
  void Recover();
  // `transaction` commits with the run's start. The root's WHEN is skipped if it is known to hold.
  void Start(Micros scheduled_time, const std::string& scheduled_from, Transaction& transaction,
             bool condition_holds = false);

 private:
  void RunToEnd();
  void RunTask(const Object& task);
  // Commits the task's end with whatever the transaction holds.
  void Finish(TaskReport report, RunState state, Transaction& transaction);
  // Marks the next task as executing, or ends the run if there is none.
  void Advance();
  void Save(Transaction& transaction);
  bool IsReady(const Object& task) const;

  Background& background_;
  TaskHistory& history_;
  ObjectPtr root_;
  CatalogPtr catalog_;
  std::vector<ObjectPtr> tasks_;
  Progress progress_;
  std::optional<Micros> started_;
  bool root_condition_holds_ = false;
};

}  // namespace freshet
