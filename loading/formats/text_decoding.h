#pragma once

#include <optional>
#include <string>

#include "loading/files/file_store.h"
#include "loading/formats/file_format.h"

namespace freshet {

// What iconv calls a character set, if it has it. Case and hyphens do not matter.
std::optional<std::string> IconvName(std::string_view encoding);

// Gives whole characters of UTF-8, with no NUL. Nothing is guessed: at bytes that are not valid in
// the format's encoding it gives all that came before them, and then throws 22021.
// The format must outlive the result.
Pieces DecodeText(Pieces bytes, const FileFormat& format);

}  // namespace freshet
