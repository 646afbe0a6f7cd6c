#include "session/parameters.h"

#include <variant>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "catalog/account.h"
#include "catalog/retention.h"
#include "session/setting_values.h"
#include "types/collation.h"
#include "types/nearest_name.h"
#include "types/strings.h"

namespace freshet {
namespace {

// Who may set a parameter, besides the account.
enum class SetBy : uint8_t {
  kSessions,  // Users, databases, schemas and tasks too.
  kClients,   // Sessions and users.
  kTasks,     // Databases and schemas too.
  kTables,    // Likewise.
  kUsers,
  kNoOther,
};

enum class Support : uint8_t { kWorks, kOnlyAtDefault, kNoEffect, kUnenforced };

struct NumberRange {
  int least = 0;
  int most = 0;
};

struct ParameterDefinition {
  std::string default_value;
  std::variant<Normalizer, NumberRange> allowed = Anything;
  SetBy set_by = SetBy::kSessions;
  Support support = Support::kWorks;
};
using ParameterDefinitions = std::map<std::string, ParameterDefinition, std::less<>>;

std::string NumberWithin(NumberRange range, std::string_view name, const std::string& value) {
  int number = 0;
  if (absl::SimpleAtoi(value, &number) && number >= range.least && number <= range.most) {
    return Concat(number);
  }
  throw SqlError(SqlState::kInvalidParameter,
                 Concat(ToUpper(name), " must be from ", range.least, " to ", range.most));
}

// Text in ISO's form is read as such under any format, so none may give it another meaning.
std::optional<std::string> InputFormat(const std::string& value) {
  if (ToUpper(value).starts_with("YYYY-DD")) throw Unsupported("the input format " + value);
  return value;
}

std::optional<std::string> CollationName(const std::string& value) {
  Collation::Intern(value);
  return ToLower(value);
}

void AddThoseThatWork(ParameterDefinitions& all) {
  constexpr NumberRange kDays{0, kMostRetentionDays};
  constexpr NumberRange kCount{0, INT32_MAX};
  all.insert({
      {"autocommit", {"true", TrueOrFalse}},
      {"base_location_prefix", {"", Anything, SetBy::kTables}},
      {"catalog", {"", Anything, SetBy::kTables}},
      {"external_volume", {"", Anything, SetBy::kTables}},
      {"default_ddl_collation", {"", CollationName, SetBy::kTables}},
      {"error_on_nondeterministic_merge", {"true", TrueOrFalse}},
      {"error_on_nondeterministic_update", {"false", TrueOrFalse}},
      {"lock_timeout", {"43200", WholeNumber}},
      {"query_tag", {""}},
      {"statement_timeout_in_seconds", {"0", WholeNumber}},
      {"use_cached_result", {"true", TrueOrFalse}},
      {"dialect", {"snowflake", DialectName, SetBy::kUsers}},
      // These two are Freshet's own, and their defaults depend on the client.
      {"name_case", {"", LowerOrUpper, SetBy::kClients}},
      {"standard_conforming_strings", {"", OnOrOff, SetBy::kClients}},
      {kRetentionDays, {Concat(kDefaultRetentionDays), kDays, SetBy::kTables}},
      {kExtensionDays, {Concat(kDefaultExtensionDays), kDays, SetBy::kTables}},
      {kLeastRetentionDays, {"0", kDays, SetBy::kNoOther}},
      {"suspend_task_after_num_failures", {"10", kCount, SetBy::kTasks}},
      {"task_auto_retry_attempts", {"0", NumberRange{0, 30}, SetBy::kTasks}},
      {"user_task_minimum_trigger_interval_in_seconds", {"0", kCount, SetBy::kTasks}},
      {"user_task_timeout_ms", {"3600000", kCount, SetBy::kTasks}},
  });
  for (const auto& [name, value] : TimeSettings::Defaults()) {
    all[name] = {value, name.ends_with("_input_format") ? InputFormat : Anything};
  }
  all["timestamp_day_is_always_24h"].allowed = TrueOrFalse;
  all["timezone"].allowed = ZoneName;
  all["two_digit_century_start"].allowed = NumberRange{1900, 2100};
  all["week_of_year_policy"].allowed = NumberRange{0, 1};
  all["week_start"].allowed = NumberRange{0, 7};
}

// Another value would change results.
void AddThoseAtDefault(ParameterDefinitions& all) {
  const auto add = [&](const char* name, const char* value, SetBy set_by = SetBy::kSessions) {
    all[name] = {value, Anything, set_by, Support::kOnlyAtDefault};
  };
  add("binary_input_format", "HEX");
  add("binary_output_format", "HEX");
  add("csv_timestamp_format", "");
  add("default_null_ordering", "LAST");
  add("pipe_execution_paused", "false", SetBy::kTables);
  add("quoted_identifiers_ignore_case", "false");
  add("rows_per_resultset", "0");
  add("search_path", "$current, $public");
  add("simulated_data_sharing_consumer", "");
  add("strict_json_output", "false");
  add("timestamp_type_mapping", "TIMESTAMP_NTZ");
  add("transaction_abort_on_error", "true");
  add("transaction_default_isolation_level", "READ COMMITTED");
  add("unsupported_ddl_action", "ignore");
}

// They tune Snowflake's drivers and machines, or features that Freshet refuses.
void AddThoseWithoutEffect(ParameterDefinitions& all) {
  const auto add = [&](SetBy set_by, Support support, const char* names) {
    for (const absl::string_view name : absl::StrSplit(names, ' ')) {
      all[std::string(name)] = {"", Anything, set_by, support};
    }
  };
  add(SetBy::kSessions, Support::kNoEffect,
      "abort_detached_query active_python_profiler client_enable_log_info_statement_parameters "
      "client_memory_limit client_metadata_request_use_connection_ctx "
      "client_metadata_use_session_database client_prefetch_threads client_result_chunk_size "
      "client_result_column_case_insensitive client_session_keep_alive "
      "client_session_keep_alive_heartbeat_frequency client_telemetry_enabled "
      "client_timestamp_type_mapping enable_unhandled_exceptions_reporting "
      "enable_unload_physical_type_optimization geography_output_format geometry_output_format "
      "go_query_result_format hybrid_table_lock_timeout jdbc_enable_put_get "
      "jdbc_query_result_format jdbc_treat_decimal_as_int jdbc_treat_timestamp_ntz_as_utc "
      "jdbc_use_session_timezone js_treat_integer_as_bigint json_indent log_level metric_level "
      "multi_statement_count noorder_sequence_as_default odbc_query_result_format "
      "odbc_treat_decimal_as_int python_connector_query_result_format python_profiler_modules "
      "python_profiler_target_stage query_result_format s3_stage_vpce_dns_name "
      "statement_queued_timeout_in_seconds "
      "trace_level");
  add(SetBy::kTasks, Support::kNoEffect,
      "serverless_task_max_statement_size serverless_task_min_statement_size "
      "user_task_managed_initial_warehouse_size");
  add(SetBy::kTables, Support::kNoEffect,
      "catalog_sync data_metric_schedule enable_console_output "
      "event_table replace_invalid_characters storage_serialization_policy");
  add(SetBy::kUsers, Support::kNoEffect,
      "enable_personal_database enable_unredacted_query_syntax_error "
      "enable_unredacted_secure_object_error");
  add(SetBy::kNoOther, Support::kNoEffect,
      "allow_client_mfa_caching allow_id_token client_encryption_key_size "
      "cortex_enabled_cross_region cortex_models_allowlist disable_user_privilege_grants "
      "enable_identifier_first_login enable_internal_stages_privatelink "
      "enable_tri_secret_and_rekey_opt_out_for_image_repository "
      "enable_tri_secret_and_rekey_opt_out_for_spcs_block_storage "
      "external_oauth_add_privileged_roles_to_blocked_list initial_replication_size_limit_in_tb "
      "max_concurrency_level oauth_add_privileged_roles_to_blocked_list periodic_data_rekeying "
      "resource_monitor saml_identity_provider share_restrictions sso_login_page");
  add(SetBy::kUsers, Support::kUnenforced, "network_policy prevent_unload_to_internal_stages");
  add(SetBy::kNoOther, Support::kUnenforced,
      "enforce_network_rules_for_internal_stages prevent_load_from_inline_url "
      "prevent_unload_to_inline_url require_storage_integration_for_stage_creation "
      "require_storage_integration_for_stage_operation");
}

const ParameterDefinitions& AllParameters() {
  static const ParameterDefinitions definitions = [] {
    ParameterDefinitions all;
    AddThoseThatWork(all);
    AddThoseAtDefault(all);
    AddThoseWithoutEffect(all);
    return all;
  }();
  return definitions;
}

const ParameterDefinition& ParameterNamed(std::string_view name) {
  const auto found = AllParameters().find(name);
  FRESHET_CHECK(found != AllParameters().end());
  return found->second;
}

bool Includes(SetBy set_by, ParameterLevel level) {
  if (level == ObjectKind::kAccount) return true;
  const bool is_container = level == ObjectKind::kDatabase || level == ObjectKind::kSchema;
  const bool is_task = level == ObjectKind::kTask || level == ObjectKind::kAlert;
  switch (set_by) {
    case SetBy::kSessions:
      return level == kSessionLevel || level == ObjectKind::kUser || is_container || is_task;
    case SetBy::kClients:
      return level == kSessionLevel || level == ObjectKind::kUser;
    case SetBy::kTasks:
      return is_container || is_task;
    case SetBy::kTables:
      return is_container || level == ObjectKind::kTable || level == ObjectKind::kDynamicTable;
    case SetBy::kUsers:
      return level == ObjectKind::kUser;
    case SetBy::kNoOther:
      return false;
  }
  FRESHET_UNREACHABLE();
}

}  // namespace

bool TakesParameter(ParameterLevel level, std::string_view name) {
  const auto found = AllParameters().find(name);
  return found != AllParameters().end() && Includes(found->second.set_by, level);
}

void RequireParameter(ParameterLevel level, std::string_view name) {
  if (TakesParameter(level, name)) return;
  SqlError error(SqlState::kUndefinedObject,
                 Concat("unrecognized ", level ? ast::KindName(*level) : "session", " parameter ",
                        Quoted(ToUpper(name))));
  if (AllParameters().contains(name)) throw error.Hint("ALTER ACCOUNT can set it.");
  std::vector<std::string> names;
  for (const auto& [known, definition] : AllParameters()) names.push_back(known);
  if (const auto nearest = NearestName(std::string(name), names)) {
    error.Hint(Concat("Perhaps you meant ", Quoted(ToUpper(*nearest)), "."));
  }
  throw error;
}

bool IsUnenforcedParameter(std::string_view name) {
  return ParameterNamed(name).support == Support::kUnenforced;
}

const std::string& ParameterDefault(std::string_view name) {
  return ParameterNamed(name).default_value;
}

std::string CheckedParameter(std::string_view name, const std::string& value) {
  const ParameterDefinition& definition = ParameterNamed(name);
  if (definition.support != Support::kOnlyAtDefault) {
    const auto* range = std::get_if<NumberRange>(&definition.allowed);
    return range != nullptr ? NumberWithin(*range, name, value)
                            : Normalized(name, value, std::get<Normalizer>(definition.allowed));
  }
  if (EqualsIgnoreCase(value, definition.default_value)) return definition.default_value;
  throw Unsupported(Concat(ToUpper(name), " = ", value));
}

std::vector<ObjectPtr> ParameterHolders(const ObjectPtr& object, const Catalog& catalog) {
  if (!object) return {AccountOf(catalog)};
  std::vector<ObjectPtr> holders = ParameterHolders(catalog.Find(object->parent), catalog);
  holders.push_back(object);
  return holders;
}

ParameterValues ParametersOf(const std::vector<ObjectPtr>& holders) {
  ParameterValues values;
  for (const ObjectPtr& holder : holders) {
    if (!holder) continue;
    for (const auto& [name, value] : holder->parameters) {
      if (!TakesParameter(holder->kind, name)) continue;
      try {
        values[name] = {CheckedParameter(name, value), holder->kind};
      } catch (const SqlError&) {
        // A stored value that is not valid, as a zone that this machine lacks, must not lock out
        // the session that would correct it.
      }
    }
  }
  return values;
}

TimeSettings TimeSettingsFrom(const ParameterValues& values) {
  TimeSettings::Values plain;
  for (const auto& [name, set] : values) plain[name] = set.value;
  return TimeSettings(plain);
}

std::vector<std::string> ListedParameters(ParameterLevel level, const ParameterValues& values) {
  std::vector<std::string> names;
  for (const auto& [name, definition] : AllParameters()) {
    const bool is_shown = definition.support <= Support::kOnlyAtDefault || values.contains(name);
    if (is_shown && Includes(definition.set_by, level)) names.push_back(name);
  }
  return names;
}

}  // namespace freshet
