#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "types/datetime_text.h"
#include "types/json.h"
#include "types/strings.h"

namespace freshet {
namespace {

void AppendContainer(Variant container, const TimeZone& zone, std::string& out) {
  out += container.is_array() ? '[' : '{';
  for (size_t i = 0; i < container.size(); ++i) {
    if (i > 0) out += ',';
    if (container.is_object()) {
      AppendJsonString(container.key(i), out);
      out += ':';
    }
    AppendJson(container.value(i), zone, out);
  }
  out += container.is_array() ? ']' : '}';
}

}  // namespace

void AppendJson(Variant value, const TimeZone& zone, std::string& out) {
  if (value.kind() == VariantKind::kString) return AppendJsonString(value.string(), out);
  const bool is_quoted = value.kind() == VariantKind::kBinary || value.moment_type();
  if (is_quoted) out += '"';
  AppendVariantText(value, zone, out);
  if (is_quoted) out += '"';
}

void AppendVariantText(Variant value, const TimeZone& zone, std::string& out) {
  switch (value.kind()) {
    case VariantKind::kHole:
    case VariantKind::kNull:
      out += "null";
      return;
    case VariantKind::kBoolean:
      out += value.boolean() ? "true" : "false";
      return;
    case VariantKind::kNumber:
      return AppendDecimal(value.number(), out);
    case VariantKind::kDouble:
      if (!std::isfinite(value.floating())) return AppendFloat(value.floating(), out);
      absl::StrAppendFormat(&out, "%.15e", value.floating());
      return;
    case VariantKind::kString:
      out += value.string();
      return;
    case VariantKind::kBinary:
      out += ToUpper(absl::BytesToHexString(ToAbsl(value.string())));
      return;
    case VariantKind::kDate:
    case VariantKind::kTime:
    case VariantKind::kTimestampNtz:
    case VariantKind::kTimestampLtz:
    case VariantKind::kTimestampTz:
      return AppendMoment(Moment::Load(*value.moment_type(), value.stored_moment(), zone), out);
    case VariantKind::kObject:
    case VariantKind::kArray:
      return AppendContainer(value, zone, out);
  }
}

void AppendJsonString(Text text, std::string& out) {
  constexpr Text kEscaped = "\"\\\b\f\n\r\t";
  constexpr Text kLetters = "\"\\bfnrt";
  out += '"';
  for (const char c : text) {
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') {
      out += c;
    } else if (const size_t position = kEscaped.find(c); position != Text::npos) {
      out += {'\\', kLetters[position]};
    } else {
      absl::StrAppendFormat(&out, "\\u%04x", int{c});
    }
  }
  out += '"';
}

}  // namespace freshet
