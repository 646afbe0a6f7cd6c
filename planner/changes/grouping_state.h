// What a grouping must store, besides its results, to follow a change.
#pragma once

#include <optional>
#include <vector>

#include "planner/plan.h"

namespace freshet {

struct StoredGrouping {
  PlanPtr grouping;
  std::vector<ExprPtr> results;  // The original's columns, from this one's.
};

// The grouping as its rule needs it. If all its calls can then follow a change, they are restated
// as digests (functions/digest.h). Further columns hold counts, the runners-up of each MIN and MAX,
// and the least and the greatest form of each key that has several. `row_id` breaks the ties of
// calls whose result depends on order.
StoredGrouping AsStoredGrouping(const Plan& grouping, const ExprPtr& row_id, ColumnPool& columns);

// Whether a call can be kept up to date, as it is or restated.
bool CanFollow(const AggregateCall& call);
// Whether every call can be kept up to date from its stored value.
bool FollowsTotals(const op::Aggregate& aggregate);

AggregateCall CountOfRows();
// Counts the values that a SUM adds up.
AggregateCall CountOfValues(const AggregateCall& sum);
// "min" or "max".
AggregateCall ExtremeOf(std::string_view name, const ExprPtr& key);
// The key whose forms a MIN or MAX follows, or null.
ExprPtr KeyFollowedBy(const op::Aggregate& aggregate, const AggregateCall& extreme);
// The call that really finds the runners-up of a MIN or MAX, and the winner among them.
AggregateCall RunnersUpOf(const AggregateCall& extreme);
ExprPtr WinnerAmong(ExprPtr runners_up, const AggregateCall& extreme);
// The position of the MIN or MAX to which a call of Algebra::kRunnersUp belongs.
size_t ExtremeServedBy(const AggregateCall& runners_up);
std::optional<size_t> FindCall(const op::Aggregate& aggregate, const AggregateCall& call);

}  // namespace freshet
