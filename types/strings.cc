#include "types/strings.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace freshet {

std::string ToLower(std::string_view text) { return absl::AsciiStrToLower(ToAbsl(text)); }

std::string ToUpper(std::string_view text) { return absl::AsciiStrToUpper(ToAbsl(text)); }

bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b));
}

std::string Quoted(std::string_view text) { return Concat("\"", text, "\""); }

}  // namespace freshet
