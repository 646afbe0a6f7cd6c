#pragma once

#include <atomic>
#include <cstddef>

#include "types/vector.h"

namespace freshet {

// The one limit against which all operators count what they hold. Safe to call from any thread.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // One statement's share, which it gives back when it ends.
  class Account {
   public:
    explicit Account(MemoryBudget& budget) : budget_(budget) {}
    ~Account() { budget_.used_bytes_ -= bytes_; }
    Account(const Account&) = delete;
    Account& operator=(const Account&) = delete;

    // Throws 53200 if the limit is passed.
    void Charge(size_t bytes);

   private:
    MemoryBudget& budget_;
    std::atomic<size_t> bytes_ = 0;
  };

 private:
  size_t limit_bytes_;
  std::atomic<size_t> used_bytes_ = 0;
};

// About what a copy of the rows takes.
size_t BytesOf(const Batch& batch);

}  // namespace freshet
