// Freshet's types and values in Trino's SQL.
//
// A NUMBER is always a DECIMAL of the same scale, and text has no length. Both kinds of timestamp
// are a TIMESTAMP(6), which for a TIMESTAMP_LTZ is the time in UTC.
#pragma once

#include <string>
#include <string_view>

#include "types/error.h"
#include "types/value.h"

namespace freshet::trino {

// Those of this file throw 0A000 for a type that has no counterpart.
std::string TypeName(Type type);
std::string Literal(const Value& value);
// Some value of the type that is not NULL.
std::string AnyValue(Type type);
std::string CastTo(std::string_view sql, Type type);

// Only printable ASCII, and never a `$`, whatever the text.
std::string TextLiteral(Text text);
std::string QuotedName(Text name);

// A guard: an expression of the type that fails the query with this error.
std::string Failure(SqlState state, Text message, Type type);
// The start of such an error's message, before its SQLSTATE.
inline constexpr Text kFailureMark = "freshet ";

}  // namespace freshet::trino
