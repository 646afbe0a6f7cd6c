// Characters in UTF-8 text. Invalid text gives odd answers, but is never read past its end.
#pragma once

#include <cstddef>
#include <string>

#include "types/type.h"

namespace freshet {

bool IsAscii(Text text);
bool IsValidUtf8(Text text);

size_t CountCharacters(Text text);
// The first `count` characters, or all of them.
Text FirstCharacters(Text text, size_t count);
// What follows the first `count` characters.
Text SkipCharacters(Text text, size_t count);
// Removes the first character from the text, and returns its bytes.
Text TakeCharacter(Text& text);

// An invalid byte becomes U+FFFD.
std::u32string DecodeUtf8(Text text);
void AppendUtf8(char32_t code_point, std::string& out);

}  // namespace freshet
