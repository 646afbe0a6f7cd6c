// A digest is empty for no rows. Otherwise, with the integers of digest.h:
//
//   rows | NaNs | infinities | negative infinities | exponent | sign | digits, highest byte first
#include "functions/aggregates/exact_sums.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <iterator>
#include <limits>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "functions/aggregates/state_accumulator.h"
#include "functions/digest.h"
#include "types/simd.h"

namespace freshet {
namespace {

using BigInteger = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<256>,
                                                 boost::multiprecision::et_off>;

constexpr int kSignificandBits = 53;
constexpr int kBias = 1075;  // Of the exponent of a significand that is taken as a whole number.
constexpr int kBinBits = 32;

// digits * 2^exponent
struct Dyadic {
  BigInteger digits;
  int exponent = 0;

  Dyadic operator-() const { return {-digits, exponent}; }
  Dyadic operator*(const Dyadic& other) const {
    return {digits * other.digits, exponent + other.exponent};
  }
  Dyadic operator+(const Dyadic& other) const {
    if (digits == 0) return other;
    if (other.digits == 0) return *this;
    if (exponent < other.exponent) return other + *this;
    return {digits * (BigInteger(1) << (exponent - other.exponent)) + other.digits, other.exponent};
  }

  // The last bit says whether any was dropped, so that rounding it again to a double is right.
  long double Rounded() const {
    if (digits == 0) return 0;
    const BigInteger magnitude = abs(digits);
    const int dropped = std::max(static_cast<int>(msb(magnitude)) - 63, 0);
    auto top = static_cast<uint64_t>(magnitude >> dropped);
    if (static_cast<int>(lsb(magnitude)) < dropped) top |= 1;
    return digits.sign() * std::ldexp(static_cast<long double>(top), exponent + dropped);
  }
};

enum Tally : uint8_t { kAllRows, kNans, kInfinities, kNegativeInfinities };
using Tallies = std::array<int64_t, 4>;

struct ExactTotal {
  static ExactTotal Decode(Text digest) {
    ExactTotal total;
    if (digest.empty()) return total;
    for (int64_t& tally : total.tallies) tally = static_cast<int64_t>(TakeInteger(digest));
    total.finite.exponent = static_cast<int>(TakeInteger(digest));
    const auto sign = static_cast<int>(TakeInteger(digest));
    const auto* bytes = reinterpret_cast<const uint8_t*>(digest.data());
    if (sign != 0) import_bits(total.finite.digits, bytes, bytes + digest.size(), 8);
    total.finite.digits *= sign;
    return total;
  }

  std::string Encode() const {
    std::string digest;
    if (tallies[kAllRows] == 0) return digest;
    for (const int64_t tally : tallies) AppendInteger(tally, digest);
    const BigInteger magnitude = abs(finite.digits);
    const int zeros = magnitude == 0 ? 0 : static_cast<int>(lsb(magnitude));
    AppendInteger(magnitude == 0 ? 0 : finite.exponent + zeros, digest);
    AppendInteger(finite.digits.sign(), digest);
    if (magnitude != 0) export_bits(magnitude >> zeros, std::back_inserter(digest), 8);
    return digest;
  }

  bool IsFinite() const {
    return tallies[kNans] == 0 && tallies[kInfinities] == 0 && tallies[kNegativeInfinities] == 0;
  }
  long double Rounded() const {
    if (IsFinite()) return finite.Rounded();
    const bool rises = tallies[kInfinities] > 0;
    if (tallies[kNans] > 0 || (rises && tallies[kNegativeInfinities] > 0)) {
      return std::numeric_limits<long double>::quiet_NaN();
    }
    return (rises ? 1 : -1) * std::numeric_limits<long double>::infinity();
  }

  Tallies tallies{};
  Dyadic finite;
};

// The bounds of the exponents of some values but the zeros, as BinnedSum splits them.
struct Exponents {
  int least = 0;
  int most = 0;

  // Whether all are finite, none is subnormal, and there is any.
  bool are_usual() const { return least > -kBias && least <= most && most < 2047 - kBias; }
};

FRESHET_SIMD Exponents ExponentsOf(const double* values, size_t count) {
  int least = INT16_MAX;
  int most = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t magnitude = std::bit_cast<uint64_t>(values[i]) << 1;
    const auto biased = static_cast<int>(magnitude >> kSignificandBits);
    least = std::min(least, biased | (magnitude == 0 ? INT16_MAX : 0));
    most = std::max(most, biased);
  }
  return {least - kBias, most - kBias};
}

// Each term goes whole into the bin of its exponent, which has room for 2^42 of them. Carries
// between bins wait for the end.
class BinnedSum {
 public:
  void Add(std::span<const Vector> factors, size_t row) {
    ++tallies_[kAllRows];
    bool is_zero = false;
    for (const Vector& factor : factors) {
      const auto value = factor.Get<double>(row);
      is_zero |= value == 0;
      if (std::isfinite(value)) continue;
      ++tallies_[std::isnan(value) ? kNans : value > 0 ? kInfinities : kNegativeInfinities];
      return;
    }
    if (is_zero) return;
    const auto [digits, exponent] = Split(factors[0].Get<double>(row));
    AddProduct(digits, exponent, factors.subspan(1), row);
  }

  static size_t AddWhileEasy(std::span<BinnedSum> sums, std::span<const uint32_t> groups,
                             std::span<const Vector> factors, size_t row) {
    if (factors.size() > 2 || !factors.front().is_flat() || !factors.back().is_flat()) return row;
    if (row == 0 && AddByExponents(sums, groups, factors)) return groups.size();
    const bool* nulls = factors.front().nulls();
    const auto* x = factors.front().data<double>();
    const auto* y = factors.back().data<double>();
    for (const bool is_product = factors.size() == 2; row < groups.size(); ++row) {
      if (nulls != nullptr && nulls[row]) continue;
      BinnedSum& sum = sums[groups[row]];
      if (!(is_product ? sum.TryAdd(x[row], y[row]) : sum.TryAdd(x[row]))) break;
      ++sum.tallies_[kAllRows];
    }
    return row;
  }

  void Merge(const BinnedSum& other) {
    for (size_t i = 0; i < tallies_.size(); ++i) tallies_[i] += other.tallies_[i];
    for (int i = 0; i < std::ssize(other.bins_); ++i) Bin(other.first_bin_ + i) += other.bins_[i];
  }

  size_t bytes() const { return bins_.size() > kInlineBins ? bins_.size() * sizeof(Int128) : 0; }

  Value ToDigest() const {
    ExactTotal total{tallies_, {0, first_bin_ * kBinBits}};
    for (auto bin = bins_.rbegin(); bin != bins_.rend(); ++bin) {
      total.finite.digits = total.finite.digits * (int64_t{1} << kBinBits) + BigInteger(*bin);
    }
    return Value::Of(TypeId::kBinary, total.Encode());
  }

 private:
  static constexpr size_t kInlineBins = 2;

  // The digits and the exponent of a finite value.
  static std::pair<int64_t, int> Split(double value) {
    constexpr int64_t kLeadingOne = int64_t{1} << (kSignificandBits - 1);
    const auto bits = std::bit_cast<int64_t>(value);
    const auto biased = static_cast<int>((bits & INT64_MAX) / kLeadingOne);
    const int64_t digits = (bits & (kLeadingOne - 1)) | (biased == 0 ? 0 : kLeadingOne);
    return {bits < 0 ? -digits : digits, std::max(biased, 1) - kBias};
  }

  static Int128 Term(int64_t digits, int exponent) {
    return Int128{digits} * (int64_t{1} << (exponent & (kBinBits - 1)));
  }
  static int BinOf(int exponent) { return exponent >> std::countr_zero(unsigned{kBinBits}); }
  size_t PositionOf(int exponent) const { return BinOf(exponent) - first_bin_; }

  // Where the groups are few and the values of like size, it first totals the terms of each group
  // and exponent, which needs no shifts. Otherwise it does nothing, and returns false.
  [[gnu::flatten]] static bool AddByExponents(std::span<BinnedSum> sums,
                                              std::span<const uint32_t> groups,
                                              std::span<const Vector> factors) {
    constexpr size_t kLeastRowsPerTotal = 4;
    const size_t rows = groups.size();
    if (kLeastRowsPerTotal * sums.size() > rows || rows > kBatchRows) return false;
    const bool is_product = factors.size() == 2;
    const auto* x = factors.front().data<double>();
    const auto* y = factors.back().data<double>();
    const Exponents of_x = ExponentsOf(x, rows);
    const Exponents of_y = !is_product ? Exponents{0, 0} : x == y ? of_x : ExponentsOf(y, rows);
    const int least = of_x.least + of_y.least;
    const int width = of_x.most + of_y.most - least + 1;
    if (!of_x.are_usual() || (is_product && !of_y.are_usual())) return false;
    if (kLeastRowsPerTotal * sums.size() * width > rows) return false;

    std::vector<Int128> totals(sums.size() * width);
    const auto total_all = [&, nulls = factors.front().nulls()](auto term_of) {
      for (size_t row = 0; row < rows; ++row) {
        if (nulls != nullptr && nulls[row]) continue;
        const auto [digits, exponent] = term_of(row);
        // That of a zero lies below the others.
        totals[groups[row] * width + std::max(exponent - least, 0)] += digits;
        ++sums[groups[row]].tallies_[kAllRows];
      }
    };
    if (is_product) {
      total_all([x, y](size_t row) { return Product(Split(x[row]), Split(y[row])); });
    } else {
      total_all([x](size_t row) { return Split(x[row]); });
    }
    for (size_t i = 0; i < totals.size(); ++i) {
      sums[i / width].AddWide(totals[i], least + static_cast<int>(i % width));
    }
    return true;
  }

  void AddWide(Int128 digits, int exponent) {
    for (; digits != 0; exponent += kSignificandBits) {
      const Int128 rest = digits % (Int128{1} << kSignificandBits);
      Bin(BinOf(exponent)) += Term(static_cast<int64_t>(rest), exponent);
      digits /= Int128{1} << kSignificandBits;
    }
  }

  static std::pair<Int128, int> Product(std::pair<int64_t, int> x, std::pair<int64_t, int> y) {
    return {Int128{x.first} * y.first, x.second + y.second};
  }

  // These two do nothing, and return false, for a value that is not finite or needs another bin.
  bool TryAdd(double x) {
    if (!std::isfinite(x)) return false;
    const auto [digits, exponent] = Split(x);
    if (PositionOf(exponent) >= bins_.size()) return digits == 0;
    bins_[PositionOf(exponent)] += Term(digits, exponent);
    return true;
  }
  bool TryAdd(double x, double y) {
    if (!std::isfinite(x) || !std::isfinite(y)) return false;
    const auto [x_digits, x_exponent] = Split(x);
    const auto [y_digits, y_exponent] = Split(y);
    const Int128 product = Int128{x_digits} * y_digits;
    const int low = x_exponent + y_exponent;
    const int high = low + kSignificandBits;
    const std::span<Int128> bins(bins_.data(), bins_.size());
    const size_t low_bin = PositionOf(low);
    const size_t high_bin = PositionOf(high);
    if (low_bin >= bins.size() || high_bin >= bins.size()) return product == 0;
    constexpr int64_t kLowBits = (int64_t{1} << kSignificandBits) - 1;
    bins[low_bin] += Term(static_cast<int64_t>(product) & kLowBits, low);
    bins[high_bin] += Term(static_cast<int64_t>(product >> kSignificandBits), high);
    return true;
  }

  void AddProduct(int64_t digits, int exponent, std::span<const Vector> factors, size_t row) {
    if (factors.empty()) {
      Bin(BinOf(exponent)) += Term(digits, exponent);
      return;
    }
    const auto [other_digits, other_exponent] = Split(factors[0].Get<double>(row));
    const Int128 product = Int128{digits} * other_digits;
    const Int128 high = product >> kSignificandBits;
    exponent += other_exponent;
    AddProduct(static_cast<int64_t>(high), exponent + kSignificandBits, factors.subspan(1), row);
    AddProduct(static_cast<int64_t>(product - (high << kSignificandBits)), exponent,
               factors.subspan(1), row);
  }

  Int128& Bin(int number) {
    if (bins_.empty()) first_bin_ = number;
    if (number < first_bin_) {
      bins_.insert(bins_.begin(), static_cast<size_t>(first_bin_ - number), Int128{0});
      first_bin_ = number;
    }
    const size_t position = number - first_bin_;
    if (position >= bins_.size()) bins_.resize(position + 1);
    return bins_[position];
  }

  Tallies tallies_{};
  int first_bin_ = 0;
  absl::InlinedVector<Int128, kInlineBins> bins_;
};

std::optional<std::string> FollowExactSum(Text stored, Text gained, Text lost) {
  ExactTotal total = ExactTotal::Decode(stored);
  const ExactTotal more = ExactTotal::Decode(gained);
  const ExactTotal less = ExactTotal::Decode(lost);
  for (size_t i = 0; i < total.tallies.size(); ++i) {
    total.tallies[i] += more.tallies[i] - less.tallies[i];
  }
  total.finite = total.finite + more.finite + -less.finite;
  return total.Encode();
}

}  // namespace

BoundAggregate MakeExactSum(std::vector<ExprPtr> factors) {
  AggregateFunction function{.name = "exact_sum",
                             .result_type = TypeId::kBinary,
                             .algebra = AggregateFunction::Algebra::kDigest};
  function.digest = std::make_shared<const Digest>(Digest{
      MakeStateAggregate<BinnedSum>(function, {}, &BinnedSum::ToDigest).function, FollowExactSum});
  return MakeStateAggregate<BinnedSum>(function, std::move(factors), &BinnedSum::ToDigest);
}

int64_t CountOfSum(Text sum) { return sum.empty() ? 0 : static_cast<int64_t>(TakeInteger(sum)); }

double TotalOfSum(Text sum) { return static_cast<double>(ExactTotal::Decode(sum).Rounded()); }

double MeanOfSum(Text sum) {
  return static_cast<double>(ExactTotal::Decode(sum).Rounded() / CountOfSum(sum));
}

double CentralProduct(Text x, Text y, Text xy) {
  const ExactTotal products = ExactTotal::Decode(xy);
  if (!products.IsFinite()) return std::numeric_limits<double>::quiet_NaN();
  const int64_t count = products.tallies[kAllRows];
  const Dyadic scaled = products.finite * Dyadic{count} +
                        -(ExactTotal::Decode(x).finite * ExactTotal::Decode(y).finite);
  return static_cast<double>(scaled.Rounded() / count);
}

// The binomial theorem for (count * x - sum)^n, by Horner's rule.
double CentralPower(std::span<const Text> powers) {
  const ExactTotal first = ExactTotal::Decode(powers[0]);
  if (!first.IsFinite()) return std::numeric_limits<double>::quiet_NaN();
  const Dyadic count{first.tallies[kAllRows]};
  const int64_t degree = std::ssize(powers);
  Dyadic scaled = count;
  Dyadic scale{1};
  for (int64_t power = 1, ways = degree; power <= degree; ++power) {
    scale = scale * count;
    scaled = scaled * -first.finite +
             Dyadic{ways} * scale * ExactTotal::Decode(powers[power - 1]).finite;
    ways = ways * (degree - power) / (power + 1);
  }
  return static_cast<double>(scaled.Rounded() / scale.Rounded());
}

}  // namespace freshet
