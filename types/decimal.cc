#include "types/decimal.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

namespace freshet {
namespace {

using Wide = boost::multiprecision::int512_t;

Wide WidePowerOfTen(int digits) { return boost::multiprecision::pow(Wide(10), digits); }

std::optional<Int128> WideQuotient(const Wide& dividend, const Wide& divisor) {
  const Wide size = (2 * abs(dividend) + abs(divisor)) / (2 * abs(divisor));
  if (size >= kPowersOfTen[kMaxPrecision]) return std::nullopt;
  const auto narrow = size.convert_to<Int128>();
  return (dividend < 0) == (divisor < 0) ? narrow : -narrow;
}

std::optional<Int128> IfItFits(Int128 value) {
  return FitsPrecision(value) ? std::optional(value) : std::nullopt;
}

template <typename T>
T DivideRoundingAs(T dividend, T divisor) {
  const T quotient = dividend / divisor;
  const Int128 remainder = Magnitude(dividend % divisor);
  if (remainder < Magnitude(divisor) - remainder) return quotient;
  return (dividend < 0) == (divisor < 0) ? quotient + 1 : quotient - 1;
}

}  // namespace

Int128 DivideRounding(Int128 dividend, Int128 divisor) {
  if (FitsPrecision(dividend, 18) && FitsPrecision(divisor, 18)) {
    return DivideRoundingAs(static_cast<int64_t>(dividend), static_cast<int64_t>(divisor));
  }
  return DivideRoundingAs(dividend, divisor);
}

std::optional<Int128> Rescale(Decimal number, int scale) {
  if (scale < number.scale) {
    return DivideRounding(number.unscaled, kPowersOfTen[number.scale - scale]);
  }
  const int digits = scale - number.scale;
  if (!FitsPrecision(number.unscaled, kMaxPrecision - digits)) return std::nullopt;
  return number.unscaled * kPowersOfTen[digits];
}

std::optional<Int128> ScaledProduct(Int128 a, Int128 b, int digits) {
  Int128 product = 0;
  if (digits > kMaxPrecision || __builtin_mul_overflow(a, b, &product) || !FitsPrecision(product)) {
    return WideQuotient(Wide(a) * Wide(b), WidePowerOfTen(digits));
  }
  return digits == 0 ? product : DivideRounding(product, kPowersOfTen[digits]);
}

std::optional<Int128> ScaledQuotient(Int128 a, Int128 b, int digits) {
  if (digits > kMaxPrecision || !FitsPrecision(a, kMaxPrecision - digits)) {
    return WideQuotient(Wide(a) * WidePowerOfTen(digits), Wide(b));
  }
  return IfItFits(DivideRounding(a * kPowersOfTen[digits], b));
}

int CompareDecimals(Decimal a, Decimal b) {
  if (a.scale > b.scale) return -CompareDecimals(b, a);
  const std::optional<Int128> aligned = Rescale(a, b.scale);
  if (!aligned) return a.unscaled < 0 ? -1 : 1;
  return int{*aligned > b.unscaled} - int{*aligned < b.unscaled};
}

Decimal WithoutTrailingZeros(Decimal number) {
  while (number.scale > 0 && number.unscaled % 10 == 0) {
    number.unscaled /= 10;
    --number.scale;
  }
  return number;
}

Type LiteralType(Decimal number) {
  int precision = std::min(number.scale + 1, kMaxPrecision);
  while (precision < kMaxPrecision && !FitsPrecision(number.unscaled, precision)) ++precision;
  return number.scale == 0 ? Type::Integer(precision) : Type::Number(precision, number.scale);
}

}  // namespace freshet
