#include "server/huge_pages.h"

#ifdef FRESHET_TCMALLOC

#include <gperftools/malloc_extension.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <thread>

namespace freshet {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kSpareBytes = 4 * kHugePageBytes;
// A small server does without a spare block, and so does one that must stay small.
constexpr size_t kLeastBytesForSpare = 4 * kSpareBytes;
constexpr size_t kLeastLimitForSpare = size_t{1} << 30;

// The allocator calls this under its lock, so it must not allocate.
class HugePageAllocator final : public SysAllocator {
 public:
  explicit HugePageAllocator(bool keeps_spare) : keeps_spare_(keeps_spare) {
    sem_init(&has_new_spare_, 0, 0);
    if (keeps_spare_) std::thread([this] { TouchSpares(); }).detach();
  }

  void* Alloc(size_t size, size_t* actual_size, size_t alignment) override {
    // The allocator's own bookkeeping asks for exact sizes.
    if (actual_size == nullptr) return system_->Alloc(size, actual_size, alignment);
    if (!keeps_spare_ || taken_bytes_ < kLeastBytesForSpare || size > kSpareBytes ||
        alignment > kHugePageBytes) {
      return Take(size, actual_size, alignment);
    }
    void* spare = spare_.exchange(Take(kSpareBytes, actual_size, alignment));
    sem_post(&has_new_spare_);
    if (spare == nullptr) return Take(size, actual_size, alignment);
    *actual_size = kSpareBytes;
    return spare;
  }

 private:
  void* Take(size_t size, size_t* actual_size, size_t alignment) {
    void* memory = system_->Alloc(size, actual_size, std::max(alignment, kHugePageBytes));
    if (memory == nullptr) return nullptr;
    madvise(memory, *actual_size, MADV_HUGEPAGE);
    taken_bytes_ += *actual_size;
    return memory;
  }

  // It changes no byte, so the block may be in use by then.
  [[noreturn]] void TouchSpares() {
    // Waking must not push aside the thread that allocated.
    const sched_param no_priority{};
    sched_setscheduler(0, SCHED_BATCH, &no_priority);
    while (true) {
      sem_wait(&has_new_spare_);
      auto* spare = static_cast<char*>(spare_.load());
      for (size_t at = 0; spare != nullptr && at < kSpareBytes; at += kHugePageBytes) {
        madvise(spare + at, kHugePageBytes, MADV_POPULATE_WRITE);
      }
    }
  }

  SysAllocator* system_ = MallocExtension::instance()->GetSystemAllocator();
  const bool keeps_spare_;
  size_t taken_bytes_ = 0;
  std::atomic<void*> spare_ = nullptr;  // The block that it will give out next.
  sem_t has_new_spare_{};
};

}  // namespace

void UseHugePages(size_t memory_limit_bytes) {
  // It is never destroyed, since memory is allocated until the process ends.
  static auto* const allocator = new HugePageAllocator(memory_limit_bytes >= kLeastLimitForSpare);
  MallocExtension::instance()->SetSystemAllocator(allocator);
}

}  // namespace freshet

#else

void freshet::UseHugePages(size_t /*memory_limit_bytes*/) {}

#endif
