#include "types/utf8.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace freshet {
namespace {

constexpr char32_t kReplacementCharacter = 0xFFFD;

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

// The size of the first character, or a negative number if it is invalid.
ptrdiff_t DecodeFirst(Text text, int32_t& code_point) {
  return utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                          &code_point);
}

}  // namespace

bool IsAscii(Text text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

bool IsValidUtf8(Text text) {
  if (IsAscii(text)) return true;
  while (!text.empty()) {
    int32_t code_point = 0;
    const ptrdiff_t size = (text.front() & 0x80) == 0 ? 1 : DecodeFirst(text, code_point);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

size_t CountCharacters(Text text) {
  return std::count_if(text.begin(), text.end(), StartsCharacter);
}

Text FirstCharacters(Text text, size_t count) {
  if (count >= text.size()) return text;
  for (size_t end = 0; end < text.size(); ++end) {
    if (StartsCharacter(text[end]) && count-- == 0) return text.substr(0, end);
  }
  return text;
}

Text SkipCharacters(Text text, size_t count) {
  return text.substr(FirstCharacters(text, count).size());
}

Text TakeCharacter(Text& text) {
  const Text character = FirstCharacters(text, 1);
  text.remove_prefix(character.size());
  return character;
}

std::u32string DecodeUtf8(Text text) {
  std::u32string characters;
  while (!text.empty()) {
    int32_t code_point = 0;
    const ptrdiff_t size = DecodeFirst(text, code_point);
    characters += size < 0 ? kReplacementCharacter : static_cast<char32_t>(code_point);
    text.remove_prefix(std::max<ptrdiff_t>(size, 1));
  }
  return characters;
}

void AppendUtf8(char32_t code_point, std::string& out) {
  std::array<uint8_t, 4> bytes{};
  const ptrdiff_t size = utf8proc_encode_char(static_cast<int32_t>(code_point), bytes.data());
  out.append(bytes.begin(), bytes.begin() + size);
}

}  // namespace freshet
