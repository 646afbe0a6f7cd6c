// Exact numbers of up to 38 digits. All rounding is half away from zero, and a function that
// returns an optional gives nothing where its result would need more digits.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "types/type.h"

namespace freshet {

// The number unscaled / 10^scale.
struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;
};

inline constexpr std::array<Int128, kMaxPrecision + 1> kPowersOfTen = [] {
  std::array<Int128, kMaxPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

constexpr Int128 Magnitude(Int128 value) { return value < 0 ? -value : value; }
constexpr bool FitsPrecision(Int128 unscaled, int precision = kMaxPrecision) {
  return unscaled < kPowersOfTen[precision] && unscaled > -kPowersOfTen[precision];
}

// Requires: divisor != 0.
Int128 DivideRounding(Int128 dividend, Int128 divisor);
// The unscaled value of the same number at another scale, from 0 to 38.
std::optional<Int128> Rescale(Decimal number, int scale);
// a * b / 10^digits and a * 10^digits / b, with one rounding and no overflow on the way.
std::optional<Int128> ScaledProduct(Int128 a, Int128 b, int digits);
std::optional<Int128> ScaledQuotient(Int128 a, Int128 b, int digits);

// Negative, zero or positive.
int CompareDecimals(Decimal a, Decimal b);
Decimal WithoutTrailingZeros(Decimal number);
// The type that a literal with these digits has.
Type LiteralType(Decimal number);

// These two read a sign, digits, a fraction and an exponent, with blanks around them. The first
// rounds to a scale; the second keeps the scale as written, and never rounds.
std::optional<Int128> ParseDecimal(Text text, int scale);
std::optional<Decimal> ParseExactDecimal(Text text);
void AppendDecimal(Decimal number, std::string& out);
std::string DecimalToText(Decimal number);

double DecimalToFloat(Decimal number);
// Rounds the shortest decimal that reads back as `value`, so that 2.345 rounds up as it seems to.
std::optional<Int128> FloatToDecimal(double value, int scale);

// Also reads NaN, inf and Infinity in any case.
std::optional<double> ParseFloat(Text text);
// The shortest text that reads back as the value, as PostgreSQL writes it.
void AppendFloat(double value, std::string& out);
std::string FloatToText(double value);

}  // namespace freshet
