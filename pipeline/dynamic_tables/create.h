#pragma once

#include "parser/ast/pipeline.h"
#include "session/result.h"

namespace freshet {

class Refresher;
class StatementRun;

Result CreateDynamicTable(const ast::CreateDynamicTable& statement, StatementRun& run,
                          Refresher& refresher);

}  // namespace freshet
