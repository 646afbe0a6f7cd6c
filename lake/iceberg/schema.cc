#include "lake/iceberg/schema.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "catalog/iceberg_options.h"
#include "lake/avro/avro.h"
#include "lake/iceberg/json_fields.h"
#include "loading/parquet/bytes.h"
#include "types/strings.h"

namespace freshet::iceberg {
namespace {

constexpr int kMicrosecondDigits = 6;

// In the order in which a SQL type picks its own.
const std::pair<std::string_view, Type> kPlainTypes[] = {
    {"boolean", TypeId::kBoolean},
    {"double", TypeId::kFloat},
    {"string", TypeId::kText},
    {"binary", TypeId::kBinary},
    {"date", TypeId::kDate},
    {"time", Type::Time(TypeId::kTime, kMicrosecondDigits)},
    {"timestamp", Type::Time(TypeId::kTimestampNtz, kMicrosecondDigits)},
    {"timestamptz", Type::Time(TypeId::kTimestampLtz, kMicrosecondDigits)},
    {"long", kLongType},
    {"int", Type::Integer(10)},
    {"float", TypeId::kFloat},
    {"uuid", TypeId::kText}};

std::optional<Type> DecimalTypeOf(const std::string& type) {
  const std::vector<absl::string_view> parts = absl::StrSplit(type, absl::ByAnyChar("(,)"));
  int precision = 0;
  int scale = 0;
  if (parts.size() != 4 || parts[0] != "decimal" || !absl::SimpleAtoi(parts[1], &precision) ||
      !absl::SimpleAtoi(parts[2], &scale) || precision < 1 || precision > kMaxPrecision ||
      scale < 0 || scale > precision) {
    return std::nullopt;
  }
  return scale == 0 ? Type::Integer(precision) : Type::Number(precision, scale);
}

Field ParseField(int32_t id, std::string name, Variant holder, Text member) {
  Field field{id, std::move(name)};
  const Variant type = holder.Find(member);
  field.type = type.is_object() ? TextIn(type, "type") : TextIn(holder, member);
  const auto add = [&](const char* part) {
    field.children.push_back(ParseField(IdIn(type, Concat(part, "-id")), part, type, part));
  };
  if (field.type == "struct") field.children = ParseSchema(type);
  if (field.type == "list") add("element");
  if (field.type == "map") {
    add("key");
    add("value");
  }
  return field;
}

template <typename Number>
Number NumberOfBytes(Text bytes) {
  return parquet::ByteCursor(bytes, "a bound").Fixed<Number>();
}

// Two's complement, big-endian.
Int128 DecimalOfBytes(Text bytes) {
  UInt128 number = static_cast<int8_t>(bytes.front()) < 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return static_cast<Int128>(number);
}

std::string BytesOfDecimal(Int128 number) {
  std::string bytes(1, static_cast<char>(number));
  while (number < INT8_MIN || number > INT8_MAX) {
    number >>= 8;
    bytes.insert(bytes.begin(), static_cast<char>(number));
  }
  return bytes;
}

}  // namespace

Schema ParseSchema(Variant json) {
  Schema schema;
  std::set<int32_t> ids;
  std::set<std::string> names;
  for (const Variant each : ItemsIn(json, "fields")) {
    Field& field =
        schema.emplace_back(ParseField(IdIn(each, "id"), TextIn(each, "name"), each, "type"));
    field.is_required =
        each.Find("required").kind() == VariantKind::kBoolean && each.Find("required").boolean();
    field.doc = OptionalTextIn(each, "doc");
    if (!ids.insert(field.id).second || !names.insert(field.name).second) {
      throw avro::Damaged(Concat("the name or id of field ", Quoted(field.name), " comes twice"));
    }
  }
  return schema;
}

NameMapping ParseNameMapping(Variant json) {
  NameMapping mapping;
  for (const Variant each : ItemsOf(json)) {
    MappedName& mapped = mapping.emplace_back();
    if (Has(each, "field-id")) mapped.id = IdIn(each, "field-id");
    for (const Variant name : ItemsIn(each, "names")) {
      if (name.kind() == VariantKind::kString) mapped.names.emplace_back(name.string());
    }
    if (Has(each, "fields")) mapped.children = ParseNameMapping(each.Find("fields"));
  }
  return mapping;
}

Json SchemaJson(const Schema& schema, int64_t id) {
  std::vector<Json> fields;
  for (const Field& field : schema) {
    fields.push_back(Json::Object({{"id", field.id},
                                   {"name", field.name},
                                   {"required", field.is_required},
                                   {"type", field.type}}));
    if (field.doc) fields.back().Add({{"doc", field.doc}});
  }
  return Json::Object({{"type", "struct"}, {"schema-id", id}, {"fields", Json::Array(fields)}});
}

const Field* FindField(const Schema& schema, int32_t id) {
  const auto found = std::ranges::find(schema, id, &Field::id);
  return found == schema.end() ? nullptr : &*found;
}

Type SqlTypeOf(const Field& field) {
  if (field.is_nested()) return TypeId::kVariant;
  if (field.type.starts_with("fixed[")) return TypeId::kBinary;
  for (const auto& [name, type] : kPlainTypes) {
    if (name == field.type) return type;
  }
  if (const std::optional<Type> decimal = DecimalTypeOf(field.type)) return *decimal;
  throw Unsupported(
      Concat("the Iceberg type ", Quoted(field.type), " of column ", Quoted(field.name)));
}

std::optional<std::string> TypeFor(Type type) {
  if (type.IsSemiStructured()) return "string";
  if (type.id == TypeId::kNumber && type != kLongType) {
    return Concat("decimal(", int{type.precision}, ", ", int{type.scale}, ")");
  }
  for (const auto& [name, plain] : kPlainTypes) {
    if (plain.id == type.id) return std::string(name);
  }
  return std::nullopt;
}

bool Widens(const Field& from, const Field& to) {
  const std::optional<Type> narrow = DecimalTypeOf(from.type);
  const std::optional<Type> wide = DecimalTypeOf(to.type);
  if (!narrow || !wide) return from.type == to.type;
  return narrow->scale == wide->scale && narrow->precision <= wide->precision;
}

// The size tells a type from the one that it has since been widened to.
Value BoundOfBytes(Text bytes, const Field& field) {
  const Type type = SqlTypeOf(field);
  if (field.type == "string" || type.id == TypeId::kBinary) return Value::Of(type, bytes);
  if (field.type.starts_with("decimal")) {
    const bool fits = !bytes.empty() && bytes.size() <= sizeof(Int128);
    return fits ? Value::Of(type, DecimalOfBytes(bytes)) : Value();
  }
  if (type.id == TypeId::kBoolean && bytes.size() == 1) return Value::Boolean(bytes[0] != 0);
  const bool is_wide = bytes.size() == sizeof(int64_t);
  if (!is_wide && bytes.size() != sizeof(int32_t)) return {};
  if (type.id == TypeId::kFloat) {
    const double number = is_wide ? NumberOfBytes<double>(bytes) : NumberOfBytes<float>(bytes);
    return std::isnan(number) ? Value() : Value::Float(number);
  }
  if (type.physical() != Physical::kInt64) return {};
  return Value::Of(type, is_wide ? NumberOfBytes<int64_t>(bytes) : NumberOfBytes<int32_t>(bytes));
}

std::string BytesOfBound(const Value& value, const Field& field) {
  if (field.type.starts_with("decimal")) return BytesOfDecimal(value.Get<Int128>());
  std::string bytes;
  if (field.type == "string" || field.type == "binary") {
    bytes = value.Get<Text>();
  } else if (field.type == "boolean") {
    parquet::AppendFixed(value.Get<bool>(), bytes);
  } else if (field.type == "double") {
    parquet::AppendFixed(value.Get<double>(), bytes);
  } else if (field.type == "date") {
    parquet::AppendFixed(value.Get<int32_t>(), bytes);
  } else {
    parquet::AppendFixed(value.Get<int64_t>(), bytes);
  }
  return bytes;
}

}  // namespace freshet::iceberg
