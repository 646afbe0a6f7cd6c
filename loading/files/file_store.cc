#include "loading/files/file_store.h"

#include "absl/strings/escaping.h"
#include "types/strings.h"
#include "types/utf8.h"

namespace freshet {

std::string StoredFile::Version() const {
  return etag.empty() ? Concat(size, " ", modified_nanos) : Concat(size, " ", etag);
}

std::string KeyAsText(const std::string& key) {
  return IsValidUtf8(key) && key.find('\0') == std::string::npos ? key : absl::CHexEscape(key);
}

bool IsUnfinished(std::string_view key) {
  return key.substr(key.rfind('/') + 1).starts_with('.') || key.ends_with(".tmp") ||
         key.ends_with(".part") || key.ends_with(".crdownload");
}

Pieces OnePiece(std::string bytes) { co_yield std::move(bytes); }

std::optional<std::string> Joined(Pieces pieces, size_t most_bytes) {
  std::string bytes;
  while (const std::optional<std::string> piece = pieces.Next()) {
    if (piece->size() > most_bytes - bytes.size()) return std::nullopt;
    bytes += *piece;
  }
  return bytes;
}

Pieces Counted(Pieces bytes, std::atomic<int64_t>& count) {
  while (std::optional<std::string> piece = bytes.Next()) {
    count += std::ssize(*piece);
    co_yield std::move(*piece);
  }
}

}  // namespace freshet
