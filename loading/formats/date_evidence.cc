#include "loading/formats/date_evidence.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "types/moment.h"
#include "types/strings.h"
#include "types/text_scanner.h"
#include "types/value_text.h"
#include "types/variant.h"

namespace freshet {
namespace {

constexpr int kMonths = 12;
constexpr int64_t kFirstDayOfYear100 = absl::CivilDay(100, 1, 1) - absl::CivilDay(1970, 1, 1);

// Takes one or two digits and a slash.
std::optional<int> TakeDateField(Text& text) {
  const size_t slash = text.substr(0, 3).find('/');
  int number = 0;
  if (slash == Text::npos ||
      std::from_chars(text.data(), &text[slash], number).ptr != &text[slash]) {
    return std::nullopt;
  }
  text.remove_prefix(slash + 1);
  return number;
}

// As a count since 1970, these digits would give a time before 1974 or after 2285.
bool IsUnlikelyEpoch(Text text) {
  const bool is_unlikely_size = (text.size() >= 4 && text.size() <= 8) || text.size() == 14;
  return is_unlikely_size && std::ranges::all_of(text, IsDigit);
}

}  // namespace

void DateEvidence::Add(const Vector& values) {
  const bool is_json = values.type().id == TypeId::kVariant;
  if (!is_json && values.type().id != TypeId::kText) return;
  for (size_t row = 0; row < values.size(); ++row) {
    const Variant member(values.Get<Text>(row));
    if (values.IsNull(row) || (is_json && member.kind() != VariantKind::kString)) continue;
    const Text text = TrimBlanks(is_json ? member.string() : values.Get<Text>(row));
    const bool starts_with_year =
        text.size() > 4 && text[4] == '-' && IsDigit(text[1]) && IsDigit(text[2]);
    if (starts_with_year) continue;
    if (!number_ && IsUnlikelyEpoch(text)) number_ = text;
    Text rest = text;
    const std::optional<int> month = TakeDateField(rest);
    const std::optional<int> day = month ? TakeDateField(rest) : std::nullopt;
    is_settled_ |= day > kMonths;
    if (day && day != month && !ambiguous_) ambiguous_ = text;
  }
}

void DateEvidence::Add(const DateEvidence& other) {
  is_settled_ |= other.is_settled_;
  if (!ambiguous_) ambiguous_ = other.ambiguous_;
  if (!number_) number_ = other.number_;
}

std::optional<std::string> DateEvidence::Doubt() const {
  if (number_) return Concat("numbers such as ", *number_, " were read as the time since 1970");
  if (!ambiguous_ || is_settled_) return std::nullopt;
  return Concat("dates such as ", QuotedValue(*ambiguous_), " were read month first");
}

std::optional<int> ShortYearIn(const Vector& values, size_t row, Text record) {
  const TypeId type = values.type().id;
  const Int128 stored = values.GetWide(row);
  if (stored >= 0 && type == TypeId::kDate) return std::nullopt;
  const int64_t day = type == TypeId::kDate
                          ? static_cast<int64_t>(stored)
                          : FloorDivide(StoredTime::Load(type, stored).micros, kDay);
  if (day >= kFirstDayOfYear100 || values.IsNull(row)) return std::nullopt;
  const auto year = static_cast<int>((absl::CivilDay(1970, 1, 1) + day).year());
  // The first day of all is a usual stand-in for a date that is not known.
  if (year <= 1 || record.find(absl::StrFormat("%04d", year)) != Text::npos) return std::nullopt;
  return year;
}

}  // namespace freshet
