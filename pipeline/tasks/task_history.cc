#include "pipeline/tasks/task_history.h"

#include <algorithm>

#include "functions/operators.h"
#include "pipeline/tasks/task.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr Micros kShownAhead = 8 * kDay;

Fields Columns() {
  return {{"query_id", TypeId::kText},
          {"name", Type::Name()},
          {"database_name", Type::Name()},
          {"schema_name", Type::Name()},
          {"query_text", TypeId::kText},
          {"condition_text", TypeId::kText},
          {"state", TypeId::kText},
          {"error_code", TypeId::kText},
          {"error_message", TypeId::kText},
          {"scheduled_time", TypeId::kTimestampLtz},
          {"query_start_time", TypeId::kTimestampLtz},
          {"next_scheduled_time", TypeId::kTimestampLtz},
          {"completed_time", TypeId::kTimestampLtz},
          {"root_task_id", TypeId::kText},
          {"graph_version", Type::Integer()},
          {"run_id", Type::Integer()},
          {"return_value", TypeId::kText},
          {"scheduled_from", TypeId::kText},
          {"attempt_number", Type::Integer()},
          {"config", TypeId::kText},
          {"graph_run_group_id", TypeId::kText}};
}

NamedValues EventOf(const TaskReport& report, const Catalog& catalog) {
  const std::vector<std::string> path = catalog.PathOf(report.task);
  const GraphRun& run = report.run;
  NamedValues event = {
      {"query_id", StringOrNull(report.query_id)},
      {"name", Value::String(path[2])},
      {"database_name", Value::String(path[0])},
      {"schema_name", Value::String(path[1])},
      {"query_text", Value::String(report.task.definition.text)},
      {"condition_text", StringOrNull(report.task.Property(kCondition))},
      {"state", Value::String(report.state)},
      {"scheduled_time", Value::Instant(run.scheduled_time)},
      {"query_start_time", InstantOrNull(report.started)},
      {"next_scheduled_time", InstantOrNull(NextMoment(report.task, run.scheduled_time))},
      {"completed_time", InstantOrNull(report.completed)},
      {"root_task_id", Value::String(Concat(report.root))},
      {"run_id", Value::Integer(run.scheduled_time / kMillisecond)},
      {"scheduled_from", Value::String(run.scheduled_from)},
      {"attempt_number", Value::Integer(run.attempt)}};
  if (!run.group_id.empty()) event["graph_run_group_id"] = Value::String(run.group_id);
  if (report.error) {
    event["error_code"] = Value::String(report.error->state().code);
    event["error_message"] = Value::String(report.error->message());
  }
  return event;
}

// An argument, and how it is compared with which column.
struct Filter {
  Field parameter;
  const char* op;
  const char* column;
};

std::vector<Filter> Filters() {
  return {{{"scheduled_time_range_start", TypeId::kTimestampLtz}, ">=", "scheduled_time"},
          {{"scheduled_time_range_end", TypeId::kTimestampLtz}, "<=", "scheduled_time"},
          {{"task_name", TypeId::kText}, "=", "name"},
          {{"database_name", TypeId::kText}, "=", "database_name"},
          {{"schema_name", TypeId::kText}, "=", "schema_name"},
          {{"root_task_id", TypeId::kText}, "=", "root_task_id"},
          {{"graph_run_group_id", TypeId::kText}, "=", "graph_run_group_id"}};
}

}  // namespace

TaskHistory::TaskHistory(Background& background)
    : rows_(background, "task runs", Columns(), "scheduled_time") {
  Fields parameters = {{"result_limit", Type::Integer()}, {"error_only", TypeId::kBoolean}};
  for (const Filter& filter : Filters()) parameters.push_back(filter.parameter);
  AddHistoryFunction(background.engine(), "task_history", parameters, rows_.fields(),
                     [this](const HistoryArguments& arguments, StatementRun& run) {
                       return List(arguments, run);
                     });
}

void TaskHistory::Append(const TaskReport& report, const Catalog& catalog,
                         Transaction& transaction) {
  rows_.Append(EventOf(report, catalog), transaction);
}

std::vector<Row> TaskHistory::List(const HistoryArguments& arguments, StatementRun& run) const {
  const auto condition = [&](const History::ColumnNamed& column) {
    std::vector<ExprPtr> tests;
    for (const Filter& filter : Filters()) {
      const Value* value = arguments.Find(filter.parameter.name);
      if (value != nullptr) {
        tests.push_back(MakeComparison(filter.op, column(filter.column), MakeConstant(*value)));
      }
    }
    if (arguments.IsTrue("error_only")) tests.push_back(MakeNot(MakeIsNull(column("error_code"))));
    return MakeAnd(std::move(tests));
  };
  return rows_.Newest(condition, arguments.Limit(), run, Unfinished(run));
}

std::vector<Row> TaskHistory::Unfinished(const StatementRun& run) const {
  const Catalog& catalog = run.catalog();
  std::vector<Row> rows;
  for (const ObjectPtr& root : catalog.All(ObjectKind::kTask)) {
    const auto add = [&](const Object& task, const GraphRun& graph_run, const char* state) {
      rows.push_back(ToRow(rows_.fields(), EventOf({task, root->id, graph_run, state}, catalog)));
    };
    const Progress progress = ReadProgress(root->id, run.transaction());
    for (const auto& [id, state] : progress.run.value_or(GraphRun()).tasks) {
      const ObjectPtr task = catalog.Find(id);
      if (task && state == RunState::kExecuting) add(*task, *progress.run, "EXECUTING");
    }
    if (const std::optional<Micros> asked = ReadRequest(root->id, run.transaction())) {
      add(*root, {"", *asked, "EXECUTE_TASK"}, "SCHEDULED");
    }
    const std::optional<Micros> next = NextMoment(*root, run.now());
    if (next && *next <= run.now() + kShownAhead) add(*root, {"", *next, "SCHEDULE"}, "SCHEDULED");
  }
  return rows;
}

}  // namespace freshet
