#pragma once

#include <cstdint>
#include <string>

#include "loading/files/file_store.h"

namespace freshet {

// Passes bytes on, and sets `checksum` once they have ended. Load marks store it, so the algorithm
// (XXH3) never changes.
Pieces WithChecksum(Pieces bytes, uint64_t& checksum);
uint64_t ChecksumOf(Pieces bytes);

// In hexadecimal digits.
std::string Md5Of(Pieces bytes);

}  // namespace freshet
