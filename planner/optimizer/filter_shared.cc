// WITH totals AS (... GROUP BY year) SELECT ... FROM totals a, totals b
// WHERE a.year = 2029 AND b.year = 2030
//
// Here `totals` gets the filter `year = 2029 OR year = 2030`. Its readers keep their own.
#include <algorithm>
#include <unordered_map>

#include "planner/conditions.h"
#include "planner/expr_traits.h"
#include "planner/optimizer/optimizer.h"

namespace freshet {
namespace {

// Whether the column is handed up from scans and constants as it is. A condition on a computed one
// would take the computation down with it, to rows on which it may fail.
bool IsHandedUp(const Plan& plan, ColumnId column) {
  if (plan.As<op::Scan>() != nullptr) return true;
  if (plan.As<op::Shared>() != nullptr) return false;
  const size_t position = plan.PositionOf(column);
  if (plan.As<op::UnionAll>() != nullptr) {
    return std::ranges::all_of(plan.inputs, [position](const PlanPtr& input) {
      return IsHandedUp(*input, input->columns[position].id);
    });
  }
  ExprPtr source;
  if (const auto* project = plan.As<op::Project>()) source = project->exprs[position];
  const auto* aggregate = plan.As<op::Aggregate>();
  if (aggregate != nullptr && position < aggregate->keys.size()) source = aggregate->keys[position];
  if (source && source->kind != Expr::Kind::kColumn) return source->kind == Expr::Kind::kConstant;
  if (source) column = source->column;
  return std::ranges::any_of(plan.inputs, [column](const PlanPtr& input) {
    return input->HasColumn(column) && IsHandedUp(*input, column);
  });
}

// What some reader asks of the column. Null if one asks nothing.
ExprPtr WantedOf(const PlanColumn& column, const std::vector<const Plan*>& readers) {
  const Plan alone{.columns = {column}};
  std::vector<ExprPtr> alternatives;
  for (const Plan* reader : readers) {
    const auto* filter = reader->As<op::Filter>();
    if (filter == nullptr || !filter->barrier.empty()) return nullptr;
    std::vector<ExprPtr> tests = Conjuncts(filter->condition);
    std::erase_if(tests, [&](const ExprPtr& test) {
      return !ReadsColumns(*test) || !IsOver(*test, alone) || !IsLeakproof(*test);
    });
    if (tests.empty()) return nullptr;
    const ExprPtr wanted = MakeAnd(std::move(tests));
    if (FindExpr(alternatives, *wanted) == alternatives.size()) alternatives.push_back(wanted);
  }
  return MakeOr(std::move(alternatives));
}

}  // namespace

PlanPtr FilterShared(const PlanPtr& plan) {
  std::vector<const Plan*> shared;
  std::unordered_map<const Plan*, std::vector<const Plan*>> readers;
  ForEachNode(plan, [&](const PlanPtr& node) {
    if (node->As<op::Shared>() != nullptr) shared.push_back(node.get());
    for (const PlanPtr& input : node->inputs) {
      if (input->As<op::Shared>() != nullptr) readers[input.get()].push_back(node.get());
    }
  });
  std::vector<std::vector<ExprPtr>> conditions(shared.size());
  for (size_t i = 0; i < shared.size(); ++i) {
    if (!readers.contains(shared[i])) continue;
    for (const PlanColumn& column : shared[i]->columns) {
      const ExprPtr wanted = WantedOf(column, readers.at(shared[i]));
      if (wanted && IsHandedUp(*shared[i]->inputs[0], column.id)) conditions[i].push_back(wanted);
    }
  }
  if (std::ranges::all_of(conditions, [](const auto& each) { return each.empty(); })) return plan;
  // RewriteNodes visits in the order of ForEachNode.
  auto next = conditions.begin();
  return PushFilters(RewriteNodes(plan, [&](const PlanPtr& node) {
    if (node->As<op::Shared>() == nullptr) return node;
    return WithInputs(*node, {MakeFilter(node->inputs[0], MakeAnd(*next++))});
  }));
}

}  // namespace freshet
