#include "loading/field_converter.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "functions/scalar/encoding.h"
#include "types/strings.h"
#include "types/text_scanner.h"
#include "types/value_text.h"

namespace freshet {
namespace {

constexpr int kMonths = 12;

std::string FormatFor(Type type, const FileFormat& format) {
  if (type.IsTimestamp()) return format.timestamp_format;
  if (type.id == TypeId::kDate) return format.date_format;
  if (type.id == TypeId::kTime) return format.time_format;
  return type.id == TypeId::kBinary ? format.binary_format : "";
}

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

FieldConverter::FieldConverter(Field column, const FileFormat& format, TimeZone zone)
    : column_(std::move(column)),
      zone_(std::move(zone)),
      format_text_(FormatFor(column_.type, format)) {
  if (IsMoment(column_.type.id) && !format_text_.empty()) {
    moment_format_.emplace(format_text_, Dialect::kSnowflake);
  }
}

Vector FieldConverter::Convert(const Vector& texts, size_t& first_bad) const {
  Vector values = format_text_.empty() ? ParseValues(texts, column_.type, zone_)
                  : moment_format_     ? ParseByFormat(texts)
                                       : DecodeBinaries(texts);
  for (size_t row = 0; values.nulls() != nullptr && row < first_bad; ++row) {
    if (!values.IsNull(row) || texts.IsNull(row)) continue;
    const bool is_blank_json =
        column_.type.IsSemiStructured() && TrimBlanks(texts.Get<Text>(row)).empty();
    if (!is_blank_json) first_bad = row;
  }
  return values;
}

Vector FieldConverter::ParseByFormat(const Vector& texts) const {
  Vector values = Vector::Allocate(column_.type, texts.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    const auto moment =
        texts.IsNull(row) ? std::nullopt : moment_format_->Parse(texts.Get<Text>(row));
    if (!moment) {
      values.SetNull(row);
      continue;
    }
    const Int128 stored = moment->Store(column_.type.id, zone_);
    if (values.physical() == Physical::kInt128) {
      values.mutable_data<Int128>()[row] = stored;
    } else {
      values.mutable_data<int64_t>()[row] = static_cast<int64_t>(stored);
    }
  }
  return values;
}

Vector FieldConverter::DecodeBinaries(const Vector& texts) const {
  const size_t limit = column_.type.length;
  Vector values = Vector::Allocate(column_.type, texts.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    const auto bytes =
        texts.IsNull(row) ? std::nullopt : DecodeBinary(texts.Get<Text>(row), format_text_);
    if (bytes && (limit == 0 || bytes->size() <= limit)) {
      values.mutable_data<Text>()[row] = values.CopyString(*bytes);
    } else {
      values.SetNull(row);
    }
  }
  return values;
}

SqlError FieldConverter::ErrorOf(Text text) const {
  const SqlError cause = ParseError(text, column_.type);
  const std::string reason =
      format_text_.empty() ? cause.message()
                           : Concat("value ", QuotedValue(text), " is not a valid ",
                                    column_.type.ToString(), " in the format '", format_text_, "'");
  SqlError error(cause.state(), Concat("column ", Quoted(column_.name), ": ", reason));
  if (TrimBlanks(text).empty()) error.Hint("NULL_IF = ('') and TRIM_SPACE load blanks as NULL.");
  return error;
}

bool FieldConverter::guesses_date_format() const {
  return !moment_format_ && (column_.type.id == TypeId::kDate || column_.type.IsTimestamp());
}

void DateEvidence::Add(const Vector& texts) {
  for (size_t row = 0; row < texts.size(); ++row) {
    if (texts.IsNull(row)) continue;
    const Text text = TrimBlanks(texts.Get<Text>(row));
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

}  // namespace freshet
