#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

namespace freshet {

// The memory behind vectors: values, NULL flags, strings, and whatever else the strings point into.
// Nothing in it ever moves.
class VectorBuffer {
 public:
  VectorBuffer(size_t capacity, size_t width);

  size_t capacity() const { return capacity_; }
  void* values() { return large_values_ ? large_values_.get() : few_values_; }
  // All false at first.
  bool* nulls();

  char* AllocateString(size_t size) {
    if (size > free_size_) AddBlock(size);
    char* start = free_;
    free_ += size;
    free_size_ -= size;
    return start;
  }
  void KeepAlive(std::shared_ptr<const void> owner, size_t bytes);
  // With all that it keeps alive. Any thread may ask.
  size_t bytes() const { return value_bytes_ + string_bytes_.load(std::memory_order_relaxed); }
  // Shares the strings of a buffer that this one replaces, without keeping its values.
  void InheritStrings(const VectorBuffer& previous);

 private:
  void AddBlock(size_t least_size);

  size_t capacity_;
  size_t value_bytes_;
  std::atomic<size_t> string_bytes_ = 0;
  // A constant, or the rows that a look-up finds in one partition, take no allocation of their own.
  alignas(std::max_align_t) std::byte few_values_[64];
  std::unique_ptr<std::byte[]> large_values_;
  std::unique_ptr<bool[]> nulls_;
  std::vector<std::shared_ptr<const void>> owners_;
  char* free_ = nullptr;
  size_t free_size_ = 0;
  size_t next_block_size_ = 256;
};

}  // namespace freshet
