// GROUP BY, in all its forms.
#pragma once

#include <vector>

#include "planner/binder/select_list.h"

namespace freshet {

struct GroupingSets {
  std::vector<ExprPtr> keys;              // All different.
  std::vector<std::vector<size_t>> sets;  // Positions in `keys`. A plain GROUP BY has one set.
};

// The GROUP BY of the binder's select. Without one, there is a single empty set.
GroupingSets BindGroupBy(const SelectList& list, ExpressionBinder& binder);

// Groups the rows, and computes every aggregate that has been deferred. Several sets become a union
// of groupings over one shared input.
PlanPtr ApplyGrouping(PlanPtr input, GroupingSets grouping, ExpressionBinder& binder);

}  // namespace freshet
