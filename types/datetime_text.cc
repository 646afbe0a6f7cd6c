#include "types/datetime_text.h"

#include <cstdlib>
#include <span>

#include "types/decimal.h"

namespace freshet {
namespace {

std::optional<int> ScanName(TextScanner& scanner, std::span<const std::string_view> names) {
  if (!IsLetter(scanner.Peek())) return std::nullopt;
  for (size_t i = 0; i < names.size(); ++i) {
    if (scanner.TakeWord(names[i]) || scanner.TakeWord(names[i].substr(0, 3))) return i;
  }
  return std::nullopt;
}

// 2030-01-02, 01/02/2030, 02-JAN-2030 or 02 Jan 2030. A missing field comes back as 0.
CivilDate ScanDate(TextScanner& scanner) {
  const size_t size_before = scanner.rest().size();
  const int first = scanner.TakeNumber(5).value_or(0);
  const bool starts_with_year = size_before - scanner.rest().size() >= 4;
  const char separator = scanner.Peek();
  const auto next_number = [&](size_t most_digits) {
    return scanner.Take(separator) ? scanner.TakeNumber(most_digits).value_or(0) : 0;
  };
  if (starts_with_year && separator == '-') {
    return {.year = first, .month = next_number(2), .day = next_number(2)};
  }
  CivilDate date{.month = 0, .day = first};
  if (separator == '/') {
    date = {.month = first, .day = next_number(2)};
  } else if (scanner.Take('-') || scanner.Take(' ')) {
    date.month = ScanMonthName(scanner).value_or(0);
  }
  date.year = next_number(4);
  if (date.year < 100) date.year = 0;  // Its century would be a guess.
  return date;
}

// HH[:MI[:SS[.FF]]] [AM | PM], as nanoseconds since midnight.
std::optional<int64_t> ScanTime(TextScanner& scanner) {
  std::optional<int> hour = scanner.TakeNumber(2);
  const std::optional<int> minute = scanner.Take(':') ? scanner.TakeNumber(2) : 0;
  const bool has_second = scanner.Take(':');
  const std::optional<int> second = has_second ? scanner.TakeNumber(2) : 0;
  const int fraction = has_second && scanner.Take('.') ? scanner.TakeBillionths() : 0;
  if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 59) return {};
  scanner.SkipBlanks();
  if (IsLetter(scanner.Peek())) {
    const bool is_afternoon = scanner.TakeWord("PM");
    if (is_afternoon || scanner.TakeWord("AM")) {
      if (*hour > 12) return std::nullopt;
      hour = *hour % 12 + (is_afternoon ? 12 : 0);
    }
  }
  return (*hour * kHour + *minute * kMinute + *second * kSecond) * kNanosPerMicro + fraction;
}

// Takes an offset if one is next.
std::optional<Micros> ScanZone(TextScanner& scanner) {
  scanner.SkipBlanks();
  if (scanner.AtEnd()) return std::nullopt;
  return scanner.TakeWord("UTC") || scanner.TakeWord("GMT") ? 0 : ScanOffset(scanner);
}

std::optional<Moment> OnDate(CivilDate date, int64_t time_nanos, std::optional<Micros> offset,
                             const TextScanner& scanner) {
  if (!scanner.AtEnd() || !IsValidDate(date)) return std::nullopt;
  return Moment{offset ? TypeId::kTimestampTz : TypeId::kTimestampNtz,
                ToDays(date) * kDay + time_nanos / kNanosPerMicro, offset.value_or(0),
                static_cast<int32_t>(time_nanos % kNanosPerMicro)};
}

std::optional<Moment> ScanDateThenTime(TextScanner& scanner) {
  const CivilDate date = ScanDate(scanner);
  const bool needs_time = scanner.Take('T');
  scanner.SkipBlanks();
  const std::optional<int64_t> time = needs_time || IsDigit(scanner.Peek()) ? ScanTime(scanner) : 0;
  if (!time) return std::nullopt;
  return OnDate(date, *time, ScanZone(scanner), scanner);
}

// Jan 02 03:04:05 +0000 2030
std::optional<Moment> ScanWithYearLast(TextScanner& scanner) {
  CivilDate date{.month = ScanMonthName(scanner).value_or(0)};
  scanner.SkipBlanks();
  date.day = scanner.TakeNumber(2).value_or(0);
  scanner.SkipBlanks();
  const std::optional<int64_t> time = ScanTime(scanner);
  if (!time) return std::nullopt;
  const std::optional<Micros> offset = ScanZone(scanner);
  scanner.SkipBlanks();
  date.year = scanner.TakeNumber(4).value_or(0);
  return OnDate(date, *time, offset, scanner);
}

// 2030-01-02, alone or with 03:04:05 and a fraction, has each field at a known place. Gives nothing
// for any other form.
[[gnu::flatten]] std::optional<Moment> ReadIsoForm(Text text) {
  constexpr size_t kDateSize = 10;
  constexpr size_t kTimestampSize = 19;
  if (text.size() < kDateSize || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool are_digits = true;
  const auto two_digits = [&](size_t at) {
    are_digits &= IsDigit(text[at]) && IsDigit(text[at + 1]);
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  };
  const CivilDate date{two_digits(0) * 100 + two_digits(2), two_digits(5), two_digits(8)};
  int64_t time_nanos = 0;
  TextScanner rest(text.substr(kDateSize));
  if (text.size() >= kTimestampSize) {
    const bool has_marks =
        (text[10] == ' ' || text[10] == 'T') && text[13] == ':' && text[16] == ':';
    const int hour = two_digits(11);
    const int minute = two_digits(14);
    const int second = two_digits(17);
    if (!has_marks || hour > 23 || minute > 59 || second > 59) return std::nullopt;
    time_nanos = (hour * kHour + minute * kMinute + second * kSecond) * kNanosPerMicro;
    rest = TextScanner(text.substr(kTimestampSize));
    if (rest.Take('.')) time_nanos += rest.TakeBillionths();
  }
  if (!are_digits) return std::nullopt;
  const bool may_have_zone = text.size() >= kTimestampSize && !rest.AtEnd();
  return OnDate(date, time_nanos, may_have_zone ? ScanZone(rest) : std::nullopt, rest);
}

bool IsWholeNumber(Text text) {
  TextScanner scanner(text);
  scanner.Take('-');
  return !scanner.TakeDigits().empty() && scanner.AtEnd();
}

void AppendDate(int64_t days, std::string& out) {
  const CivilDate date = ToCivil(days);
  AppendPadded(date.year, 4, out);
  out += '-';
  AppendPadded(date.month, 2, out);
  out += '-';
  AppendPadded(date.day, 2, out);
}

void AppendWholeSeconds(Micros time, std::string& out) {
  AppendPadded(time / kHour, 2, out);
  out += ':';
  AppendPadded(time % kHour / kMinute, 2, out);
  out += ':';
  AppendPadded(time % kMinute / kSecond, 2, out);
}

// Without trailing zeros, and nothing for a whole second.
void AppendFraction(int64_t nanos, std::string& out) {
  if (nanos == 0) return;
  out += '.';
  AppendPadded(nanos, kMaxFractionDigits, out);
  while (out.back() == '0') out.pop_back();
}

}  // namespace

std::optional<Moment> ParseTimestamp(Text text) {
  if (const std::optional<Moment> usual = ReadIsoForm(text)) return usual;
  text = TrimBlanks(text);
  if (IsWholeNumber(text)) {
    const std::optional<Int128> count = ParseDecimal(text, 0);
    return count ? Moment::SinceEpochInAnyUnit(*count) : std::nullopt;
  }
  TextScanner scanner(text);
  if (ScanDayName(scanner)) {
    scanner.Take(',');
    scanner.SkipBlanks();
    if (IsLetter(scanner.Peek())) return ScanWithYearLast(scanner);
  }
  return ScanDateThenTime(scanner);
}

std::optional<Moment> ParseMoment(Text text, TypeId target) {
  if (target == TypeId::kTime && text.find(':') != Text::npos) {
    TextScanner scanner(TrimBlanks(text));
    if (const std::optional<int64_t> time = ScanTime(scanner)) {
      ScanZone(scanner);
      const auto nanos = static_cast<int32_t>(*time % kNanosPerMicro);
      if (scanner.AtEnd()) return Moment{TypeId::kTime, *time / kNanosPerMicro, 0, nanos};
    }
  }
  return ParseTimestamp(text);
}

std::optional<Micros> ScanOffset(TextScanner& scanner) {
  if (scanner.Take('Z') || scanner.Take('z')) return 0;
  if (scanner.Peek() != '+' && scanner.Peek() != '-') return std::nullopt;
  TextScanner ahead = scanner;
  const bool is_negative = ahead.TakeSign();
  const std::optional<int> hours = ahead.TakeNumber(2);
  const bool has_minutes = ahead.Take(':') || IsDigit(ahead.Peek());
  const std::optional<int> minutes = has_minutes ? ahead.TakeNumber(2) : 0;
  const std::optional<int> seconds = ahead.Take(':') ? ahead.TakeNumber(2) : 0;
  if (!hours || !minutes || !seconds || *hours > 23 || *minutes > 59 || *seconds > 59) return {};
  scanner = ahead;
  const Micros offset = *hours * kHour + *minutes * kMinute + *seconds * kSecond;
  return is_negative ? -offset : offset;
}

std::optional<int> ScanMonthName(TextScanner& scanner) {
  const std::optional<int> index = ScanName(scanner, kMonthNames);
  return index ? std::optional(*index + 1) : std::nullopt;
}

bool ScanDayName(TextScanner& scanner) { return ScanName(scanner, kDayNames).has_value(); }

void AppendMoment(Moment moment, std::string& out) {
  if (moment.type == TypeId::kTime) return AppendWholeSeconds(moment.wall, out);
  AppendDate(moment.days(), out);
  if (moment.type == TypeId::kDate) return;
  out += ' ';
  AppendWholeSeconds(moment.time_of_day(), out);
  out += '.';
  AppendPadded(moment.time_of_day() % kSecond / kMillisecond, 3, out);
  if (!IsZoned(moment.type)) return;
  if (moment.offset == 0) {
    out += " Z";
    return;
  }
  out += moment.offset < 0 ? " -" : " +";
  AppendPadded(std::abs(moment.offset) / kHour, 2, out);
  AppendPadded(std::abs(moment.offset) % kHour / kMinute, 2, out);
}

void AppendPostgresMoment(Moment moment, std::string& out) {
  if (moment.type != TypeId::kTime) AppendDate(moment.days(), out);
  if (moment.type == TypeId::kDate) return;
  if (moment.type != TypeId::kTime) out += ' ';
  AppendWholeSeconds(moment.time_of_day(), out);
  AppendFraction(moment.nanos_of_second(), out);
  if (IsZoned(moment.type)) AppendPostgresOffset(moment.offset, out);
}

void AppendPostgresTime(Micros time, std::string& out) {
  AppendWholeSeconds(time, out);
  AppendFraction(time % kSecond * kNanosPerMicro, out);
}

void AppendPostgresOffset(Micros offset, std::string& out) {
  out += offset < 0 ? '-' : '+';
  AppendWholeSeconds(std::abs(offset), out);
  for (int part = 0; part < 2 && out.ends_with(":00"); ++part) out.resize(out.size() - 3);
}

void AppendPadded(int64_t number, size_t width, std::string& out) {
  const std::string digits = std::to_string(number);
  if (digits.size() < width) out.append(width - digits.size(), '0');
  out += digits;
}

}  // namespace freshet
