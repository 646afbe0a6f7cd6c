#pragma once

#include <optional>
#include <string>

#include "pipeline/history.h"
#include "pipeline/tasks/progress.h"

namespace freshet {

// One task's part in a graph run.
struct TaskReport {
  const Object& task;
  ObjectId root = 0;
  const GraphRun& run;
  std::string state;
  std::optional<Micros> started;
  std::optional<Micros> completed;
  std::optional<std::string> query_id;
  std::optional<SqlError> error;
};

// TASK_HISTORY: the stored rows of finished runs, and rows made up for those that are to come or
// under way.
class TaskHistory {
 public:
  explicit TaskHistory(Background& background);

  void Append(const TaskReport& report, const Catalog& catalog, Transaction& transaction);

 private:
  std::vector<Row> List(const HistoryArguments& arguments, StatementRun& run) const;
  std::vector<Row> Unfinished(const StatementRun& run) const;

  History rows_;
};

}  // namespace freshet
