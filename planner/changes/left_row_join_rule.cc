// Left, semi, anti, mark and ASOF joins decide each left row's result from all of its matches. So a
// kept left row that matches a changed right row is redone:
//
//   touched = kept(L) semi (lost(R) + gained(R))
//   lost    = (lost(L)   + touched) join before(R)
//   gained  = (gained(L) + touched) join after(R)
//
// The first match thus removes a padded row, and losing the last restores it. A full join arrives
// here as a left join and an anti join.
#include "planner/changes/rules.h"

namespace freshet {

Changes LeftRowJoinRule(const Plan& plan, const Changes& left, const Changes& right,
                        ColumnPool& columns) {
  const Plan semi{op::Join{JoinKind::kSemi, plan.As<op::Join>()->condition}, plan.inputs,
                  left.kept->columns};
  const PlanPtr touched = Share(Over(semi, {left.kept, Union({right.lost, right.gained})}));
  const auto join = [&](const PlanPtr& a, const PlanPtr& b) { return Over(plan, {a, b}); };
  return {join(left.before, right.before), join(left.after, right.after),
          join(MatchIds(JoinKind::kAnti, left.kept, touched, columns), right.after),
          join(Union({left.lost, touched}), right.before),
          join(Union({left.gained, touched}), right.after)};
}

}  // namespace freshet
