#include "server/wire/wire_types.h"

#include "types/error.h"
#include "types/strings.h"

namespace freshet {
namespace {

// PostgreSQL counts the header of a stored value into every typmod.
constexpr int32_t kModifierOffset = 4;
constexpr int kMostInt8Digits = 18;

}  // namespace

WireType WireTypeOf(Type type) {
  switch (type.id) {
    case TypeId::kNull:
    case TypeId::kRowId:
      return {Oid::kText};
    case TypeId::kBoolean:
      return {Oid::kBool, 1};
    case TypeId::kNumber:
      if (type.is_integer || (type.scale == 0 && type.precision <= kMostInt8Digits)) {
        return {Oid::kInt8, 8};
      }
      return {Oid::kNumeric, -1, (type.precision << 16 | type.scale) + kModifierOffset};
    case TypeId::kFloat:
      return {Oid::kFloat8, 8};
    case TypeId::kText:
      if (type.length == 0) return {Oid::kText};
      return {Oid::kVarchar, -1, static_cast<int32_t>(type.length + kModifierOffset)};
    case TypeId::kBinary:
      return {Oid::kBytea};
    case TypeId::kDate:
      return {Oid::kDate, 4};
    case TypeId::kTime:
      return {Oid::kTime, 8};
    case TypeId::kTimestampNtz:
      return {Oid::kTimestamp, 8};
    case TypeId::kTimestampLtz:
    case TypeId::kTimestampTz:
      return {Oid::kTimestampTz, 8};
    case TypeId::kInterval:
      return {Oid::kInterval, 16};
    case TypeId::kVariant:
    case TypeId::kObject:
    case TypeId::kArray:
      return {Oid::kJsonb};
  }
  FRESHET_UNREACHABLE();
}

std::optional<Type> DeclaredType(Oid oid) {
  switch (oid) {
    case Oid::kUnspecified:
    case Oid::kUnknown:
      return std::nullopt;
    case Oid::kBool:
      return TypeId::kBoolean;
    case Oid::kBytea:
      return TypeId::kBinary;
    case Oid::kChar:
    case Oid::kName:
    case Oid::kText:
    case Oid::kBpchar:
    case Oid::kVarchar:
      return TypeId::kText;
    case Oid::kInt2:
    case Oid::kInt4:
    case Oid::kInt8:
    case Oid::kOid:
      return Type::Integer();
    case Oid::kNumeric:
      return Type::Number(kMaxPrecision, 0);
    case Oid::kFloat4:
    case Oid::kFloat8:
      return TypeId::kFloat;
    case Oid::kDate:
      return TypeId::kDate;
    case Oid::kTime:
      return TypeId::kTime;
    case Oid::kTimestamp:
      return TypeId::kTimestampNtz;
    case Oid::kTimestampTz:
      return TypeId::kTimestampLtz;
    case Oid::kInterval:
      return TypeId::kInterval;
    case Oid::kJson:
    case Oid::kJsonb:
      return TypeId::kVariant;
  }
  throw Unsupported(Concat("a parameter of the type with oid ", static_cast<uint32_t>(oid)));
}

}  // namespace freshet
