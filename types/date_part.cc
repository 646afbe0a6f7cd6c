#include "types/date_part.h"

#include <array>
#include <string>
#include <utility>

#include "types/strings.h"

namespace freshet {
namespace {

using enum DatePart;

// In the order of the parts. Each name has a blank on both sides.
constexpr std::pair<DatePart, Text> kNames[] = {
    {kYears, " year years y yy yyy yyyy yr yrs "},
    {kQuarters, " quarter quarters q qtr qtrs "},
    {kMonths, " month months mm mon mons "},
    {kWeeks, " week weeks w wk weekofyear woy wy weekiso week_iso weekofyeariso weekofyear_iso "},
    {kDays, " day days d dd dayofmonth "},
    {kHours, " hour hours h hh hr hrs "},
    {kMinutes, " minute minutes m mi min mins "},
    {kSeconds, " second seconds s sec secs "},
    {kMilliseconds, " millisecond milliseconds ms msec msecs "},
    {kMicroseconds, " microsecond microseconds us usec usecs "},
    {kNanoseconds, " nanosecond nanoseconds ns nsec nsecs nanosec nanosecs nsecond nseconds "},
    {kDayOfWeek, " dayofweek weekday dow dw "},
    {kIsoDayOfWeek, " dayofweekiso dayofweek_iso weekday_iso dow_iso dw_iso isodow "},
    {kDayOfYear, " dayofyear yearday doy dy "},
    {kIsoYear, " yearofweek yearofweekiso isoyear "},
    {kEpochSeconds, " epoch epoch_second epoch_seconds "},
    {kEpochMilliseconds, " epoch_millisecond epoch_milliseconds "},
    {kEpochMicroseconds, " epoch_microsecond epoch_microseconds "},
    {kEpochNanoseconds, " epoch_nanosecond epoch_nanoseconds "},
    {kOffsetHours, " timezone_hour tzh "},
    {kOffsetMinutes, " timezone_minute tzm "},
};

}  // namespace

std::optional<DatePart> ParseDatePart(Text name) {
  if (name.find(' ') != Text::npos) return std::nullopt;
  const std::string word = Concat(" ", ToLower(name), " ");
  for (const auto& [part, names] : kNames) {
    if (names.find(word) != Text::npos) return part;
  }
  return std::nullopt;
}

Text NameOf(DatePart part) {
  const Text names = kNames[static_cast<size_t>(part)].second.substr(1);
  return names.substr(0, names.find(' '));
}

int MonthsIn(DatePart unit) {
  constexpr std::array kCounts = {12, 3, 1};
  return unit <= kMonths ? kCounts[static_cast<size_t>(unit)] : 0;
}

Micros LengthOf(DatePart unit) {
  constexpr std::array<Micros, 7> kLengths = {7 * kDay, kDay,         kHour, kMinute,
                                              kSecond,  kMillisecond, 1};
  if (unit < kWeeks || unit > kMicroseconds) return 0;
  return kLengths[static_cast<size_t>(unit) - static_cast<size_t>(kWeeks)];
}

}  // namespace freshet
