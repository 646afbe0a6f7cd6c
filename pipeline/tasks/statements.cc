#include "pipeline/tasks/statements.h"

#include <algorithm>

#include "catalog/account.h"
#include "catalog/resolver.h"
#include "parser/ast/pipeline.h"
#include "parser/respelling.h"
#include "pipeline/tasks/dispatcher.h"
#include "pipeline/tasks/footprint.h"
#include "pipeline/tasks/remote_tasks.h"
#include "pipeline/tasks/task.h"
#include "session/objects.h"
#include "session/session.h"
#include "types/strings.h"

namespace freshet {
namespace {

SqlError BadGraph(const Object& task, std::string_view problem) {
  return {SqlState::kInvalidDefinition, Concat(task.Label(), " ", problem)};
}

// A parent's name is sought in the child's own schema.
void AddParents(const std::vector<ast::ObjectName>& names, Object& task, const StatementRun& run) {
  std::vector<ObjectId>& parents = task.Edit<TaskDetails>().parents;
  for (const ast::ObjectName& name : names) {
    const ObjectPtr parent =
        run.resolver().Get(ObjectKind::kTask, name, run.catalog().ScopeOf(task));
    if (run.rights().is_checked() &&
        OwnerName(*parent, run.catalog()) != OwnerName(task, run.catalog())) {
      throw SqlError(SqlState::kInsufficientPrivilege,
                     "permission denied: the tasks of a graph must have one owner")
          .At(name.offset());
    }
    if (parent->parent != task.parent) {
      throw BadGraph(task, "must be in the schema of its parents").At(name.offset());
    }
    if (parent->name == task.name) {
      throw BadGraph(task, "would follow itself, in a cycle").At(name.offset());
    }
    if (std::ranges::count(parents, parent->id) == 0) parents.push_back(parent->id);
  }
}

void RemoveParent(ObjectId parent, Object& task, Micros now) {
  std::vector<ObjectId>& parents = task.Edit<TaskDetails>().parents;
  if (std::erase(parents, parent) == 0) return;
  if (parents.empty()) Suspend(task, SuspendReason::kChildBecameRoot, now);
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

void CheckFinalizer(const Object& task, const Catalog& catalog) {
  for (const ObjectId parent : ParentsOf(task)) {
    if (IsFinalizer(*catalog.Find(parent))) throw BadGraph(task, "cannot follow a finalizer");
  }
  if (!IsRoot(task) && FinalizerOf(task, catalog)) {
    throw BadGraph(task, "has a finalizer, so it must stay a root");
  }
  if (!IsFinalizer(task)) return;
  const ObjectPtr root = catalog.Find(*task.As<TaskDetails>().finalize);
  if (!root || root->id == task.id || !IsRoot(*root) || root->parent != task.parent) {
    throw BadGraph(task, "can be the finalizer only of another root in its schema");
  }
  if (const ObjectPtr other = FinalizerOf(*root, catalog); other && other->id != task.id) {
    throw BadGraph(*root, "already has the finalizer " + Quoted(other->name));
  }
  const bool has_children = GraphOf(std::make_shared<const Object>(task), catalog).size() > 1;
  if (task.As<TaskDetails>().schedule || !ParentsOf(task).empty() || has_children) {
    throw BadGraph(task, "is a finalizer, so it cannot have a schedule, a parent or a child");
  }
}

void CheckOptionsOfChild(const Object& task) {
  const char* option = nullptr;
  if (task.As<TaskDetails>().config) option = "a CONFIG";
  if (OverlapPolicyOf(task) != OverlapPolicy::kNone) option = "an overlap policy";
  if (OwnNumber(task, "task_auto_retry_attempts") > 0) option = "automatic retries";
  if (task.As<TaskDetails>().schedule) option = "a schedule";
  if (option != nullptr) throw BadGraph(task, Concat("is not a root, so it cannot have ", option));
}

void CheckCondition(const Object& task) {
  const std::string condition = ToUpper(task.As<TaskDetails>().condition.value_or(""));
  for (const char* function : {"SYSTEM$PREDECESSORS_STATE", "SYSTEM$TASK_COMPLETION_STATE"}) {
    if (condition.find(function) != std::string::npos) throw Unsupported(function);
  }
  if (task.kind == ObjectKind::kAlert && !task.As<TaskDetails>().schedule) {
    throw Unsupported("an alert without a schedule").Hint("Use a stream and a triggered task.");
  }
}

bool GainsParent(const Object& task, const Object* before) {
  return std::ranges::any_of(ParentsOf(task), [before](ObjectId parent) {
    return before == nullptr || std::ranges::count(ParentsOf(*before), parent) == 0;
  });
}

void CheckStoredTask(Object& task, const Object* before, CatalogEdit& edit, StatementRun& run) {
  const Catalog& catalog = edit.catalog();
  std::set<ObjectId> roots = RootsOf(task, catalog);
  // Dropping a root may leave its descendants with several, and those must stay open to ALTER.
  if (roots.size() > 1 && GainsParent(task, before))
    throw BadGraph(task, "would have several roots");
  CheckFinalizer(task, catalog);
  CheckCondition(task);
  const bool sends_the_same = before != nullptr &&
                              before->definition.text == task.definition.text &&
                              RemoteWarehouseOfTask(*before) == RemoteWarehouseOfTask(task);
  if (RemoteWarehouseOfTask(task) && !sends_the_same) CheckRemoteBody(task, run);
  if (!IsRoot(task)) CheckOptionsOfChild(task);
  if (IsFinalizer(task)) roots = {*task.As<TaskDetails>().finalize};
  if (const ObjectPtr root = roots.empty() ? nullptr : catalog.Find(*roots.begin());
      root && IsStarted(*root)) {
    run.Notify(Severity::kWarning,
               Concat("Snowflake would need the root, ", root->Label(), ", suspended first"));
  }
  if (before != nullptr && !IsRoot(*before) && IsRoot(task) && IsStarted(task)) {
    Suspend(task,
            IsFinalizer(*before) ? SuspendReason::kFinalizerBecameRoot
                                 : SuspendReason::kChildBecameRoot,
            run.now());
  }
  if (!IsStarted(task)) return;
  if (!CanStart(task)) {
    throw SqlError(SqlState::kWrongState,
                   task.Label() + " needs a schedule, a WHEN or a parent to be started")
        .Hint("EXECUTE TASK runs it once.");
  }
  if (before != nullptr && task.As<TaskDetails>().schedule != before->As<TaskDetails>().schedule) {
    task.Edit<TaskDetails>().resumed_on = run.now();
  }
}

StoredSql BodyOf(const ast::Statement& body, const StatementRun& run) {
  if (const auto* unsupported = dynamic_cast<const ast::UnsupportedStatement*>(&body)) {
    throw unsupported->error;
  }
  return run.session().settings().ToStoredBody(body.text);
}

Result Create(const ast::CreateTask& statement, StatementRun& run) {
  if (statement.mode.temporary) throw Unsupported("a temporary task or alert");
  Creation creation(statement, run);
  if (creation.is_needless()) return creation.result();
  Object& task = creation.object();
  task.definition = BodyOf(*statement.body, run);
  if (statement.condition) task.Edit<TaskDetails>().condition = statement.condition->text;
  AddParents(statement.after, task, run);
  if (const Object* before = creation.altered()) {
    task.Edit<TaskDetails>().resumed_on = before->As<TaskDetails>().resumed_on;
  }
  return creation.Commit();
}

// The condition is read as the body is, so it must keep its meaning under the new one's escapes.
void SetBody(StoredSql body, Object& task) {
  if (std::optional<std::string>& condition = task.Edit<TaskDetails>().condition) {
    condition = RespellStrings(*condition, task.definition.standard_conforming_strings,
                               body.standard_conforming_strings);
  }
  task.definition = std::move(body);
}

void Change(const ast::AlterTask& statement, Object& task, const StatementRun& run) {
  const Catalog& catalog = run.catalog();
  switch (statement.action) {
    case ast::AlterTask::Action::kAddAfter:
      return AddParents(statement.parents, task, run);
    case ast::AlterTask::Action::kRemoveAfter:
      for (const ast::ObjectName& name : statement.parents) {
        RemoveParent(
            run.resolver().Get(ObjectKind::kTask, name, catalog.ScopeOf(task), privilege::kAny)->id,
            task, run.now());
      }
      return;
    case ast::AlterTask::Action::kSetBody:
      return SetBody(BodyOf(*statement.body, run), task);
    case ast::AlterTask::Action::kSetCondition:
      task.Edit<TaskDetails>().condition.reset();
      if (!statement.condition) return;
      task.Edit<TaskDetails>().condition =
          RespellStrings(statement.condition->text,
                         run.session().settings().body_conventions().standard_conforming_strings,
                         task.definition.standard_conforming_strings);
  }
}

Result Alter(const ast::AlterTask& statement, StatementRun& run) {
  if (const ObjectPtr task = LockObject(statement.kind, statement.name, statement.if_exists, run)) {
    AlterObject(
        task->id, [&](Object& changed) { Change(statement, changed, run); }, run);
  }
  return Result::Done(ActionOn("ALTER", statement.kind));
}

void SuspendOrResumeTask(const Object& task, bool suspend, StatementRun& run) {
  if (suspend != IsStarted(task)) return;
  if (!suspend) RequireMayExecute(task, /*is_checked=*/false, run.rights().catalog());
  const auto change = [&](Object& changed) {
    suspend ? Suspend(changed, SuspendReason::kByUser, run.now()) : Resume(changed, run.now());
  };
  AlterObject(task.id, change, run, Alters::kState);
}

void Drop(const Object& task, CatalogEdit& edit) {
  const Micros now = edit.transaction().store().clock().Now();
  WriteFootprint(task.id, {}, edit.transaction());
  DeleteProgress(task.id, edit.transaction());
  for (const ObjectPtr& other : edit.catalog().All(ObjectKind::kTask)) {
    const bool is_finalizer = other->As<TaskDetails>().finalize == task.id;
    if (!is_finalizer && std::ranges::count(ParentsOf(*other), task.id) == 0) continue;
    Object follower = *other;
    RemoveParent(task.id, follower, now);
    if (is_finalizer) {
      follower.Edit<TaskDetails>().finalize.reset();
      Suspend(follower, SuspendReason::kFinalizerBecameRoot, now);
    }
    edit.Put(std::move(follower));
  }
}

std::vector<std::string*> StringLiteralsOfTask(Object& task) {
  std::optional<std::string>& config = task.Edit<TaskDetails>().config;
  return config ? std::vector{&*config} : std::vector<std::string*>();
}

bool CloneTask(const Object& /*source*/, Object& copy, const Cloning& cloning) {
  auto& details = copy.Edit<TaskDetails>();
  for (ObjectId& parent : details.parents) parent = cloning.Follow(parent);
  if (details.finalize) details.finalize = cloning.Follow(*details.finalize);
  details.resumed_on.reset();
  return true;
}

}  // namespace

void RegisterTasks(Engine& engine, Dispatcher& dispatcher) {
  Handlers& handlers = engine.handlers();
  handlers.Add<ast::CreateTask>({Effect::kDefines, Create}, Access::kByResolver);
  handlers.Add<ast::AlterTask>({Effect::kDefines, Alter}, Access::kByResolver);
  for (const ObjectKind kind : {ObjectKind::kTask, ObjectKind::kAlert}) {
    KindHooks& hooks = handlers.Kind(kind);
    hooks.set_option = SetTaskOption;
    hooks.unset_option = UnsetTaskOption;
    hooks.string_literals = StringLiteralsOfTask;
    hooks.on_store = CheckStoredTask;
    hooks.on_drop = Drop;
    hooks.on_clone = CloneTask;
    hooks.set_suspended = SuspendOrResumeTask;
  }
  RegisterExecuteTask(engine, dispatcher);
  RegisterTaskFunctions(engine, dispatcher);
  RegisterTaskListings(engine);
  RegisterExplainOfTasks(engine);
}

}  // namespace freshet
