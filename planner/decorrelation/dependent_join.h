// Turns a join whose right side reads columns of its left side into ordinary joins, so that no
// subquery ever runs once for each row. Three methods are tried, from the cheapest:
//
//   1. An inner join moves down past the right side's operators until the rest is independent.
//   2. The right side's correlated conditions move up into the join's condition (pull_up.h).
//   3. The right side is computed for every distinct set of the outer values (domain_join.h).
//
// The right side may also read columns from further out. Those stay free, for the join that
// supplies them to deal with.
#pragma once

#include "functions/eval_context.h"
#include "planner/plan.h"

namespace freshet {

struct JoinContext {
  ColumnPool& columns;
  EvalContext& evaluation;
};

// Gives the columns of MakePlan(join, {left, right}, mark). Requires: if this is a full join, the
// right side is independent.
PlanPtr MakeDependentJoin(op::Join join, PlanPtr left, PlanPtr right, const JoinContext& context,
                          const PlanColumns& mark = {});

// Each row of `left` with each row that `right` gives for it.
PlanPtr MakeLateralJoin(PlanPtr left, const PlanPtr& right, const JoinContext& context);

// Whether the shape of the plan shows that it gives exactly one row.
bool GivesOneRow(const Plan& plan);

}  // namespace freshet
