#include "types/value_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/digits.h"
#include "types/interval.h"
#include "types/json.h"
#include "types/postgres_array.h"
#include "types/strings.h"
#include "types/utf8.h"

namespace freshet {
namespace {

// Fills a flat vector with what `parse` makes of each text, or with NULL where it gives nothing.
template <typename T, typename Parse>
void ParseEach(const Vector& texts, Vector& result, Parse parse) {
  for (size_t row = 0; row < texts.size(); ++row) {
    const auto value = texts.IsNull(row) ? std::nullopt : parse(texts.Get<Text>(row));
    if (!value) {
      result.SetNull(row);
    } else if constexpr (std::is_same_v<T, Int128>) {
      result.SetWide(row, *value);
    } else {
      result.mutable_data<T>()[row] = *value;
    }
  }
}

// Nearly all numbers in files are a few digits, and have all their decimals or none. Gives -1 for
// any other. Requires: scale <= 8.
int64_t UsualMagnitude(Text text, size_t scale) {
  if (scale == 0) {
    if (text.size() <= 8) return ValueOfFewDigits(text);
    const int64_t high = ValueOfFewDigits({text.data(), text.size() - 8});
    const int64_t low = ValueOfFewDigits({text.end() - 8, 8});
    return (high | low) < 0 ? -1 : high * 100'000'000 + low;
  }
  const bool has_point = text.size() > scale && text[text.size() - scale - 1] == '.';
  const int64_t whole = ValueOfFewDigits({text.data(), text.size() - (has_point ? scale + 1 : 0)});
  const int64_t fraction = has_point ? ValueOfFewDigits({text.end() - scale, scale}) : 0;
  return (whole | fraction) < 0 ? -1 : whole * static_cast<int64_t>(kPowersOfTen[scale]) + fraction;
}

[[gnu::flatten]] Vector ParseNumbers(const Vector& texts, Type type) {
  Vector result = Vector::Allocate(type, texts.size());
  const auto limit = static_cast<uint64_t>(kPowersOfTen[std::min<int>(type.precision, 18)]);
  const bool may_be_usual = type.scale <= 8;
  const Vector flat = texts.Flatten();
  const std::span<const Text> all(flat.data<Text>(), flat.size());
  const bool* nulls = flat.nulls();
  for (size_t row = 0; row < all.size(); ++row) {
    if (nulls != nullptr && nulls[row]) {
      result.SetNull(row);
      continue;
    }
    Text digits = all[row];
    const bool is_negative = digits.starts_with('-');
    digits.remove_prefix(is_negative ? 1 : 0);
    const int64_t usual = may_be_usual ? UsualMagnitude(digits, type.scale) : -1;
    if (static_cast<uint64_t>(usual) < limit) {
      result.SetWide(row, is_negative ? -usual : usual);
    } else if (const std::optional<Int128> value = ParseDecimal(all[row], type.scale);
               value && FitsPrecision(*value, type.precision)) {
      result.SetWide(row, *value);
    } else {
      result.SetNull(row);
    }
  }
  return result;
}

void ParseStrings(const Vector& texts, Vector& result) {
  const size_t limit = result.type().length;
  result.ShareStrings(texts);
  ParseEach<Text>(texts, result, [limit](Text text) {
    const bool fits = limit == 0 || text.size() <= limit || CountCharacters(text) <= limit;
    return fits ? std::optional(text) : std::nullopt;
  });
}

void ParseBinaries(const Vector& texts, Vector& result) {
  const size_t limit = result.type().length;
  ParseEach<Text>(texts, result, [&](Text text) -> std::optional<Text> {
    const std::optional<std::string> bytes = ParseHex(text);
    if (!bytes || (limit != 0 && bytes->size() > limit)) return std::nullopt;
    return result.CopyString(*bytes);
  });
}

void ParseMoments(const Vector& texts, const TimeZone& zone, Vector& result) {
  const Type target = result.type();
  const auto parse = [&](Text text) {
    const std::optional<Moment> moment = ParseMoment(text, target.id);
    return moment ? std::optional(moment->Store(target, zone)) : std::nullopt;
  };
  ParseEach<Int128>(texts, result, parse);
}

void ParseDocuments(const Vector& texts, Vector& result) {
  const TypeId target = result.type().id;
  JsonParser parser;
  ParseEach<Text>(texts, result, [&](Text text) -> std::optional<Text> {
    const Variant value = parser.Parse(text).value;
    if (value.is_hole() || (target == TypeId::kObject && !value.is_object()) ||
        (target == TypeId::kArray && !value.is_array())) {
      return std::nullopt;
    }
    return result.CopyString(value.bytes());
  });
}

// PostgreSQL shows every instant in the session's zone.
Moment ShownMoment(TypeId type, Int128 stored, const TimeZone& zone) {
  const Moment moment = Moment::Load(type, stored, zone);
  return type == TypeId::kTimestampTz ? moment.In(zone) : moment;
}

}  // namespace

void AppendWireText(const Vector& values, size_t row, const TimeZone& zone, std::string& out) {
  const TypeId type = values.type().id;
  if (type == TypeId::kBoolean) {
    out += values.Get<bool>(row) ? 't' : 'f';
  } else if (type == TypeId::kBinary) {
    out += "\\x" + absl::BytesToHexString(ToAbsl(values.Get<Text>(row)));
  } else if (IsMoment(type)) {
    Moment moment = ShownMoment(type, values.GetWide(row), zone);
    moment.nanos = 0;
    AppendPostgresMoment(moment, out);
  } else if (values.type().IsSemiStructured() && !values.type().IsPostgresArray()) {
    AppendJson(Variant(values.Get<Text>(row)), zone, out);
  } else {
    AppendCastText(values, row, zone, out);
  }
}

std::string ValueToText(const Value& value, const TimeZone& zone) {
  if (value.is_null()) return "NULL";
  std::string text;
  if (IsMoment(value.type().id)) {
    AppendPostgresMoment(ShownMoment(value.type().id, value.Get<Int128>(), zone), text);
  } else {
    AppendWireText(Vector::Constant(value, 1), 0, zone, text);
  }
  return text;
}

void AppendCastText(const Vector& values, size_t row, const TimeZone& zone, std::string& out) {
  const Type type = values.type();
  if (type.IsPostgresArray()) {
    return AppendPostgresArray(Variant(values.Get<Text>(row)), type, zone, out);
  }
  switch (type.id) {
    case TypeId::kNull:
    case TypeId::kBoolean:
      out += values.Get<bool>(row) ? "true" : "false";
      return;
    case TypeId::kNumber:
      return AppendDecimal({values.GetWide(row), type.scale}, out);
    case TypeId::kFloat:
      return AppendFloat(values.Get<double>(row), out);
    case TypeId::kText:
      out += values.Get<Text>(row);
      return;
    case TypeId::kBinary:
      out += ToUpper(absl::BytesToHexString(ToAbsl(values.Get<Text>(row))));
      return;
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestampNtz:
    case TypeId::kTimestampLtz:
    case TypeId::kTimestampTz:
      return AppendMoment(Moment::Load(type.id, values.GetWide(row), zone), out);
    case TypeId::kInterval:
      return AppendInterval(Interval::Load(values.GetWide(row)), out);
    case TypeId::kVariant:
    case TypeId::kObject:
    case TypeId::kArray:
      return AppendVariantText(Variant(values.Get<Text>(row)), zone, out);
    case TypeId::kRowId:
      absl::StrAppend(&out, absl::Hex(HighHalf(values.GetWide(row)), absl::kZeroPad16),
                      absl::Hex(LowHalf(values.GetWide(row)), absl::kZeroPad16));
  }
}

Vector ParseValues(const Vector& texts, Type type, const TimeZone& zone) {
  if (type.id == TypeId::kNumber) return ParseNumbers(texts, type);
  Vector result = Vector::Allocate(type, texts.size());
  if (type.id == TypeId::kBoolean) {
    ParseEach<bool>(texts, result, ParseBoolean);
  } else if (type.id == TypeId::kFloat) {
    ParseEach<double>(texts, result, ParseFloat);
  } else if (type.id == TypeId::kText) {
    ParseStrings(texts, result);
  } else if (type.id == TypeId::kBinary) {
    ParseBinaries(texts, result);
  } else if (IsMoment(type.id)) {
    ParseMoments(texts, zone, result);
  } else if (type.id == TypeId::kInterval) {
    ParseEach<Int128>(texts, result, [](Text text) {
      const std::optional<Interval> interval = ParseInterval(text);
      return interval ? std::optional(interval->Store()) : std::nullopt;
    });
  } else if (type.IsPostgresArray()) {
    ParseEach<Text>(texts, result, [&](Text text) {
      const std::optional<Value> array = ParsePostgresArray(text, type, zone);
      return array ? std::optional(result.CopyString(array->Get<Text>())) : std::nullopt;
    });
  } else {
    FRESHET_CHECK(type.IsSemiStructured());
    ParseDocuments(texts, result);
  }
  return result;
}

SqlError ParseError(Text text, Type type) {
  const std::string value = QuotedValue(text);
  if (type.id == TypeId::kText || (type.id == TypeId::kBinary && ParseHex(text))) {
    return {SqlState::kStringTooLong,
            Concat("value ", value, " is too long for ", type.ToString())};
  }
  if (type.id == TypeId::kNumber && ParseFloat(text) && !IsLetter(TrimBlanks(text).back())) {
    return {SqlState::kNumericOutOfRange,
            Concat("value ", value, " is out of range for ", type.ToString())};
  }
  if (type.IsSemiStructured() && !type.IsPostgresArray()) {
    if (const JsonResult json = JsonParser().Parse(text); !json.error.empty()) {
      return JsonError(text, json);
    }
  }
  const bool is_temporal = IsMoment(type.id) || type.id == TypeId::kInterval;
  return {
      is_temporal ? SqlState::kInvalidDatetime : SqlState::kInvalidText,
      Concat("value ", value, " is not a valid ", type.IsNumeric() ? "number" : type.ToString())};
}

Value ParseValue(Text text, Type type, const TimeZone& zone) {
  Vector texts = Vector::Allocate(TypeId::kText, 1);
  *texts.mutable_data<Text>() = text;
  Value value = ParseValues(texts, type, zone).GetValue(0);
  const bool is_blank_json =
      type.IsSemiStructured() && !type.IsPostgresArray() && TrimBlanks(text).empty();
  if (value.is_null() && !is_blank_json) throw ParseError(text, type);
  return value;
}

std::optional<bool> ParseBoolean(Text text) {
  text = TrimBlanks(text);
  for (const Text word : {"true", "t", "yes", "y", "on", "1"}) {
    if (EqualsIgnoreCase(text, word)) return true;
  }
  for (const Text word : {"false", "f", "no", "n", "off", "0"}) {
    if (EqualsIgnoreCase(text, word)) return false;
  }
  return std::nullopt;
}

std::optional<std::string> ParseHex(Text text) {
  if (text.starts_with("\\x")) text.remove_prefix(2);
  if (text.size() % 2 != 0 || !std::ranges::all_of(text, absl::ascii_isxdigit)) return std::nullopt;
  return absl::HexStringToBytes(ToAbsl(text));
}

std::string QuotedValue(Text text) {
  constexpr size_t kMostCharacters = 200;
  const Text shown = FirstCharacters(text.substr(0, 4 * kMostCharacters), kMostCharacters);
  const bool is_printable = IsValidUtf8(shown) && shown.find('\0') == Text::npos;
  const std::string start = is_printable ? std::string(shown) : absl::CHexEscape(ToAbsl(shown));
  return Quoted(shown.size() < text.size() ? start + "..." : start);
}

}  // namespace freshet
