#pragma once

#include "functions/aggregate.h"

namespace freshet {

BoundAggregate MakeMin(ExprPtr argument);
BoundAggregate MakeMax(ExprPtr argument);

}  // namespace freshet
