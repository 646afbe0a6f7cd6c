#pragma once

#include "planner/plan.h"

namespace freshet {

// Whether the plan's shape shows that it never gives two rows, whatever its tables hold.
bool HasAtMostOneRow(const Plan& plan);

}  // namespace freshet
