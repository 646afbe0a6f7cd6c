// Arithmetic and rounding. Powers, logarithms and trigonometry are left out, because Java's results
// may differ from the C library's in the last digit.
#include "functions/operators.h"
#include "lake/warehouses/trino/expressions.h"
#include "lake/warehouses/trino/values.h"
#include "types/decimal.h"
#include "types/strings.h"

namespace freshet::trino {
namespace {

Sql PrintFloatOperator(const Call& call) {
  const std::string plain = Concat("($0 ", call.name(), " $1)");
  if (call.name() != "/" && call.name() != "%") return call.Fill(plain);
  const std::string failure =
      Failure(SqlState::kDivisionByZero, "division by zero", TypeId::kFloat);
  return call.Fill(Concat("IF($1 = 0e0 AND $0 IS NOT NULL, ", failure, ", ", plain, ")"));
}

Sql PrintOperator(const Call& call) {
  if (!call.type(0).IsNumeric()) return PrintTimeArithmetic(call);
  if (call.expr.arguments.size() == 1) return call.Fill("(- $0)");
  if (call.expr.type.id == TypeId::kFloat) return PrintFloatOperator(call);
  call.printer.NoteArithmetic();
  if (call.name() == "*" && call.type(0).scale + call.type(1).scale > kMaxPrecision) {
    return std::nullopt;
  }
  if (call.name() != "/") return call.Fill(Concat("($0 ", call.name(), " $1)"));
  // PostgreSQL's division of integers drops the remainder.
  if (!call.detail().empty()) return call.Fill("(($0 - $0 % $1) / $1)");
  return call.Fill(call.printer.Quotient("$0", "$1", call.type(1).scale, call.expr.type));
}

Sql PrintSafeDivision(const Call& call) {
  return call.printer.PrintComposite(call.expr.arguments, [&](const std::vector<ExprPtr>& inputs) {
    const ExprPtr zero = MakeConstant(Value::Of(Type::Integer(1), 0));
    std::vector<ExprPtr> reasons = {MakeComparison("=", inputs[1], zero)};
    if (call.name() == "div0null") reasons.push_back(MakeIsNull(inputs[1]));
    return MakeCase({MakeIsNull(inputs[0]), MakeConstant(Value()), MakeOr(std::move(reasons)), zero,
                     MakeArithmetic("/", inputs[0], inputs[1])});
  });
}

Sql PrintFloatRounding(const Call& call, Int128 places) {
  constexpr int kLargestExactPower = 22;
  if (call.name() == "round" && places >= 0 && places <= kLargestExactPower) {
    const std::string factor = Concat("1e", static_cast<int>(places));
    return call.Fill(Concat("IF(abs($0 * ", factor, ") < 4503599627370496e0, round($0 * ", factor,
                            ") / ", factor, ", $0)"));
  }
  if (places != 0) return std::nullopt;
  return call.Fill(call.name() == "trunc" ? "(truncate($0) + 0e0)" : call.name() + "($0)");
}

// By the remainder, which is exact, and has the sign of the value.
Sql PrintRounding(const Call& call) {
  const std::optional<Value> given = call.constant(1);
  if (!given || !call.detail().empty()) return std::nullopt;
  const auto places = given->Get<Int128>();
  if (call.expr.type.id == TypeId::kFloat) return PrintFloatRounding(call, places);
  // The cast that follows rounds half away from zero.
  if (places >= call.type(0).scale) return call.Fill("$0");
  if (call.name() == "round" && places == call.expr.type.scale) return call.Fill("$0");
  if (places <= -kMaxPrecision) return std::nullopt;
  call.printer.NoteArithmetic();
  const Decimal step = places < 0 ? Decimal{kPowersOfTen[static_cast<size_t>(-places)]}
                                  : Decimal{1, static_cast<int>(places)};
  const std::string unit = Concat("DECIMAL '", DecimalToText(step), "'");
  const std::string rest = "$0 % " + unit;
  std::string goes_on = "FALSE";
  if (call.name() == "round") goes_on = Concat("abs(", rest, ") * DECIMAL '2' >= ", unit);
  if (call.name() == "ceil") goes_on = rest + " > 0";
  if (call.name() == "floor") goes_on = rest + " < 0";
  return call.Fill(
      Concat("($0 - ", rest, " + IF(", goes_on, ", sign($0) * ", unit, ", DECIMAL '0'))"));
}

Sql PrintRoot(const Call& call) {
  const std::string failure =
      Failure(SqlState::kNumericOutOfRange, "the square root of a negative number is undefined",
              TypeId::kFloat);
  return call.Fill(Concat("IF($0 < 0e0 AND is_finite($0), ", failure, ", sqrt($0))"));
}

}  // namespace

void AddNumberRules(Rules& rules) {
  for (const char* op : {"+", "-", "*", "/", "%"}) rules[op] = PrintOperator;
  for (const char* name : {"round", "trunc", "ceil", "floor"}) rules[name] = PrintRounding;
  rules["div0"] = rules["div0null"] = PrintSafeDivision;
  rules["abs"] = rules["sign"] = [](const Call& call) { return call.Fill(call.name() + "($0)"); };
  rules["sqrt"] = PrintRoot;
}

}  // namespace freshet::trino
