#include "loading/formats/text_decoding.h"

#include <iconv.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "types/strings.h"
#include "types/utf8.h"

namespace freshet {
namespace {

constexpr const char* kUtf8 = "UTF-8";
constexpr Text kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kMostCharacterBytes = 4;

size_t ValidUtf8Prefix(Text text) {
  constexpr size_t kStride = 64;
  size_t size = 0;
  while (size < text.size()) {
    Text next = text.substr(size, kStride);
    if (!IsAscii(next)) {
      next = next.substr(0, std::max(1, std::countl_one(static_cast<uint8_t>(next.front()))));
      if (!IsValidUtf8(next)) break;
    }
    size += next.size();
  }
  return size;
}

class Converter {
 public:
  explicit Converter(const std::string& encoding)
      : is_utf8_(encoding == kUtf8), handle_(iconv_open(kUtf8, encoding.c_str())) {}
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    if (is_open()) iconv_close(handle_);
  }

  bool is_open() const { return reinterpret_cast<intptr_t>(handle_) != -1; }

  // Moves the characters at the front of `input` to `out`, up to one that is invalid or cut short.
  void Convert(Text& input, std::string& out) {
    if (is_utf8_) {
      const size_t size = ValidUtf8Prefix(input);
      out += input.substr(0, size);
      return input.remove_prefix(size);
    }
    char buffer[4096];
    for (bool is_full = true; is_full;) {
      char* from = const_cast<char*>(input.data());
      size_t unread = input.size();
      char* to = buffer;
      size_t room = sizeof(buffer);
      is_full = iconv(handle_, &from, &unread, &to, &room) == SIZE_MAX && errno == E2BIG;
      out.append(buffer, to);
      input = {from, unread};
    }
  }

 private:
  bool is_utf8_;
  iconv_t handle_;
};

size_t CodeUnitBytes(const std::string& encoding) {
  return encoding.starts_with("UTF16") ? 2 : encoding.starts_with("UTF32") ? 4 : 1;
}

// The mark of UTF-16 or UTF-32 in any other encoding brings a NUL or an invalid byte with it.
void CheckMark(Text first_bytes, const std::string& encoding) {
  const char* marked = nullptr;
  if (first_bytes.starts_with(kByteOrderMark) && encoding != kUtf8) marked = "UTF8";
  if (first_bytes.starts_with("\xFE\xFF") && encoding == "UTF16LE") marked = "UTF16BE";
  if (first_bytes.starts_with("\xFF\xFE") && encoding == "UTF16BE") marked = "UTF16LE";
  if (marked == nullptr) return;
  throw SqlError(SqlState::kInvalidEncoding,
                 Concat("the file's byte order mark contradicts the ENCODING ", encoding,
                        "; set ENCODING = '", marked, "'"));
}

// Decodes all of `input` but for what may be a character that the next piece completes.
std::string Decode(Text& input, bool is_last, const FileFormat& format, Converter& converter) {
  const size_t most_left = is_last ? 0 : kMostCharacterBytes - 1;
  std::string text;
  converter.Convert(input, text);
  while (input.size() > most_left) {
    text += format.replace_invalid_characters ? kReplacementCharacter : Text(&kNotText, 1);
    input.remove_prefix(std::min(input.size(), CodeUnitBytes(format.encoding)));
    converter.Convert(input, text);
  }
  return text;
}

}  // namespace

std::optional<std::string> IconvName(std::string_view encoding) {
  const std::string name = absl::StrReplaceAll(
      absl::StrReplaceAll(ToUpper(encoding), {{"-", ""}, {"_", ""}}),
      {{"UTF8", kUtf8}, {"WINDOWS", "CP"}, {"WIN", "CP"}, {"SHIFTJIS", "SJIS"}});
  if (name == kUtf8) return name;
  const bool is_plain = !name.empty() && std::ranges::all_of(name, absl::ascii_isalnum);
  return is_plain && Converter(name).is_open() ? std::optional(name) : std::nullopt;
}

Pieces DecodeText(Pieces bytes, const FileFormat& format) {
  Converter converter(format.encoding);
  std::string undecoded;
  bool may_have_mark = format.skip_byte_order_mark;
  std::string first_bytes;
  for (bool is_last = false; !is_last;) {
    std::optional<std::string> piece = bytes.Next();
    is_last = !piece;
    std::string text = std::move(piece).value_or("");
    first_bytes += text.substr(0, kByteOrderMark.size() - first_bytes.size());
    CheckMark(first_bytes, format.encoding);
    const bool is_ready = format.encoding == kUtf8 && undecoded.empty() &&
                          (IsAscii(text) || ValidUtf8Prefix(text) == text.size());
    if (!is_ready) {
      undecoded += text;
      Text input = undecoded;
      text = Decode(input, is_last, format, converter);
      undecoded.erase(0, undecoded.size() - input.size());
    }
    if (!text.empty() && std::exchange(may_have_mark, false) && text.starts_with(kByteOrderMark)) {
      text.erase(0, kByteOrderMark.size());
    }
    co_yield std::move(text);
  }
}

SqlError NotText(const FileFormat& format) {
  return {SqlState::kInvalidEncoding,
          Concat("the bytes are not text in the ENCODING ", format.encoding,
                 "; name the right one, such as 'WINDOWS1252' or 'UTF16'")};
}

RecordFault NotTextIn(const RecordOrigin& origin, const FileFormat& format) {
  RecordFault fault{origin, NotText(format), origin.written.find(kNotText)};
  fault.origin.may_be_header = false;
  return fault;
}

}  // namespace freshet
