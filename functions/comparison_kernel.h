#pragma once

#include <span>
#include <string_view>

#include "functions/expr.h"

namespace freshet {

// For =, <>, <, <=, >, >= or <=> on two vectors of one TypeId and scale.
Kernel ComparisonKernel(std::string_view op);

// Tests whether one argument is among the members. Requires: they have its TypeId and scale, there
// is one at least, and none is NULL.
Kernel MembershipKernel(std::span<const Value> members);

}  // namespace freshet
