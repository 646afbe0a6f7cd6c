#include "pipeline/dynamic_tables/refresh_history.h"

#include <array>

#include "absl/strings/str_replace.h"
#include "functions/operators.h"
#include "pipeline/dynamic_tables/options.h"
#include "pipeline/runtime/system_views.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

Fields RefreshColumns() {
  return {{"name", Type::Name()},
          {"schema_name", Type::Name()},
          {"database_name", Type::Name()},
          {"state", TypeId::kText},
          {"state_code", TypeId::kText},
          {"state_message", TypeId::kText},
          {"query_id", TypeId::kText},
          {"data_timestamp", TypeId::kTimestampLtz},
          {"refresh_start_time", TypeId::kTimestampLtz},
          {"refresh_end_time", TypeId::kTimestampLtz},
          {"completion_target", TypeId::kTimestampLtz},
          {"qualified_name", Type::Name()},
          {"last_completed_dependency", TypeId::kObject},
          {"statistics", TypeId::kObject},
          {"refresh_action", TypeId::kText},
          {"reinit_reason", TypeId::kText},
          {"refresh_trigger", TypeId::kText},
          {"target_lag_sec", Type::Number(18, 0)},
          {"graph_history_valid_from", TypeId::kTimestampLtz},
          {"inputs_with_changed_data", TypeId::kArray},
          {"remote_warehouse", Type::Name()},
          {"remote_query_id", TypeId::kText}};
}

// A definition is bound once for all its refreshes, and no row is ever copied.
Value Statistics(const RefreshReport& report, Micros data_timestamp, Micros ended) {
  const Value none = Value::Integer(0);
  return ObjectOf(
      {{"numInsertedRows", Value::Integer(report.outcome.inserted_rows)},
       {"numDeletedRows", Value::Integer(report.outcome.deleted_rows)},
       {"numScannedRows",
        report.outcome.scanned_rows ? Value::Integer(*report.outcome.scanned_rows) : Value()},
       {"numCopiedRows", none},
       {"numAddedPartitions", none},
       {"numRemovedPartitions", none},
       {"compilationTimeMs", none},
       {"queuedTimeMs", Value::Integer((report.started - data_timestamp) / kMillisecond)},
       {"executionTimeMs", Value::Integer((ended - report.started) / kMillisecond)}});
}

Value ChangedInputs(const RefreshOutcome& outcome, const Catalog& catalog) {
  std::vector<Value> inputs;
  for (const auto& [id, counts] : outcome.changed_inputs) {
    const ObjectPtr input = catalog.Find(id);
    if (!input) continue;
    NamedValues members = {{"name", Value::String(catalog.QualifiedName(*input))},
                           {"kind", Value::String(absl::StrReplaceAll(
                                        ToUpper(ast::KindName(input->kind)), {{" ", "_"}}))}};
    if (counts) {
      members["statistics"] = ObjectOf({{"numInsertedRows", Value::Integer(counts->inserted_rows)},
                                        {"numDeletedRows", Value::Integer(counts->deleted_rows)}});
    }
    inputs.push_back(ObjectOf(members));
  }
  return ArrayOfValues(inputs);
}

// What is known of a refresh when it starts.
NamedValues StartOf(const RefreshReport& report, const DataTimestamp& moment) {
  static constexpr std::array kTriggers = {"CREATION", "SCHEDULED", "MANUAL"};
  NamedValues event = NamesOf(*report.table, *moment.catalog);
  event["state"] = Value::String("EXECUTING");
  event["query_id"] = StringOrNull(report.query_id);
  event["data_timestamp"] = Value::Instant(moment.time);
  event["refresh_start_time"] = Value::Instant(report.started);
  event["refresh_trigger"] = Value::String(kTriggers.at(static_cast<size_t>(report.trigger)));
  event["remote_warehouse"] = StringOrNull(RemoteWarehouseOf(*report.table));
  event["target_lag_sec"] = LagInSeconds(*report.table);
  event["graph_history_valid_from"] = Value::Instant(
      report.table->As<DynamicTableDetails>().changed_on.value_or(report.table->created_on));
  if (const std::optional<Micros> lag = OwnLag(*report.table); lag && report.previous_timestamp) {
    event["completion_target"] = Value::Instant(*report.previous_timestamp + *lag);
  }
  if (report.last_dependency) {
    event["last_completed_dependency"] = ObjectOf(
        {{"qualified_name", Value::String(moment.catalog->QualifiedName(*report.last_dependency))},
         {"data_timestamp", Value::Instant(moment.time)}});
  }
  return event;
}

}  // namespace

RefreshHistory::RefreshHistory(Background& background)
    : background_(background),
      rows_(background, "refreshes", RefreshColumns(), "data_timestamp",
            {ObjectKind::kDynamicTable}),
      summaries_(rows_, background.engine().store()) {
  const Fields parameters = {{"name", TypeId::kText},
                             {"name_prefix", TypeId::kText},
                             {"error_only", TypeId::kBoolean},
                             {"data_timestamp_start", TypeId::kTimestampLtz},
                             {"data_timestamp_end", TypeId::kTimestampLtz},
                             {"result_limit", Type::Integer()}};
  AddUsageView(background.engine(), "dynamic_table_refresh_history", rows_);
  AddHistoryFunction(background.engine(), "dynamic_table_refresh_history", parameters,
                     rows_.fields(), [this](const HistoryArguments& arguments, StatementRun& run) {
                       return List(arguments, run);
                     });
}

void RefreshHistory::Append(const RefreshReport& report, const DataTimestamp& moment,
                            Transaction& transaction) {
  const Micros ended = background_.Now();
  NamedValues event = StartOf(report, moment);
  event["refresh_end_time"] = Value::Instant(ended);
  event["remote_query_id"] = StringOrNull(report.remote_query_id);
  if (report.error) {
    const bool was_canceled = report.error->state() == SqlState::kCanceled;
    const char* own_state = was_canceled ? "CANCELLED" : "FAILED";
    event["state"] = Value::String(report.failed_upstream ? "UPSTREAM_FAILED" : own_state);
    event["state_code"] = Value::String(report.error->state().code);
    event["state_message"] = Value::String(report.error->message());
  } else {
    event["state"] = Value::String("SUCCEEDED");
    event["state_code"] = Value::String("SUCCESS");
    event["refresh_action"] = Value::String(report.outcome.action);
    event["statistics"] = Statistics(report, moment.time, ended);
    event["inputs_with_changed_data"] = ChangedInputs(report.outcome, *moment.catalog);
    if (!report.outcome.reinit_reason.empty()) {
      event["reinit_reason"] = Value::String(report.outcome.reinit_reason);
    }
  }
  rows_.Append(event, transaction);
  background_.Count(
      report.table->id, report.error.has_value(),
      report.outcome.action == "NO_DATA" ? std::nullopt : std::optional(report.started));
}

RefreshHistory::Executing::Executing(RefreshHistory& history, const RefreshReport& report,
                                     const DataTimestamp& moment)
    : history_(history), table_(report.table->id) {
  const std::lock_guard lock(history_.mutex_);
  history_.executing_[table_] = StartOf(report, moment);
}

RefreshHistory::Executing::~Executing() {
  const std::lock_guard lock(history_.mutex_);
  history_.executing_.erase(table_);
}

Value RefreshHistory::ExecutingQueryId(ObjectId table) const {
  const std::lock_guard lock(mutex_);
  return executing_.contains(table) ? executing_.at(table).at("query_id") : Value();
}

std::vector<Row> RefreshHistory::List(const HistoryArguments& arguments, StatementRun& run) const {
  const auto condition = [&](const History::ColumnNamed& column) {
    const auto is = [&](const char* name, std::string_view op, const Value& value) {
      return MakeComparison(op, column(name), MakeConstant(value));
    };
    const Value* start = arguments.Find("data_timestamp_start");
    std::vector<ExprPtr> tests = {
        is("data_timestamp", ">=", start != nullptr ? *start : Value::Instant(run.now() - kDay))};
    if (const Value* end = arguments.Find("data_timestamp_end")) {
      tests.push_back(is("data_timestamp", "<=", *end));
    }
    if (const Value* name = arguments.Find("name")) {
      tests.push_back(MakeNameTest(
          name->Get<Text>(), {column("database_name"), column("schema_name"), column("name")}));
    }
    if (const Value* prefix = arguments.Find("name_prefix")) {
      const auto call = [&](const char* function, std::vector<ExprPtr> operands) {
        return run.engine().functions().BindScalar(
            {function, std::move(operands), {}, Dialect::kSnowflake, run.context()});
      };
      tests.push_back(call("startswith", {call("lower", {column("qualified_name")}),
                                          call("lower", {MakeConstant(*prefix)})}));
    }
    if (arguments.IsTrue("error_only")) {
      tests.push_back(is("state_code", "<>", Value::String("SUCCESS")));
    }
    return MakeAnd(std::move(tests));
  };
  std::vector<Row> executing;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [table, event] : executing_) executing.push_back(ToRow(rows_.fields(), event));
  }
  return rows_.Newest(condition, arguments.Limit(), run, std::move(executing));
}

}  // namespace freshet
