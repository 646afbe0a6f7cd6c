#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/runtime/history.h"
#include "pipeline/tasks/progress.h"

namespace freshet {

// How one task's part in an attempt ended.
struct TaskReport {
  RunState state = RunState::kExecuting;
  std::optional<Micros> started;  // When its body did.
  std::optional<std::string> query_id;
  std::optional<std::string> return_value;
  std::optional<SqlError> error;
  bool suspends = false;
  std::optional<std::string> remote_query_id;
};

// An error on one line, with the statement in which it arose.
std::string MessageOf(const SqlError& error);

// TASK_HISTORY, ALERT_HISTORY and the two functions of graphs: the stored rows of finished runs,
// and rows made up for those that are to come or under way.
class TaskHistory {
 public:
  explicit TaskHistory(Background& background);

  void AppendTask(const Object& task, const Object& root, const GraphRun& run,
                  const TaskReport& report, const Catalog& catalog, Transaction& transaction);
  void AppendGraph(const Object& root, const GraphRun& run, const char* state,
                   const Catalog& catalog, Transaction& transaction);

 private:
  void AddFunctions();

  Background& background_;
  History tasks_;
  History graphs_;
  History alerts_;
};

}  // namespace freshet
