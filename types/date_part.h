#pragma once

#include <cstdint>
#include <optional>

#include "types/clock.h"
#include "types/type.h"

namespace freshet {

enum class DatePart : uint8_t {
  // Units of time, from the longest.
  kYears,
  kQuarters,
  kMonths,
  kWeeks,
  kDays,
  kHours,
  kMinutes,
  kSeconds,
  kMilliseconds,
  kMicroseconds,
  kNanoseconds,
  // These can only be extracted.
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
  kEpochSeconds,
  kEpochMilliseconds,
  kEpochMicroseconds,
  kEpochNanoseconds,
  kOffsetHours,
  kOffsetMinutes,
};

// Takes any of a part's names and abbreviations, in any case.
std::optional<DatePart> ParseDatePart(Text name);
Text NameOf(DatePart part);

constexpr bool IsUnit(DatePart part) { return part <= DatePart::kNanoseconds; }
// Whether it is a day or longer, so that its length in time depends on where it starts.
constexpr bool IsCalendarUnit(DatePart part) { return part <= DatePart::kDays; }

// The months in a year, a quarter or a month; 0 for any other part.
int MonthsIn(DatePart unit);
// The length on a wall clock of a unit from a week to a microsecond; 0 for any other part.
Micros LengthOf(DatePart unit);

}  // namespace freshet
