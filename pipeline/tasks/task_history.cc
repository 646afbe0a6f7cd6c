#include "pipeline/tasks/task_history.h"

#include "absl/strings/str_replace.h"
#include "functions/operators.h"
#include "parser/secrets.h"
#include "pipeline/runtime/system_views.h"
#include "pipeline/tasks/task.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr Micros kShownAhead = 8 * kDay;
constexpr int64_t kDefaultGraphLimit = 1000;

Fields TaskColumns() {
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
          {"graph_run_group_id", TypeId::kText},
          {"remote_warehouse", Type::Name()},
          {"remote_query_id", TypeId::kText}};
}

Fields GraphColumns() {
  return {{"root_task_name", Type::Name()},
          {"database_name", Type::Name()},
          {"schema_name", Type::Name()},
          {"state", TypeId::kText},
          {"scheduled_from", TypeId::kText},
          {"first_error_task_name", Type::Name()},
          {"first_error_code", TypeId::kText},
          {"first_error_message", TypeId::kText},
          {"scheduled_time", TypeId::kTimestampLtz},
          {"query_start_time", TypeId::kTimestampLtz},
          {"next_scheduled_time", TypeId::kTimestampLtz},
          {"completed_time", TypeId::kTimestampLtz},
          {"root_task_id", TypeId::kText},
          {"graph_version", Type::Integer()},
          {"run_id", Type::Integer()},
          {"attempt_number", Type::Integer()},
          {"config", TypeId::kText},
          {"graph_run_group_id", TypeId::kText}};
}

Fields AlertColumns() {
  return {{"name", Type::Name()},
          {"database_name", Type::Name()},
          {"schema_name", Type::Name()},
          {"condition", TypeId::kText},
          {"action", TypeId::kText},
          {"action_query_id", TypeId::kText},
          {"state", TypeId::kText},
          {"sql_error_code", TypeId::kText},
          {"sql_error_message", TypeId::kText},
          {"scheduled_time", TypeId::kTimestampLtz},
          {"completed_time", TypeId::kTimestampLtz},
          {"scheduled_from", TypeId::kText}};
}

// What the rows of all three histories share.
NamedValues RunValues(const Object& task, const Object& root, const GraphRun& run,
                      const char* state, const Catalog& catalog) {
  const Value body = Value::String(WithoutSecrets(task.definition.text));
  const std::optional<std::string>& written = task.As<TaskDetails>().condition;
  const Value condition = StringOrNull(written ? WithoutSecrets(*written) : written);
  NamedValues values = NamesOf(task, catalog);
  values.insert({{"root_task_name", Value::String(root.name)},
                 {"state", Value::String(state)},
                 {"query_text", body},
                 {"action", body},
                 {"condition_text", condition},
                 {"condition", condition},
                 {"scheduled_time", Value::Instant(run.scheduled_time)},
                 {"next_scheduled_time", InstantOrNull(NextMoment(task, run.scheduled_time))},
                 {"root_task_id", Value::String(Concat(root.id))},
                 {"run_id", Value::Integer(run.scheduled_time / kMillisecond)},
                 {"scheduled_from", Value::String(run.scheduled_from)},
                 {"attempt_number", Value::Integer(run.attempt)},
                 {"remote_warehouse", StringOrNull(RemoteWarehouseOfTask(task))},
                 {"config", StringOrNull(run.config)}});
  if (run.group_id.empty()) return values;
  values["graph_run_group_id"] = Value::String(run.group_id);
  values["graph_version"] = Value::Integer(run.graph_version);
  return values;
}

NamedValues GraphValues(const Object& root, const GraphRun& run, const char* state,
                        const Catalog& catalog) {
  NamedValues values = RunValues(root, root, run, state, catalog);
  if (!run.group_id.empty()) values["query_start_time"] = Value::Instant(run.started);
  if (const std::optional<GraphRun::Error>& error = run.first_error) {
    values["first_error_task_name"] = Value::String(error->task);
    values["first_error_code"] = Value::String(error->code);
    values["first_error_message"] = Value::String(error->message);
  }
  return values;
}

const char* StateOf(const Object& task, const TaskReport& report) {
  if (task.kind == ObjectKind::kTask) {
    return report.suspends ? "FAILED_AND_AUTO_SUSPENDED" : NameOf(report.state);
  }
  if (report.state == RunState::kSucceeded) return "TRIGGERED";
  if (report.state == RunState::kSkipped) return "CONDITION_FALSE";
  if (report.state == RunState::kFailed) {
    return report.started ? "ACTION_FAILED" : "CONDITION_FAILED";
  }
  return NameOf(report.state);
}

// The runs of a root that are under way, asked for, or next on its schedule. The last two kinds
// have no group yet.
std::vector<GraphRun> UnfinishedRuns(const Object& root, const StatementRun& run) {
  std::vector<GraphRun> runs = ReadRuns(root.id, RunList::kUnderWay, run.transaction());
  if (const std::optional<RunRequest> request = ReadRequest(root.id, run.transaction())) {
    const char* from = request->retry_group_id ? "MANUAL RETRY" : "EXECUTE_TASK";
    runs.push_back({"", request->time, from, MergedConfig(root, request->config)});
  }
  const std::optional<Micros> next = NextMoment(root, run.now());
  if (next && *next <= run.now() + kShownAhead) {
    runs.push_back({"", *next, "SCHEDULE", root.As<TaskDetails>().config});
  }
  return runs;
}

std::vector<Row> UnfinishedTasks(ObjectKind kind, const Fields& fields, const StatementRun& run) {
  const Catalog& catalog = run.catalog();
  std::vector<Row> rows;
  for (const ObjectPtr& root : catalog.All(kind)) {
    for (const GraphRun& graph : UnfinishedRuns(*root, run)) {
      if (graph.group_id.empty()) {
        rows.push_back(ToRow(fields, RunValues(*root, *root, graph, "SCHEDULED", catalog)));
      }
      for (const auto& [id, progress] : graph.tasks) {
        const ObjectPtr task = catalog.Find(id);
        if (!task || progress.state != RunState::kExecuting) continue;
        NamedValues values = RunValues(*task, *root, graph, "EXECUTING", catalog);
        values["query_start_time"] = Value::Instant(progress.started);
        rows.push_back(ToRow(fields, values));
      }
    }
  }
  return rows;
}

std::vector<Row> CurrentGraphs(const Fields& fields, const HistoryArguments& arguments,
                               StatementRun& run) {
  std::multimap<Micros, Row, std::greater<>> newest_first;
  const Value* name = arguments.Find("root_task_name");
  for (const ObjectPtr& root : run.catalog().All(ObjectKind::kTask)) {
    if (name != nullptr && !IsNamedBy(name->Get<Text>(), run.catalog().PathOf(*root))) continue;
    if (!run.resolver().ShowsHistory(*root)) continue;
    for (const GraphRun& graph : UnfinishedRuns(*root, run)) {
      const char* state = graph.group_id.empty() ? "SCHEDULED" : "EXECUTING";
      newest_first.emplace(graph.scheduled_time,
                           ToRow(fields, GraphValues(*root, graph, state, run.catalog())));
    }
  }
  std::vector<Row> rows;
  for (auto& [time, row] : newest_first) {
    if (std::ssize(rows) < arguments.Limit(kDefaultGraphLimit)) rows.push_back(std::move(row));
  }
  return rows;
}

// An argument, and how it is compared with which column.
struct Filter {
  Field parameter;
  const char* op;
  const char* column;
  std::vector<const char*> qualifiers;  // For a name, the columns that lead to it.

  ExprPtr Test(const Value& value, const History::ColumnNamed& named) const {
    if (named(column)->type != Type::Name())
      return MakeComparison(op, named(column), MakeConstant(value));
    std::vector<ExprPtr> path;
    for (const char* qualifier : qualifiers) path.push_back(named(qualifier));
    path.push_back(named(column));
    return MakeNameTest(value.Get<Text>(), path);
  }
};

Filter Equal(const char* parameter, const char* column, std::vector<const char*> qualifiers = {}) {
  return {{parameter, TypeId::kText}, "=", column, std::move(qualifiers)};
}

std::vector<Filter> WithTimeRange(std::vector<Filter> filters) {
  filters.insert(filters.begin(),
                 {{{"scheduled_time_range_start", TypeId::kTimestampLtz}, ">=", "scheduled_time"},
                  {{"scheduled_time_range_end", TypeId::kTimestampLtz}, "<=", "scheduled_time"}});
  return filters;
}

// A function that lists a history.
struct Listed {
  const char* function;
  const History& history;
  std::vector<Filter> filters;
  const char* error_column;
  // Tasks and alerts list their unfinished runs too. Graphs list only the last hour's.
  std::optional<ObjectKind> kind;

  std::vector<Row> List(const HistoryArguments& arguments, StatementRun& run) const {
    const auto condition = [&](const History::ColumnNamed& column) {
      std::vector<ExprPtr> tests;
      for (const Filter& filter : filters) {
        if (const Value* value = arguments.Find(filter.parameter.name)) {
          tests.push_back(filter.Test(*value, column));
        }
      }
      if (arguments.IsTrue("error_only")) {
        tests.push_back(MakeNot(MakeIsNull(column(error_column))));
      }
      if (!kind) {
        const ExprPtr an_hour_ago = MakeConstant(Value::Instant(run.now() - kHour));
        tests.push_back(MakeComparison(">=", column("completed_time"), an_hour_ago));
      }
      return MakeAnd(std::move(tests));
    };
    if (!kind) return history.Newest(condition, arguments.Limit(kDefaultGraphLimit), run);
    return history.Newest(condition, arguments.Limit(), run,
                          UnfinishedTasks(*kind, history.fields(), run));
  }
};

void AddFunction(const Listed& listed, Engine& engine) {
  Fields parameters = {{"result_limit", Type::Integer()}, {"error_only", TypeId::kBoolean}};
  for (const Filter& filter : listed.filters) parameters.push_back(filter.parameter);
  AddHistoryFunction(engine, listed.function, parameters, listed.history.fields(),
                     std::bind_front(&Listed::List, listed));
}

}  // namespace

std::string MessageOf(const SqlError& error) {
  if (error.context().empty()) return error.message();
  return Concat(error.message(), " (", absl::StrReplaceAll(error.context(), {{"\n", "; "}}), ")");
}

TaskHistory::TaskHistory(Background& background)
    : background_(background),
      tasks_(background, "task runs", TaskColumns(), "scheduled_time", {ObjectKind::kTask}),
      graphs_(background, "task graph runs", GraphColumns(), "scheduled_time",
              {ObjectKind::kTask, {"database_name", "schema_name", "root_task_name"}}),
      alerts_(background, "alert runs", AlertColumns(), "scheduled_time", {ObjectKind::kAlert}) {
  AddFunctions();
  AddUsageView(background.engine(), "task_history", tasks_);
  AddUsageView(background.engine(), "complete_task_graphs", graphs_);
  AddUsageView(background.engine(), "alert_history", alerts_);
}

void TaskHistory::AddFunctions() {
  Engine& engine = background_.engine();
  const std::vector<const char*> in_schema = {"database_name", "schema_name"};
  const std::vector<Filter> of_tasks = WithTimeRange(
      {Equal("task_name", "name", in_schema), Equal("database_name", "database_name"),
       Equal("schema_name", "schema_name", {"database_name"}),
       Equal("root_task_id", "root_task_id"), Equal("graph_run_group_id", "graph_run_group_id")});
  AddFunction({"task_history", tasks_, of_tasks, "error_code", ObjectKind::kTask}, engine);
  const std::vector<Filter> of_alerts = WithTimeRange({Equal("alert_name", "name", in_schema)});
  AddFunction({"alert_history", alerts_, of_alerts, "sql_error_code", ObjectKind::kAlert}, engine);
  const std::vector<Filter> of_graphs = {Equal("root_task_name", "root_task_name", in_schema)};
  AddFunction({"complete_task_graphs", graphs_, of_graphs, "first_error_code"}, engine);

  Fields current = GraphColumns();
  std::erase_if(current, [](const Field& field) { return field.name == "completed_time"; });
  AddHistoryFunction(engine, "current_task_graphs",
                     {{"result_limit", Type::Integer()}, {"root_task_name", TypeId::kText}},
                     current, std::bind_front(CurrentGraphs, current));
}

void TaskHistory::AppendTask(const Object& task, const Object& root, const GraphRun& run,
                             const TaskReport& report, const Catalog& catalog,
                             Transaction& transaction) {
  NamedValues event = RunValues(task, root, run, StateOf(task, report), catalog);
  event["query_id"] = event["action_query_id"] = StringOrNull(report.query_id);
  event["query_start_time"] = InstantOrNull(report.started);
  event["completed_time"] = Value::Instant(background_.Now());
  event["remote_query_id"] = StringOrNull(report.remote_query_id);
  event["return_value"] = StringOrNull(report.return_value);
  if (report.error) {
    event["error_code"] = event["sql_error_code"] = Value::String(report.error->state().code);
    event["error_message"] = event["sql_error_message"] = Value::String(MessageOf(*report.error));
  }
  (task.kind == ObjectKind::kAlert ? alerts_ : tasks_).Append(event, transaction);
}

void TaskHistory::AppendGraph(const Object& root, const GraphRun& run, const char* state,
                              const Catalog& catalog, Transaction& transaction) {
  if (root.kind == ObjectKind::kAlert) return;
  NamedValues event = GraphValues(root, run, state, catalog);
  event["completed_time"] = Value::Instant(background_.Now());
  graphs_.Append(event, transaction);
}

}  // namespace freshet
