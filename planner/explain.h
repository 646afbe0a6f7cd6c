#pragma once

#include <functional>
#include <string>
#include <vector>

#include "planner/plan.h"

namespace freshet {

// A line for each operator, with its inputs indented beneath it. `annotate` may add to each line.
std::vector<std::string> ExplainPlan(const PlanPtr& plan, const ColumnPool& columns,
                                     const std::function<std::string(const PlanPtr&)>& annotate);

// One operator and its expressions, on one line.
std::string DescribeNode(const Plan& plan, const std::function<std::string(ColumnId)>& name_of);

}  // namespace freshet
