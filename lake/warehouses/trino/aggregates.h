// Aggregate and window functions in Trino's SQL. They throw 0A000 for one that cannot be sent.
#pragma once

#include <string>
#include <vector>

#include "lake/warehouses/trino/expressions.h"

namespace freshet::trino {

// For these two, `columns` are those of the operator's input.
std::string PrintAggregate(const AggregateCall& call, const PlanColumns& columns,
                           ExpressionPrinter& printer);
std::string PrintWindowCall(const WindowCall& call, const op::Window& window,
                            const PlanColumns& columns, ExpressionPrinter& printer);

// " ORDER BY" with the keys and then the columns that are not among them, so that rows which tie
// come in the same order each time. Empty if there is neither.
std::string OrderClause(const std::vector<SortKey>& keys, const PlanColumns& columns,
                        ExpressionPrinter& printer);

}  // namespace freshet::trino
