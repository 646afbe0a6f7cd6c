#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "planner/conditions.h"
#include "planner/optimizer/optimizer.h"

namespace freshet {
namespace {

using Needed = std::set<ColumnId>;

// Of `items`, which run parallel to `columns`, those whose column is needed.
template <typename Item>
std::vector<Item> KeepNeeded(const std::vector<Item>& items, std::span<const PlanColumn> columns,
                             const Needed& needed) {
  std::vector<Item> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (needed.contains(columns[i].id)) kept.push_back(items[i]);
  }
  return kept;
}

PlanColumns NeededOf(const PlanColumns& columns, const Needed& needed) {
  return KeepNeeded(columns, columns, needed);
}

// Like MakeSelect, but it adds no projection on top of another.
PlanPtr Select(const PlanPtr& plan, const PlanColumns& columns) {
  const auto* project = plan->As<op::Project>();
  if (project == nullptr) return MakeSelect(plan, columns);
  op::Project selected;
  for (const PlanColumn& column : columns) {
    selected.exprs.push_back(project->exprs[plan->PositionOf(column.id)]);
  }
  return MakePlan(std::move(selected), plan->inputs, columns);
}

// Each rule gives a plan with at least the needed columns.
class Pruner {
 public:
  PlanPtr Exactly(const PlanPtr& plan, const PlanColumns& columns) {
    Needed needed;
    for (const PlanColumn& column : columns) needed.insert(column.id);
    return Select(Prune(plan, needed), columns);
  }

  // Learns what the readers of each op::Shared need of it. Without this, it keeps all its columns.
  void Survey(const PlanPtr& root) {
    std::vector<PlanPtr> shared;
    ForEachNode(root, [&](const PlanPtr& node) {
      if (node->As<op::Shared>() != nullptr) shared.push_back(node);
    });
    if (shared.empty()) return;
    is_surveying_ = true;
    Exactly(root, root->columns);
    // Each comes after all its readers.
    for (auto node = shared.rbegin(); node != shared.rend(); ++node) {
      if (needed_of_shared_.contains(*node)) Exactly((*node)->inputs[0], KeptOf(*node));
    }
    is_surveying_ = false;
  }

 private:
  PlanColumns KeptOf(const PlanPtr& shared) const {
    const auto needed = needed_of_shared_.find(shared);
    if (needed == needed_of_shared_.end()) return shared->columns;
    return NeededOf(shared->columns, needed->second);
  }

  PlanPtr Prune(const PlanPtr& plan, const Needed& needed) {
    return std::visit([&](const auto& op) { return Rule(plan, op, needed); }, plan->op);
  }

  // Builds a node over the inputs of `plan`, pruned to what it reads and what `passed` names.
  PlanPtr Rebuild(const Plan& plan, Plan::Operator op, const PlanColumns& added, Needed passed) {
    Plan node{std::move(op)};
    ForEachExpr(node, [&](const ExprPtr& expr) {
      ForEachColumn(*expr, [&](ColumnId column) { passed.insert(column); });
    });
    // These copy their inputs' rows, so columns that were needed only below must not reach them.
    const bool copies = node.As<op::Join>() != nullptr || node.As<op::Sort>() != nullptr ||
                        node.As<op::Window>() != nullptr;
    for (const PlanPtr& input : plan.inputs) {
      node.inputs.push_back(copies ? Exactly(input, NeededOf(input->columns, passed))
                                   : Prune(input, passed));
    }
    return MakePlan(std::move(node.op), std::move(node.inputs), added);
  }

  static PlanPtr Rule(const PlanPtr& plan, op::Scan scan, const Needed& needed) {
    scan.stored = KeepNeeded(scan.stored, plan->columns, needed);
    return MakePlan(std::move(scan), {}, NeededOf(plan->columns, needed));
  }

  static PlanPtr Rule(const PlanPtr& plan, op::Rows rows, const Needed& needed) {
    rows.positions = KeepNeeded(rows.positions, plan->columns, needed);
    return MakePlan(std::move(rows), {}, NeededOf(plan->columns, needed));
  }

  PlanPtr Rule(const PlanPtr& plan, const op::Project& project, const Needed& needed) {
    const PlanColumns columns = NeededOf(plan->columns, needed);
    op::Project kept{KeepNeeded(project.exprs, plan->columns, needed)};
    PlanPtr pruned = Rebuild(*plan, kept, columns, {});
    const PlanPtr& input = pruned->inputs[0];
    const auto* below = input->As<op::Project>();
    const auto is_column = [](const ExprPtr& expr) { return expr->kind == Expr::Kind::kColumn; };
    if (below == nullptr || !std::ranges::all_of(below->exprs, is_column)) return pruned;
    for (ExprPtr& expr : kept.exprs) expr = Substitute(expr, input->columns, below->exprs);
    return MakePlan(std::move(kept), input->inputs, columns);
  }

  PlanPtr Rule(const PlanPtr& plan, op::Aggregate aggregate, const Needed& needed) {
    const auto calls = plan->columns.begin() + std::ssize(aggregate.keys);
    const PlanColumns call_columns(calls, plan->columns.end());
    PlanColumns columns(plan->columns.begin(), calls);
    std::ranges::copy(NeededOf(call_columns, needed), std::back_inserter(columns));
    aggregate.calls = KeepNeeded(aggregate.calls, call_columns, needed);
    return Rebuild(*plan, std::move(aggregate), columns, {});
  }

  PlanPtr Rule(const PlanPtr& plan, op::Window window, const Needed& needed) {
    const PlanColumns added = AddedColumns(*plan);
    if (window.rank_bound) return Rebuild(*plan, std::move(window), added, needed);
    window.calls = KeepNeeded(window.calls, added, needed);
    if (window.calls.empty()) return Prune(plan->inputs[0], needed);
    return Rebuild(*plan, std::move(window), NeededOf(added, needed), needed);
  }

  PlanPtr Rule(const PlanPtr& plan, op::UnionAll all, const Needed& needed) {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) {
      inputs.push_back(Exactly(input, KeepNeeded(input->columns, plan->columns, needed)));
    }
    return MakePlan(all, std::move(inputs), NeededOf(plan->columns, needed));
  }

  PlanPtr Rule(const PlanPtr& plan, op::Shared /*shared*/, const Needed& needed) {
    if (is_surveying_) {
      needed_of_shared_[plan].insert(needed.begin(), needed.end());
      return plan;
    }
    if (!shared_.contains(plan)) {
      shared_[plan] = WithInputs(*plan, {Exactly(plan->inputs[0], KeptOf(plan))});
    }
    return shared_[plan];
  }

  PlanPtr Rule(const PlanPtr& plan, op::TableCall call, const Needed& needed) {
    const PlanColumns added = AddedColumns(*plan);
    if (call.call.function->source && call.call.function->source->has_members) {
      auto function = std::make_shared<TableFunction>(*call.call.function);
      function->source->use.reads_whole = needed.contains(added.front().id);
      call.call.function = std::move(function);
    }
    return Rebuild(*plan, std::move(call), added, needed);
  }

  // These compare whole rows.
  PlanPtr Rule(const PlanPtr& plan, op::Recursion /*op*/, const Needed& /*needed*/) {
    return KeepAll(*plan);
  }
  PlanPtr Rule(const PlanPtr& plan, op::NetChanges /*op*/, const Needed& /*needed*/) {
    return KeepAll(*plan);
  }

  // The other operators hand their inputs' columns on, or have no input.
  template <typename Op>
  PlanPtr Rule(const PlanPtr& plan, const Op& op, const Needed& needed) {
    return plan->inputs.empty() ? plan : Rebuild(*plan, op, AddedColumns(*plan), needed);
  }

  PlanPtr KeepAll(const Plan& plan) {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan.inputs) inputs.push_back(Exactly(input, input->columns));
    return WithInputs(plan, std::move(inputs));
  }

  std::unordered_map<PlanPtr, PlanPtr> shared_;
  std::unordered_map<PlanPtr, Needed> needed_of_shared_;
  bool is_surveying_ = false;
};

}  // namespace

PlanPtr PruneColumns(const PlanPtr& plan) { return Pruner().Exactly(plan, plan->columns); }

PlanPtr PruneAllColumns(const PlanPtr& plan) {
  Pruner pruner;
  pruner.Survey(plan);
  return pruner.Exactly(plan, plan->columns);
}

}  // namespace freshet
