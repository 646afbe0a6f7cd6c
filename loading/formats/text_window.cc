#include "loading/formats/text_window.h"

#include <algorithm>

#include "types/error.h"
#include "types/strings.h"
#include "types/value_size.h"

namespace freshet {
namespace {
constexpr size_t kLeastGrowthBytes = 128 << 10;
}

int64_t CountLineEnds(Text text) {
  int64_t count = std::ranges::count(text, '\n');
  for (size_t at = text.find('\r'); at != Text::npos; at = text.find('\r', at + 1)) {
    if (!text.substr(at).starts_with("\r\n")) ++count;
  }
  return count;
}

void TextWindow::Extend() {
  if (rest_.size() > kMaxValueBytes) {
    throw SqlError(SqlState::kBadFileFormat,
                   Concat("the record is longer than ", kMaxValueBytes >> 20,
                          " MB: is a quote left open, or STRIP_OUTER_ARRAY missing?"));
  }
  // Doubling keeps the cost of reading a long record again and again linear.
  const size_t wanted = rest_.size() + std::max(rest_.size(), kLeastGrowthBytes);
  std::string longer(rest_);
  try {
    while (longer.size() < wanted && !is_complete_) {
      const std::optional<std::string> piece = text_.Next();
      is_complete_ = !piece;
      if (piece) longer += *piece;
    }
  } catch (const SqlError&) {
    line_ += CountLineEnds(longer);
    throw;
  }
  memory_ = std::make_shared<const std::string>(std::move(longer));
  rest_ = *memory_;
}

}  // namespace freshet
