#include "server/wire/wire_values.h"

#include <bit>

#include "server/wire/binary_numeric.h"
#include "server/wire/fields.h"
#include "types/interval.h"
#include "types/moment.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

constexpr SqlState kInvalidBinary{"22P03"};

// PostgreSQL counts from the year 2000.
constexpr int64_t kEpochDays = 10'957;
constexpr Micros kEpoch = kEpochDays * kDay;
constexpr char kJsonbVersion = 1;

void AppendBinaryNumber(Decimal number, Oid oid, std::string& out) {
  if (oid == Oid::kNumeric) return AppendBinaryNumeric(number, out);
  if (!FitsInt64(number.unscaled)) {
    throw SqlError(SqlState::kNumericOutOfRange,
                   Concat("value ", DecimalToText(number), " is out of range for int8"))
        .Hint("Cast the column to NUMBER(38,0).");
  }
  AppendBigEndian(static_cast<int64_t>(number.unscaled), out);
}

void AppendBinaryInterval(Interval interval, std::string& out) {
  AppendBigEndian(interval.micros, out);
  AppendBigEndian(interval.days, out);
  AppendBigEndian(interval.months, out);
}

Value NumberParameter(Text text, const ParameterType& parameter, const TimeZone& zone) {
  const std::optional<Decimal> exact = ParseExactDecimal(text);
  if (parameter.oid != Oid::kNumeric) {
    if (!exact || WithoutTrailingZeros(*exact).scale == 0) {
      return ParseValue(text, parameter.type, zone);
    }
    throw SqlError(SqlState::kInvalidText,
                   Concat("value ", QuotedValue(text), " is not a valid integer"));
  }
  if (!exact) return ParseValue(text, TypeId::kFloat, zone);
  const Type type = exact->scale == 0 ? Type::Number(kMaxPrecision, 0) : LiteralType(*exact);
  return Value::Of(type, exact->unscaled);
}

Value TextParameter(Text text, const ParameterType& parameter, const TimeZone& zone) {
  RequireValidText(text);
  if (parameter.type.id == TypeId::kNumber) return NumberParameter(text, parameter, zone);
  if (parameter.type.id == TypeId::kBinary && !text.starts_with("\\x")) {
    if (text.find('\\') != Text::npos) throw Unsupported("bytea's escape format");
    return Value::Of(parameter.type, text);
  }
  return ParseValue(text, parameter.type, zone);
}

// `wall` counts from PostgreSQL's epoch.
Value MomentParameter(TypeId sent_as, Int128 wall, Type type, const TimeZone& zone) {
  if (!IsInCalendar(wall + kEpoch)) {
    throw SqlError(SqlState::kDatetimeOverflow, "date or timestamp is out of range");
  }
  const Moment moment = Moment::Load(sent_as, wall + kEpoch, zone);
  return Value::Of(type, moment.Store(type.id, zone));
}

Value TimeParameter(Micros time) {
  if (time < 0 || time >= kDay) throw SqlError(SqlState::kDatetimeOverflow, "time is out of range");
  return Value::Of(TypeId::kTime, time);
}

Value IntervalParameter(FieldReader& fields) {
  Interval interval;
  interval.micros = fields.Read<int64_t>();
  interval.days = fields.Read<int32_t>();
  interval.months = fields.Read<int32_t>();
  return Value::Of(TypeId::kInterval, interval.Store());
}

Value BinaryParameter(FieldReader& fields, size_t size, const ParameterType& parameter,
                      const TimeZone& zone) {
  const Type type = parameter.type;
  switch (parameter.oid) {
    case Oid::kBool:
      return Value::Boolean(fields.Read<uint8_t>() != 0);
    case Oid::kInt2:
      return Value::Of(type, fields.Read<int16_t>());
    case Oid::kInt4:
      return Value::Of(type, fields.Read<int32_t>());
    case Oid::kOid:
      return Value::Of(type, fields.Read<uint32_t>());
    case Oid::kInt8:
      return Value::Of(type, fields.Read<int64_t>());
    case Oid::kNumeric:
      return NumberParameter(ReadBinaryNumeric(fields), parameter, zone);
    case Oid::kFloat4:
      return Value::Float(std::bit_cast<float>(fields.Read<uint32_t>()));
    case Oid::kFloat8:
      return Value::Float(std::bit_cast<double>(fields.Read<uint64_t>()));
    case Oid::kBytea:
      return Value::Of(type, fields.Bytes(size));
    case Oid::kDate:
      return MomentParameter(TypeId::kTimestampNtz, Int128{fields.Read<int32_t>()} * kDay, type,
                             zone);
    case Oid::kTime:
      return TimeParameter(fields.Read<int64_t>());
    case Oid::kTimestamp:
      return MomentParameter(TypeId::kTimestampNtz, fields.Read<int64_t>(), type, zone);
    case Oid::kTimestampTz:
      return MomentParameter(TypeId::kTimestampLtz, fields.Read<int64_t>(), type, zone);
    case Oid::kInterval:
      return IntervalParameter(fields);
    case Oid::kJsonb:
      if (fields.Read<char>() != kJsonbVersion) throw ProtocolViolation("unknown jsonb version");
      return TextParameter(fields.Bytes(size - 1), parameter, zone);
    case Oid::kUnspecified:
    case Oid::kUnknown:
    case Oid::kChar:
    case Oid::kName:
    case Oid::kText:
    case Oid::kBpchar:
    case Oid::kVarchar:
    case Oid::kJson:
      break;
  }
  return TextParameter(fields.Bytes(size), parameter, zone);
}

}  // namespace

void AppendWireBinary(const Vector& values, size_t row, Oid oid, const TimeZone& zone,
                      std::string& out) {
  switch (values.type().id) {
    case TypeId::kBoolean:
      out += static_cast<char>(values.Get<bool>(row));
      return;
    case TypeId::kNumber:
      return AppendBinaryNumber({values.GetWide(row), values.type().scale}, oid, out);
    case TypeId::kFloat:
      return AppendBigEndian(std::bit_cast<uint64_t>(values.Get<double>(row)), out);
    case TypeId::kBinary:
      out += values.Get<Text>(row);
      return;
    case TypeId::kDate:
      return AppendBigEndian(static_cast<int32_t>(values.Get<int64_t>(row) - kEpochDays), out);
    case TypeId::kTime:
      return AppendBigEndian(values.Get<int64_t>(row), out);
    case TypeId::kTimestampNtz:
    case TypeId::kTimestampLtz:
      return AppendBigEndian(values.Get<int64_t>(row) - kEpoch, out);
    case TypeId::kTimestampTz:
      return AppendBigEndian(HighHalf(values.GetWide(row)) - kEpoch, out);
    case TypeId::kInterval:
      return AppendBinaryInterval(Interval::Load(values.GetWide(row)), out);
    case TypeId::kVariant:
    case TypeId::kObject:
    case TypeId::kArray:
      out += kJsonbVersion;
      [[fallthrough]];
    case TypeId::kNull:
    case TypeId::kText:
    case TypeId::kRowId:
      return AppendWireText(values, row, zone, out);
  }
}

Value ReadParameter(std::string_view bytes, Format format, const ParameterType& parameter,
                    const TimeZone& zone) {
  if (format == Format::kText) return TextParameter(bytes, parameter, zone);
  try {
    FieldReader fields(bytes);
    Value value = BinaryParameter(fields, bytes.size(), parameter, zone);
    fields.ExpectEnd();
    return value;
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kProtocolViolation) throw;
    throw SqlError(kInvalidBinary, "incorrect binary data format for " + parameter.type.ToString());
  }
}

}  // namespace freshet
