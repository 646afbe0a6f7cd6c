#include "planner/changes/stacked_windows.h"

#include <algorithm>
#include <utility>

#include "functions/operators.h"
#include "functions/repetition.h"
#include "planner/changes/fetcher.h"
#include "planner/changes/rules.h"
#include "planner/conditions.h"
#include "planner/expr_traits.h"

namespace freshet {

bool IsStackedWindow(const Plan& plan) {
  const auto* upper = plan.As<op::Window>();
  const auto* lower = upper != nullptr ? plan.inputs[0]->As<op::Window>() : nullptr;
  return lower != nullptr && !upper->rank_bound && !lower->rank_bound && !upper->order_by.empty() &&
         upper->order_by[0].expr->kind == Expr::Kind::kColumn &&
         SameExprs(upper->partition_by, lower->partition_by) &&
         SameSortKeys(upper->order_by, lower->order_by);
}

PlanPtr StackWindows(const PlanPtr& plan) {
  if (plan->As<op::Window>() == nullptr) return plan;
  const PlanPtr& input = plan->inputs[0];
  std::vector<ExprPtr> values = RefsTo(input->columns);
  PlanPtr lower = input;
  for (; lower->As<op::Project>() != nullptr; lower = lower->inputs[0]) {
    for (ExprPtr& value : values) {
      value = Substitute(value, lower->columns, lower->As<op::Project>()->exprs);
      if (!MayRepeat(*value)) return plan;
    }
  }
  if (lower == input || lower->As<op::Window>() == nullptr) return plan;
  const auto lowered = [&](const ExprPtr& expr) {
    return Substitute(expr, input->columns, values);
  };
  const PlanPtr stacked = MakePlan(MapExprs(plan->op, lowered), {lower}, AddedColumns(*plan));
  if (!IsStackedWindow(*stacked)) return plan;
  std::ranges::copy(RefsTo(AddedColumns(*plan)), std::back_inserter(values));
  return MakePlan(op::Project{std::move(values)}, {stacked}, plan->columns);
}

std::optional<Changes> ChangesBeneath(const Plan& window, const PlanPtr& stored,
                                      ChangeContext& context) {
  const PlanPtr& lower = window.inputs[0];
  if (lower->As<op::Window>() == nullptr) return ChangesOf(lower, context);
  const PlanPtr before = MakeSelect(stored, lower->columns);
  const std::optional<Changes> input = ChangesBeneath(*lower, before, context);
  if (!input) return std::nullopt;
  if (input->is_none()) return Unchanged(before);
  const std::optional<Difference> difference = WindowRule(*lower, *input, before, context);
  if (!difference) return std::nullopt;
  const PlanPtr net = Hold(MakeNet(*difference, context.columns), *context.fetcher);
  if (IsEmpty(*net)) return Unchanged(before);
  const ExprPtr is_gained = net->columns[lower->columns.size()].ref();
  return ChangesOfTable(before, Over(*lower, {input->after}),
                        MakeSelect(MakeFilter(net, MakeNot(is_gained)), lower->columns),
                        MakeSelect(MakeFilter(net, is_gained), lower->columns), context.columns);
}

}  // namespace freshet
