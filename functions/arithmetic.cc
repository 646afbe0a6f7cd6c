// The operators on numbers. An operation on NUMBERs first runs over the whole batch in 64 bits, and
// is done again in 128 only if some row overflowed.
#include "functions/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "functions/arguments.h"
#include "functions/families.h"
#include "functions/operators.h"
#include "functions/vectorize.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr int kLongScale = 12;  // Products and quotients stop gaining decimals here.

// Each of these stores its result and returns whether it overflowed.
constexpr auto kAdd = [](auto a, auto b, auto* out) { return __builtin_add_overflow(a, b, out); };
constexpr auto kSubtract = [](auto a, auto b, auto* out) {
  return __builtin_sub_overflow(a, b, out);
};
constexpr auto kMultiply = [](auto a, auto b, auto* out) {
  return __builtin_mul_overflow(a, b, out);
};

int LeadingDigits(Type type) { return type.precision - type.scale; }

SqlError OperationOutOfRange(Decimal a, std::string_view op, Decimal b) {
  return NumberOutOfRange(Concat(DecimalToText(a), " ", op, " ", DecimalToText(b)));
}

template <typename Operation>
std::optional<Vector> TryNarrow(const KernelCall& call, Operation operation) {
  if (call.arguments[0].physical() != Physical::kInt64 ||
      call.arguments[1].physical() != Physical::kInt64) {
    return std::nullopt;
  }
  const Vector left = call.arguments[0].Flatten();
  const bool is_constant = call.arguments[1].is_constant();
  const Vector right = is_constant ? call.arguments[1] : call.arguments[1].Flatten();
  Vector result = Vector::Allocate(call.result_type, call.rows);
  const auto* a = left.data<int64_t>();
  const auto* b = right.data<int64_t>();
  auto* out = result.mutable_data<int64_t>();
  const size_t step = is_constant ? 0 : 1;
  bool overflows = false;
  for (size_t row = 0, rows = call.rows; row < rows; ++row) {
    overflows |= operation(a[row], b[row * step], &out[row]);
  }
  if (overflows) return std::nullopt;
  PropagateNulls(left, result);
  PropagateNulls(right, result);
  return result;
}

// An operation on unscaled values whose result needs no rounding.
template <typename Operation>
ExprPtr MakeExact(std::string_view op, Type type, ExprPtr left, ExprPtr right,
                  Operation operation) {
  const auto kernel = [op = std::string(op), operation](const KernelCall& call) {
    if (std::optional<Vector> result = TryNarrow(call, operation)) return *std::move(result);
    return MapRows(call, [&](Decimal a, Decimal b) {
      Int128 result = 0;
      if (operation(a.unscaled, b.unscaled, &result) || !FitsPrecision(result)) {
        throw OperationOutOfRange(a, op, b);
      }
      return result;
    });
  };
  return MakeCall({.name = std::string(op), .kernel = kernel}, type,
                  {std::move(left), std::move(right)});
}

// The result of + - * % is an integer for clients if both operands are.
Type ResultType(int leading_digits, int scale, const Expr& left, const Expr& right) {
  Type type = CappedNumber(leading_digits, scale);
  type.is_integer = left.type.is_integer && right.type.is_integer;
  return type;
}

ExprPtr AtScale(ExprPtr operand, int scale) {
  if (operand->type.scale == scale) return operand;
  const Type type = CappedNumber(LeadingDigits(operand->type), scale);
  return MakeCast(std::move(operand), type);
}

// Multiplying by the divisor's reciprocal is much quicker than dividing. The quotient that it gives
// may be one too small.
auto RemainderBy(uint64_t divisor) {
  return [divisor, reciprocal = UINT64_MAX / divisor](int64_t a, int64_t /*b*/, int64_t* out) {
    const uint64_t magnitude = a < 0 ? -static_cast<uint64_t>(a) : a;
    uint64_t rest =
        magnitude - static_cast<uint64_t>(UInt128{magnitude} * reciprocal >> 64) * divisor;
    rest -= rest >= divisor ? divisor : 0;
    *out = static_cast<int64_t>(a < 0 ? -rest : rest);
    return false;
  };
}

Vector Remainders(const KernelCall& call) {
  const Vector& divisors = call.arguments[1];
  if (call.rows > 0 && divisors.is_constant() && !divisors.IsNull(0) &&
      divisors.physical() == Physical::kInt64 && divisors.Get<int64_t>(0) > 0) {
    if (auto result = TryNarrow(call, RemainderBy(divisors.Get<int64_t>(0)))) return *result;
  }
  return MapRows(call, [](Int128 a, Int128 b) -> Int128 {
    if (b == 0) throw DivisionByZero();
    if (b < 0 || !FitsInt64(a) || !FitsInt64(b)) return a % b;
    return static_cast<int64_t>(a) % static_cast<int64_t>(b);
  });
}

ExprPtr MakeSumOrRemainder(std::string_view op, ExprPtr left, ExprPtr right) {
  const int scale = std::max(left->type.scale, right->type.scale);
  const int leading = std::max(LeadingDigits(left->type), LeadingDigits(right->type));
  const Type type = ResultType(leading + (op == "%" ? 0 : 1), scale, *left, *right);
  left = AtScale(std::move(left), scale);
  right = AtScale(std::move(right), scale);
  if (op == "+") return MakeExact(op, type, left, right, kAdd);
  if (op == "-") return MakeExact(op, type, left, right, kSubtract);
  return MakeCall({.name = "%", .kernel = Remainders}, type, {left, right});
}

ExprPtr MakeProduct(ExprPtr left, ExprPtr right) {
  const Type a = left->type;
  const Type b = right->type;
  const int scale = std::min(a.scale + b.scale, std::max<int>({a.scale, b.scale, kLongScale}));
  const Type type = ResultType(LeadingDigits(a) + LeadingDigits(b), scale, *left, *right);
  if (scale == a.scale + b.scale) return MakeExact("*", type, left, right, kMultiply);
  return MakeRowCall({.name = "*"}, type, {left, right}, [scale](Decimal x, Decimal y) {
    const auto product = ScaledProduct(x.unscaled, y.unscaled, x.scale + y.scale - scale);
    if (!product) throw OperationOutOfRange(x, "*", y);
    return *product;
  });
}

// Rounds a half away from zero. It leaves a divisor that is not positive to the wide way.
auto QuotientAfterScaling(int64_t factor) {
  return [factor](int64_t a, int64_t b, int64_t* out) {
    if (b <= 0 || __builtin_mul_overflow(a, factor, &a)) return true;
    const int64_t rest = std::abs(a % b);
    *out = a / b + (rest < b - rest ? 0 : (a < 0 ? -1 : 1));
    return false;
  };
}

Vector Quotients(const KernelCall& call) {
  const int scale = call.result_type.scale;
  const int digits = scale - call.arguments[0].type().scale + call.arguments[1].type().scale;
  if (digits <= std::numeric_limits<int64_t>::digits10) {
    const auto factor = static_cast<int64_t>(kPowersOfTen[digits]);
    if (auto result = TryNarrow(call, QuotientAfterScaling(factor))) return *result;
  }
  return MapRows(call, [scale](Decimal a, Decimal b) { return DivideDecimals(a, b, scale); });
}

ExprPtr MakeQuotient(ExprPtr left, ExprPtr right, Dialect dialect) {
  if (dialect == Dialect::kPostgres && left->type.is_integer && right->type.is_integer) {
    return MakeRowCall({.name = "/", .detail = DialectDetail(dialect)}, left->type, {left, right},
                       [](Int128 a, Int128 b) {
                         if (b == 0) throw DivisionByZero();
                         return a / b;
                       });
  }
  const Type type = QuotientType(left->type, right->type);
  return MakeCall({.name = "/", .kernel = Quotients}, type, {left, right});
}

ExprPtr MakeFloatArithmetic(std::string_view op, ExprPtr left, ExprPtr right) {
  const auto call = [&](const auto& body) {
    return MakeRowCall({.name = std::string(op)}, TypeId::kFloat,
                       {MakeCast(left, TypeId::kFloat), MakeCast(right, TypeId::kFloat)}, body);
  };
  if (op == "+") return call([](double a, double b) { return a + b; });
  if (op == "-") return call([](double a, double b) { return a - b; });
  if (op == "*") return call([](double a, double b) { return a * b; });
  return call([is_quotient = op == "/"](double a, double b) {
    if (b == 0) throw DivisionByZero();
    return is_quotient ? a / b : std::fmod(a, b);
  });
}

bool IsTemporal(Type type) { return IsMoment(type.id) || type.id == TypeId::kInterval; }

bool ComputesAsFloat(Type type) { return type.id == TypeId::kFloat || type.id == TypeId::kVariant; }

ExprPtr MakeBinary(std::string_view op, ExprPtr left, ExprPtr right, Dialect dialect) {
  if (IsTemporal(left->type) || IsTemporal(right->type)) {
    return MakeTimeArithmetic(op, std::move(left), std::move(right), dialect);
  }
  const bool are_texts = left->type.id == TypeId::kText && right->type.id == TypeId::kText;
  if (are_texts || ComputesAsFloat(left->type) || ComputesAsFloat(right->type)) {
    return MakeFloatArithmetic(op, std::move(left), std::move(right));
  }
  left = CastToNumeric(std::move(left));
  right = CastToNumeric(std::move(right));
  if (op == "*") return MakeProduct(std::move(left), std::move(right));
  if (op == "/") return MakeQuotient(std::move(left), std::move(right), dialect);
  return MakeSumOrRemainder(op, std::move(left), std::move(right));
}

ExprPtr MakeNegation(ExprPtr operand) {
  const Type type = operand->type;
  const auto call = [&](const auto& body) {
    return MakeRowCall({.name = "-"}, type, {operand}, body);
  };
  if (type.id == TypeId::kInterval) return call([](Interval value) { return -value; });
  if (type.id == TypeId::kFloat) return call([](double value) { return -value; });
  if (operand->constant.is_null()) return call([](Int128 value) { return -value; });
  return MakeConstant(Value::Of(type, -operand->constant.Get<Int128>()));
}

ExprPtr BindOperator(const CallSite& call) {
  RequireArguments(call, call.name == "+" || call.name == "-" ? 1 : 2, 2);
  ExprPtr first = call.arguments[0];
  if (call.arguments.size() == 2) {
    return MakeBinary(call.name, first, call.arguments[1], call.dialect);
  }
  if (first->type.id != TypeId::kInterval) first = CastToNumericOrFloat(first);
  return call.name == "-" ? MakeNegation(first) : first;
}

}  // namespace

Type CappedNumber(int leading_digits, int scale) {
  return Type::Number(std::clamp(leading_digits + scale, 1, kMaxPrecision), scale);
}

Type QuotientType(Type dividend, Type divisor) {
  const int scale = std::max<int>(dividend.scale, std::min(dividend.scale + 6, kLongScale));
  return CappedNumber(LeadingDigits(dividend) + divisor.scale, scale);
}

Int128 DivideDecimals(Decimal dividend, Decimal divisor, int scale) {
  if (divisor.unscaled == 0) throw DivisionByZero();
  const std::optional<Int128> quotient =
      ScaledQuotient(dividend.unscaled, divisor.unscaled, scale - dividend.scale + divisor.scale);
  if (!quotient) throw OperationOutOfRange(dividend, "/", divisor);
  return *quotient;
}

SqlError DivisionByZero() { return {SqlState::kDivisionByZero, "division by zero"}; }

SqlError NumberOutOfRange(std::string_view what) {
  return {SqlState::kNumericOutOfRange,
          Concat(what, " is out of range: a number has at most ", kMaxPrecision, " digits")};
}

ExprPtr MakeArithmetic(std::string_view op, ExprPtr left, ExprPtr right) {
  return MakeBinary(op, std::move(left), std::move(right), Dialect::kSnowflake);
}

void RegisterArithmetic(FunctionRegistry& registry) {
  for (const char* op : {"+", "-", "*", "/", "%"}) registry.AddScalar(op, BindOperator);
  registry.AddAliases("%", {"mod"});
}

}  // namespace freshet
