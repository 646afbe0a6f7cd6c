// What a dynamic table keeps in the catalog.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "catalog/object.h"
#include "pipeline/runtime/suspend_reason.h"
#include "types/time_settings.h"

namespace freshet {

class StatementRun;

// The numbers of these two are stored.
enum class RefreshMode : uint8_t { kAuto, kAdaptive, kIncremental, kFull };
enum class GraphChange : uint8_t { kCreate, kSuspend, kResume, kTargetLag, kWarehouse };

inline constexpr std::array kRefreshModes = {"AUTO", "ADAPTIVE", "INCREMENTAL", "FULL"};
inline constexpr std::array kGraphChanges = {"CREATE_DYNAMIC_TABLE", "SUSPEND", "RESUME",
                                             "ALTER_TARGET_LAG", "ALTER_WAREHOUSE"};

// As a target lag.
inline constexpr Micros kDownstream = 0;

struct DynamicTableDetails {
  // Its options, each missing unless it was written.
  std::optional<Micros> target_lag;
  std::optional<bool> has_scheduler;
  std::optional<RefreshMode> refresh_mode;
  std::optional<bool> initializes_on_schedule;
  std::optional<std::string> warehouse;
  std::optional<std::string> initialization_warehouse;
  std::optional<std::string> backfill_from;

  std::string text;  // Of its CREATE statement.
  // Empty without a column list. Else, for each column, whether the list gives its type.
  std::vector<bool> listed_types;
  // The mode that was chosen at its creation, and why AUTO had to choose FULL.
  bool is_incremental = false;
  std::optional<std::string> mode_reason;
  // Its warehouse was another engine when it was set, so it never runs here.
  bool is_remote = false;
  // The settings of the session that deployed it, and how often it was deployed again with another
  // value of one that its query reads.
  TimeSettings::Values settings;
  int64_t settings_revision = 0;
  bool is_clone = false;

  std::optional<SuspendReason> suspended;  // In its own right.
  // It was suspended because its query did not bind, and resumes by itself once that does.
  bool awaits_names = false;
  std::optional<Micros> suspended_on;
  std::optional<Micros> resumed_on;
  // What began its present version in the graph's history, and when.
  std::optional<GraphChange> changed_by;
  std::optional<Micros> changed_on;

  void Suspend(SuspendReason reason, Micros now);

  static bool Describes(ObjectKind kind) { return kind == ObjectKind::kDynamicTable; }
  static void Tags(const auto& tag) {
    tag("target_lag", &DynamicTableDetails::target_lag);
    tag("scheduler", &DynamicTableDetails::has_scheduler);
    tag("refresh_mode", &DynamicTableDetails::refresh_mode);
    tag("initialize", &DynamicTableDetails::initializes_on_schedule);
    tag("warehouse", &DynamicTableDetails::warehouse);
    tag("initialization_warehouse", &DynamicTableDetails::initialization_warehouse);
    tag("backfill_from", &DynamicTableDetails::backfill_from);
    tag("text", &DynamicTableDetails::text);
    tag("listed_types", &DynamicTableDetails::listed_types);
    tag("is_incremental", &DynamicTableDetails::is_incremental);
    tag("mode_reason", &DynamicTableDetails::mode_reason);
    tag("is_remote", &DynamicTableDetails::is_remote);
    tag("settings", &DynamicTableDetails::settings);
    tag("settings_revision", &DynamicTableDetails::settings_revision);
    tag("is_clone", &DynamicTableDetails::is_clone);
    tag("suspended", &DynamicTableDetails::suspended);
    tag("awaits_names", &DynamicTableDetails::awaits_names);
    tag("suspended_on", &DynamicTableDetails::suspended_on);
    tag("resumed_on", &DynamicTableDetails::resumed_on);
    tag("changed_by", &DynamicTableDetails::changed_by);
    tag("changed_on", &DynamicTableDetails::changed_on);
  }
};

bool SetDynamicTableOption(const ast::Option& option, Object& table, StatementRun& run);
void UnsetDynamicTableOption(const std::string& name, Object& table);
// As SQL writes them, and missing for one that is not set. Those that are not strings are left out.
std::vector<std::pair<std::string, std::optional<std::string>>> OptionTextsOf(const Object& table);
std::optional<std::string> TargetLagText(const Object& table);
std::optional<std::string> SchedulerText(const Object& table);

// The settings with which its query runs: those of the session that deployed it.
TimeSettings TimeSettingsOf(const Object& table);

// Throws if it has no TARGET_LAG, and needs one.
void CheckLag(const Object& table);
// Missing for DOWNSTREAM, or without a scheduler.
std::optional<Micros> OwnLag(const Object& table);
// For the monitoring functions: whole seconds, rounded up.
Value LagInSeconds(const Object& table);
bool IsUnscheduled(const Object& table);
bool IsIncremental(const Object& table);
// Missing if it refreshes here.
std::optional<std::string> RemoteWarehouseOf(const Object& table);

// The time between refreshes that meets a lag. Each period divides all longer ones, so the ticks of
// a table are also ticks of its inputs.
Micros PeriodFor(Micros lag);
// At or before `now`.
Micros LastTick(Micros lag, Micros now);

}  // namespace freshet
