#include "pipeline/dynamic_tables/options.h"

#include "loading/options.h"
#include "parser/respelling.h"
#include "pipeline/runtime/duration.h"
#include "session/handlers.h"
#include "session/session.h"
#include "session/statement_run.h"
#include "statements/remote_writes.h"
#include "statements/tables/tables.h"
#include "types/strings.h"

namespace freshet {
namespace {

Micros TargetLagIn(const ast::Option& option) {
  if (EqualsIgnoreCase(option.AsText(), "downstream")) return kDownstream;
  if (const std::optional<Micros> lag = ParseDuration(option.AsText())) return *lag;
  throw SqlError(SqlState::kInvalidParameter, "invalid TARGET_LAG " + Quoted(option.AsText()))
      .Hint("Write DOWNSTREAM, or a whole number and a unit, such as '30 seconds'.");
}

std::optional<std::string> EitherWord(std::optional<bool> flag, const char* yes, const char* no) {
  if (!flag) return std::nullopt;
  return *flag ? yes : no;
}

}  // namespace

void DynamicTableDetails::Suspend(SuspendReason reason, Micros now) {
  suspended = reason;
  suspended_on = now;
  awaits_names = false;
}

bool SetDynamicTableOption(const ast::Option& option, Object& table, StatementRun& run) {
  const std::string& name = option.name;
  auto& details = table.Edit<DynamicTableDetails>();
  if (name == "target_lag") {
    details.target_lag = TargetLagIn(option);
    if (IsUnscheduled(table)) details.has_scheduler = true;
  } else if (name == "refresh_mode") {
    details.refresh_mode = EnumIn<RefreshMode>(option, kRefreshModes);
  } else if (name == "initialize") {
    details.initializes_on_schedule =
        ChoiceIn(option, {"ON_CREATE", "ON_SCHEDULE"}) == "ON_SCHEDULE";
  } else if (name == "scheduler") {
    details.has_scheduler = ChoiceIn(option, {"ENABLE", "DISABLE"}) == "ENABLE";
  } else if (name == "warehouse") {
    details.warehouse = option.AsText();
    details.is_remote = NamesRemoteWarehouse(option, run);
  } else if (name == "initialization_warehouse") {
    if (NamesRemoteWarehouse(option, run)) {
      throw Unsupported("an INITIALIZATION_WAREHOUSE on another engine");
    }
    details.initialization_warehouse = option.AsText();
  } else if (name == "cluster_by") {
    table.cluster_by = option.AsText();
  } else if (name == "immutable_where") {
    // It is read as the table's query is, which another session may have written.
    const bool is_standard = run.session().settings().conventions().standard_conforming_strings;
    const StoredSql& query = table.definition;
    table.frozen_where =
        RespellStrings(option.AsText(), is_standard,
                       query.empty() ? is_standard : query.standard_conforming_strings);
  } else if (name == "backfill_from") {
    details.backfill_from = option.value.source;
  } else {
    return SetRetentionOption(option, table, run);
  }
  return true;
}

void UnsetDynamicTableOption(const std::string& name, Object& table) {
  if (name == "immutable_where") table.frozen_where.reset();
  if (name == "warehouse") table.Edit<DynamicTableDetails>().is_remote = false;
  UnsetTagged<DynamicTableDetails>(name, table);
}

std::vector<std::pair<std::string, std::optional<std::string>>> OptionTextsOf(const Object& table) {
  const auto& details = table.As<DynamicTableDetails>();
  std::optional<std::string> mode;
  if (details.refresh_mode) mode = kRefreshModes.at(static_cast<size_t>(*details.refresh_mode));
  std::vector<std::pair<std::string, std::optional<std::string>>> options = {
      {"target_lag", TargetLagText(table)},
      {"scheduler", SchedulerText(table)},
      {"refresh_mode", mode},
      {"initialize", EitherWord(details.initializes_on_schedule, "ON_SCHEDULE", "ON_CREATE")},
      {"warehouse", details.warehouse},
      {"initialization_warehouse", details.initialization_warehouse}};
  options.insert(options.end(), table.parameters.begin(), table.parameters.end());
  return options;
}

std::optional<std::string> TargetLagText(const Object& table) {
  const std::optional<Micros> lag = table.As<DynamicTableDetails>().target_lag;
  if (!lag) return std::nullopt;
  return *lag == kDownstream ? "DOWNSTREAM" : DurationText(*lag);
}

std::optional<std::string> SchedulerText(const Object& table) {
  return EitherWord(table.As<DynamicTableDetails>().has_scheduler, "ENABLE", "DISABLE");
}

TimeSettings TimeSettingsOf(const Object& table) {
  return TimeSettings(table.As<DynamicTableDetails>().settings);
}

void CheckLag(const Object& table) {
  if (table.As<DynamicTableDetails>().target_lag || IsUnscheduled(table)) return;
  throw SqlError(SqlState::kSyntaxError, table.Label() + " needs a TARGET_LAG")
      .Hint("Add TARGET_LAG = '1 minute', or TARGET_LAG = DOWNSTREAM.");
}

std::optional<Micros> OwnLag(const Object& table) {
  const std::optional<Micros> lag = table.As<DynamicTableDetails>().target_lag;
  return IsUnscheduled(table) || lag == kDownstream ? std::nullopt : lag;
}

Value LagInSeconds(const Object& table) {
  const std::optional<Micros> lag = OwnLag(table);
  const Type type = Type::Number(18, 0);
  return lag ? Value::Of(type, (*lag + kSecond - 1) / kSecond) : Value::Null(type);
}

bool IsUnscheduled(const Object& table) {
  return table.As<DynamicTableDetails>().has_scheduler == false;
}

bool IsIncremental(const Object& table) {
  const auto& details = table.As<DynamicTableDetails>();
  return details.is_incremental && !details.is_remote;
}

std::optional<std::string> RemoteWarehouseOf(const Object& table) {
  const auto& details = table.As<DynamicTableDetails>();
  return details.is_remote ? details.warehouse : std::nullopt;
}

// The largest 48 seconds times a power of two that leaves a fifth of the lag for the refresh
// itself.
Micros PeriodFor(Micros lag) {
  const Micros most = lag / 5 * 4;
  Micros period = 48 * kSecond;
  while (period <= most / 2) period *= 2;
  while (period > most) period /= 2;
  return period;
}

Micros LastTick(Micros lag, Micros now) {
  const Micros period = PeriodFor(lag);
  return now - (now % period + period) % period;
}

}  // namespace freshet
