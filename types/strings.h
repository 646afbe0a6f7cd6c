// Bridges std::string_view to Abseil's own string_view, and holds the few string operations that
// every layer needs for names and messages.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/str_cat.h"

namespace freshet {

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view FromAbsl(absl::string_view text) { return {text.data(), text.size()}; }

// absl::StrCat that also takes std::string_view.
template <typename... Pieces>
std::string Concat(const Pieces&... pieces) {
  const auto adapt = []<typename Piece>(const Piece& piece) -> decltype(auto) {
    if constexpr (std::is_same_v<Piece, std::string_view>) {
      return ToAbsl(piece);
    } else {
      return (piece);
    }
  };
  return absl::StrCat(adapt(pieces)...);
}

// These three fold ASCII letters only.
std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);

// A name or value in double quotes, for a message.
std::string Quoted(std::string_view text);

}  // namespace freshet
