#include "server/huge_pages.h"

#ifdef FRESHET_TCMALLOC

#include <gperftools/malloc_extension.h>
#include <sys/mman.h>

#include <algorithm>

namespace freshet {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;

class HugePageAllocator final : public SysAllocator {
 public:
  void* Alloc(size_t size, size_t* actual_size, size_t alignment) override {
    // The allocator's own bookkeeping asks for exact sizes.
    if (actual_size == nullptr) return system_->Alloc(size, actual_size, alignment);
    void* memory = system_->Alloc(size, actual_size, std::max(alignment, kHugePageBytes));
    if (memory != nullptr) madvise(memory, *actual_size, MADV_HUGEPAGE);
    return memory;
  }

 private:
  SysAllocator* system_ = MallocExtension::instance()->GetSystemAllocator();
};

}  // namespace

void UseHugePages() {
  // It is never destroyed, since memory is allocated until the process ends.
  static auto* const allocator = new HugePageAllocator();
  MallocExtension::instance()->SetSystemAllocator(allocator);
}

}  // namespace freshet

#else

void freshet::UseHugePages() {}

#endif
