#include "types/byte_buffer.h"

#include <algorithm>
#include <utility>

namespace freshet {

void ByteBuffer::Grow(size_t count) {
  const size_t capacity = std::max(size_ + count, 2 * size_) + 2 * kSlackBytes;
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  CopyText(view(), larger.get());
  bytes_ = std::move(larger);
  capacity_ = capacity;
}

}  // namespace freshet
