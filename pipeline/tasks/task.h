// What a task keeps in the catalog, and the graph that tasks make. An alert is a lone task of
// another kind, whose condition is a query.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "pipeline/runtime/suspend_reason.h"

namespace freshet {

class StatementRun;

// The numbers are stored.
enum class OverlapPolicy : uint8_t { kNone, kChildren, kAll };
inline constexpr std::array kOverlapPolicies = {"NO_OVERLAP", "ALLOW_CHILD_OVERLAP",
                                                "ALLOW_ALL_OVERLAP"};

struct TaskDetails {
  // Its options, each missing unless it was written.
  std::optional<std::string> schedule;
  std::optional<std::string> config;
  // These two are spellings of one option, so at most one is set.
  std::optional<OverlapPolicy> overlap_policy;
  std::optional<bool> allow_overlapping_execution;
  std::optional<ObjectId> finalize;  // The root whose finalizer it is.
  std::optional<std::string> error_integration;
  std::optional<std::string> success_integration;
  std::optional<std::string> warehouse;
  std::optional<std::string> target_completion_interval;
  std::optional<std::string> execute_as_user;

  bool is_remote = false;  // Its warehouse was another engine when it was set.
  std::vector<ObjectId> parents;
  std::optional<std::string> condition;  // It is read as the body is.

  // Present while the task is started: when its schedule began to count.
  std::optional<Micros> resumed_on;
  std::optional<Micros> last_suspended_on;
  std::optional<SuspendReason> last_suspended_reason;

  static bool Describes(ObjectKind kind) {
    return kind == ObjectKind::kTask || kind == ObjectKind::kAlert;
  }
  static void Tags(const auto& tag) {
    tag("schedule", &TaskDetails::schedule);
    tag("config", &TaskDetails::config);
    tag("overlap_policy", &TaskDetails::overlap_policy);
    tag("allow_overlapping_execution", &TaskDetails::allow_overlapping_execution);
    tag("finalize", &TaskDetails::finalize);
    tag("error_integration", &TaskDetails::error_integration);
    tag("success_integration", &TaskDetails::success_integration);
    tag("warehouse", &TaskDetails::warehouse);
    tag("target_completion_interval", &TaskDetails::target_completion_interval);
    tag("execute_as_user", &TaskDetails::execute_as_user);
    tag("is_remote", &TaskDetails::is_remote);
    tag("parents", &TaskDetails::parents);
    tag("condition", &TaskDetails::condition);
    tag("resumed_on", &TaskDetails::resumed_on);
    tag("last_suspended_on", &TaskDetails::last_suspended_on);
    tag("last_suspended_reason", &TaskDetails::last_suspended_reason);
  }
};

const char* NameOf(OverlapPolicy policy);
bool SetTaskOption(const ast::Option& option, Object& task, StatementRun& run);
void UnsetTaskOption(const std::string& name, Object& task);
// Missing if all of its work runs here.
std::optional<std::string> RemoteWarehouseOfTask(const Object& task);
// Throws 22023 unless the text is a JSON object.
Value ParseConfig(std::string_view text);
// The task's CONFIG, with another merged over it key by key at every depth.
std::optional<std::string> MergedConfig(const Object& root, const std::optional<std::string>& over);

// Alerts included.
std::vector<ObjectPtr> AllTasks(const Catalog& catalog);
const std::vector<ObjectId>& ParentsOf(const Object& task);
bool IsFinalizer(const Object& task);
bool IsRoot(const Object& task);
bool IsStarted(const Object& task);
// A started root that runs whenever its condition holds.
bool IsTriggered(const Object& task);
// Whether anything would ever make it run by itself.
bool CanStart(const Object& task);
OverlapPolicy OverlapPolicyOf(const Object& root);

// Throws 42501 unless the owning role has EXECUTE TASK, or EXECUTE ALERT. That is not asked of a
// trusted task, unless `is_checked`.
void RequireMayExecute(const Object& task, bool is_checked, const Catalog& latest);

void Resume(Object& task, Micros now);
void Suspend(Object& task, SuspendReason reason, Micros now);

// The first moment of a started task's schedule after a time, and the last one at or before it.
std::optional<Micros> NextMoment(const Object& task, Micros after);
std::optional<Micros> LastMoment(const Object& task, Micros through);

// Between two runs of a triggered root; 0 if no parameter sets one.
Micros LeastTriggerGap(const Object& root, const Catalog& catalog);
// The most that a change can wait for a run of the root. Missing if it never runs by itself.
std::optional<Micros> LongestWait(const Object& root, const Catalog& catalog, Micros now);

// Null if it has none.
ObjectPtr FinalizerOf(const Object& root, const Catalog& catalog);
// The task and all that follows it: parents first, and the finalizer last.
std::vector<ObjectPtr> GraphOf(const ObjectPtr& root, const Catalog& catalog);
// Differs when a definition or a link does, and not when a task is suspended or resumed.
std::string FingerprintOf(const std::vector<ObjectPtr>& graph);

}  // namespace freshet
