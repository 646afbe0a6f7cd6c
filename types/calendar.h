// The Gregorian calendar, over days since 1970.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "types/clock.h"
#include "types/type.h"

namespace freshet {

// These two round toward negative infinity. Requires: divisor > 0.
constexpr int64_t FloorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t FloorModulo(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

// Dates and timestamps lie in the years 1 to 99999, so the gap between two fits in 64 bits.
inline constexpr int64_t kFirstDay = -719'162;
inline constexpr int64_t kLastDay = 35'804'721;

constexpr bool IsInCalendar(Int128 micros) {
  return micros >= kFirstDay * kDay && micros < (kLastDay + 1) * kDay;
}

inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kDayNames = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

struct CivilDate {
  int64_t year = 1970;
  int month = 1;
  int day = 1;
};

CivilDate ToCivil(int64_t days);
// Requires: the month is 1 to 12. A day past the month's end runs on into the next.
int64_t ToDays(CivilDate date);
bool IsValidDate(CivilDate date);
int DaysInMonth(int64_t year, int month);

// The same day of another month, or that month's last day if it is shorter.
int64_t AddMonths(int64_t days, int64_t months);

// Sunday is 0.
constexpr int DayOfWeek(int64_t days) { return static_cast<int>(FloorModulo(days + 4, 7)); }
constexpr int64_t MondayOf(int64_t days) { return days - FloorModulo(days + 3, 7); }
// 1 January is 1.
int DayOfYear(int64_t days);
// An ISO week belongs to the year that holds its Thursday.
int IsoWeek(int64_t days);
int64_t IsoYear(int64_t days);

}  // namespace freshet
