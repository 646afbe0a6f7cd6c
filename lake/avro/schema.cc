#include "lake/avro/schema.h"

#include <algorithm>
#include <map>
#include <string>

#include "lake/avro/avro.h"
#include "types/json.h"
#include "types/strings.h"
#include "types/variant.h"

namespace freshet::avro {
namespace {

using Kind = Schema::Kind;
using SchemaPtr = std::shared_ptr<const Schema>;

constexpr int kMostDepth = 32;

std::optional<int64_t> WholeNumberIn(Variant value) {
  if (value.kind() != VariantKind::kNumber) return std::nullopt;
  const Decimal number = value.number();
  if (number.scale != 0 || !FitsInt64(number.unscaled)) return std::nullopt;
  return static_cast<int64_t>(number.unscaled);
}

// Less its namespace.
std::string BareNameIn(Variant value) {
  if (value.kind() != VariantKind::kString) throw Damaged("a type in its schema has no name");
  return std::string(value.string().substr(value.string().rfind('.') + 1));
}

class SchemaParser {
 public:
  SchemaParser() {
    const std::pair<const char*, Kind> primitives[] = {
        {"null", Kind::kNull},    {"boolean", Kind::kBoolean}, {"int", Kind::kInteger},
        {"long", Kind::kInteger}, {"float", Kind::kFloat},     {"double", Kind::kDouble},
        {"bytes", Kind::kBytes},  {"string", Kind::kBytes}};
    for (const auto& [name, kind] : primitives) named_[name] = Make({kind});
  }

  SchemaPtr Parse(Variant type) {
    if (type.is_array()) return ParseUnion(type);
    if (!type.is_object()) return Named(BareNameIn(type));
    const Variant inner = type.Find("type");
    if (inner.is_container()) return Parse(inner);
    const std::string word = BareNameIn(inner);
    if (word == "array") return Make({Kind::kArray, 0, {{Parse(type.Find("items"))}}});
    if (word == "map") return Make({Kind::kMap, 0, {{Parse(type.Find("values"))}}});
    if (word == "record") return Define(type, ParseRecord(type));
    if (word == "enum") return Define(type, Named("int"));
    if (word != "fixed") return Named(word);
    const int64_t size = WholeNumberIn(type.Find("size")).value_or(-1);
    if (size < 0) throw Damaged("a fixed type in its schema has no size");
    return Define(type, Make({Kind::kFixed, size}));
  }

 private:
  static SchemaPtr Make(Schema schema) {
    for (const Schema::Part& part : schema.parts) {
      schema.depth = std::max(schema.depth, part.schema->depth + 1);
    }
    if (schema.depth > kMostDepth) throw Damaged("its schema is nested too deeply");
    return std::make_shared<const Schema>(std::move(schema));
  }

  SchemaPtr Named(const std::string& name) const {
    if (named_.contains(name)) return named_.at(name);
    throw Damaged("its schema has the unknown type " + Quoted(name));
  }

  SchemaPtr Define(Variant type, const SchemaPtr& schema) {
    named_.emplace(BareNameIn(type.Find("name")), schema);
    return schema;
  }

  SchemaPtr ParseUnion(Variant branches) {
    Schema schema{Kind::kUnion};
    for (size_t i = 0; i < branches.size(); ++i) schema.parts.push_back({Parse(branches.At(i))});
    return Make(std::move(schema));
  }

  SchemaPtr ParseRecord(Variant type) {
    const Variant fields = type.Find("fields");
    if (!fields.is_array()) throw Damaged("a record in its schema has no fields");
    Schema schema{Kind::kRecord};
    for (size_t i = 0; i < fields.size(); ++i) {
      const Variant field = fields.At(i);
      schema.parts.push_back({Parse(field.Find("type")), WholeNumberIn(field.Find("field-id"))});
    }
    return Make(std::move(schema));
  }

  std::map<std::string, SchemaPtr> named_;
};

}  // namespace

std::shared_ptr<const Schema> ParseSchema(Text json) {
  JsonParser parser({.allow_duplicate_keys = true});
  const JsonResult parsed = parser.Parse(json);
  if (parsed.status != JsonResult::Status::kOk) throw Damaged("its schema is not JSON");
  return SchemaParser().Parse(parsed.value);
}

}  // namespace freshet::avro
