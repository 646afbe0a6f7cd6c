#pragma once

#include "parser/ast/statement.h"

namespace freshet {

// Checks the options of COPY INTO, or a stage's COPY_OPTIONS. An unknown one is 42601, and a value
// that asks for what Freshet lacks is 0A000.
void CheckCopyOptions(const ast::Options& options);

}  // namespace freshet
