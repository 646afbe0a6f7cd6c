#include "pipeline/tasks/task.h"

#include <algorithm>
#include <set>

#include "pipeline/properties.h"
#include "pipeline/tasks/cron.h"
#include "session/settings.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr std::string_view kWithoutEffect[] = {"warehouse",
                                               "user_task_managed_initial_warehouse_size",
                                               "serverless_task_min_statement_size",
                                               "serverless_task_max_statement_size",
                                               "target_completion_interval",
                                               "log_level",
                                               "execute_as_user"};
constexpr std::string_view kCounts[] = {"suspend_task_after_num_failures", "user_task_timeout_ms",
                                        "user_task_minimum_trigger_interval_in_seconds"};
constexpr std::string_view kNotBuilt[] = {"config", "finalize", "error_integration",
                                          "success_integration"};

std::string CheckedSchedule(const std::string& text) {
  if (ParseDuration(text) || Cron::Parse(text)) return text;
  throw SqlError(SqlState::kInvalidParameter, "invalid schedule " + Quoted(text))
      .Hint("Write an interval such as '5 MINUTES', or 'USING CRON 30 6 * * MON-FRI UTC'.");
}

std::string CheckedCount(const ast::Option& option) {
  if (option.AsInteger() >= 0 && option.AsInteger() <= INT32_MAX) return Concat(option.AsInteger());
  throw SqlError(SqlState::kInvalidParameter,
                 Concat(ToUpper(option.name), " must be from 0 to ", INT32_MAX));
}

// These options are accepted only with the value that asks for nothing.
std::optional<bool> IsAtDefault(const ast::Option& option) {
  if (option.name == "overlap_policy") return EqualsIgnoreCase(option.AsText(), "no_overlap");
  if (option.name == "allow_overlapping_execution") return !option.AsBoolean();
  if (option.name == "task_auto_retry_attempts") return option.AsInteger() == 0;
  if (std::ranges::count(kNotBuilt, option.name) > 0) return false;
  return std::nullopt;
}

}  // namespace

bool SetTaskOption(const ast::Option& option, Object& task, StatementRun& /*run*/) {
  if (const std::optional<bool> is_at_default = IsAtDefault(option)) {
    if (!*is_at_default) throw Unsupported("the task option " + ToUpper(option.name));
  } else if (option.name == "schedule") {
    task.properties[option.name] = CheckedSchedule(option.AsText());
  } else if (std::ranges::count(kCounts, option.name) > 0) {
    task.properties[option.name] = CheckedCount(option);
  } else if (std::ranges::count(kWithoutEffect, option.name) > 0) {
    task.properties[option.name] = option.AsText();
  } else if (Settings::IsParameter(option.name)) {
    Settings().SetParameter(option.name, option.value.text);
    task.properties[option.name] = option.value.text;
  } else {
    return false;
  }
  return true;
}

std::vector<ObjectId> ParentsOf(const Object& task) { return IdsProperty(task, kParents); }

bool IsRoot(const Object& task) { return ParentsOf(task).empty(); }

bool IsStarted(const Object& task) { return task.Property(kResumedOn).has_value(); }

bool IsTriggered(const Object& task) {
  return IsStarted(task) && IsRoot(task) && !task.Property("schedule") && task.Property(kCondition);
}

void Suspend(Object& task, std::string_view reason, Micros now) {
  task.properties.erase(kResumedOn);
  task.properties["last_suspended_on"] = Concat(now);
  task.properties["last_suspended_reason"] = reason;
}

std::optional<Micros> NextMoment(const Object& task, Micros after) {
  const std::optional<Micros> start = NumberProperty(task, kResumedOn);
  const std::optional<std::string> schedule = task.Property("schedule");
  if (!start || !schedule) return std::nullopt;
  after = std::max(after, *start);
  const std::optional<Micros> interval = ParseDuration(*schedule);
  if (!interval) return Cron::Parse(*schedule).value().FirstAfter(after);
  return after - (after - *start) % *interval + *interval;
}

std::optional<Micros> LastMoment(const Object& task, Micros through) {
  const std::optional<Micros> start = NumberProperty(task, kResumedOn);
  const std::optional<std::string> schedule = task.Property("schedule");
  if (!start || !schedule) return std::nullopt;
  const std::optional<Micros> interval = ParseDuration(*schedule);
  if (!interval) return Cron::Parse(*schedule).value().LastIn(*start, through);
  if (through - *start < *interval) return std::nullopt;
  return through - (through - *start) % *interval;
}

void Resume(Object& task, Micros now) {
  if (!IsStarted(task)) task.properties[kResumedOn] = Concat(now);
  task.properties.erase("last_suspended_reason");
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
  return order;
}

}  // namespace freshet
