#include "pipeline/dynamic_tables/options.h"
#include "pipeline/dynamic_tables/state.h"
#include "pipeline/monitoring/monitoring.h"
#include "pipeline/monitoring/problems.h"
#include "pipeline/monitoring/slowest_path.h"
#include "pipeline/monitoring/waiting_changes.h"
#include "pipeline/pipes/ingestion.h"
#include "pipeline/pipes/pipe.h"
#include "pipeline/runtime/history.h"
#include "pipeline/runtime/system_views.h"
#include "pipeline/sources/sources.h"
#include "pipeline/streams/staleness.h"
#include "pipeline/tasks/task.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

using Node = Survey::Node;
using SurveyRows = std::vector<NamedValues> (*)(const Survey& survey, const StatementRun& run);

Value KindOf(const Node& node) { return Value::String(ToUpper(ast::KindName(node.object->kind))); }

Value Seconds(std::optional<Micros> length) {
  return length ? Value::Float(static_cast<double>(*length) / kSecond) : Value();
}

NamedValues Identity(const Node& node, const Survey& survey) {
  NamedValues values = NamesOf(*node.object, survey.catalog());
  values["kind"] = KindOf(node);
  return values;
}

std::vector<NamedValues> ListEdges(const Survey& survey, const StatementRun& run) {
  const Resolver resolver = run.resolver();
  std::vector<NamedValues> rows;
  for (const auto& [id, target] : survey.lineage.nodes()) {
    if (!resolver.Sees(*target.object) || !resolver.ShowsDefinition(*target.object)) continue;
    for (const ObjectId source : target.sources) {
      if (!resolver.Sees(*survey.lineage[source].object)) continue;
      rows.push_back({{"source", Value::String(survey.lineage[source].qualified_name)},
                      {"source_kind", KindOf(survey.lineage[source])},
                      {"target", Value::String(target.qualified_name)},
                      {"target_kind", KindOf(target)}});
    }
  }
  return rows;
}

// What the views of freshness and of objects share.
class Freshness {
 public:
  Freshness(const Survey& survey, const StatementRun& run)
      : survey_(survey),
        resolver_(run.resolver()),
        waiting_(OldestWaitingChanges(survey)),
        paths_(survey) {}

  NamedValues Of(const Node& node) {
    const ObjectId id = node.object->id;
    const WaitingChange oldest =
        waiting_.contains(id) ? waiting_.at(id) : WaitingChange{survey_.now};
    const SlowestPath path = paths_.To(id);
    NamedValues values = Identity(node, survey_);
    values["age_sec"] = Seconds(std::max<Micros>(survey_.now - oldest.origin, 0));
    values["worst_case_sec"] = Seconds(path.wait);
    values["last_change_at"] = InstantOrNull(survey_.transaction.store().LastChangeTime(id));
    if (const ObjectId step = oldest.step != 0 ? oldest.step : path.bottleneck; Shows(step)) {
      values["bottleneck"] = Value::String(survey_.lineage[step].qualified_name);
    }
    if (Shows(path.previous) && resolver_.ShowsDefinition(*node.object)) {
      values["slowest_source"] = Value::String(survey_.lineage[path.previous].qualified_name);
      values["slowest_source_kind"] = KindOf(survey_.lineage[path.previous]);
    }
    return values;
  }

 private:
  bool Shows(ObjectId id) const { return id != 0 && resolver_.Sees(*survey_.lineage[id].object); }

  const Survey& survey_;
  const Resolver resolver_;
  const std::map<ObjectId, WaitingChange> waiting_;
  SlowestPaths paths_;
};

std::vector<NamedValues> ListFreshness(const Survey& survey, const StatementRun& run) {
  Freshness freshness(survey, run);
  std::vector<NamedValues> rows;
  for (const auto& [id, node] : survey.lineage.nodes()) {
    const ObjectKind kind = node.object->kind;
    const bool is_table = kind == ObjectKind::kTable || kind == ObjectKind::kDynamicTable;
    if (is_table && !node.sources.empty() && run.resolver().Sees(*node.object))
      rows.push_back(freshness.Of(node));
  }
  return rows;
}

// Empty for the kinds that have no state.
std::string StateOf(const Node& node, const Survey& survey, const StatementRun& run) {
  const Object& object = *node.object;
  if (object.kind == ObjectKind::kPipe) {
    return ExecutionStateOf(object, survey.surveyor.ingestion.FaultOf(object.id), survey.catalog());
  }
  if (object.kind == ObjectKind::kSource) {
    return std::string(survey.surveyor.sources.StatusOf(object, survey.transaction).name);
  }
  if (object.kind == ObjectKind::kStream) return WhyStale(object, run) ? "STALE" : "ACTIVE";
  if (object.kind == ObjectKind::kTask) {
    if (!IsStarted(object)) return "SUSPENDED";
    return node.failure ? "FAILING" : "STARTED";
  }
  if (object.kind != ObjectKind::kDynamicTable) return "";
  if (survey.dynamic_tables->Find(object.id)->is_suspended) return "SUSPENDED";
  return ReadState(object.id, survey.transaction).error ? "FAILING" : "ACTIVE";
}

std::vector<NamedValues> ListObjects(const Survey& survey, const StatementRun& run) {
  Freshness freshness(survey, run);
  std::vector<NamedValues> rows;
  for (const auto& [id, node] : survey.lineage.nodes()) {
    if (!run.resolver().Sees(*node.object)) continue;
    NamedValues& values = rows.emplace_back(freshness.Of(node));
    const ObjectKind kind = node.object->kind;
    if (const std::string state = StateOf(node, survey, run); !state.empty()) {
      values["state"] = Value::String(state);
    }
    if (const auto pending = survey.PendingCount(node); pending && !survey.CountsHiddenRows(node)) {
      values["pending"] = Value::Integer(*pending);
    }
    if (node.object->iceberg) {
      values["iceberg_table_type"] =
          Value::String(IsManagedIceberg(*node.object) ? "MANAGED" : "UNMANAGED");
    }
    if (kind == ObjectKind::kDynamicTable) {
      values["target_lag_sec"] = Seconds(survey.dynamic_tables->Find(id)->lag);
      values["remote_warehouse"] = StringOrNull(RemoteWarehouseOf(*node.object));
    } else if (kind == ObjectKind::kTask) {
      values["remote_warehouse"] = StringOrNull(RemoteWarehouseOfTask(*node.object));
    }
    if (kind == ObjectKind::kDynamicTable || kind == ObjectKind::kTask ||
        kind == ObjectKind::kPipe || kind == ObjectKind::kSource) {
      const Background::Tally tally = survey.surveyor.background.TallyOf(id);
      values["runs"] = Value::Integer(tally.runs);
      values["failures"] = Value::Integer(tally.failures);
    }
  }
  return rows;
}

// A problem quotes errors, and for a table the values of its metrics.
bool ShowsProblemsOf(const Object& object, const Resolver& resolver) {
  if (resolver.ShowsHistory(object)) return resolver.Sees(object);
  if (object.kind == ObjectKind::kDynamicTable || object.access.has_policies()) return false;
  return resolver.Allows(object, privilege::kSelect) || resolver.Allows(object, privilege::kRead);
}

std::vector<NamedValues> ListProblems(const Survey& survey, const StatementRun& run) {
  std::vector<NamedValues> rows;
  for (const Problem& problem : FindProblems(survey, run)) {
    if (!ShowsProblemsOf(*survey.lineage[problem.object].object, run.resolver())) continue;
    NamedValues& values = rows.emplace_back(Identity(survey.lineage[problem.object], survey));
    values["problem"] = Value::String(problem.code);
    values["detail"] = Value::String(problem.detail);
    values["hint"] = Value::String(problem.hint);
  }
  return rows;
}

// What each view, dynamic table and stream names in its definition.
std::vector<NamedValues> ListDependencies(Surveyor& surveyor, const StatementRun& run) {
  const auto lineage = surveyor.LineageOf(run.shared_catalog());
  std::vector<NamedValues> rows;
  for (const auto& [id, node] : lineage->nodes()) {
    const Object& user = *node.object;
    if (!IsRelation(user.kind) || user.kind == ObjectKind::kTable) continue;
    const std::vector<std::string> user_path = run.catalog().PathOf(user);
    for (const ObjectId source : node.sources) {
      const Object& used = *(*lineage)[source].object;
      const std::vector<std::string> used_path = run.catalog().PathOf(used);
      rows.push_back(
          {{"referenced_database", Value::String(used_path[0])},
           {"referenced_schema", Value::String(used_path[1])},
           {"referenced_object_name", Value::String(used.name)},
           {"referenced_object_id", Value::Integer(used.id)},
           {"referenced_object_domain", Value::String(ToUpper(ast::KindName(used.kind)))},
           {"referencing_database", Value::String(user_path[0])},
           {"referencing_schema", Value::String(user_path[1])},
           {"referencing_object_name", Value::String(user.name)},
           {"referencing_object_id", Value::Integer(user.id)},
           {"referencing_object_domain", Value::String(ToUpper(ast::KindName(user.kind)))},
           {"dependency_type",
            Value::String(user.kind == ObjectKind::kStream ? "BY_ID" : "BY_NAME")}});
    }
  }
  return rows;
}

}  // namespace

void RegisterPipelineViews(Engine& engine, Surveyor& surveyor) {
  AddUsageView(
      engine, "object_dependencies",
      ParseColumns(
          "referenced_database name, referenced_schema name, referenced_object_name name, "
          "referenced_object_id int, referenced_object_domain text, "
          "referencing_database name, referencing_schema name, referencing_object_name name, "
          "referencing_object_id int, referencing_object_domain text, dependency_type text"),
      [&surveyor](StatementRun& run, const Resolver&) { return ListDependencies(surveyor, run); });
  const auto add = [&](const char* name, SurveyRows list) {
    AddLiveView(engine, name, [&surveyor, list](StatementRun& run) {
      return list(Survey(surveyor, run.transaction()), run);
    });
  };
  add("pipeline_edges", ListEdges);
  add("pipeline_freshness", ListFreshness);
  add("pipeline_objects", ListObjects);
  add("pipeline_problems", ListProblems);
}

}  // namespace freshet
