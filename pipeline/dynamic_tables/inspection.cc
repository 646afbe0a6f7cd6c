#include "pipeline/dynamic_tables/inspection.h"

#include <atomic>

#include "executor/execution.h"
#include "functions/arguments.h"
#include "functions/operators.h"
#include "functions/vectorize.h"
#include "pipeline/dynamic_tables/options.h"
#include "pipeline/dynamic_tables/refresher.h"
#include "planner/changes/changes.h"
#include "planner/conditions.h"
#include "planner/explain.h"
#include "session/objects.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr const char* kVerify = "system$verify_dynamic_table";

DefinitionPtr DefinitionOf(const ObjectPtr& table, StatementRun& run, Refresher& refresher) {
  const GraphPtr graph = refresher.GraphOf(run.shared_catalog());
  const Graph::Node& node = *graph->Find(table->id);
  if (node.error) throw SqlError(*node.error);
  return node.definition;
}

Result ExplainRefresh(const ast::Alter& statement, StatementRun& run, Refresher& refresher) {
  const DefinitionPtr definition = DefinitionOf(
      FindObject(statement.kind, statement.name, /*if_exists=*/false, run, privilege::kMonitor),
      run, refresher);
  std::vector<std::string> lines = {"Recomputes the query, and commits the rows that differ"};
  const bool is_incremental = IsIncremental(*definition->table) && !definition->obstacle;
  if (definition->remote) {
    run.context().SetMoment(run.now(), definition->time_settings);
    lines = definition->remote->Explain(run);
  } else if (is_incremental && !HasBarrier(definition->query)) {
    lines = definition->plan.Explain(definition->columns);
  } else {
    if (is_incremental) lines = {"Computes the changes of the query"};
    const auto nothing = [](const PlanPtr& /*plan*/) { return ""; };
    for (const std::string& line : ExplainPlan(definition->query, definition->columns, nothing)) {
      lines.push_back("  " + line);
    }
  }
  std::vector<Row> rows;
  for (const std::string& line : lines) rows.push_back({Value::String(line)});
  Result result = Result::Table({{"QUERY PLAN", TypeId::kText}}, rows);
  result.completion.action = "EXPLAIN";
  return result;
}

// The query from scratch, over its inputs as the last refresh read them. Its stages break ties as
// the refresh does, but none of their stored rows is read.
PlanPtr Afresh(const Definition& definition, const RefreshState& state) {
  std::vector<PlanPtr> stages;
  for (const PlanPtr& stage : definition.plan.stages) {
    stages.push_back(ReplaceScans(stage, [&](const PlanPtr& scan) {
      const ObjectId table = scan->As<op::Scan>()->table;
      if (table < 0) return MakePlan(op::Shared(), {stages[StageOf(table)]});
      return Rescan(scan, RowSet::AsOf(state.inputs.at(table)));
    }));
  }
  return stages.back();
}

// The rows that are missing plus those that are extra.
int64_t Verify(std::string_view name, Session& session, Refresher& refresher) {
  StatementRun run(session, std::make_shared<Transaction>(session.engine().store()));
  const DefinitionPtr definition =
      DefinitionOf(GetNamed(ObjectKind::kDynamicTable, name, run), run, refresher);
  const Object& table = *definition->table;
  const RefreshState state = ReadState(table.id, run.transaction());
  if (!state.data_timestamp || state.fingerprint != definition->fingerprint) {
    throw SqlError(SqlState::kWrongState,
                   table.Label() + " has not been refreshed with its present definition");
  }
  run.context().SetMoment(*state.data_timestamp, definition->time_settings);
  ColumnPool columns = definition->columns;
  const auto by_value = [&](PlanPtr rows) {
    if (definition->frozen) rows = MakeFilter(rows, MakeNot(definition->frozen));
    return MakeRecomputed(MakeSelect(rows, {rows->columns.begin() + 1, rows->columns.end()}),
                          columns)
        .stages[0];
  };
  const PlanPtr stored =
      ScanOfStage(*definition->plan.stages.back(), table.id, table.StoredColumns());
  Execution& execution = run.execution();
  const PlanPtr net = MakeNet({by_value(stored), by_value(Afresh(*definition, state))}, columns);
  std::atomic<int64_t> count = 0;
  execution.Drain(
      *execution.Open(execution.Optimize(net)),
      [&](const Batch& batch, size_t, size_t) { count += static_cast<int64_t>(batch.size); });
  return count;
}

}  // namespace

void RegisterInspection(Engine& engine, Refresher& refresher) {
  const Handler others = engine.handlers().For(ast::Explain());
  const auto explain = [&refresher, others](const ast::Explain& statement, StatementRun& run) {
    const auto* alter = dynamic_cast<const ast::Alter*>(statement.statement.get());
    const bool is_refresh = alter != nullptr && alter->kind == ObjectKind::kDynamicTable &&
                            alter->action == ast::Alter::Action::kRefresh && !statement.analyze;
    return is_refresh ? ExplainRefresh(*alter, run, refresher) : others.run(statement, run);
  };
  engine.handlers().Add<ast::Explain>({others.effect, explain, others.describe},
                                      Access::kByResolver);

  engine.functions().AddScalar(kVerify, [&refresher](const CallSite& call) {
    RequireArguments(call, 1, 1);
    const auto body = [&refresher](KernelScope& scope, Text name) -> int64_t {
      return Verify(name, StatementRun::Of(scope.call().context).session(), refresher);
    };
    return MakeRowCall({kVerify, "", Volatility::kVolatile}, Type::Integer(),
                       {AsText(call.arguments[0])}, body);
  });
}

}  // namespace freshet
