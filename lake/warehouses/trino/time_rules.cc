// The functions on dates and timestamps, with ISO's weeks and in UTC.
#include <algorithm>
#include <array>
#include <utility>

#include "lake/warehouses/trino/expressions.h"
#include "lake/warehouses/trino/values.h"
#include "types/interval.h"
#include "types/strings.h"

namespace freshet::trino {
namespace {

// A call's detail is the name of its part, and more if the weeks are not ISO's.
constexpr std::array kUnitNames = {"year", "quarter", "month",  "week",       "day",
                                   "hour", "minute",  "second", "millisecond"};
constexpr std::pair<const char*, const char*> kPartPatterns[] = {
    {"year", "year($0)"},
    {"quarter", "quarter($0)"},
    {"month", "month($0)"},
    {"week", "week($0)"},
    {"day", "day($0)"},
    {"hour", "hour($0)"},
    {"minute", "minute($0)"},
    {"second", "second($0)"},
    {"dayofweek", "(day_of_week($0) % 7)"},
    {"dayofweekiso", "day_of_week($0)"},
    {"dayofyear", "day_of_year($0)"},
    {"yearofweek", "year_of_week($0)"},
    {"epoch", "date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', $0))"},
};
// The elements of a format, longest first, as Freshet and as Trino write them.
constexpr std::pair<Text, Text> kFormatElements[] = {
    {"YYYY", "yyyy"}, {"HH24", "HH"}, {"MM", "MM"}, {"DD", "dd"}, {"MI", "mm"}, {"SS", "ss"},
    {"-", "-"},       {"/", "/"},     {":", ":"},   {" ", " "},   {".", "."}};

bool HasDate(Type type) { return type.id == TypeId::kDate || type.IsTimestamp(); }

bool HasUnit(const Call& call) { return std::ranges::count(kUnitNames, call.detail()) > 0; }

std::string AsTimestamp(const Call& call, size_t argument) {
  return call.Fill(CastTo(Concat("$", argument), TypeId::kTimestampNtz));
}

std::string Truncated(const Call& call, size_t argument) {
  return Concat("date_trunc('", call.detail(), "', ", AsTimestamp(call, argument), ")");
}

std::string InCalendar(const Call& call, std::string_view pattern) {
  const std::string failure =
      Failure(SqlState::kDatetimeOverflow, "a warehouse computes only the years from 1 to 9999",
              call.expr.type);
  return call.printer.Fill(Concat("IF(year($0) NOT BETWEEN 1 AND 9999, ", failure, ", $0)"),
                           {call.Fill(pattern)});
}

Sql PrintDatePart(const Call& call) {
  for (const auto& [part, pattern] : kPartPatterns) {
    if (call.detail() == part && HasDate(call.type(0))) {
      return call.printer.Fill(pattern, {AsTimestamp(call, 0)});
    }
  }
  return std::nullopt;
}

Sql PrintDateAdd(const Call& call) {
  if (!HasUnit(call) || !HasDate(call.type(1))) return std::nullopt;
  return InCalendar(call, Concat("date_add('", call.detail(), "', CAST($0 AS BIGINT), $1)"));
}

// The last day of a month moves to the last day of another.
Sql PrintAddMonths(const Call& call) {
  return InCalendar(call,
                    "IF(day(date_add('day', 1, $0)) = 1, date_add('day', -1, date_add('month', "
                    "CAST($1 AS BIGINT), date_add('day', 1, $0))), date_add('month', CAST($1 AS "
                    "BIGINT), $0))");
}

// Freshet counts the boundaries that are crossed, and Trino the whole units.
Sql PrintDateDiff(const Call& call) {
  if (!HasUnit(call) || !HasDate(call.type(0))) return std::nullopt;
  const std::string from = Truncated(call, 0);
  return Concat("date_diff('", call.detail(), "', ", from, ", ", Truncated(call, 1), ")");
}

Sql PrintDateTrunc(const Call& call) {
  if (!HasUnit(call) || !HasDate(call.type(0))) return std::nullopt;
  return CastTo(Truncated(call, 0), call.expr.type);
}

Sql PrintLastDay(const Call& call) {
  if (!HasUnit(call)) return std::nullopt;
  return call.Fill(Concat("date_add('day', -1, date_add('", call.detail(), "', 1, date_trunc('",
                          call.detail(), "', $0)))"));
}

Sql PrintName(const Call& call) {
  if (!HasDate(call.type(0))) return std::nullopt;
  return call.Fill(call.name() == "dayname"
                       ? "substr(VARCHAR 'MonTueWedThuFriSatSun', day_of_week($0) * 3 - 2, 3)"
                       : "substr(VARCHAR 'JanFebMarAprMayJunJulAugSepOctNovDec', month($0) * 3 - "
                         "2, 3)");
}

Sql PrintToChar(const Call& call) {
  const std::optional<Value> format = call.constant(1);
  if (!format || !HasDate(call.type(0)) || !call.detail().empty()) return std::nullopt;
  const std::string written = ToUpper(format->Get<Text>());
  std::string elements;
  Text last;
  for (Text rest = written; !rest.empty();) {
    const auto* element = std::ranges::find_if(
        kFormatElements, [&](const auto& each) { return rest.starts_with(each.first); });
    // An element that comes twice in a row would be another one.
    if (element == std::end(kFormatElements) || element->first == last) return std::nullopt;
    last = element->first;
    rest.remove_prefix(last.size());
    elements += element->second;
  }
  if (elements.empty()) return std::nullopt;
  return Concat("format_datetime(date_trunc('second', ", AsTimestamp(call, 0), "), '", elements,
                "')");
}

Sql PrintStep(const Call& call) {
  const std::optional<Value> value = call.constant(1);
  if (!value || !call.detail().empty()) return std::nullopt;
  Interval step = Interval::Load(value->Get<Int128>());
  if (call.name() == "-") step = -step;
  if (step.micros % kMillisecond != 0) return std::nullopt;
  const std::pair<const char*, int64_t> counts[] = {
      {"month", step.months},
      {"day", step.days},
      {"second", step.micros / kSecond},
      {"millisecond", step.micros % kSecond / kMillisecond}};
  std::string pattern = "$0";
  for (const auto& [unit, count] : counts) {
    if (count != 0) pattern = Concat("date_add('", unit, "', ", count, ", ", pattern, ")");
  }
  return InCalendar(call, pattern);
}

}  // namespace

Sql PrintTimeArithmetic(const Call& call) {
  if (!HasDate(call.type(0))) return std::nullopt;
  if (call.type(1).id == TypeId::kInterval) return PrintStep(call);
  if (call.type(1).id == TypeId::kDate) return call.Fill("date_diff('day', $1, $0)");
  if (call.type(1).id != TypeId::kNumber) return std::nullopt;
  return InCalendar(call, Concat("date_add('day', ", call.name(), " CAST($1 AS BIGINT), $0)"));
}

void AddTimeRules(Rules& rules) {
  rules["date_part"] = PrintDatePart;
  rules["dateadd"] = PrintDateAdd;
  rules["add_months"] = PrintAddMonths;
  rules["datediff"] = PrintDateDiff;
  rules["date_trunc"] = PrintDateTrunc;
  rules["last_day"] = PrintLastDay;
  rules["dayname"] = rules["monthname"] = PrintName;
  rules["to_char"] = PrintToChar;
}

}  // namespace freshet::trino
