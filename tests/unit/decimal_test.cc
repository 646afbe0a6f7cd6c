#include "types/decimal.h"

#include <bit>
#include <catch2/catch.hpp>
#include <cmath>
#include <random>

namespace freshet {
namespace {

Int128 RandomUnscaled(std::mt19937_64& random, int most_digits) {
  const UInt128 bits = UInt128{random()} << 64 | random();
  const auto size = static_cast<Int128>(bits % kPowersOfTen[1 + random() % most_digits]);
  return random() % 2 == 0 ? size : -size;
}

TEST_CASE("a decimal reads back from its text, and rounds alike from either form") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 5000; ++round) {
    const Decimal number{RandomUnscaled(random, kMaxPrecision), static_cast<int>(random() % 39)};
    const int other_scale = static_cast<int>(random() % 39);
    const std::string text = DecimalToText(number);
    CAPTURE(text, other_scale);
    REQUIRE(DecimalToText(ParseExactDecimal(text).value()) == text);
    REQUIRE((ParseDecimal(text, other_scale) == Rescale(number, other_scale)));
    REQUIRE(CompareDecimals(number, WithoutTrailingZeros(number)) == 0);
  }
}

TEST_CASE("a product undoes a quotient, even where both pass 128 bits on the way") {
  std::mt19937_64 random(2);
  for (int round = 0; round < 2000; ++round) {
    const Int128 dividend = RandomUnscaled(random, 37);
    const Int128 divisor = kPowersOfTen[29] + Magnitude(RandomUnscaled(random, 29));
    CAPTURE(DecimalToText({dividend}), DecimalToText({divisor}));
    const Int128 quotient = ScaledQuotient(dividend, divisor, 30).value();
    REQUIRE((ScaledProduct(quotient, divisor, 30) == dividend));
  }
}

TEST_CASE("a float reads back from its text") {
  std::mt19937_64 random(3);
  for (int round = 0; round < 5000; ++round) {
    const auto value = std::bit_cast<double>(random());
    if (!std::isnan(value)) REQUIRE(ParseFloat(FloatToText(value)).value() == value);
  }
}

}  // namespace
}  // namespace freshet
