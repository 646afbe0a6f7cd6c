// Definitions of columns and constraints.
#pragma once

#include <vector>

#include "parser/ast/ddl.h"
#include "parser/tokens/cursor.h"

namespace freshet {

// Reads a whole range. The constraints written on the column are added to `constraints`.
ast::ColumnDefinition ReadColumn(Cursor range, std::vector<ast::Constraint>& constraints);

// The optional column list of a view or a dynamic table.
std::vector<ast::ColumnDefinition> ReadResultColumns(Cursor& cursor);

// Whether a constraint that is not on a column is next.
bool AtConstraint(const Cursor& cursor);
ast::Constraint ReadConstraint(Cursor range);

}  // namespace freshet
