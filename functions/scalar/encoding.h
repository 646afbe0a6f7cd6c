#pragma once

#include <optional>
#include <string>

#include "types/type.h"

namespace freshet {

// Bytes to and from text in a binary format: HEX, BASE64 or UTF-8, in any case. Another format is
// 22023. Each gives nothing for a value that the format cannot hold.
std::optional<std::string> EncodeBinary(Text bytes, Text format);
std::optional<std::string> DecodeBinary(Text text, Text format);

}  // namespace freshet
