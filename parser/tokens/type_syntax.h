#pragma once

#include "parser/ast/names.h"
#include "parser/tokens/cursor.h"

namespace freshet {

// Reads a type in any of its spellings. Whether it exists is for ResolveType to say.
ast::TypeName ReadTypeName(Cursor& cursor);

}  // namespace freshet
