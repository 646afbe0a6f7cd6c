#pragma once

#include <string>

#include "types/type.h"

namespace freshet {

// The bytes of a digest. Requires: the algorithm is MD5, SHA1, SHA224, SHA256, SHA384 or SHA512.
std::string Digest(const std::string& algorithm, Text bytes);

}  // namespace freshet
