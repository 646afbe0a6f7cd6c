// A cast first converts what it can and leaves NULL elsewhere. That is all of TRY_CAST; CAST then
// looks for a new NULL and reports its value.
#include "functions/cast.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "functions/cast_text.h"
#include "functions/operators.h"
#include "functions/postgres/arrays.h"
#include "functions/vectorize.h"
#include "types/datetime_text.h"
#include "types/integer_bounds.h"
#include "types/map_values.h"
#include "types/strings.h"
#include "types/utf8.h"
#include "types/value_text.h"
#include "types/variant_builder.h"

namespace freshet {
namespace {

// Whether every value of the source is, bit for bit, the same value of the target.
bool IsWidening(Type source, Type target) {
  if (source.IsSemiStructured() && target.id == TypeId::kVariant) return true;
  const bool length_fits =
      target.length == 0 || (source.length != 0 && source.length <= target.length);
  return source.id == target.id && source.scale == target.scale &&
         source.precision <= target.precision && length_fits;
}

// Runs the same conversion on other values, or to another type.
Vector ConvertVia(const Vector& values, Type target, const KernelCall& call) {
  return ConvertValues({{&values, 1}, call.rows, target, call.context, call.tally});
}

// The common case among numbers: no rounding, and all stays within 64 bits. Nothing if it is not.
std::optional<Vector> TryScaleUp(const Vector& values, Type target) {
  const int digits = target.scale - values.type().scale;
  if (values.physical() != Physical::kInt64 || digits < 0 || digits > 18) return std::nullopt;
  const auto factor = static_cast<uint64_t>(kPowersOfTen[digits]);
  const auto largest = static_cast<int64_t>(
      std::min<Int128>(kPowersOfTen[target.precision] - 1, std::numeric_limits<int64_t>::max()) /
      factor);
  const Vector flat = values.Flatten();
  Vector result = Vector::Allocate(target, flat.size());
  const auto* from = flat.data<int64_t>();
  auto* to = result.mutable_data<int64_t>();
  bool overflows = false;
  for (size_t row = 0, rows = flat.size(); row < rows; ++row) {
    overflows |= from[row] > largest || from[row] < -largest;
    to[row] = static_cast<int64_t>(from[row] * factor);
  }
  if (overflows) return std::nullopt;
  PropagateNulls(flat, result);
  return result;
}

std::optional<Int128> VariantToNumber(Variant value, int scale) {
  if (value.kind() == VariantKind::kNumber) return Rescale(value.number(), scale);
  if (value.kind() == VariantKind::kString) return ParseDecimal(value.string(), scale);
  if (value.kind() == VariantKind::kDouble) return FloatToDecimal(value.floating(), scale);
  return std::nullopt;
}

// In months or in seconds. Nothing for an interval that has both.
std::optional<Int128> IntervalToNumber(Interval value, int scale) {
  if (value.months == 0) return Rescale({value.Length(), 6}, scale);
  if (value.days != 0 || value.micros != 0) return std::nullopt;
  return Rescale({value.months}, scale);
}

Vector ToNumbers(const KernelCall& call) {
  const Type target = call.result_type;
  const auto fit = [target](std::optional<Int128> value) {
    return value && FitsPrecision(*value, target.precision) ? value : std::nullopt;
  };
  const TypeId source = call.arguments[0].type().id;
  if (source == TypeId::kNumber) {
    if (std::optional<Vector> result = TryScaleUp(call.arguments[0], target)) return *result;
    return MapRows(call, [&](Decimal value) { return fit(Rescale(value, target.scale)); });
  }
  if (source == TypeId::kFloat) {
    return MapRows(call, [&](double value) { return fit(FloatToDecimal(value, target.scale)); });
  }
  if (source == TypeId::kBoolean) {
    return MapRows(call, [&](bool value) { return fit(Rescale({value ? 1 : 0}, target.scale)); });
  }
  if (source == TypeId::kInterval) {
    return MapRows(call,
                   [&](Interval value) { return fit(IntervalToNumber(value, target.scale)); });
  }
  return MapRows(call, [&](Variant value) {
    const bool is_boolean = value.kind() == VariantKind::kBoolean;
    return fit(is_boolean ? Rescale({value.boolean() ? 1 : 0}, target.scale)
                          : VariantToNumber(value, target.scale));
  });
}

// The common case of DecimalToFloat(), for a whole batch. Nothing if it is not that.
std::optional<Vector> TryDivideExactly(const Vector& values) {
  const int scale = values.type().scale;
  if (values.physical() != Physical::kInt64 || scale > 18 || values.size() == 0)
    return std::nullopt;
  const Vector flat = values.Flatten();
  const auto [least, most] = IntegerBounds({flat.data<int64_t>(), flat.size()});
  if (!FitsPrecision(least, 15) || !FitsPrecision(most, 15)) return std::nullopt;
  const auto divisor = static_cast<double>(kPowersOfTen[scale]);
  return MapValues<int64_t>(flat, TypeId::kFloat, [divisor](int64_t unscaled) {
    return static_cast<double>(unscaled) / divisor;
  });
}

Vector ToFloats(const KernelCall& call) {
  const TypeId source = call.arguments[0].type().id;
  if (source == TypeId::kNumber) {
    if (std::optional<Vector> result = TryDivideExactly(call.arguments[0])) return *result;
    return MapRows(call, [](Decimal value) { return DecimalToFloat(value); });
  }
  if (source == TypeId::kBoolean) {
    return MapRows(call, [](bool value) { return value ? 1.0 : 0.0; });
  }
  return MapRows(call, [](Variant value) -> std::optional<double> {
    if (value.kind() == VariantKind::kDouble) return value.floating();
    if (value.kind() == VariantKind::kBoolean) return value.boolean() ? 1 : 0;
    if (value.kind() == VariantKind::kNumber) return DecimalToFloat(value.number());
    return value.kind() == VariantKind::kString ? ParseFloat(value.string()) : std::nullopt;
  });
}

Vector ToBooleans(const KernelCall& call) {
  const TypeId source = call.arguments[0].type().id;
  if (source == TypeId::kNumber) return MapRows(call, [](Int128 value) { return value != 0; });
  if (source == TypeId::kFloat) return MapRows(call, [](double value) { return value != 0; });
  return MapRows(call, [](Variant value) -> std::optional<bool> {
    if (value.kind() == VariantKind::kBoolean) return value.boolean();
    if (value.kind() == VariantKind::kNumber) return value.number().unscaled != 0;
    if (value.kind() == VariantKind::kDouble) return value.floating() != 0;
    return value.kind() == VariantKind::kString ? ParseBoolean(value.string()) : std::nullopt;
  });
}

Vector ToUnlimitedTexts(const KernelCall& call) {
  std::string text;
  const Type source = call.arguments[0].type();
  const TimeSettings& settings = call.context.time_settings();
  if (IsMoment(source.id)) {
    return MapRows(call, [&](KernelScope& scope, Moment moment) {
      text.clear();
      settings.Append(moment, text);
      return scope.Keep(text);
    });
  }
  if (source.id == TypeId::kFloat) {
    return MapRows(call, [](double value) { return RoundedFloatText(value); });
  }
  if (source.IsSemiStructured() && !source.IsPostgresArray()) {
    return MapRows(call, [&](KernelScope& scope, Variant value) -> std::optional<Text> {
      if (value.kind() == VariantKind::kString) return value.string();
      if (value.is_null()) return std::nullopt;
      text.clear();
      AppendAsText(value, settings, text);
      return scope.Keep(text);
    });
  }
  return MapRows(call, [&](KernelScope& scope, Rest value) -> std::optional<Text> {
    if (value.values[0].IsNull(value.row)) return std::nullopt;
    text.clear();
    AppendCastText(value.values[0], value.row, scope.zone(), text);
    return scope.Keep(text);
  });
}

Vector ToTexts(const KernelCall& call) {
  if (call.result_type.length == 0) return ToUnlimitedTexts(call);
  return ConvertVia(ToUnlimitedTexts(call).WithType(TypeId::kText), call.result_type, call);
}

Vector ToBinaries(const KernelCall& call) {
  const auto fit = [limit = call.result_type.length](Text bytes) {
    return limit == 0 || bytes.size() <= limit ? std::optional(bytes) : std::nullopt;
  };
  if (call.arguments[0].type().id == TypeId::kBinary) return MapRows(call, fit);
  const auto from_hex = [&](KernelScope& scope, Text hex) {
    const std::optional<std::string> bytes = ParseHex(hex);
    return bytes ? fit(scope.Keep(*bytes)) : std::nullopt;
  };
  if (call.arguments[0].type().id == TypeId::kText) return MapRows(call, from_hex);
  return MapRows(call, [&](KernelScope& scope, Variant value) -> std::optional<Text> {
    if (value.kind() == VariantKind::kBinary) return fit(value.string());
    return value.kind() == VariantKind::kString ? from_hex(scope, value.string()) : std::nullopt;
  });
}

std::optional<Moment> SinceEpochInNanos(std::optional<Int128> count) {
  return count ? Moment::SinceEpochInNanos(*count) : std::nullopt;
}

std::optional<Moment> SinceEpoch(Decimal seconds) {
  if (seconds.scale > 6) return SinceEpochInNanos(Rescale(seconds, 9));
  const std::optional<Int128> micros = Rescale(seconds, 6);
  return micros ? Moment::SinceEpoch(*micros) : std::nullopt;
}

std::optional<Moment> InZone(std::optional<Moment> moment, const TimeZone& zone) {
  return moment ? std::optional(moment->In(zone)) : std::nullopt;
}

std::optional<Moment> VariantToMoment(Variant value, TypeId target, const TimeSettings& settings) {
  if (value.kind() == VariantKind::kString) return settings.Parse(value.string(), target);
  if (const std::optional<TypeId> source = value.moment_type()) {
    if (!CanCast(*source, target)) return std::nullopt;
    return Moment::Load(*source, value.stored_moment(), settings.zone());
  }
  const bool is_whole = value.kind() == VariantKind::kNumber && value.number().scale == 0;
  const std::optional<Moment> moment = is_whole
                                           ? Moment::SinceEpochInAnyUnit(value.number().unscaled)
                                           : SinceEpochInNanos(VariantToNumber(value, 9));
  return Type(target).IsTimestamp() ? InZone(moment, settings.zone()) : moment;
}

Vector ToMoments(const KernelCall& call) {
  const TypeId source = call.arguments[0].type().id;
  if (IsMoment(source)) return MapRows(call, [](Moment value) { return value; });
  const TimeSettings& settings = call.context.time_settings();
  const TypeId target = call.result_type.id;
  const auto with_offset = [&](std::optional<Moment> moment) {
    return target == TypeId::kTimestampTz ? InZone(moment, settings.zone()) : moment;
  };
  if (source == TypeId::kNumber) {
    return MapRows(call, [&](Decimal seconds) { return with_offset(SinceEpoch(seconds)); });
  }
  if (source == TypeId::kFloat) {
    return MapRows(call, [&](double seconds) {
      return with_offset(SinceEpochInNanos(FloatToDecimal(seconds, 9)));
    });
  }
  if (source == TypeId::kText) {
    return MapRows(call, [&](Text text) { return settings.Parse(text, target); });
  }
  return MapRows(call, [&](Variant value) { return VariantToMoment(value, target, settings); });
}

Vector ToVariants(const KernelCall& call) {
  return MapRows(call, [](KernelScope& scope, Rest value) {
    scope.StartVariant().AddValue(value.values[0], value.row);
    return scope.KeepVariant();
  });
}

Vector ToArrays(const KernelCall& call) {
  if (!call.arguments[0].type().IsSemiStructured()) {
    return ConvertVia(ToVariants(call).WithType(TypeId::kVariant), TypeId::kArray, call);
  }
  return MapRows(call, [](KernelScope& scope, Variant value) {
    if (value.is_array()) return value;
    if (value.is_null()) return Variant();
    return scope.KeepArray([&](VariantBuilder& builder) { builder.Add(value); });
  });
}

Vector CastOrThrow(const KernelCall& call) {
  const Vector& source = call.arguments[0];
  if (IsWidening(source.type(), call.result_type)) return source.WithType(call.result_type);
  Vector result = ConvertValues(call);
  if (result.nulls() == nullptr) return result;
  const bool is_variant = source.type().IsSemiStructured();
  for (size_t row = 0; row < call.rows; ++row) {
    if (!result.IsNull(row) || source.IsNull(row)) continue;
    if (is_variant && Variant(source.Get<Text>(row)).is_null()) continue;
    throw CastError(source, row, call.result_type, call.context.time_settings());
  }
  return result;
}

// The casts of PostgreSQL's arrays and named oids that differ from those of what holds them. Null
// for any other.
ExprPtr TryMakePostgresCast(const ExprPtr& operand, Type target) {
  const Type source = operand->type;
  const Function look_up{.name = "cast", .volatility = Volatility::kSession};
  if (target.IsPostgresArray() && source.id != TypeId::kNull) {
    return MakeCastToPostgresArray(operand, target);
  }
  if (target.IsNamedOid() && source.id == TypeId::kText) {
    return MakeRowCall(look_up, target, {operand}, [target](KernelScope& scope, Text name) {
      return scope.call().context.OidOfName(target.flavor, name);
    });
  }
  if (!source.IsNamedOid() || target.id != TypeId::kText) return nullptr;
  const auto name_of = [source](KernelScope& scope, int64_t oid) {
    return scope.call().context.NameOfOid(source.flavor, oid);
  };
  return MakeCast(MakeRowCall(look_up, TypeId::kText, {operand}, name_of), target);
}

// PostgreSQL's text of a FLOAT reads back as the same number.
ExprPtr MakeShortestText(ExprPtr number) {
  return MakeRowCall({.name = "cast", .detail = "postgres"}, TypeId::kText, {std::move(number)},
                     [](double value) { return FloatToText(value); });
}

// PostgreSQL's explicit cast to VARCHAR(n) cuts what is too long.
ExprPtr MakeTruncatingCast(ExprPtr operand, Type target) {
  return MakeRowCall({.name = "cast", .detail = "postgres"}, target,
                     {MakeCast(std::move(operand), TypeId::kText)},
                     [target](Text text) { return FirstCharacters(text, target.length); });
}

}  // namespace

Vector ConvertValues(const KernelCall& call) {
  const Vector& source = call.arguments[0];
  const Type target = call.result_type;
  if (source.type().id == TypeId::kNull) return Vector::Constant(Value::Null(target), call.rows);
  if (IsWidening(source.type(), target)) return source.WithType(target);
  const bool has_format =
      IsMoment(target.id) && call.context.time_settings().InputFormat(target.id) != nullptr;
  if (source.type().id == TypeId::kText && !target.IsSemiStructured() &&
      target.id != TypeId::kBinary && !has_format) {
    return ParseValues(source, target, call.context.time_zone());
  }
  switch (target.id) {
    case TypeId::kBoolean:
      return ToBooleans(call);
    case TypeId::kNumber:
      return ToNumbers(call);
    case TypeId::kFloat:
      return ToFloats(call);
    case TypeId::kText:
      return ToTexts(call);
    case TypeId::kBinary:
      return ToBinaries(call);
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestampNtz:
    case TypeId::kTimestampLtz:
    case TypeId::kTimestampTz:
      return ToMoments(call);
    case TypeId::kInterval:
      return ConvertVia(ConvertVia(source, TypeId::kText, call), target, call);
    case TypeId::kVariant:
      return ToVariants(call);
    case TypeId::kObject:
      return MapRows(call, [](Variant value) { return value.is_object() ? value : Variant(); });
    case TypeId::kArray:
      return ToArrays(call);
    case TypeId::kNull:
    case TypeId::kRowId:
      break;
  }
  FRESHET_UNREACHABLE();
}

SqlError CastError(const Vector& values, size_t row, Type target, const TimeSettings& settings) {
  std::string text;
  AppendCastText(values, row, settings.zone(), text);
  if (target.IsSemiStructured()) {
    return {SqlState::kInvalidText, Concat("value ", QuotedValue(text), " is not an OBJECT")};
  }
  if (values.type().IsNumeric() && target.id != TypeId::kText) {
    return {target.IsNumeric() ? SqlState::kNumericOutOfRange : SqlState::kDatetimeOverflow,
            Concat("value ", text, " is out of range for ", target.ToString())};
  }
  SqlError error = ParseError(text, target);
  if (IsMoment(target.id) && settings.InputFormat(target.id) != nullptr) {
    error.Hint("An input format is set. SHOW PARAMETERS LIKE '%INPUT_FORMAT' shows it.");
  }
  return error;
}

ExprPtr MakeCast(ExprPtr operand, Type target, CastKind kind, Dialect dialect) {
  const Type source = operand->type;
  if (source == target) return operand;
  if (!CanCast(source, target, kind)) {
    SqlError error(
        kind == CastKind::kImplicit ? SqlState::kDatatypeMismatch : SqlState::kCannotCast,
        Concat("cannot convert ", source.ToString(), " to ", target.ToString()));
    if (source.id == TypeId::kText && target.IsSemiStructured()) {
      error.Hint("Use PARSE_JSON to read text as JSON.");
    } else if (CanCast(source, target, CastKind::kExplicit)) {
      error.Hint("This conversion needs an explicit cast.");
    }
    throw error;
  }
  if (ExprPtr cast = TryMakePostgresCast(operand, target)) {
    if (kind == CastKind::kTry) throw Unsupported("TRY_CAST to " + target.ToString());
    return cast;
  }
  if (kind == CastKind::kTry) {
    return MakeCall({.name = "try_cast", .kernel = ConvertValues}, target, {std::move(operand)});
  }
  if (kind == CastKind::kExplicit && dialect == Dialect::kPostgres && target.id == TypeId::kText) {
    if (source.id == TypeId::kFloat) operand = MakeShortestText(std::move(operand));
    if (target.length != 0) return MakeTruncatingCast(std::move(operand), target);
    if (operand->type == target) return operand;
  }
  return MakeCall({.name = "cast", .kernel = CastOrThrow}, target, {std::move(operand)});
}

}  // namespace freshet
