#pragma once

#include <cstring>

#include "types/type.h"

namespace freshet {

// Returns the end of the copy. Most strings are short, and then two moves that may overlap cost
// less than a call.
[[gnu::always_inline]] inline char* CopyText(Text text, char* to) {
  const size_t size = text.size();
  const auto copy_ends = [&](size_t bytes) __attribute__((always_inline)) {
    std::memcpy(to, text.data(), bytes);
    std::memcpy(to + size - bytes, text.data() + size - bytes, bytes);
  };
  if (size > 32) {
    std::memcpy(to, text.data(), size);
  } else if (size >= 16) {
    copy_ends(16);
  } else if (size >= 8) {
    copy_ends(8);
  } else if (size >= 4) {
    copy_ends(4);
  } else if (size > 0) {
    to[size / 2] = text[size / 2];
    copy_ends(1);
  }
  return to + size;
}

}  // namespace freshet
