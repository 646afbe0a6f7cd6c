#pragma once

#include "planner/plan.h"

namespace freshet {

// Puts a further grouping beneath DISTINCT aggregates, which counts each value, so that a change
// need not reread its group. Calls of the same values share one. Other plans come back as they are.
PlanPtr StackDistinctCalls(const PlanPtr& plan, ColumnPool& columns);

}  // namespace freshet
