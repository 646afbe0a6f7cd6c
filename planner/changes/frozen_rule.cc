// With a frozen region p, a table holds its stored rows that satisfy p and the query's rows that do
// not. So the query's changes count only outside the region, and no stored row inside it is lost:
//
//   lost   = stored rows that are not frozen now, and that the query lost or that have just thawed
//   gained = gained(not p(X))
//
// The query may give a frozen row's id to a row outside the region. The frozen one then takes a new
// id, so that ids stay unique.
#include "functions/operators.h"
#include "planner/changes/row_ids.h"
#include "planner/changes/rules.h"

namespace freshet {
namespace {

Difference WithUniqueIds(const Difference& difference, const PlanPtr& frozen, Version version,
                         ColumnPool& columns) {
  const PlanPtr gained = Share(difference.gained);
  const PlanPtr displaced = Share(MatchIds(JoinKind::kSemi, frozen, gained, columns));
  op::Project renumber{RefsTo(frozen->columns)};
  renumber.exprs[0] = DerivedId(renumber.exprs[0], {MakeConstant(Value::Integer(version))});
  return {Union({difference.lost, displaced}),
          Union({gained, MakePlan(std::move(renumber), {displaced}, frozen->columns)})};
}

}  // namespace

Difference DifferenceOutside(const FrozenRegion& region, const PlanPtr& stage,
                             const PlanPtr& stored, ChangeContext& context) {
  const ExprPtr is_frozen = context.at_moment(region.condition, /*later=*/true);
  const Changes outside = ChangesOf(MakeFilter(stage, MakeNot(region.condition)), context);
  const PlanPtr thawed =
      FilterRule(*MakePlan(op::Filter{region.condition}, {stored}), Unchanged(stored), context)
          .lost;
  const PlanPtr left = MatchIds(JoinKind::kSemi, MakeFilter(stored, MakeNot(is_frozen)),
                                outside.lost, context.columns);
  const PlanPtr lost = Union({MatchIds(JoinKind::kAnti, left, thawed, context.columns), thawed});
  return WithUniqueIds({lost, outside.gained}, MakeFilter(stored, is_frozen), region.version,
                       context.columns);
}

Difference RecomputeOutside(const FrozenRegion& region, const PlanPtr& rows, const PlanPtr& stored,
                            ColumnPool& columns) {
  const ExprPtr is_outside = MakeNot(region.condition);
  return WithUniqueIds({MakeFilter(stored, is_outside), MakeFilter(rows, is_outside)},
                       MakeFilter(stored, region.condition), region.version, columns);
}

}  // namespace freshet
