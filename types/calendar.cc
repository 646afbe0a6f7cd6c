#include "types/calendar.h"

#include <algorithm>
#include <chrono>

namespace freshet {
namespace {

// The calendar repeats every 400 years, which extends <chrono> beyond its 16-bit years.
constexpr int64_t kYearsPerCycle = 400;
constexpr int64_t kDaysPerCycle = 146'097;

std::chrono::year_month MonthInCycle(int64_t year, int month) {
  return std::chrono::year(static_cast<int>(FloorModulo(year, kYearsPerCycle))) / month;
}

}  // namespace

CivilDate ToCivil(int64_t days) {
  const std::chrono::sys_days in_cycle{std::chrono::days(FloorModulo(days, kDaysPerCycle))};
  const std::chrono::year_month_day date(in_cycle);
  return {.year = int{date.year()} + FloorDivide(days, kDaysPerCycle) * kYearsPerCycle,
          .month = static_cast<int>(unsigned{date.month()}),
          .day = static_cast<int>(unsigned{date.day()})};
}

int64_t ToDays(CivilDate date) {
  const std::chrono::sys_days first(MonthInCycle(date.year, date.month) / 1);
  return FloorDivide(date.year, kYearsPerCycle) * kDaysPerCycle + first.time_since_epoch().count() +
         date.day - 1;
}

bool IsValidDate(CivilDate date) {
  return date.year >= 1 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         (date.day <= 28 || date.day <= DaysInMonth(date.year, date.month));
}

int DaysInMonth(int64_t year, int month) {
  return static_cast<int>(unsigned{(MonthInCycle(year, month) / std::chrono::last).day()});
}

int64_t AddMonths(int64_t days, int64_t months) {
  CivilDate date = ToCivil(days);
  const int64_t month_index = date.month - 1 + months;
  date.year += FloorDivide(month_index, 12);
  date.month = static_cast<int>(FloorModulo(month_index, 12)) + 1;
  date.day = std::min(date.day, DaysInMonth(date.year, date.month));
  return ToDays(date);
}

int DayOfYear(int64_t days) {
  return static_cast<int>(days - ToDays({.year = ToCivil(days).year})) + 1;
}

int IsoWeek(int64_t days) { return WeekRules().WeekOf(days); }

int64_t IsoYear(int64_t days) { return WeekRules().YearOf(days); }

int WeekRules::NumberOfDay(int64_t days) const {
  return start == 0 ? DayOfWeek(days) : static_cast<int>(days - StartOf(days)) + 1;
}

int WeekRules::WeekOf(int64_t days) const {
  if (!starts_with_year) return (DayOfYear(StartOf(days) + 3) - 1) / 7 + 1;
  return static_cast<int>(days - StartOf(days - DayOfYear(days) + 1)) / 7 + 1;
}

int64_t WeekRules::YearOf(int64_t days) const {
  return ToCivil(starts_with_year ? days : StartOf(days) + 3).year;
}

}  // namespace freshet
