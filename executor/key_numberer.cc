#include "executor/key_numberer.h"

#include <algorithm>

#include "types/integer_bounds.h"
#include "types/keys.h"
#include "types/simd.h"

namespace freshet {
namespace {

constexpr size_t kLeastRows = 256;
constexpr size_t kMostCodes = 1 << 20;

bool HasDictionary(const Vector& part, const Vector& dictionary) {
  return !part.is_flat() && part.data<void>() == dictionary.data<void>() &&
         part.nulls() == dictionary.nulls() && part.base_size() == dictionary.size();
}

// Makes each distance from `least` the next digit of its row's code. Returns false if one is too
// far.
FRESHET_SIMD bool AddDistances(const int64_t* values, int64_t least, uint32_t count,
                               uint32_t* codes, size_t rows) {
  uint64_t outside = 0;
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t distance = static_cast<uint64_t>(values[row]) - static_cast<uint64_t>(least);
    outside |= distance >= count ? 1 : 0;
    codes[row] = codes[row] * count + static_cast<uint32_t>(distance);
  }
  return outside == 0;
}

// The same where a NULL has the digit `count`.
FRESHET_SIMD bool AddDistancesOrNulls(const int64_t* values, const uint8_t* nulls, int64_t least,
                                      uint32_t count, uint32_t* codes, size_t rows) {
  uint64_t outside = 0;
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t distance = static_cast<uint64_t>(values[row]) - static_cast<uint64_t>(least);
    outside |= (distance >= count ? 1 : 0) & (nulls[row] ^ 1);
    codes[row] =
        codes[row] * (count + 1) + (nulls[row] != 0 ? count : static_cast<uint32_t>(distance));
  }
  return outside == 0;
}

FRESHET_SIMD void AddDigits(const uint32_t* digits, uint32_t count, uint32_t* codes, size_t rows) {
  for (size_t row = 0; row < rows; ++row) codes[row] = codes[row] * count + digits[row];
}

}  // namespace

Selection KeyNumberer::Number(std::span<const Vector> key, size_t rows) {
  if (rows < kLeastRows || key.empty()) return Hashed(key, rows);
  rows_since_recoding_ += rows;
  Selection codes(rows);
  if (!Encode(key, codes) && !(Recode(key) && Encode(key, codes))) {
    last_hashed_.assign(key.begin(), key.end());
    return Hashed(key, rows);
  }

  Selection numbers(rows);
  bool has_new = false;
  for (size_t row = 0; row < rows; ++row) {
    numbers[row] = numbers_[codes[row]];
    has_new |= numbers[row] == KeyTable::kAbsent;
  }
  if (!has_new) return numbers;

  Selection new_rows;
  for (uint32_t row = 0; row < rows; ++row) {
    if (numbers[row] == KeyTable::kAbsent) new_rows.push_back(row);
  }
  const Batch fresh = Batch{{key.begin(), key.end()}, rows}.Select(new_rows);
  const Selection given = Hashed(fresh.columns, fresh.size);
  for (size_t i = 0; i < given.size(); ++i) {
    numbers[new_rows[i]] = numbers_[codes[new_rows[i]]] = given[i];
  }
  return numbers;
}

Selection KeyNumberer::Hashed(std::span<const Vector> key, size_t rows) {
  return table_.Insert(key, HashKeys(key, rows));
}

bool KeyNumberer::Encode(std::span<const Vector> key, Selection& codes) const {
  if (codings_.empty()) return false;
  std::ranges::fill(codes, 0);
  for (size_t i = 0; i < key.size(); ++i) {
    const Coding& coding = codings_[i];
    if (coding.dictionary.size() > 0) {
      if (!HasDictionary(key[i], coding.dictionary)) return false;
      if (coding.leader) {
        if (key[i].indices() != key[*coding.leader].indices()) return false;
      } else if (!key[i].is_constant()) {
        AddDigits(key[i].indices(), coding.count, codes.data(), codes.size());
      }
      continue;
    }
    if (key[i].physical() != Physical::kInt64) return false;
    if (key[i].nulls() != nullptr && !coding.has_null) return false;
    const Vector flat = key[i].Flatten();
    const auto* values = flat.data<int64_t>();
    const std::vector<uint8_t> none(coding.has_null && flat.nulls() == nullptr ? codes.size() : 0);
    const auto* nulls = none.empty() ? reinterpret_cast<const uint8_t*>(flat.nulls()) : none.data();
    const bool fits =
        coding.has_null
            ? AddDistancesOrNulls(values, nulls, coding.least, coding.count, codes.data(),
                                  codes.size())
            : AddDistances(values, coding.least, coding.count, codes.data(), codes.size());
    if (!fits) return false;
  }
  return true;
}

std::optional<KeyNumberer::Coding> KeyNumberer::CodingOf(std::span<const Vector> key,
                                                         size_t part) const {
  const Vector& values = key[part];
  for (size_t other = 0; values.indices() != nullptr && other < key.size(); ++other) {
    if (key[other].indices() != values.indices() || key[other].physical() == Physical::kInt64)
      continue;
    if (other == part) break;
    return Coding{.dictionary = values.Base(), .count = 1, .leader = other};
  }
  if (values.physical() != Physical::kInt64) {
    const bool lasts = !last_hashed_.empty() && HasDictionary(values, last_hashed_[part].Base());
    if (values.is_flat() || values.base_size() > kMostCodes ||
        (2 * values.base_size() > values.size() && !lasts)) {
      return std::nullopt;
    }
    return Coding{.dictionary = values.Base(), .count = static_cast<uint32_t>(values.base_size())};
  }
  const Vector flat = values.Flatten();
  const auto [least, most] = IntegerBounds({flat.data<int64_t>(), flat.size()});
  // With a margin for the values that these rows happen to lack.
  const Int128 margin = (Int128{most} - least) / 16;
  const Int128 count = Int128{most} - least + 1 + 2 * margin;
  if (count > kMostCodes) return std::nullopt;
  return Coding{.least = static_cast<int64_t>(least - margin),
                .count = static_cast<uint32_t>(count),
                .has_null = values.nulls() != nullptr};
}

bool KeyNumberer::Recode(std::span<const Vector> key) {
  std::vector<Coding> codings;
  size_t codes = 1;
  for (size_t i = 0; i < key.size() && codes <= kMostCodes; ++i) {
    std::optional<Coding> coding = CodingOf(key, i);
    if (!coding) return false;
    codes *= coding->count + (coding->has_null ? 1 : 0);
    codings.push_back(std::move(*coding));
  }
  // Clearing the array must cost little beside the rows that it serves.
  if (codes > kMostCodes || codes > 2 * rows_since_recoding_) return false;
  codings_ = std::move(codings);
  numbers_.assign(codes, KeyTable::kAbsent);
  rows_since_recoding_ = 0;
  return true;
}

}  // namespace freshet
