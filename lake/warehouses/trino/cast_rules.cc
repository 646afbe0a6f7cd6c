// CAST and TRY_CAST. Trino reads text only in the plain forms on which the two systems agree, and a
// guard fails for any other that Freshet might have read.
#include "lake/warehouses/trino/expressions.h"
#include "lake/warehouses/trino/values.h"
#include "types/strings.h"

namespace freshet::trino {
namespace {

constexpr Text kPlainNumber = R"([-+]?([0-9]+\.?[0-9]*|\.[0-9]+))";
constexpr Text kPlainDate = "(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}";
constexpr Text kPlainTime = R"([0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?)";
constexpr int kExactDigits = 15;  // Of a FLOAT.

std::string IsOfForm(Text form) {
  return Concat("regexp_like($0, ", TextLiteral(Concat(R"(\A)", form, R"(\z)")), ")");
}

// `value` for text of the form.
std::string ReadingOf(Text form, Text value, Type target) {
  const std::string failure = Failure(
      SqlState::kInvalidText,
      Concat("a warehouse reads text as ", target.ToString(), " only in its plain form"), target);
  return Concat("IF(NOT ", IsOfForm(form), ", ", failure, ", ", value, ")");
}

// Trino keeps microseconds, and would round where Freshet cuts.
Sql CutToDigitsOf(Type target, const std::string& timestamp) {
  const int digits = target.fraction_digits();
  if (digits >= 6) return timestamp;
  if (digits != 0 && digits != 3) return std::nullopt;
  return Concat("date_trunc('", digits == 0 ? "second" : "millisecond", "', ", timestamp, ")");
}

Sql PatternFromText(Type target) {
  const std::string cast = CastTo("$0", target);
  if (target.id == TypeId::kNumber) return ReadingOf(kPlainNumber, cast, target);
  if (target.id == TypeId::kFloat) {
    return ReadingOf(Concat("(?=.{1,99}\\z)", kPlainNumber, "([eE][-+]?[0-9]{1,2})?"), cast,
                     target);
  }
  if (target.id == TypeId::kDate) return ReadingOf(kPlainDate, cast, target);
  if (!target.IsTimestamp()) return std::nullopt;
  return CutToDigitsOf(target, ReadingOf(Concat(kPlainDate, "([ T]", kPlainTime, ")?"),
                                         CastTo("replace($0, 'T', ' ')", target), target));
}

Sql PatternToText(Type source, const TimeSettings& settings) {
  if (source.id == TypeId::kText) return "$0";
  const bool prints_alike =
      source.id == TypeId::kNumber || source.id == TypeId::kBoolean ||
      (source.id == TypeId::kDate && settings.OutputFormat(source.id) == nullptr);
  return prints_alike ? Sql("CAST($0 AS VARCHAR)") : std::nullopt;
}

Sql PrintCastToText(const Call& call) {
  const Sql pattern = PatternToText(call.type(0), call.printer.settings());
  if (!pattern) return std::nullopt;
  const std::string text = call.Fill(*pattern);
  const Type target = call.expr.type;
  if (target.length == 0) return text;
  if (call.detail() == "postgres") return Concat("substr(", text, ", 1, ", target.length, ")");
  const std::string failure =
      Failure(SqlState::kStringTooLong, "a value is too long for " + target.ToString(), target);
  return call.printer.Fill(Concat("IF(length($0) > ", target.length, ", ", failure, ", $0)"),
                           {text});
}

Sql PatternToNumber(Type source, Type target) {
  if (source.id == TypeId::kNumber) return "$0";
  if (source.id == TypeId::kBoolean) return "CAST($0 AS INTEGER)";
  if (source.id != TypeId::kFloat) return std::nullopt;
  // Both round the digits that a FLOAT prints with, but Java prints some large ones differently.
  const std::string failure =
      Failure(SqlState::kNumericOutOfRange, "a warehouse casts a FLOAT to a NUMBER only below 1e15",
              target);
  return Concat("IF(abs($0) >= 1e", kExactDigits, ", ", failure, ", ", CastTo("$0", target), ")");
}

Sql PatternToFloat(Type source) {
  if (source.id != TypeId::kNumber && source.id != TypeId::kBoolean) return std::nullopt;
  // By way of text, a long number is rounded only once.
  return source.precision <= kExactDigits ? "CAST($0 AS DOUBLE)"
                                          : "CAST(CAST($0 AS VARCHAR) AS DOUBLE)";
}

Sql PatternOfCast(Type source, Type target) {
  if (source.id == TypeId::kText) return PatternFromText(target);
  if (target.id == TypeId::kNumber) return PatternToNumber(source, target);
  if (source.id == TypeId::kDate || source.IsTimestamp()) {
    if (target.id == TypeId::kDate) return "CAST($0 AS DATE)";
    return target.IsTimestamp() ? CutToDigitsOf(target, CastTo("$0", target)) : std::nullopt;
  }
  const bool is_as_long =
      target.length == 0 || (source.length != 0 && source.length <= target.length);
  const bool keeps_micros = target.id == TypeId::kTime && target.fraction_digits() >= 6;
  if (source.id == target.id && (is_as_long || keeps_micros)) return "$0";
  if (target.id == TypeId::kFloat) return PatternToFloat(source);
  return target.id == TypeId::kBoolean && source.IsNumeric() ? Sql("($0 <> 0)") : std::nullopt;
}

Sql PrintCast(const Call& call) {
  const Type target = call.expr.type;
  if (call.type(0).id == TypeId::kNull) return CastTo("NULL", target);
  if (target.id == TypeId::kText) return PrintCastToText(call);
  const Sql pattern = PatternOfCast(call.type(0), target);
  return pattern ? Sql(call.Fill(*pattern)) : std::nullopt;
}

// Text with no digit, or with a character that no number has, is certain to give NULL.
Sql PrintTryCast(const Call& call) {
  const Type target = call.expr.type;
  if (call.type(0).id != TypeId::kText || target.id != TypeId::kNumber) return std::nullopt;
  const std::string reading =
      ReadingOf(kPlainNumber, Concat("TRY_CAST($0 AS ", TypeName(target), ")"), target);
  return call.Fill(Concat("IF(regexp_like($0, '[0-9]') AND ",
                          IsOfForm(R"([-+.0-9eE \t\n\x0B\f\r]*)"), ", ", reading, ")"));
}

}  // namespace

void AddCastRules(Rules& rules) {
  rules["cast"] = PrintCast;
  rules["try_cast"] = PrintTryCast;
}

}  // namespace freshet::trino
