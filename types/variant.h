#pragma once

#include "types/type.h"

namespace freshet {

// Negative, zero or positive.
int CompareVariants(Text a, Text b);

}  // namespace freshet
