#include "loading/formats/plain_lines.h"

#include <bit>
#include <cstring>

namespace freshet {
namespace {

constexpr size_t kScannedBytes = 64;

// The compiler maps this to the vector registers that every x86-64 and ARM has.
using SixteenBytes = char __attribute__((vector_size(16)));

// A bit for each byte, which is all ones or all zeros.
#ifdef __SSE2__
uint64_t BitsOfBytes(SixteenBytes bytes) { return __builtin_ia32_pmovmskb128(bytes); }
#else
uint64_t BitsOfBytes(SixteenBytes bytes) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t halves[2];
  std::memcpy(halves, &bytes, sizeof(halves));
  for (uint64_t& half : halves) half = (half & 0x8040201008040201) * 0x0101010101010101 >> 56;
  return halves[0] | halves[1] << 8;
}
#endif

}  // namespace

std::optional<PlainLines> PlainLines::For(const CsvSyntax& syntax) {
  if (syntax.record_delimiter != kNewLine || syntax.field_delimiter.size() != 1 ||
      syntax.trim_space) {
    return std::nullopt;
  }
  PlainLines lines;
  lines.delimiter_ = syntax.field_delimiter.front();
  lines.quote_ = syntax.quote.value_or('"');
  lines.escape_ = syntax.unenclosed_escape.value_or(lines.quote_);
  const auto is_ordinary = [](char byte) { return Text("\r\nN").find(byte) == Text::npos; };
  const bool are_apart = lines.delimiter_ != lines.quote_ && lines.delimiter_ != lines.escape_;
  if (!are_apart || !is_ordinary(lines.delimiter_) || !is_ordinary(lines.quote_) ||
      !is_ordinary(lines.escape_) || lines.quote_ == '\\') {
    return std::nullopt;
  }
  return lines;
}

uint64_t PlainLines::FindSpecialBytes(const char* bytes) const {
  uint64_t found = 0;
  for (size_t at = 0; at < kScannedBytes; at += sizeof(SixteenBytes)) {
    SixteenBytes some;
    std::memcpy(&some, bytes + at, sizeof(some));
    const auto are_special = (some == delimiter_) | (some == '\n') | (some == '\r') |
                             (some == quote_) | (some == escape_);
    found |= BitsOfBytes(std::bit_cast<SixteenBytes>(are_special)) << at;
  }
  return found;
}

std::vector<uint32_t> PlainLines::Split(Text text, std::span<Text* const> columns,
                                        size_t most) const {
  std::vector<uint32_t> sizes;
  const size_t last_column = columns.size() - 1;
  const char* line = text.data();
  const char* field = line;
  size_t column = 0;
  // One byte past the scanned ones may be read.
  for (size_t offset = 0; offset + kScannedBytes < text.size(); offset += kScannedBytes) {
    const char* scanned = text.data() + offset;
    for (uint64_t found = FindSpecialBytes(scanned); found != 0; found &= found - 1) {
      const char* at = scanned + std::countr_zero(found);
      if (*at == delimiter_ && column < last_column) {
        columns[column++][sizes.size()] = {field, at};
        field = at + 1;
        continue;
      }
      const bool is_second_of_crlf = at < field;
      if (is_second_of_crlf || (*at == '\\' && at[1] == 'N' && *at == escape_)) continue;
      const bool is_crlf = *at == '\r' && at[1] == '\n';
      const bool has_data = static_cast<size_t>(at - line) > last_column;
      if ((*at != '\n' && !is_crlf) || column != last_column || !has_data) return sizes;
      columns[column][sizes.size()] = {field, at};
      field = at + (is_crlf ? 2 : 1);
      sizes.push_back(field - line);
      if (sizes.size() == most) return sizes;
      line = field;
      column = 0;
    }
  }
  return sizes;
}

}  // namespace freshet
