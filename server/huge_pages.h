#pragma once

#include <cstddef>

namespace freshet {

// Asks the kernel for pages of 2 MB for all memory that the allocator takes from now on. A small
// refresh reads a few values from each of thousands of places, and with small pages most of those
// reads miss the processor's cache of addresses too.
//
// The kernel clears a page when it is first touched, which is a fifth of the time of a load whose
// rows stay in the cache. So a thread touches the heap's next block ahead of its use, unless the
// limit is small.
//
// Does nothing under a sanitizer's allocator.
void UseHugePages(size_t memory_limit_bytes);

}  // namespace freshet
