// A window is redone for the partitions that the change touches:
//
//   lost   = stored            where key in touched
//   gained = window(after(X)   where key in touched)
//
// Under a rank bound only the winners are stored, and a partition's other rows matter only once a
// winner leaves. Until then the new winners are among the old ones and the gained rows. LIMIT is
// such a window with one partition.
#include "planner/changes/rules.h"

namespace freshet {

Difference WindowRule(const Plan& plan, const Changes& input, const PlanPtr& stored,
                      ColumnPool& columns) {
  const op::Window& window = *plan.As<op::Window>();
  const auto match = [&](JoinKind kind, const PlanPtr& rows, const PlanPtr& others) {
    return MatchKeys(kind, rows, window.partition_by, others, window.partition_by, columns);
  };
  const PlanPtr lost = Share(input.lost);
  const PlanPtr gained = Share(input.gained);
  const PlanPtr changed = Union({lost, gained});
  const PlanPtr old_rows = Share(match(JoinKind::kSemi, stored, changed));
  if (!window.rank_bound) {
    return {old_rows, Over(plan, {match(JoinKind::kSemi, input.after, changed)})};
  }

  const PlanPtr winners = MakeSelect(old_rows, input.after->columns);
  const PlanPtr fallen = Share(MatchIds(JoinKind::kSemi, winners, lost, columns));
  const PlanPtr candidates = Union({match(JoinKind::kAnti, Union({winners, gained}), fallen),
                                    match(JoinKind::kSemi, input.after, fallen)});
  return {old_rows, Over(plan, {candidates})};
}

}  // namespace freshet
