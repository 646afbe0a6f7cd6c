#include "types/vector_buffer.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {
constexpr size_t kLargestBlockSize = size_t{256} << 10;
}

VectorBuffer::VectorBuffer(size_t capacity, size_t width)
    : capacity_(capacity), value_bytes_(capacity * width) {
  if (value_bytes_ <= sizeof(few_values_)) return;
  large_values_ = std::make_unique_for_overwrite<std::byte[]>(value_bytes_);
}

bool* VectorBuffer::nulls() {
  if (!nulls_) nulls_ = std::make_unique<bool[]>(capacity_);
  return nulls_.get();
}

void VectorBuffer::KeepAlive(std::shared_ptr<const void> owner, size_t bytes) {
  if (!owners_.empty() && owners_.back() == owner) return;
  owners_.push_back(std::move(owner));
  // Only one thread writes.
  string_bytes_.store(string_bytes_.load(std::memory_order_relaxed) + bytes,
                      std::memory_order_relaxed);
}

void VectorBuffer::InheritStrings(const VectorBuffer& previous) {
  owners_ = previous.owners_;
  string_bytes_ = previous.string_bytes_.load();
  free_ = previous.free_;
  free_size_ = previous.free_size_;
  next_block_size_ = previous.next_block_size_;
}

void VectorBuffer::AddBlock(size_t least_size) {
  free_size_ = std::max(least_size, next_block_size_);
  next_block_size_ = std::min(next_block_size_ * 4, kLargestBlockSize);
  std::shared_ptr<char[]> block = std::make_unique_for_overwrite<char[]>(free_size_);
  free_ = block.get();
  KeepAlive(std::move(block), free_size_);
}

}  // namespace freshet
