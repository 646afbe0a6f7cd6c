#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "types/type.h"

namespace freshet {

// The value of one to eight decimal digits, or -1 if the text is anything else. It takes them all
// at once, since a loop over texts of mixed lengths is mispredicted for each.
inline int64_t ValueOfFewDigits(Text text) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  const size_t size = text.size();
  if (size - 1 >= sizeof(uint64_t)) return -1;
  const size_t padding = 8 * (sizeof(uint64_t) - size);
  uint64_t word = 0;  // The text, at its high end. The loads may overlap.
  if (size >= sizeof(uint32_t)) {
    uint32_t first = 0;
    uint32_t last = 0;
    std::memcpy(&first, text.data(), sizeof(first));
    std::memcpy(&last, text.data() + size - sizeof(last), sizeof(last));
    word = uint64_t{first} << padding | uint64_t{last} << 32;
  } else {
    const auto placed = [&](size_t at) {
      return uint64_t{static_cast<uint8_t>(text[at])} << (padding + 8 * at);
    };
    word = placed(0) | placed(size / 2) | placed(size - 1);
  }
  word ^= kOnes * '0' << padding;
  if (((word | (word + kOnes * (0x80 - 10))) & kOnes * 0x80) != 0) return -1;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  return static_cast<uint32_t>(word * 10'000 + (word >> 32));
}

}  // namespace freshet
