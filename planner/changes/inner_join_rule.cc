// A pair is lost if either of its rows is. Splitting on the left row counts each pair once, even
// when both sides change, as they always do in a self-join:
//
//   lost   = lost(L)   x before(R)  +  kept(L) x lost(R)
//   gained = gained(L) x after(R)   +  kept(L) x gained(R)
#include "planner/changes/rules.h"

namespace freshet {

Changes InnerJoinRule(const Plan& plan, const Changes& left, const Changes& right) {
  const auto join = [&](const PlanPtr& a, const PlanPtr& b) { return Over(plan, {a, b}); };
  return {join(left.before, right.before), join(left.after, right.after),
          join(left.kept, right.kept),
          Union({join(left.lost, right.before), join(left.kept, right.lost)}),
          Union({join(left.gained, right.after), join(left.kept, right.gained)})};
}

}  // namespace freshet
