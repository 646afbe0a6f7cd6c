#include "functions/scalar/letter_case.h"

#include <utf8proc.h>

#include "types/strings.h"
#include "types/utf8.h"

namespace freshet {
namespace {

void AppendInCase(char32_t character, bool upper, std::string& out) {
  const auto code_point = static_cast<int32_t>(character);
  AppendUtf8(upper ? utf8proc_toupper(code_point) : utf8proc_tolower(code_point), out);
}

std::string InCase(Text text, bool upper) {
  if (IsAscii(text)) return upper ? ToUpper(text) : ToLower(text);
  std::string result;
  for (const char32_t character : DecodeUtf8(text)) AppendInCase(character, upper, result);
  return result;
}

}  // namespace

std::string UpperCase(Text text) { return InCase(text, true); }

std::string LowerCase(Text text) { return InCase(text, false); }

std::string TitleCase(Text text, Text delimiters) {
  const std::u32string breaks = DecodeUtf8(delimiters);
  std::string result;
  bool starts_word = true;
  for (const char32_t character : DecodeUtf8(text)) {
    AppendInCase(character, starts_word, result);
    starts_word = breaks.find(character) != std::u32string::npos;
  }
  return result;
}

}  // namespace freshet
