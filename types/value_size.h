#pragma once

#include <cstddef>

#include "types/type.h"

namespace freshet {

// The most bytes in one text, binary or VARIANT value that a function makes.
inline constexpr size_t kMaxValueBytes = size_t{128} << 20;

[[noreturn]] void FailValueTooLarge();

// Throws 54000 for a size past that limit.
inline void CheckValueSize(UInt128 bytes) {
  if (bytes > kMaxValueBytes) FailValueTooLarge();
}

}  // namespace freshet
