#pragma once

#include <vector>

#include "planner/binder/from_clause.h"

namespace freshet {

// The values of `IN (ANY)` or `IN (query)`, as literals. They name the result's columns, so this
// is the one place where binding reads rows.
std::vector<ast::Argument> FindPivotValues(const ast::Pivot& pivot, const Relation& input,
                                           const QueryContext& context);

}  // namespace freshet
