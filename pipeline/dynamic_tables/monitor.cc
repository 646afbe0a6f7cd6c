#include "pipeline/dynamic_tables/monitor.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "functions/operators.h"
#include "pipeline/dynamic_tables/idle_ticks.h"
#include "pipeline/dynamic_tables/options.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr Type kSeconds = Type::Number(18, 3);

Fields WithNames(const Fields& more) {
  Fields fields = {{"name", Type::Name()},
                   {"schema_name", Type::Name()},
                   {"database_name", Type::Name()},
                   {"qualified_name", Type::Name()}};
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

Fields TableFields() {
  return WithNames({{"target_lag_sec", Type::Number(18, 0)},
                    {"target_lag_type", TypeId::kText},
                    {"scheduling_state", TypeId::kObject},
                    {"mean_lag_sec", kSeconds},
                    {"maximum_lag_sec", kSeconds},
                    {"time_above_target_lag_sec", kSeconds},
                    {"time_within_target_lag_ratio", TypeId::kFloat},
                    {"latest_data_timestamp", TypeId::kTimestampLtz},
                    {"last_completed_refresh_state", TypeId::kText},
                    {"last_completed_refresh_state_code", TypeId::kText},
                    {"last_completed_refresh_state_message", TypeId::kText},
                    {"executing_refresh_query_id", TypeId::kText}});
}

Fields VersionFields() {
  return WithNames({{"inputs", TypeId::kArray},
                    {"target_lag_type", TypeId::kText},
                    {"target_lag_sec", Type::Number(18, 0)},
                    {"query_text", TypeId::kText},
                    {"valid_from", TypeId::kTimestampLtz},
                    {"valid_to", TypeId::kTimestampLtz},
                    {"scheduling_state", TypeId::kObject},
                    {"alter_trigger", TypeId::kArray}});
}

Value Seconds(Micros length) { return Value::Of(kSeconds, length / kMillisecond); }

// The table itself if it is suspended, or else the first upstream that is, or else the table.
const Object& SuspenderOf(const Graph& graph, const Graph::Node& node) {
  if (node.table->As<DynamicTableDetails>().suspended) return *node.table;
  for (const Graph::Node* other : graph.WithUpstream(node.upstream)) {
    if (other->table->As<DynamicTableDetails>().suspended) return *other->table;
  }
  return *node.table;
}

Value SchedulingState(const Object& table, const Object& suspender, const char* running) {
  const std::optional<SuspendReason> reason = suspender.As<DynamicTableDetails>().suspended;
  if (!reason) {
    return ObjectOf({{"state", Value::String(running)},
                     {"resumed_on", InstantOrNull(table.As<DynamicTableDetails>().resumed_on)}});
  }
  const std::string code = NameOf(*reason);
  const char* cause =
      reason == SuspendReason::kByUser ? " was suspended by a user" : " failed too often in a row";
  return ObjectOf(
      {{"state", Value::String("SUSPENDED")},
       {"reason_code", Value::String(suspender.id == table.id ? code : "UPSTREAM_" + code)},
       {"reason_message", Value::String(suspender.Label() + cause)},
       {"suspended_on", InstantOrNull(suspender.As<DynamicTableDetails>().suspended_on)}});
}

// Less those behind a view that the table's owner may not see.
Value Inputs(const Object& table, const Definition* definition, const Catalog& catalog) {
  const Resolver owner(catalog, nullptr,
                       std::make_shared<const Rights>(OwningRoleOf(table, catalog), catalog));
  std::vector<Value> inputs;
  for (size_t i = 0; definition != nullptr && i < definition->reads.size(); ++i) {
    const auto& [read, name] = definition->reads[i];
    if (!IsRelation(read->kind) || !owner.Sees(*read)) continue;
    const std::string kind = absl::StrReplaceAll(ToUpper(ast::KindName(read->kind)), {{" ", "_"}});
    inputs.push_back(ObjectOf({{"name", Value::String(name)}, {"kind", Value::String(kind)}}));
  }
  return ArrayOfValues(inputs);
}

NamedValues CommonValues(const Object& table, const Catalog& catalog) {
  NamedValues values = NamesOf(table, catalog);
  values["target_lag_sec"] = LagInSeconds(table);
  values["target_lag_type"] = Value::String(
      table.As<DynamicTableDetails>().target_lag == kDownstream ? "DOWNSTREAM" : "USER_DEFINED");
  return values;
}

NamedValues VersionValues(const Object& table, const Definition* definition,
                          const Object& suspender, const Catalog& catalog) {
  NamedValues values = CommonValues(table, catalog);
  const auto& details = table.As<DynamicTableDetails>();
  values["inputs"] = Inputs(table, definition, catalog);
  values["query_text"] = Value::String(table.definition.text);
  values["valid_from"] = InstantOrNull(details.changed_on);
  values["scheduling_state"] = SchedulingState(table, suspender, "ACTIVE");
  values["alter_trigger"] = ArrayOfValues(
      {Value::String(kGraphChanges.at(static_cast<size_t>(details.changed_by.value())))});
  return values;
}

// Missing for a change that the graph's history does not tell of.
std::optional<GraphChange> TriggerOf(const Object& table, const Object* before) {
  const auto& now = table.As<DynamicTableDetails>();
  if (before == nullptr || before->definition.text != table.definition.text || !now.changed_by) {
    return GraphChange::kCreate;
  }
  const auto& then = before->As<DynamicTableDetails>();
  if (now.suspended != then.suspended) {
    return now.suspended ? GraphChange::kSuspend : GraphChange::kResume;
  }
  if (now.target_lag != then.target_lag) return GraphChange::kTargetLag;
  if (now.warehouse != then.warehouse) return GraphChange::kWarehouse;
  return std::nullopt;
}

std::set<ObjectId> Connected(const Graph& graph, ObjectId table) {
  std::set<ObjectId> found;
  for (std::vector<ObjectId> open = {table}; !open.empty();) {
    const Graph::Node& node = *graph.Find(open.back());
    open.pop_back();
    if (!found.insert(node.table->id).second) continue;
    open.insert(open.end(), node.upstream.begin(), node.upstream.end());
    open.insert(open.end(), node.consumers.begin(), node.consumers.end());
  }
  return found;
}

// A table's lag peaks as each refresh ends, and is least just after.
void AddLagFigures(const Punctuality& refreshes, Micros lag, Micros span, NamedValues& values) {
  if (refreshes.count == 0) return;
  const Micros mean_peak = lag + refreshes.overrun / refreshes.count;
  const Micros above = refreshes.overrun_of_late;
  values["mean_lag_sec"] = Seconds((mean_peak + refreshes.duration / refreshes.count) / 2);
  values["maximum_lag_sec"] = Seconds(std::max<Micros>(lag + refreshes.most_overrun, 0));
  values["time_above_target_lag_sec"] = Seconds(above);
  values["time_within_target_lag_ratio"] = Value::Float(
      1 - static_cast<double>(above) / static_cast<double>(std::max({span, above, Micros{1}})));
}

void AddSummary(const RefreshSummary& summary, const Object& table, Micros span,
                NamedValues& values) {
  values["last_completed_refresh_state"] = summary.state;
  values["last_completed_refresh_state_code"] = summary.code;
  values["last_completed_refresh_state_message"] = summary.message;
  if (const std::optional<Micros> lag = OwnLag(table)) {
    AddLagFigures(summary.punctuality, *lag, span, values);
  }
}

}  // namespace

Monitor::Monitor(Background& background, Refresher& refresher)
    : background_(background),
      refresher_(refresher),
      versions_(background, "dynamic table versions", VersionFields(), "valid_from",
                {ObjectKind::kDynamicTable}) {
  AddHistoryFunction(background.engine(), "dynamic_tables",
                     {{"name", TypeId::kText},
                      {"include_connected", TypeId::kBoolean},
                      {"refresh_data_timestamp_start", TypeId::kTimestampLtz},
                      {"result_limit", Type::Integer()}},
                     TableFields(), [this](const auto& arguments, StatementRun& run) {
                       return ListTables(arguments, run);
                     });
  AddHistoryFunction(background.engine(), "dynamic_table_graph_history",
                     {{"as_of", TypeId::kTimestampLtz},
                      {"history_start", TypeId::kTimestampLtz},
                      {"history_end", TypeId::kTimestampLtz}},
                     VersionFields(), [this](const auto& arguments, StatementRun& run) {
                       return ListVersions(arguments, run);
                     });
}

void Monitor::RecordVersion(Object& table, const Object* before, const Catalog& catalog,
                            Transaction& transaction) {
  const std::optional<GraphChange> trigger = TriggerOf(table, before);
  if (!trigger) return;
  table.Edit<DynamicTableDetails>().changed_on = background_.Now();
  table.Edit<DynamicTableDetails>().changed_by = trigger;
  const Graph::Node node =
      BindNode(std::make_shared<const Object>(table), catalog, background_.engine());
  versions_.Append(VersionValues(table, node.definition.get(), table, catalog), transaction);
}

std::vector<Row> Monitor::ListTables(const HistoryArguments& arguments, StatementRun& run) const {
  const GraphPtr graph = refresher_.GraphOf(run.shared_catalog());
  const Value* name = arguments.Find("name");
  std::set<ObjectId> listed;
  for (const auto& [id, node] : graph->nodes()) {
    if (name != nullptr && !IsNamedBy(name->Get<Text>(), run.catalog().PathOf(*node.table))) {
      continue;
    }
    listed.insert(id);
    if (name != nullptr && arguments.IsTrue("include_connected")) {
      listed.merge(Connected(*graph, id));
    }
  }
  const Value* start = arguments.Find("refresh_data_timestamp_start");
  const Micros since = start != nullptr ? start->Get<Micros>() : run.now() - 7 * kDay;
  std::vector<const Graph::Node*> shown;
  RefreshSummaries::ByTable<Micros> starts;
  for (const ObjectId id : listed) {
    const Object& table = *graph->Find(id)->table;
    if (std::ssize(shown) == arguments.Limit() || !run.resolver().ShowsHistory(table)) continue;
    shown.push_back(graph->Find(id));
    starts[run.catalog().QualifiedName(table)] = std::max(since, table.created_on);
  }
  const auto summaries = refresher_.history().summaries().Since(starts, run.now());
  std::vector<Row> rows;
  for (const Graph::Node* node : shown) {
    NamedValues values = TableRow(*graph, *node, run);
    const auto summary = summaries.find(values.at("qualified_name").Get<Text>());
    if (summary != summaries.end()) {
      AddSummary(summary->second, *node->table, run.now() - starts.at(summary->first), values);
    }
    rows.push_back(ToRow(TableFields(), values));
  }
  return rows;
}

NamedValues Monitor::TableRow(const Graph& graph, const Graph::Node& node,
                              StatementRun& run) const {
  const Object& table = *node.table;
  NamedValues values = CommonValues(table, run.catalog());
  values["scheduling_state"] = SchedulingState(table, SuspenderOf(graph, node), "RUNNING");
  values["executing_refresh_query_id"] = refresher_.history().ExecutingQueryId(table.id);
  values["latest_data_timestamp"] =
      InstantOrNull(DataTimestampOf(graph, node, run.transaction(), background_));
  return values;
}

std::vector<Row> Monitor::ListVersions(const HistoryArguments& arguments, StatementRun& run) const {
  const auto time = [&](const char* name, Micros otherwise) {
    const Value* given =
        arguments.Find("as_of") != nullptr ? arguments.Find("as_of") : arguments.Find(name);
    return given != nullptr ? given->Get<Micros>() : otherwise;
  };
  const Micros start = time("history_start", run.now());
  const Micros end = time("history_end", run.now());
  const GraphPtr graph = refresher_.GraphOf(run.shared_catalog());
  const std::vector<Row> stored =
      start < run.now() ? versions_.Newest([](const auto&) { return MakeAnd({}); }, INT32_MAX, run)
                        : std::vector<Row>();
  std::vector<Row> rows;
  for (const auto& [id, node] : graph->nodes()) {
    if (!run.resolver().ShowsHistory(*node.table)) continue;
    const NamedValues current =
        VersionValues(*node.table, node.definition.get(), SuspenderOf(*graph, node), run.catalog());
    auto next_from = current.at("valid_from").Get<Micros>();
    if (next_from <= end) rows.push_back(ToRow(VersionFields(), current));
    for (Row row : stored) {
      const auto from = row[versions_.PositionOf("valid_from")].Get<Micros>();
      const bool is_its = row[versions_.PositionOf("qualified_name")].Get<Text>() ==
                          current.at("qualified_name").Get<Text>();
      if (!is_its || from >= next_from) continue;
      row[versions_.PositionOf("valid_to")] = Value::Instant(next_from);
      if (from <= end && next_from > start) rows.push_back(std::move(row));
      next_from = from;
    }
  }
  return rows;
}

}  // namespace freshet
