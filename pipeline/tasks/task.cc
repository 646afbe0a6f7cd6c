#include "pipeline/tasks/task.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "catalog/account.h"
#include "catalog/resolver.h"
#include "loading/options.h"
#include "pipeline/notifications/integrations.h"
#include "pipeline/runtime/duration.h"
#include "pipeline/tasks/cron.h"
#include "session/handlers.h"
#include "session/statement_run.h"
#include "statements/parameters.h"
#include "statements/remote_writes.h"
#include "storage/bytes.h"
#include "storage/tagged_fields.h"
#include "types/json.h"
#include "types/strings.h"

namespace freshet {
namespace {

std::string CheckedSchedule(const std::string& text) {
  if (ParseDuration(text) || Cron::Parse(text)) return text;
  throw SqlError(SqlState::kInvalidParameter, "invalid schedule " + Quoted(text))
      .Hint("Write an interval such as '5 MINUTES', or 'USING CRON 30 6 * * MON-FRI UTC'.");
}

ObjectId FinalizedRootIn(const ast::Option& option, const Object& task, const Resolver& resolver) {
  const ast::ObjectName& written = option.value.name;
  const ast::ObjectName root = written.empty() ? ParseObjectName(option.AsText()) : written;
  return resolver.Get(ObjectKind::kTask, root, resolver.catalog().ScopeOf(task))->id;
}

void AddMerged(Variant base, Variant over, VariantBuilder& merged) {
  if (!base.is_object() || !over.is_object()) return merged.Add(over);
  // Of two members with one key, the later stays.
  merged.BeginObject();
  for (size_t i = 0; i < base.size(); ++i) {
    merged.AddKey(base.key(i));
    merged.Add(base.value(i));
  }
  for (size_t i = 0; i < over.size(); ++i) {
    merged.AddKey(over.key(i));
    AddMerged(base.Find(over.key(i)), over.value(i), merged);
  }
  merged.EndObject();
}

}  // namespace

const char* NameOf(OverlapPolicy policy) {
  return kOverlapPolicies.at(static_cast<size_t>(policy));
}

bool SetTaskOption(const ast::Option& option, Object& task, StatementRun& run) {
  const std::string& name = option.name;
  auto& details = task.Edit<TaskDetails>();
  if (name == "schedule") {
    details.schedule = CheckedSchedule(option.AsText());
  } else if (name == "config") {
    ParseConfig(option.AsText());
    details.config = option.AsText();
  } else if (name == "overlap_policy") {
    details.overlap_policy = EnumIn<OverlapPolicy>(option, kOverlapPolicies);
    details.allow_overlapping_execution.reset();
  } else if (name == "allow_overlapping_execution") {
    details.allow_overlapping_execution = option.AsBoolean();
    details.overlap_policy.reset();
  } else if (name == "finalize") {
    details.finalize = FinalizedRootIn(option, task, run.resolver());
  } else if (name == kErrorIntegration) {
    details.error_integration = NotificationIntegrationIn(option, run.resolver())->name;
  } else if (name == kSuccessIntegration) {
    details.success_integration = NotificationIntegrationIn(option, run.resolver())->name;
  } else if (name == "warehouse") {
    details.warehouse = option.AsText();
    details.is_remote = NamesRemoteWarehouse(option, run);
    if (details.is_remote && task.kind == ObjectKind::kAlert) {
      throw Unsupported("an alert whose warehouse is another engine");
    }
  } else if (name == "target_completion_interval") {
    details.target_completion_interval = option.AsText();
  } else if (name == "execute_as_user") {
    details.execute_as_user = option.AsText();
  } else {
    return SetParameterOption(option, task, run);
  }
  return true;
}

void UnsetTaskOption(const std::string& name, Object& task) {
  if (name == "warehouse") task.Edit<TaskDetails>().is_remote = false;
  UnsetTagged<TaskDetails>(name, task);
}

std::optional<std::string> RemoteWarehouseOfTask(const Object& task) {
  const auto& details = task.As<TaskDetails>();
  return details.is_remote ? details.warehouse : std::nullopt;
}

Value ParseConfig(std::string_view text) {
  JsonParser parser;
  const JsonResult result = parser.Parse(text);
  if (result.status == JsonResult::Status::kOk && result.value.is_object()) {
    return Value::Of(TypeId::kObject, result.value.bytes());
  }
  throw SqlError(
      SqlState::kInvalidParameter,
      Concat("CONFIG must be a JSON object", result.error.empty() ? "" : ": ", result.error));
}

std::optional<std::string> MergedConfig(const Object& root,
                                        const std::optional<std::string>& over) {
  const std::optional<std::string>& own = root.As<TaskDetails>().config;
  if (!own || !over) return own ? own : over;
  VariantBuilder merged;
  AddMerged(Variant(ParseConfig(*own).Get<Text>()), Variant(ParseConfig(*over).Get<Text>()),
            merged);
  std::string text;
  AppendJson(merged.Finish(), TimeZone(), text);
  return text;
}

std::vector<ObjectPtr> AllTasks(const Catalog& catalog) {
  std::vector<ObjectPtr> tasks = catalog.All(ObjectKind::kTask);
  std::ranges::copy(catalog.All(ObjectKind::kAlert), std::back_inserter(tasks));
  return tasks;
}

const std::vector<ObjectId>& ParentsOf(const Object& task) {
  return task.As<TaskDetails>().parents;
}

bool IsFinalizer(const Object& task) { return task.As<TaskDetails>().finalize.has_value(); }

bool IsRoot(const Object& task) { return ParentsOf(task).empty() && !IsFinalizer(task); }

bool CanStart(const Object& task) {
  return !IsRoot(task) || task.As<TaskDetails>().schedule || task.As<TaskDetails>().condition;
}

OverlapPolicy OverlapPolicyOf(const Object& root) {
  const auto& details = root.As<TaskDetails>();
  if (details.allow_overlapping_execution == true) return OverlapPolicy::kChildren;
  return details.overlap_policy.value_or(OverlapPolicy::kNone);
}

bool IsStarted(const Object& task) { return task.As<TaskDetails>().resumed_on.has_value(); }

bool IsTriggered(const Object& task) {
  return IsStarted(task) && IsRoot(task) && !task.As<TaskDetails>().schedule &&
         task.As<TaskDetails>().condition;
}

void Suspend(Object& task, SuspendReason reason, Micros now) {
  auto& details = task.Edit<TaskDetails>();
  details.resumed_on.reset();
  details.last_suspended_on = now;
  details.last_suspended_reason = reason;
}

std::optional<Micros> NextMoment(const Object& task, Micros after) {
  const std::optional<Micros> start = task.As<TaskDetails>().resumed_on;
  const std::optional<std::string>& schedule = task.As<TaskDetails>().schedule;
  if (!start || !schedule) return std::nullopt;
  after = std::max(after, *start);
  const std::optional<Micros> interval = ParseDuration(*schedule);
  if (!interval) return Cron::Parse(*schedule).value().FirstAfter(after);
  return after - (after - *start) % *interval + *interval;
}

Micros LeastTriggerGap(const Object& root, const Catalog& catalog) {
  return InheritedNumber(root, "user_task_minimum_trigger_interval_in_seconds", catalog)
             .value_or(0) *
         kSecond;
}

std::optional<Micros> LongestWait(const Object& root, const Catalog& catalog, Micros now) {
  if (IsTriggered(root)) return LeastTriggerGap(root, catalog);
  const std::optional<std::string>& schedule = root.As<TaskDetails>().schedule;
  if (!schedule || !IsStarted(root)) return std::nullopt;
  const std::optional<Micros> interval = ParseDuration(*schedule);
  return interval ? interval : Cron::Parse(*schedule).value().LongestGap(now);
}

std::optional<Micros> LastMoment(const Object& task, Micros through) {
  const std::optional<Micros> start = task.As<TaskDetails>().resumed_on;
  const std::optional<std::string>& schedule = task.As<TaskDetails>().schedule;
  if (!start || !schedule) return std::nullopt;
  const std::optional<Micros> interval = ParseDuration(*schedule);
  if (!interval) return Cron::Parse(*schedule).value().LastIn(*start, through);
  if (through - *start < *interval) return std::nullopt;
  return through - (through - *start) % *interval;
}

void RequireMayExecute(const Object& task, bool is_checked, const Catalog& latest) {
  Principal owner = OwningRoleOf(task, latest);
  owner.is_trusted = owner.is_trusted && !is_checked;
  const Resolver resolver(latest, nullptr, std::make_shared<const Rights>(owner, latest));
  try {
    resolver.RequireOnAccount(task.kind == ObjectKind::kTask ? privilege::kExecuteTask
                                                             : privilege::kExecuteAlert);
  } catch (SqlError& error) {
    error.Detail(Concat("The role that owns ", task.Label(), " lacks it."));
    throw;
  }
}

void Resume(Object& task, Micros now) {
  auto& details = task.Edit<TaskDetails>();
  if (!details.resumed_on) details.resumed_on = now;
  details.last_suspended_reason.reset();
}

ObjectPtr FinalizerOf(const Object& root, const Catalog& catalog) {
  for (const ObjectPtr& task : catalog.All(ObjectKind::kTask)) {
    if (task->As<TaskDetails>().finalize == root.id) return task;
  }
  return nullptr;
}

std::vector<ObjectPtr> GraphOf(const ObjectPtr& root, const Catalog& catalog) {
  std::map<ObjectId, std::vector<ObjectPtr>> children;
  for (const ObjectPtr& task : catalog.All(ObjectKind::kTask)) {
    for (const ObjectId parent : ParentsOf(*task)) children[parent].push_back(task);
  }
  // The reverse of the order in which a depth-first walk leaves the tasks.
  std::vector<ObjectPtr> order;
  std::set<ObjectId> seen;
  const std::function<void(const ObjectPtr&)> walk = [&](const ObjectPtr& task) {
    if (!seen.insert(task->id).second) return;
    std::for_each(children[task->id].rbegin(), children[task->id].rend(), std::cref(walk));
    order.push_back(task);
  };
  walk(root);
  std::ranges::reverse(order);
  if (ObjectPtr finalizer = FinalizerOf(*root, catalog)) order.push_back(std::move(finalizer));
  return order;
}

std::string FingerprintOf(const std::vector<ObjectPtr>& graph) {
  ByteWriter out;
  for (const ObjectPtr& task : graph) {
    out.Integer(task->id).String(task->definition.text);
    TaskDetails defined = task->As<TaskDetails>();
    defined.resumed_on = defined.last_suspended_on = std::nullopt;
    defined.last_suspended_reason.reset();
    out.String(EncodeTagged(defined));
    WriteTaggedValue(task->parameters, out);
  }
  const std::string bytes = out.Take();
  return KeyPart(static_cast<int64_t>(XXH3_64bits(bytes.data(), bytes.size()) >> 1));
}

}  // namespace freshet
