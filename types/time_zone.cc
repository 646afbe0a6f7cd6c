#include "types/time_zone.h"

#include <algorithm>
#include <optional>

#include "absl/time/time.h"
#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/error.h"
#include "types/strings.h"
#include "types/text_scanner.h"

namespace freshet {
namespace {

std::optional<Micros> ParseFixedOffset(std::string_view name) {
  TextScanner scanner(name);
  const bool is_posix = scanner.TakeWord("GMT") || scanner.TakeWord("UTC");
  const std::optional<Micros> offset = ScanOffset(scanner);
  if (!offset || !scanner.AtEnd()) return std::nullopt;
  return is_posix ? -*offset : *offset;
}

// A name becomes a path below the tz database's folder, and must not lead out of it.
bool IsPlainName(std::string_view name) {
  const auto is_allowed = [](char c) {
    return IsLetter(c) || IsDigit(c) || std::string_view("/_+-").find(c) != std::string_view::npos;
  };
  return !name.empty() && IsLetter(name.front()) && std::ranges::all_of(name, is_allowed);
}

}  // namespace

struct TimeZone::Rules {
  std::string name;
  absl::TimeZone zone;
};

TimeZone TimeZone::Named(std::string_view name) {
  TimeZone result;
  if (EqualsIgnoreCase(name, "UTC")) return result;
  Rules rules{.name = std::string(name)};
  if (const std::optional<Micros> offset = ParseFixedOffset(name)) {
    rules.zone = absl::FixedTimeZone(static_cast<int>(*offset / kSecond));
  } else if (!IsPlainName(name) || !(absl::LoadTimeZone(rules.name, &rules.zone) ||
                                     absl::LoadTimeZone(ToUpper(name), &rules.zone))) {
    throw SqlError(SqlState::kInvalidParameter, Concat("unknown time zone ", Quoted(name)))
        .Hint("Use a name such as Europe/Paris, or an offset such as +02:00.");
  }
  result.rules_ = std::make_shared<const Rules>(std::move(rules));
  return result;
}

const std::string& TimeZone::name() const {
  static const std::string utc = "UTC";
  return rules_ ? rules_->name : utc;
}

Micros TimeZone::OffsetAt(Micros instant) const {
  return rules_ ? rules_->zone.At(absl::FromUnixMicros(instant)).offset * kSecond : 0;
}

Micros TimeZone::ToInstant(Micros wall) const {
  if (!rules_) return wall;
  const absl::CivilSecond second = absl::CivilSecond(1970) + FloorDivide(wall, kSecond);
  return absl::ToUnixMicros(rules_->zone.At(second).pre) + FloorModulo(wall, kSecond);
}

}  // namespace freshet
