#include "lake/warehouses/trino/values.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "lake/warehouses/query_engine.h"
#include "types/decimal.h"
#include "types/stored_time.h"
#include "types/strings.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace freshet::trino {
namespace {

bool IsPlainCharacter(char32_t character) {
  return character >= ' ' && character <= '~' && character != '$';
}

std::string TimeLiteral(const Value& value) {
  const TypeId id = value.type().id;
  if (StoredTime::Load(id, value.Get<Int128>()).nanos != 0) {
    throw CannotSend("a time with nanoseconds");
  }
  const Value wall =
      Value::Of(id == TypeId::kTime ? id : TypeId::kTimestampNtz, value.Get<Int128>());
  return CastTo(TextLiteral(ValueToText(wall, TimeZone())), id);
}

}  // namespace

std::string TypeName(Type type) {
  if (type.IsCollated()) throw CannotSend("text with a collation");
  switch (type.id) {
    case TypeId::kNull:
    case TypeId::kBoolean:
      return "BOOLEAN";
    case TypeId::kNumber:
      return Concat("DECIMAL(", int{type.precision}, ",", int{type.scale}, ")");
    case TypeId::kFloat:
      return "DOUBLE";
    case TypeId::kText:
      return "VARCHAR";
    case TypeId::kBinary:
      return "VARBINARY";
    case TypeId::kDate:
      return "DATE";
    case TypeId::kTime:
      return "TIME(6)";
    case TypeId::kTimestampNtz:
    case TypeId::kTimestampLtz:
      return "TIMESTAMP(6)";
    case TypeId::kRowId:  // In a query, that is the exact form of a FLOAT.
      return "BIGINT";
    case TypeId::kTimestampTz:
    case TypeId::kInterval:
    case TypeId::kVariant:
    case TypeId::kObject:
    case TypeId::kArray:
      break;
  }
  throw CannotSend("a value of type " + type.ToString());
}

std::string Literal(const Value& value) {
  const Type type = value.type();
  std::string null = CastTo("NULL", type);
  if (value.is_null()) return null;
  if (HasSeconds(type.id)) return TimeLiteral(value);
  if (type.id == TypeId::kBoolean) return value.Get<bool>() ? "TRUE" : "FALSE";
  if (type.id == TypeId::kText) return CastTo(TextLiteral(value.Get<Text>()), type);
  if (type.id == TypeId::kFloat) return Concat("DOUBLE '", FloatToText(value.Get<double>()), "'");
  if (type.id == TypeId::kBinary) {
    return Concat("X'", absl::BytesToHexString(ToAbsl(value.Get<Text>())), "'");
  }
  if (type.id == TypeId::kDate) return Concat("DATE '", ValueToText(value, TimeZone()), "'");
  return Concat(type.id == TypeId::kNumber ? "DECIMAL '" : "BIGINT '",
                DecimalToText({value.Get<Int128>(), type.scale}), "'");
}

std::string AnyValue(Type type) {
  if (type.id == TypeId::kNull || type.id == TypeId::kBoolean) return "FALSE";
  if (type.id == TypeId::kFloat) return Literal(Value::Float(0));
  return Literal(type.physical() == Physical::kText ? Value::Of(type, "") : Value::Of(type, 0));
}

std::string CastTo(std::string_view sql, Type type) {
  return Concat("CAST(", sql, " AS ", TypeName(type), ")");
}

std::string TextLiteral(Text text) {
  const std::u32string characters = DecodeUtf8(text);
  const bool is_plain = std::ranges::all_of(characters, IsPlainCharacter);
  std::string literal = is_plain ? "'" : "U&'";
  for (const char32_t character : characters) {
    if (IsPlainCharacter(character) && (is_plain || character != '\\')) {
      literal.append(character == '\'' ? 2 : 1, static_cast<char>(character));
    } else {
      literal += absl::StrFormat("\\+%06X", static_cast<uint32_t>(character));
    }
  }
  return literal + "'";
}

std::string QuotedName(Text name) {
  return Concat("\"", absl::StrReplaceAll(ToAbsl(name), {{"\"", "\"\""}}), "\"");
}

std::string Failure(SqlState state, Text message, Type type) {
  return CastTo(Concat("fail(", TextLiteral(Concat(kFailureMark, state.code, " ", message)), ")"),
                type);
}

}  // namespace freshet::trino
