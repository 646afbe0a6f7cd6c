#pragma once

#include <optional>

#include "parser/ast/ddl.h"
#include "parser/tokens/cursor.h"

namespace freshet {

// Reads TABLE, DYNAMIC TABLE and so on. Throws 0A000 for a kind of object that Freshet lacks.
std::optional<ast::ObjectKind> TryReadKind(Cursor& cursor);
ast::ObjectKind ReadKind(Cursor& cursor);
// The same in the plural, with the kinds that only SHOW has.
std::optional<ast::ObjectKind> TryReadPluralKind(Cursor& cursor);

// Warehouses, resource monitors, roles and users: recorded, but without any effect.
bool IsAccountKind(ast::ObjectKind kind);

}  // namespace freshet
