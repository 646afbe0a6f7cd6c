#include "planner/optimizer/optimizer.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "functions/evaluator.h"
#include "planner/conditions.h"

namespace freshet {
namespace {

PlanPtr FoldNode(const PlanPtr& plan, EvalContext& context) {
  if (plan->inputs.empty()) return plan;
  Plan folded = *plan;
  folded.op =
      MapExprs(folded.op, [&](const ExprPtr& expr) { return FoldConstants(expr, context); });
  return std::make_shared<Plan>(std::move(folded));
}

// Tells the sort beneath any projections that only its first rows are needed.
PlanPtr KeepFirst(const PlanPtr& plan, int64_t count) {
  if (const auto* sort = plan->As<op::Sort>()) {
    return MakePlan(op::Sort{sort->keys, count}, plan->inputs);
  }
  if (plan->As<op::Project>() == nullptr) return plan;
  return WithInputs(*plan, {KeepFirst(plan->inputs[0], count)});
}

PlanPtr UseTopK(const PlanPtr& plan) {
  const auto* limit = plan->As<op::Limit>();
  if (limit == nullptr || !limit->count) return plan;
  if (*limit->count > std::numeric_limits<int32_t>::max() - limit->offset) return plan;
  return WithInputs(*plan, {KeepFirst(plan->inputs[0], *limit->count + limit->offset)});
}

// A join that asks only whether its right input has any row, as NOT IN does, needs just the first.
PlanPtr CutExistenceTest(const PlanPtr& plan) {
  const auto* join = plan->As<op::Join>();
  if (join == nullptr || join->kind <= JoinKind::kFull) return plan;
  if (!IsOver(*join->condition, *plan->inputs[0]) || IsVolatile(*join->condition)) return plan;
  return WithInputs(*plan, {plan->inputs[0], MakePlan(op::Limit{1}, {plan->inputs[1]})});
}

}  // namespace

PlanPtr InlineShared(const PlanPtr& plan) {
  // A node with several parents is itself run several times, so paths count, not parents.
  std::vector<const Plan*> nodes;
  ForEachNode(plan, [&](const PlanPtr& node) { nodes.push_back(node.get()); });
  std::unordered_map<const Plan*, int> uses = {{plan.get(), 1}};
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const int runs = (*node)->As<op::Shared>() != nullptr ? 1 : std::min(uses[*node], 2);
    for (const PlanPtr& input : (*node)->inputs) uses[input.get()] += runs;
  }
  // RewriteNodes visits in the order of ForEachNode.
  auto original = nodes.begin();
  return RewriteNodes(plan, [&](const PlanPtr& node) {
    const bool has_one_use = uses[*original++] == 1;
    return has_one_use && node->As<op::Shared>() != nullptr ? node->inputs[0] : node;
  });
}

PlanPtr Optimize(const PlanPtr& plan, Estimator& estimator, EvalContext& context) {
  const PlanPtr folded = RewriteNodes(
      InlineShared(plan), [&](const PlanPtr& node) { return UseTopK(FoldNode(node, context)); });
  const PlanPtr ordered =
      OrderJoins(RewriteNodes(FilterShared(PushFilters(folded)), CutExistenceTest), estimator);
  return PruneAllColumns(ReadPathsEarly(ReadMembers(ordered)));
}

}  // namespace freshet
