#pragma once

#include <cstddef>
#include <memory>

#include "types/copy_text.h"
#include "types/type.h"

namespace freshet {

// Bytes that grow at their end, for loops that add a few at a time. Unlike a string's, its steps
// are inlined and clear nothing.
class ByteBuffer {
 public:
  // So many bytes past the end may be read and written, which lets a copy have a fixed size.
  static constexpr size_t kSlackBytes = 32;

  size_t size() const { return size_; }
  Text view() const { return {bytes_.get(), size_}; }

  // Adds bytes for the caller to set, and returns the first. Earlier ones may move.
  char* Extend(size_t count) {
    if (size_ + count + kSlackBytes > capacity_) Grow(count);
    size_ += count;
    return bytes_.get() + size_ - count;
  }
  void Append(Text text) { CopyText(text, Extend(text.size())); }
  // Keeps only so many.
  void Truncate(size_t size) { size_ = size; }

 private:
  void Grow(size_t count);

  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace freshet
