// The clauses that may follow a table in FROM. `depth_limit` bounds their expressions.
#pragma once

#include <optional>

#include "parser/lowering/lowered_text.h"
#include "parser/tokens/cursor.h"

namespace freshet {

// Whether AT (...), BEFORE (...) or CHANGES (...) is next.
bool AtTimeTravel(const Cursor& cursor);
std::optional<ast::TimePoint> TryReadTimePoint(Cursor& cursor, int depth_limit);
// Reads the table's point and CHANGES, if it has them.
void ReadTimeTravel(Cursor& cursor, int depth_limit, ast::TableRef& table);

// Whether SAMPLE, PIVOT, UNPIVOT or MATCH_CONDITION is next.
bool AtTableClause(const Cursor& cursor);
TableClause ReadTableClause(Cursor& cursor, int depth_limit);

}  // namespace freshet
