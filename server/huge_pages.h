#pragma once

namespace freshet {

// Asks the kernel for pages of 2 MB for all memory that the allocator takes from now on. A small
// refresh reads a few values from each of thousands of places, and with small pages most of those
// reads miss the processor's cache of addresses too. Does nothing under a sanitizer's allocator.
void UseHugePages();

}  // namespace freshet
