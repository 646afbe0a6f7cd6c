#include "loading/formats/text_window.h"

#include <algorithm>

#include "loading/formats/text_decoding.h"
#include "types/error.h"
#include "types/simd.h"
#include "types/strings.h"
#include "types/value_size.h"

namespace freshet {
namespace {
constexpr size_t kLeastGrowthBytes = 128 << 10;

FRESHET_SIMD int64_t CountFeeds(Text text) {
  constexpr size_t kStride = 128;  // Its count fits in a byte, as the vector's lanes are.
  int64_t count = 0;
  for (; text.size() >= kStride; text.remove_prefix(kStride)) {
    uint8_t some = 0;
    for (size_t at = 0; at < kStride; ++at) some += text[at] == '\n' ? 1 : 0;
    count += some;
  }
  for (size_t at = text.find('\n'); at != Text::npos; at = text.find('\n', at + 1)) ++count;
  return count;
}

}  // namespace

int64_t CountLineFeeds(Text text) { return CountFeeds(text); }

int64_t CountLineEnds(Text text) {
  if (text.size() <= 1) return static_cast<int64_t>(LineEndAt(text));
  int64_t count = CountLineFeeds(text);
  for (size_t at = text.find('\r'); at != Text::npos; at = text.find('\r', at + 1)) {
    if (!text.substr(at).starts_with("\r\n")) ++count;
  }
  return count;
}

void TextWindow::Extend() {
  if (failure_) std::rethrow_exception(failure_);
  if (rest_.size() > kMaxValueBytes) {
    throw SqlError(SqlState::kBadFileFormat,
                   Concat("the record is longer than ", kMaxValueBytes >> 20,
                          " MB: is a quote left open, or STRIP_OUTER_ARRAY missing?"));
  }
  // Doubling keeps the cost of reading a long record again and again linear.
  Fill(rest_.size() + std::max(rest_.size(), kLeastGrowthBytes));
}

void TextWindow::Fill(size_t size) {
  if (is_complete_ || failure_ || rest_.size() >= size) return;
  std::string longer;
  longer.reserve(size + kPieceBytes);
  longer = rest_;
  try {
    while (longer.size() < size && !is_complete_) {
      const std::optional<std::string> piece = text_.Next();
      is_complete_ = !piece;
      if (piece) longer += *piece;
    }
  } catch (const SqlError& error) {
    if (!error.IsDataError()) throw;
    failure_ = std::current_exception();
  }
  // Many small files may be held at once.
  if (longer.size() < kLeastGrowthBytes) longer.shrink_to_fit();
  memory_ = std::make_shared<const std::string>(std::move(longer));
  rest_ = *memory_;
  has_invalid_bytes_ = rest_.find(kNotText) != Text::npos;
}

bool TextWindow::HasInvalidBytes(Text part) const {
  return has_invalid_bytes_ && part.find(kNotText) != Text::npos;
}

TextWindow TextWindow::Cut(size_t size) {
  TextWindow part((Pieces()));
  part.memory_ = memory_;
  part.rest_ = rest_.substr(0, size);
  part.line_ = line_;
  part.offset_ = offset_;
  part.is_complete_ = true;
  part.has_invalid_bytes_ = has_invalid_bytes_;
  Consume(size, CountLineEnds(part.rest_));
  return part;
}

}  // namespace freshet
