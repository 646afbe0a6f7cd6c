#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include "types/digits.h"
#include "types/json.h"
#include "types/strings.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace freshet {
namespace {

using Status = JsonResult::Status;

constexpr auto kIsInBareToken = [](char c) {
  return IsDigit(c) || IsLetter(c) || c == '.' || c == '-' || c == '+' || c == '_' || c == '$';
};

bool IsQuote(char c) { return c == '"' || c == '\''; }

// Between two tokens there is seldom more than one.
[[gnu::always_inline]] inline void SkipJsonBlanks(TextScanner& scanner) {
  scanner.Take(' ');
  if (scanner.Peek() <= ' ') scanner.SkipBlanks();
}

bool IsHexDigit(char c) { return IsDigit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }

std::optional<char32_t> ScanCodeUnit(TextScanner& scanner) {
  const Text digits = scanner.TakeWhile(IsHexDigit, 4);
  if (digits.size() < 4) return std::nullopt;
  uint32_t unit = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16);
  return unit;
}

// The length of the start of a text that is ASCII without a quote, backslash or new line. It looks
// at sixteen bytes at a time, and may stop short near the end.
[[gnu::always_inline]] inline size_t PlainLength(Text text, char quote) {
  static_assert(std::endian::native == std::endian::little);
  using SixteenBytes = signed char __attribute__((vector_size(16)));
  using TwoWords = uint64_t __attribute__((vector_size(16)));
  size_t size = 0;
  for (SixteenBytes some; size + sizeof(some) <= text.size(); size += sizeof(some)) {
    std::memcpy(&some, text.data() + size, sizeof(some));
    const auto stops = reinterpret_cast<TwoWords>(
        (some < 0) | (some == static_cast<signed char>(quote)) | (some == '\\') | (some == '\n'));
    if ((stops[0] | stops[1]) == 0) continue;
    const int bits = stops[0] != 0 ? std::countr_zero(stops[0]) : 64 + std::countr_zero(stops[1]);
    return size + bits / 8;
  }
  return size;
}

bool IsHighSurrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
bool IsLowSurrogate(char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; }

}  // namespace

SqlError JsonError(Text text, const JsonResult& result) {
  return {SqlState::kInvalidText, Concat("invalid JSON ", QuotedValue(text), ": ", result.error,
                                         " at byte ", result.size + 1)};
}

[[gnu::always_inline]] inline bool JsonParser::ReadString(Text& text) {
  const char quote = scanner_.rest().front();
  const Text rest(scanner_.rest().data() + 1, scanner_.rest().size() - 1);
  const size_t size = PlainLength(rest, quote);
  if (size == rest.size() || rest[size] != quote) return ReadAnyString(text);
  text = {rest.data(), size};
  scanner_ = TextScanner({rest.data() + size + 1, rest.size() - size - 1});
  return true;
}

[[gnu::always_inline]] inline bool JsonParser::ReadValue(int depth) {
  if (IsQuote(scanner_.Peek())) {
    Text text;
    if (!ReadString(text)) return false;
    builder_.AddString(text);
    return true;
  }
  is_nested_ = depth > 0;
  if (scanner_.Peek() != '[' && scanner_.Peek() != '{') return ReadBareValue();
  if (depth == kMaxVariantDepth) {
    return Fail(Concat("nesting is deeper than ", kMaxVariantDepth, " levels"));
  }
  return scanner_.Peek() == '[' ? ReadArray(depth + 1) : ReadObject(depth + 1);
}

JsonResult JsonParser::Parse(Text text) {
  JsonResult result = ParsePrefix(text, false);
  if (result.status == Status::kOk && !TrimBlanks(text.substr(result.size)).empty()) {
    return {.status = Status::kInvalid, .size = result.size, .error = "more text after the value"};
  }
  return result;
}

JsonResult JsonParser::ParsePrefix(Text input, bool more_may_follow) {
  builder_.Clear();
  scanner_ = TextScanner(input);
  more_may_follow_ = more_may_follow;
  result_ = {};
  SkipJsonBlanks(scanner_);
  if (scanner_.AtEnd()) {
    result_.status = Status::kBlank;
  } else if (ReadValue(0)) {
    result_.value = builder_.Finish();
    if (result_.value.is_hole()) result_.status = Status::kBlank;
  }
  result_.size = input.size() - scanner_.rest().size();
  return std::move(result_);
}

bool JsonParser::ReadArray(int depth) {
  scanner_.Take('[');
  builder_.BeginArray();
  SkipJsonBlanks(scanner_);
  if (!scanner_.Take(']')) {
    do {
      SkipJsonBlanks(scanner_);
      if (scanner_.Peek() == ',' || scanner_.Peek() == ']') {
        builder_.Add(Variant());
      } else if (!ReadValue(depth)) {
        return false;
      }
      SkipJsonBlanks(scanner_);
    } while (scanner_.Take(','));
    if (!scanner_.Take(']')) return Expected("a comma or ]");
  }
  builder_.EndArray();
  return true;
}

bool JsonParser::ReadObject(int depth) {
  scanner_.Take('{');
  builder_.BeginObject();
  do {
    SkipJsonBlanks(scanner_);
    if (scanner_.Peek() == '}') break;
    if (!ReadMember(depth)) return false;
    SkipJsonBlanks(scanner_);
  } while (scanner_.Take(','));
  if (scanner_.Peek() != '}') return Expected("a comma or }");
  const std::optional<std::string> repeated_key = builder_.EndObject();
  if (repeated_key && !options_.allow_duplicate_keys) {
    return Fail(Concat("duplicate key ", QuotedValue(*repeated_key)));
  }
  return scanner_.Take('}');
}

bool JsonParser::ReadMember(int depth) {
  Text key;
  if (IsQuote(scanner_.Peek())) {
    if (!ReadString(key)) return false;
  } else {
    key = scanner_.TakeWhile(kIsInBareToken);
    if (key.empty()) return Expected("a key");
  }
  builder_.AddKey(key);
  SkipJsonBlanks(scanner_);
  if (!scanner_.Take(':')) return Expected("a colon");
  SkipJsonBlanks(scanner_);
  return ReadValue(depth);
}

bool JsonParser::ReadAnyString(Text& text) {
  const char quote = scanner_.Peek();
  scanner_.Take(quote);
  char all_bits = 0;
  const auto is_plain = [&](char c) {
    all_bits |= c;
    return c != quote && c != '\\' && c != '\n';
  };
  text = scanner_.TakeWhile(is_plain);
  if (scanner_.Peek() == '\\') {
    unescaped_ = text;
    while (scanner_.Take('\\')) {
      if (!ReadEscape()) return false;
      unescaped_ += scanner_.TakeWhile(is_plain);
    }
    text = unescaped_;
  }
  if (scanner_.Peek() != quote) return Expected("the end of the string");
  if ((all_bits & 0x80) != 0 && !IsValidUtf8(text)) return Fail("invalid UTF-8 in a string");
  return scanner_.Take(quote);
}

bool JsonParser::ReadEscape() {
  constexpr Text kLetters = "\"'\\/bfnrt";
  constexpr Text kMeanings = "\"'\\/\b\f\n\r\t";
  if (scanner_.Take('u')) return ReadUnicodeEscape();
  const size_t position = kLetters.find(scanner_.Peek());
  if (position == Text::npos) return Expected("an escape sequence");
  unescaped_ += kMeanings[position];
  return scanner_.Take(kLetters[position]);
}

// Half of a surrogate pair is no character, and becomes U+FFFD.
bool JsonParser::ReadUnicodeEscape() {
  std::optional<char32_t> character = ScanCodeUnit(scanner_);
  if (!character) return Expected("four hexadecimal digits");
  if (TextScanner ahead = scanner_;
      IsHighSurrogate(*character) && ahead.Take('\\') && ahead.Take('u')) {
    if (const char32_t low = ScanCodeUnit(ahead).value_or(0); IsLowSurrogate(low)) {
      character = 0x10000 + ((*character - 0xD800) << 10) + (low - 0xDC00);
      scanner_ = ahead;
    }
  }
  const bool is_half = IsHighSurrogate(*character) || IsLowSurrogate(*character);
  AppendUtf8(is_half ? 0xFFFD : *character, unescaped_);
  return true;
}

bool JsonParser::ReadBareValue() {
  const TextScanner start = scanner_;
  const Text token = scanner_.TakeWhile(kIsInBareToken);
  if (token.empty() || (scanner_.AtEnd() && more_may_follow_)) return Expected("a value");
  if ((IsLetter(token.front()) && AddLiteral(token)) || AddNumber(token)) return true;
  scanner_ = start;
  return Fail(Concat("unknown token ", QuotedValue(token)));
}

bool JsonParser::AddNumber(Text token) {
  if (options_.enable_octal && (token.starts_with('0') || token.starts_with("-0"))) {
    int64_t octal = 0;
    const auto [end, error] = std::from_chars(token.begin(), token.end(), octal, 8);
    if (end == token.end() && error == std::errc()) {
      builder_.AddNumber({octal, 0});
      return true;
    }
  }
  if (const int64_t small = ValueOfFewDigits(token); small >= 0) {
    builder_.AddNumber({small, 0});
    return true;
  }
  const bool has_exponent = token.find('e') != Text::npos || token.find('E') != Text::npos;
  if (const std::optional<Decimal> exact = has_exponent ? std::nullopt : ParseExactDecimal(token)) {
    builder_.AddNumber(*exact);
    return true;
  }
  const std::optional<double> value = ParseFloat(token);
  if (value) builder_.AddDouble(*value);
  return value.has_value();
}

bool JsonParser::AddLiteral(Text token) {
  const bool is_null = EqualsIgnoreCase(token, "null");
  if (is_null && !(is_nested_ && options_.strip_null_members)) {
    builder_.AddNull();
  } else if (EqualsIgnoreCase(token, "true") || EqualsIgnoreCase(token, "false")) {
    builder_.AddBoolean(token.size() == Text("true").size());
  } else if (is_null || EqualsIgnoreCase(token, "undefined")) {
    builder_.Add(Variant());
  } else {
    return false;
  }
  return true;
}

bool JsonParser::Fail(std::string error) {
  result_.status = Status::kInvalid;
  result_.error = std::move(error);
  return false;
}

bool JsonParser::Expected(Text what) {
  if (!scanner_.AtEnd()) return Fail(Concat("expected ", what));
  result_.status = Status::kIncomplete;
  result_.error = Concat("the text ends where ", what, " should be");
  return false;
}

}  // namespace freshet
