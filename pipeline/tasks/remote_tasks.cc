#include "pipeline/tasks/remote_tasks.h"

#include <optional>
#include <string>
#include <vector>

#include "parser/ast/dml.h"
#include "parser/ast/pipeline.h"
#include "parser/ast/session.h"
#include "pipeline/tasks/task.h"
#include "session/engine.h"
#include "session/objects.h"
#include "statements/remote_writes.h"

namespace freshet {
namespace {

// It reads names and times as the task's own session will.
Binding BindingOfBody(const Object& task, StatementRun& run) {
  run.context().SetMoment(run.now(), TimeSettings(task.parameters));
  return {run.environment(), run.catalog().ScopeOf(task), task.definition.dialect, nullptr,
          task.definition.name_case};
}

// Without a source unless the body is one write.
BoundWrite WriteOfBody(const Object& task, Binding& binding) {
  const ast::StatementPtr body =
      ParseScript(task.definition.text, task.definition.parse_options()).statements.at(0);
  if (IsOneOf<ast::Insert, ast::MultiInsert, ast::Merge>(*body)) return BindWrite(*body, binding);
  const auto* create = dynamic_cast<const ast::CreateTable*>(body.get());
  if (create == nullptr || !create->query) return {};
  const PlanPtr query = BindQuery(*create->query, binding).plan;
  return {.plan = query, .source = query};
}

Result ExplainBody(const ast::ObjectName& name, StatementRun& run) {
  const ObjectPtr task = FindObject(ObjectKind::kTask, name, /*if_exists=*/false, run);
  RemoteQueryPtr query;
  if (const auto& details = task->As<TaskDetails>(); details.is_remote) {
    Binding binding = BindingOfBody(*task, run);
    query =
        PrepareRemoteSource(*details.warehouse, WriteOfBody(*task, binding), binding, run.engine());
  }
  if (!query) throw Unsupported("EXPLAIN of a task that is not one write with a query to send");
  std::vector<Row> rows;
  for (const std::string& line : query->Explain(run)) rows.push_back({Value::String(line)});
  Result result = Result::Table({{"QUERY PLAN", TypeId::kText}}, rows);
  result.completion.action = "EXPLAIN";
  return result;
}

}  // namespace

void CheckRemoteBody(const Object& task, StatementRun& run) {
  Binding binding = BindingOfBody(task, run);
  BoundWrite write;
  try {
    write = WriteOfBody(task, binding);
  } catch (const SqlError&) {
    return run.context().CheckCanceled();
  }
  PrepareRemoteSource(*task.As<TaskDetails>().warehouse, write, binding, run.engine());
}

void RegisterExplainOfTasks(Engine& engine) {
  const Handler others = engine.handlers().For(ast::Explain());
  const auto explain = [others](const ast::Explain& statement, StatementRun& run) {
    const auto* execute = dynamic_cast<const ast::ExecuteTask*>(statement.statement.get());
    return execute != nullptr && !statement.analyze ? ExplainBody(execute->name, run)
                                                    : others.run(statement, run);
  };
  engine.handlers().Add<ast::Explain>({others.effect, explain, others.describe},
                                      Access::kByResolver);
}

}  // namespace freshet
