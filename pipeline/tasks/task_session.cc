#include "pipeline/tasks/task_session.h"

#include "functions/evaluator.h"
#include "pipeline/streams/streams.h"
#include "pipeline/tasks/task.h"
#include "session/objects.h"
#include "statements/routines/nested_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr SqlState kUnfinishedTransaction{"2D000"};

ast::ExprPtr ConditionOf(const Object& task) {
  return ParseExpression(*task.As<TaskDetails>().condition, task.definition.parse_options());
}

void AddWatchedStreams(const Expr& expr, StatementRun& run, std::vector<ObjectPtr>& streams) {
  if (expr.IsCallTo(kStreamHasData)) {
    const ExprPtr name = FoldConstants(expr.arguments[0], run.context());
    if (!name->constant.is_null()) {
      streams.push_back(
          GetNamed(ObjectKind::kStream, name->constant.Get<Text>(), run, privilege::kAny));
    }
  }
  for (const ExprPtr& argument : expr.arguments) AddWatchedStreams(*argument, run, streams);
}

}  // namespace

TaskContext& TaskContext::Of(const Session& session, std::string_view function) {
  if (auto* context = dynamic_cast<TaskContext*>(&session.client())) return *context;
  throw SqlError(SqlState::kWrongState,
                 Concat("cannot call ", ToUpper(function), ": this is not inside a task"));
}

void TaskContext::SetReturnValue(std::optional<std::string> value) {
  const std::lock_guard lock(mutex_);
  return_value_ = std::move(value);
}

std::optional<std::string> TaskContext::return_value() const {
  const std::lock_guard lock(mutex_);
  return return_value_;
}

void TaskContext::NoteTransaction(Transaction& transaction) {
  if (origins != nullptr) transaction.MarkCommits(EffectKey(root->id, run, task->id));
}

void TaskContext::NoteWrite(const std::vector<ObjectPtr>& reads,
                            const std::vector<ObjectId>& written, Transaction& transaction) {
  if (origins != nullptr) origins->NoteWrite(*task, reads, written, transaction);
}

std::optional<std::string> TaskContext::RemoteWarehouse() const {
  return RemoteWarehouseOfTask(*task);
}

TaskSession::TaskSession(Background& background, TaskContext& context)
    : JobSession(background, &context), context_(context) {
  ActAs(*context.task, context.run.is_checked);
  Session& session = **this;
  session.Use(*context.task, *context.catalog);
  session.ReadSqlLike(context.task->definition);
  session.UseWarehouse(context.task->As<TaskDetails>().warehouse);
  session.InheritParameters({context.task->As<TaskDetails>().execute_as_user.value_or("")},
                            context.task);
}

void TaskSession::CheckMayRun() {
  const Rights& rights = *(*this)->rights();
  if (!rights.is_checked()) return;
  RequireMayExecute(*context_.task, /*is_checked=*/true, rights.catalog());
  if (OwningRoleOf(*context_.root, rights.catalog()).role == rights.principal().role) return;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 Concat("permission denied: ", context_.task->Label(),
                        " must have the same owner as the root of its graph"));
}

bool TaskSession::ConditionHolds() {
  Session& session = **this;
  const Object& task = *context_.task;
  if (!task.As<TaskDetails>().condition) return true;
  if (task.kind == ObjectKind::kAlert) {
    const ast::StatementPtr query =
        session.Parse(*task.As<TaskDetails>().condition).statements.at(0);
    const Outcome outcome = RunNested(*query, {}, Rows::kKeep, session);
    context_.condition_query_id = session.results().IdOf(1);
    return outcome.has_rows && outcome.result->rows.size > 0;
  }
  StatementRun run(session, std::make_shared<Transaction>(session.engine().store()));
  const Value value = EvaluateValue(*ConditionOf(task), run);
  return CastValue(value, TypeId::kBoolean, run) == Value::Boolean(true);
}

void TaskSession::RunBody() {
  Session& session = **this;
  const std::string& text = context_.task->definition.text;
  try {
    Result result = session.Execute(*session.Parse(text).statements.at(0));
    while (result.rows.Next()) {
    }
  } catch (SqlError& error) {
    if (const std::optional<size_t> offset = error.byte_offset();
        offset && error.context().empty()) {
      error.Within(Concat("line ", std::ranges::count(text.substr(0, *offset), '\n') + 1));
    }
    throw;
  }
  if (session.block().status() != TransactionStatus::kIdle &&
      session.settings().IsParameterTrue("autocommit")) {
    throw SqlError(kUnfinishedTransaction,
                   "the body left its transaction open, so that was rolled back");
  }
}

std::vector<ObjectPtr> WatchedStreams(const ObjectPtr& task, const CatalogPtr& catalog,
                                      Background& background, Dependencies* record) {
  TaskContext context(task, task, catalog);
  TaskSession session(background, context);
  StatementRun run(*session, std::make_shared<Transaction>(background.engine().store()));
  run.environment().RecordIn(record);
  std::vector<ObjectPtr> streams;
  const auto add = [&](const ExprPtr& expr) { AddWatchedStreams(*expr, run, streams); };
  try {
    Binding binding = run.NewBinding();
    const BoundValue condition = BindValue(*ConditionOf(*task), binding);
    add(condition.expr);
    if (condition.input) {
      ForEachNode(condition.input, [&](const PlanPtr& plan) { ForEachExpr(*plan, add); });
    }
  } catch (const SqlError&) {
    // The next check of the condition meets the same error, and makes it a failed run.
    streams.clear();
  }
  return streams;
}

}  // namespace freshet
