#include "types/true_rows.h"

#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "types/simd.h"

namespace freshet {
namespace {

using EightRows = uint32_t __attribute__((vector_size(32)));

// For each byte, the positions of its set bits, and then zeros.
constexpr auto kSetBits = [] {
  std::array<std::array<uint32_t, 8>, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    for (uint32_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

// The product moves the low bit of each byte into the top byte.
uint8_t PackEight(const bool* flags) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t bytes = 0;
  std::memcpy(&bytes, flags, sizeof bytes);
  return static_cast<uint8_t>(bytes * 0x0102'0408'1020'4080 >> 56);
}

// Writes eight positions at a time, and keeps as many as were set. Returns their number.
FRESHET_SIMD size_t ListTrueRows(std::span<const bool> flags, uint32_t* rows) {
  size_t count = 0;
  uint32_t row = 0;
  for (; row + 8 <= flags.size(); row += 8) {
    const uint8_t bits = PackEight(&flags[row]);
    EightRows positions;
    std::memcpy(&positions, kSetBits[bits].data(), sizeof positions);
    positions += row;
    std::memcpy(rows + count, &positions, sizeof positions);
    count += std::popcount(bits);
  }
  for (; row < flags.size(); ++row) {
    if (flags[row]) rows[count++] = row;
  }
  return count;
}

}  // namespace

Selection TrueRows(std::span<const bool> flags) {
  Selection rows(flags.size());
  rows.resize(ListTrueRows(flags, rows.data()));
  return rows;
}

Selection TrueRows(const Vector& condition) {
  const Vector flat = condition.Flatten();
  const std::span<const bool> values(flat.data<bool>(), flat.size());
  const bool* nulls = flat.nulls();
  if (nulls == nullptr) return TrueRows(values);
  const auto flags = std::make_unique_for_overwrite<bool[]>(values.size());
  // As bytes, the flags are taken many at a time.
  const auto* is_true = reinterpret_cast<const uint8_t*>(values.data());
  const auto* is_null = reinterpret_cast<const uint8_t*>(nulls);
  auto* passes = reinterpret_cast<uint8_t*>(flags.get());
  for (size_t row = 0; row < values.size(); ++row) passes[row] = is_true[row] & ~is_null[row];
  return TrueRows({flags.get(), values.size()});
}

}  // namespace freshet
