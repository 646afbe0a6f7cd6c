#include "lake/iceberg/json_fields.h"

#include "lake/avro/avro.h"
#include "types/json.h"
#include "types/strings.h"
#include "types/utf8.h"

namespace freshet::iceberg {
namespace {

SqlError BadMember(Variant object, Text member, const char* expected) {
  return avro::Damaged(
      Concat(Quoted(member), Has(object, member) ? Concat(" is not ", expected) : " is missing"));
}

}  // namespace

JsonDocument::JsonDocument(Text text) {
  JsonParser parser;
  const JsonResult parsed = parser.Parse(text);
  if (parsed.status != JsonResult::Status::kOk) {
    throw avro::Damaged(Concat("it is not JSON", parsed.error.empty() ? "" : ": ", parsed.error));
  }
  bytes_ = parsed.value.bytes();
}

bool Has(Variant object, Text member) {
  const Variant value = object.Find(member);
  return !value.is_hole() && !value.is_null();
}

int64_t IntegerIn(Variant object, Text member) {
  const Variant value = object.Find(member);
  if (value.kind() != VariantKind::kNumber || value.number().scale != 0 ||
      !FitsInt64(value.number().unscaled)) {
    throw BadMember(object, member, "an integer");
  }
  return static_cast<int64_t>(value.number().unscaled);
}

std::optional<int64_t> OptionalIntegerIn(Variant object, Text member) {
  return Has(object, member) ? std::optional(IntegerIn(object, member)) : std::nullopt;
}

int32_t IdIn(Variant object, Text member) {
  const int64_t id = IntegerIn(object, member);
  if (id < 0 || id > INT32_MAX) throw BadMember(object, member, "a valid id");
  return static_cast<int32_t>(id);
}

std::string TextIn(Variant object, Text member) {
  const Variant value = object.Find(member);
  if (value.kind() != VariantKind::kString || !IsValidUtf8(value.string()) ||
      value.string().find('\0') != Text::npos) {
    throw BadMember(object, member, "text");
  }
  return std::string(value.string());
}

std::optional<std::string> OptionalTextIn(Variant object, Text member) {
  return Has(object, member) ? std::optional(TextIn(object, member)) : std::nullopt;
}

std::vector<Variant> ItemsIn(Variant object, Text member) {
  if (!Has(object, member)) return {};
  if (!object.Find(member).is_array()) throw BadMember(object, member, "a list");
  return ItemsOf(object.Find(member));
}

std::vector<Variant> ItemsOf(Variant array) {
  if (!array.is_array()) throw avro::Damaged("something else stands in the place of a list");
  std::vector<Variant> items;
  for (size_t i = 0; i < array.size(); ++i) items.push_back(array.At(i));
  return items;
}

}  // namespace freshet::iceberg
