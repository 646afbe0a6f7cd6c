#include "pipeline/tasks/statements.h"

#include <algorithm>

#include "functions/arguments.h"
#include "functions/vectorize.h"
#include "parser/ast/pipeline.h"
#include "pipeline/properties.h"
#include "pipeline/tasks/dispatcher.h"
#include "pipeline/tasks/task.h"
#include "session/objects.h"
#include "session/statements/show.h"
#include "types/strings.h"
#include "types/variant_builder.h"

namespace freshet {
namespace {

SqlError BadGraph(const Object& task, std::string_view problem) {
  return {SqlState::kInvalidDefinition, Concat(task.Label(), " ", problem)};
}

// A parent's name is sought in the child's own schema.
void AddParents(const std::vector<ast::ObjectName>& names, Object& task, const Catalog& catalog) {
  std::vector<ObjectId> parents = ParentsOf(task);
  for (const ast::ObjectName& name : names) {
    const ObjectPtr parent = catalog.Get(ObjectKind::kTask, name, catalog.ScopeOf(task));
    if (parent->parent != task.parent) {
      throw BadGraph(task, "must be in the schema of its parents").At(name.offset());
    }
    if (parent->name == task.name) {
      throw BadGraph(task, "would follow itself, in a cycle").At(name.offset());
    }
    if (std::ranges::count(parents, parent->id) == 0) parents.push_back(parent->id);
  }
  SetIdsProperty(task, kParents, parents);
}

void RemoveParent(ObjectId parent, Object& task, Micros now) {
  std::vector<ObjectId> parents = ParentsOf(task);
  if (std::erase(parents, parent) == 0) return;
  SetIdsProperty(task, kParents, parents);
  if (parents.empty()) Suspend(task, "CHILD_BECAME_ROOT", now);
}

std::set<ObjectId> RootsOf(const Object& task, const Catalog& catalog) {
  std::set<ObjectId> roots;
  std::set<ObjectId> seen;
  for (std::vector<ObjectId> open = ParentsOf(task); !open.empty();) {
    const ObjectPtr ancestor = catalog.Find(open.back());
    open.pop_back();
    if (!ancestor) throw BadGraph(task, "follows a task that was dropped meanwhile");
    if (ancestor->id == task.id) throw BadGraph(task, "would follow itself, in a cycle");
    if (!seen.insert(ancestor->id).second) continue;
    if (IsRoot(*ancestor)) roots.insert(ancestor->id);
    std::ranges::copy(ParentsOf(*ancestor), std::back_inserter(open));
  }
  return roots;
}

bool CanStart(const Object& task) {
  return !IsRoot(task) || task.Property("schedule") || task.Property(kCondition);
}

void Check(Object& task, const Object* before, CatalogEdit& edit, StatementRun& run) {
  if (!IsRoot(task) && task.Property("schedule")) {
    throw BadGraph(task, "has a parent, so it cannot have a schedule");
  }
  const std::set<ObjectId> roots = RootsOf(task, edit.catalog());
  if (roots.size() > 1) throw BadGraph(task, "would have several roots");
  if (const ObjectPtr root = roots.empty() ? nullptr : edit.catalog().Find(*roots.begin());
      root && IsStarted(*root)) {
    run.Notify(Severity::kWarning,
               Concat("Snowflake would need the root, ", root->Label(), ", suspended first"));
  }
  if (!IsStarted(task)) return;
  if (!CanStart(task)) {
    throw SqlError(SqlState::kWrongState,
                   task.Label() + " needs a schedule, a WHEN or a parent to be started")
        .Hint("EXECUTE TASK runs it once.");
  }
  if (before != nullptr && task.Property("schedule") != before->Property("schedule")) {
    task.properties[kResumedOn] = Concat(run.now());
  }
}

StoredSql BodyOf(const ast::Statement& body, const StatementRun& run) {
  if (const auto* unsupported = dynamic_cast<const ast::UnsupportedStatement*>(&body)) {
    throw unsupported->error;
  }
  return run.ToStored(body.text);
}

Result Create(const ast::CreateTask& statement, StatementRun& run) {
  if (statement.mode.temporary) throw Unsupported("a temporary task");
  Creation creation(statement, run);
  if (creation.is_needless()) return creation.result();
  Object& task = creation.object();
  task.definition = BodyOf(*statement.body, run);
  if (statement.condition) task.properties[kCondition] = statement.condition->text;
  AddParents(statement.after, task, run.catalog());
  if (creation.altered() != nullptr && IsStarted(*creation.altered())) {
    task.properties[kResumedOn] = *creation.altered()->Property(kResumedOn);
  }
  return creation.Commit();
}

void Change(const ast::AlterTask& statement, Object& task, const StatementRun& run) {
  const Catalog& catalog = run.catalog();
  switch (statement.action) {
    case ast::AlterTask::Action::kAddAfter:
      return AddParents(statement.parents, task, catalog);
    case ast::AlterTask::Action::kRemoveAfter:
      for (const ast::ObjectName& name : statement.parents) {
        RemoveParent(catalog.Get(ObjectKind::kTask, name, catalog.ScopeOf(task))->id, task,
                     run.now());
      }
      return;
    case ast::AlterTask::Action::kSetBody:
      task.definition = BodyOf(*statement.body, run);
      return;
    case ast::AlterTask::Action::kSetCondition:
      task.properties.erase(kCondition);
      if (statement.condition) task.properties[kCondition] = statement.condition->text;
  }
}

Result Alter(const ast::AlterTask& statement, StatementRun& run) {
  if (const ObjectPtr task =
          LockObject(ObjectKind::kTask, statement.name, statement.if_exists, run)) {
    AlterObject(
        task->id, [&](Object& changed) { Change(statement, changed, run); }, run);
  }
  return Result::Done("ALTER TASK");
}

void SetSuspended(const Object& task, bool suspend, StatementRun& run) {
  if (suspend != IsStarted(task)) return;
  const auto change = [&](Object& changed) {
    suspend ? Suspend(changed, "USER_SUSPENDED", run.now()) : Resume(changed, run.now());
  };
  AlterObject(task.id, change, run);
}

// Resumes a task and all that follows it, children first.
void EnableDependents(ObjectId id, Session& session) {
  StatementRun run(session, session.block().ForStatement());
  const ObjectPtr task = run.catalog().Find(id);
  if (!task) return;
  std::vector<ObjectPtr> tasks = GraphOf(task, run.catalog());
  std::ranges::reverse(tasks);
  std::vector<LockRequest> locks;
  for (const ObjectPtr& each : tasks) locks.push_back(ExclusiveLock(*each));
  run.Lock(std::move(locks));
  run.EditCatalog([&](CatalogEdit& edit) {
    for (const ObjectPtr& each : tasks) {
      const ObjectPtr before = edit.catalog().Find(each->id);
      // A root without a schedule stays suspended, for EXECUTE TASK.
      if (!before || !CanStart(*before)) continue;
      Object resumed = *before;
      Resume(resumed, run.now());
      StoreObject(std::move(resumed), before.get(), edit, run);
    }
  });
}

ExprPtr BindEnableDependents(const CallSite& call) {
  RequireArguments(call, 1, 1);
  const auto body = [](KernelScope& scope, Text name) -> Text {
    StatementRun& run = StatementRun::Of(scope.call().context);
    const ObjectId task = GetNamed(ObjectKind::kTask, name, run)->id;
    run.Afterwards([task, &session = run.session()] {
      session.Admit(ast::Statement(), Effect::kDefines);
      EnableDependents(task, session);
    });
    return "Statement executed successfully.";
  };
  return MakeRowCall({call.name, "", Volatility::kVolatile}, TypeId::kText,
                     {AsText(call.arguments[0])}, body);
}

Result Execute(const ast::ExecuteTask& statement, StatementRun& run, Dispatcher& dispatcher) {
  if (statement.config) throw Unsupported("EXECUTE TASK ... USING CONFIG");
  if (statement.await) throw Unsupported("EXECUTE TASK ... AWAIT");
  if (statement.retry) throw Unsupported("EXECUTE TASK ... RETRY");
  const ObjectPtr task = FindObject(ObjectKind::kTask, statement.name, /*if_exists=*/false, run);
  if (!IsRoot(*task)) throw SqlError(SqlState::kWrongState, task->Label() + " is not a root task");
  run.Lock({SharedLock(*task), WriteLock(*task)});
  WriteRequest(task->id, run.now(), run.transaction());
  run.Afterwards([&dispatcher, id = task->id, now = run.now()] { dispatcher.Wake(id, now); });
  return Result::Done("EXECUTE TASK");
}

void Drop(const Object& task, CatalogEdit& edit, Micros now) {
  DeleteProgress(task.id, edit.transaction());
  for (const ObjectPtr& other : edit.catalog().All(ObjectKind::kTask)) {
    Object child = *other;
    RemoveParent(task.id, child, now);
    if (child.properties != other->properties) edit.Put(std::move(child));
  }
}

Value Predecessors(const Object& task, const Catalog& catalog) {
  VariantBuilder names;
  names.BeginArray();
  for (const ObjectId parent : ParentsOf(task)) {
    names.AddString(catalog.QualifiedName(*catalog.Find(parent)));
  }
  names.EndArray();
  return Value::Of(TypeId::kArray, names.Finish().bytes());
}

Fields ShowColumns() {
  return {{"created_on", TypeId::kTimestampLtz},
          {"name", Type::Name()},
          {"id", TypeId::kText},
          {"database_name", Type::Name()},
          {"schema_name", Type::Name()},
          {"owner", Type::Name()},
          {"comment", TypeId::kText},
          {"warehouse", Type::Name()},
          {"schedule", TypeId::kText},
          {"scheduling_mode", TypeId::kText},
          {"target_completion_interval", TypeId::kText},
          {"predecessors", TypeId::kArray},
          {"state", TypeId::kText},
          {"definition", TypeId::kText},
          {"condition", TypeId::kText},
          {"allow_overlapping_execution", TypeId::kText},
          {"error_integration", TypeId::kText},
          {"success_integration", TypeId::kText},
          {"last_committed_on", TypeId::kTimestampLtz},
          {"last_suspended_on", TypeId::kTimestampLtz},
          {"owner_role_type", TypeId::kText},
          {"config", TypeId::kText},
          {"last_suspended_reason", TypeId::kText},
          {"task_relations", TypeId::kObject},
          {"execute_as_user", TypeId::kText},
          {"overlap_policy", TypeId::kText}};
}

std::vector<Row> Show(const Object& task, StatementRun& run) {
  const std::vector<std::string> path = run.catalog().PathOf(task);
  NamedValues values = {
      {"created_on", Value::Instant(task.created_on)},
      {"name", Value::String(task.name)},
      {"id", Value::String(Concat(task.id))},
      {"database_name", Value::String(path[0])},
      {"schema_name", Value::String(path[1])},
      {"owner", Value::String(kOwner)},
      {"comment", StringOrNull(task.comment)},
      {"predecessors", Predecessors(task, run.catalog())},
      {"state", Value::String(IsStarted(task) ? "started" : "suspended")},
      {"definition", Value::String(task.definition.text)},
      {"allow_overlapping_execution", Value::String("false")},
      {"last_committed_on", InstantOrNull(NumberProperty(task, kResumedOn))},
      {"last_suspended_on", InstantOrNull(NumberProperty(task, "last_suspended_on"))},
      {"owner_role_type", Value::String("ROLE")},
      {"overlap_policy", Value::String("NO_OVERLAP")}};
  for (const char* key : {"warehouse", "schedule", "target_completion_interval", kCondition,
                          "last_suspended_reason", "execute_as_user"}) {
    values[key] = StringOrNull(task.Property(key));
  }
  return {ToRow(ShowColumns(), values)};
}

}  // namespace

void RegisterTasks(Engine& engine, Dispatcher& dispatcher) {
  Handlers& handlers = engine.handlers();
  handlers.Add<ast::CreateTask>({Effect::kDefines, Create});
  handlers.Add<ast::AlterTask>({Effect::kDefines, Alter});
  handlers.Add<ast::ExecuteTask>({Effect::kDefines, [&](const auto& statement, StatementRun& run) {
                                    return Execute(statement, run, dispatcher);
                                  }});
  engine.functions().AddScalar("system$task_dependents_enable", BindEnableDependents);
  KindHooks& hooks = handlers.Kind(ObjectKind::kTask);
  hooks.set_option = SetTaskOption;
  hooks.on_store = Check;
  hooks.on_drop = [&engine](const Object& task, CatalogEdit& edit) {
    Drop(task, edit, engine.clock().Now());
  };
  hooks.set_suspended = SetSuspended;
  hooks.is_root = [](const Object& task, const Catalog& /*catalog*/) { return IsRoot(task); };
  hooks.show = {ShowColumns(), Show};
}

}  // namespace freshet
