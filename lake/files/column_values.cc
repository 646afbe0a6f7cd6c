#include "lake/files/column_values.h"

#include <absl/strings/escaping.h>

#include <algorithm>

#include "lake/avro/avro.h"
#include "types/strings.h"
#include "types/utf8.h"
#include "types/variant_builder.h"

namespace freshet {
namespace {

using NodeKind = parquet::Node::Kind;

constexpr size_t kUuidSize = 16;

SqlError WrongType(const iceberg::Field& field) {
  return avro::Damaged(Concat("its column for ", Quoted(field.name),
                              " does not hold values of the type ", field.type));
}

// A writer may leave out the ids inside a column, which then goes by names.
const parquet::Node* MemberFor(const iceberg::Field& field, const parquet::Node& object) {
  const auto found = std::ranges::find_if(object.children, [&](const parquet::Node& member) {
    return member.field_id ? member.field_id == field.id : member.name == field.name;
  });
  return found == object.children.end() ? nullptr : &*found;
}

bool HasShapeOf(const parquet::Node& node, const iceberg::Field& field) {
  if (field.type == "struct") return node.kind == NodeKind::kObject;
  if (field.type == "list") return node.kind == NodeKind::kList;
  if (field.type == "map") return node.kind == NodeKind::kMap && node.children.size() == 2;
  return node.kind == NodeKind::kValue;
}

// Whether the values are already as the field would have them.
bool IsUpToDate(const parquet::Node& node, const iceberg::Field& field) {
  if (!HasShapeOf(node, field)) throw WrongType(field);
  bool is_alike = node.children.size() == field.children.size();
  for (size_t i = 0; i < field.children.size(); ++i) {
    const iceberg::Field& child = field.children[i];
    const bool is_member = field.type == "struct";
    const parquet::Node* own = is_member ? MemberFor(child, node) : &node.children[i];
    is_alike &=
        own != nullptr && IsUpToDate(*own, child) && (!is_member || own->name == child.name);
  }
  return is_alike;
}

// Requires: IsUpToDate() has accepted the shapes.
void AddAsField(Variant value, const parquet::Node& node, const iceberg::Field& field,
                VariantBuilder& out) {
  if (!value.is_container() || !field.is_nested()) return out.Add(value);
  if (field.type == "list") {
    out.BeginArray();
    for (size_t i = 0; i < value.size(); ++i)
      AddAsField(value.At(i), node.children[0], field.children[0], out);
    return out.EndArray();
  }
  out.BeginObject();
  for (size_t i = 0; field.type == "map" && i < value.size(); ++i) {
    out.AddKey(value.key(i));
    AddAsField(value.value(i), node.children[1], field.children[1], out);
  }
  for (size_t i = 0; field.type == "struct" && i < field.children.size(); ++i) {
    const parquet::Node* own = MemberFor(field.children[i], node);
    out.AddKey(field.children[i].name);
    own == nullptr ? out.AddNull()
                   : AddAsField(value.Find(own->name), *own, field.children[i], out);
  }
  out.EndObject();
}

// `make` gives the bytes of a value from those that it has.
Vector Remade(const Vector& values, Type type, const auto& make) {
  Vector made = Vector::Allocate(type, values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.IsNull(row)) {
      made.SetNull(row);
    } else {
      made.mutable_data<Text>()[row] = made.CopyString(make(values.Get<Text>(row)));
    }
  }
  return made;
}

// For bytes that the file does not mark as text.
Vector TextOfBytes(const Vector& values, const iceberg::Field& field) {
  return Remade(values, TypeId::kText, [&](Text bytes) {
    if (field.type == "uuid" && bytes.size() == kUuidSize) return UuidText(bytes);
    if (field.type == "uuid" || !IsValidUtf8(bytes)) throw WrongType(field);
    return std::string(bytes);
  });
}

}  // namespace

std::string UuidText(Text bytes) {
  std::string text = absl::BytesToHexString(ToAbsl(bytes));
  for (const size_t place : {8, 13, 18, 23}) text.insert(std::min(place, text.size()), "-");
  return text;
}

Vector ValuesOfField(const Vector& values, const parquet::Node& column,
                     const iceberg::Field& field) {
  const Type type = iceberg::SqlTypeOf(field);
  const Type written = values.type();
  if (!IsUpToDate(column, field)) {
    VariantBuilder builder;
    return Remade(values, type, [&](Text bytes) {
      AddAsField(Variant(bytes), column, field, builder);
      return builder.Finish().bytes();
    });
  }
  if (type.id == TypeId::kText && written.id == TypeId::kBinary) return TextOfBytes(values, field);
  const bool is_alike = (type.id == written.id && type.scale == written.scale) ||
                        (type.IsTimestamp() && written.IsTimestamp()) ||
                        (type.id == TypeId::kBinary && written.id == TypeId::kText);
  if (is_alike) return values.WithType(type);
  for (size_t row = 0; row < values.size(); ++row) {
    if (!values.IsNull(row)) throw WrongType(field);
  }
  return Vector::Constant(Value::Null(type), values.size());
}

}  // namespace freshet
