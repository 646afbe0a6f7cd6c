#include "statements/remote_writes.h"

#include <algorithm>
#include <utility>

#include "planner/changes/changes.h"
#include "session/engine.h"
#include "session/session.h"
#include "session/statement_run.h"
#include "statements/dml.h"

namespace freshet {
namespace {

bool OnlyPicksColumns(const PlanPtr& plan, const Binding& binding) {
  const auto is_plan = [&](const auto& relation) { return relation.second == plan; };
  if (plan->As<op::Scan>() != nullptr || std::ranges::any_of(binding.relations, is_plan)) {
    return true;
  }
  const auto* project = plan->As<op::Project>();
  const auto is_column = [](const ExprPtr& expr) { return expr->kind == Expr::Kind::kColumn; };
  return project != nullptr && std::ranges::all_of(project->exprs, is_column) &&
         OnlyPicksColumns(plan->inputs[0], binding);
}

}  // namespace

bool NamesRemoteWarehouse(const ast::Option& option, const StatementRun& run) {
  const auto& warehouses = run.engine().handlers().warehouses;
  return warehouses && warehouses->Has(option.AsText(), run);
}

RemoteQueryPtr PrepareRemoteSource(const std::string& warehouse, const BoundWrite& write,
                                   Binding& binding, Engine& engine) {
  const PlanPtr& source = write.source;
  if (!source || ScannedTables(source).empty() || OnlyPicksColumns(source, binding)) return nullptr;
  bool is_part_of_plan = false;
  ForEachNode(write.plan, [&](const PlanPtr& node) { is_part_of_plan |= node == source; });
  if (!is_part_of_plan) throw Unsupported("sending the source of such a write to a warehouse");
  return engine.handlers().warehouses->Prepare(warehouse, source, /*keeps_order=*/true, binding);
}

OneWrite::OneWrite(BoundWrite write, Binding& binding, StatementRun& run)
    : write_(std::move(write)) {
  const std::optional<std::string> warehouse = run.session().client().RemoteWarehouse();
  if (!warehouse) return;
  remote_ = PrepareRemoteSource(*warehouse, write_, binding, run.engine());
  columns_ = binding.columns;
}

WriteCounts OneWrite::Execute(StatementRun& run) {
  if (!remote_) return ExecuteWrite(write_, run);
  const auto note = [&run](const std::string& id) { run.session().client().NoteRemoteQuery(id); };
  const RemoteResult result = remote_->Run({.note_query_id = note}, columns_, run);
  BoundWrite write = write_;
  write.plan = RewriteNodes(
      write.plan, [&](const PlanPtr& node) { return node == write.source ? result.rows : node; });
  return ExecuteWrite(write, run);
}

}  // namespace freshet
