#pragma once

// Iceberg's schemas and types, and what they are in SQL.

#include <optional>
#include <string>
#include <vector>

#include "types/json_text.h"
#include "types/value.h"
#include "types/variant.h"

namespace freshet::iceberg {

// A column, or a part of a nested one. Its id names it for life.
struct Field {
  int32_t id = 0;
  std::string name;
  std::string type;  // As Iceberg spells it: "long", "decimal(9, 2)"; or "struct", "list", "map".
  std::vector<Field> children;  // The members; the element; or the key and the value.
  bool is_required = false;
  std::optional<std::string> doc;

  bool is_nested() const { return type == "struct" || type == "list" || type == "map"; }
  bool operator==(const Field&) const = default;

  static void Tags(const auto& tag) {
    tag("id", &Field::id);
    tag("name", &Field::name);
    tag("type", &Field::type);
    tag("children", &Field::children);
    tag("is_required", &Field::is_required);
    tag("doc", &Field::doc);
  }
};
using Schema = std::vector<Field>;

// Gives ids to the columns of files that were written without any.
struct MappedName {
  std::optional<int32_t> id;
  std::vector<std::string> names;
  std::vector<MappedName> children;

  bool operator==(const MappedName&) const = default;

  static void Tags(const auto& tag) {
    tag("id", &MappedName::id);
    tag("names", &MappedName::names);
    tag("children", &MappedName::children);
  }
};
using NameMapping = std::vector<MappedName>;

// These throw class 22 for damage.
Schema ParseSchema(Variant json);
NameMapping ParseNameMapping(Variant json);

// Requires: no field is nested.
Json SchemaJson(const Schema& schema, int64_t id);

// Among the columns. Null if there is none.
const Field* FindField(const Schema& schema, int32_t id);

// A nested type is VARIANT. Throws 0A000 for a type that format version 2 does not have.
Type SqlTypeOf(const Field& field);

// Nothing if Iceberg has no such type. A VARIANT is a string.
std::optional<std::string> TypeFor(Type type);

// Whether files that were written with one type can be read as another.
bool Widens(const Field& from, const Field& to);

// A bound of a file's values, to and from its bytes. The first gives NULL for one that is of no
// use.
Value BoundOfBytes(Text bytes, const Field& field);
std::string BytesOfBound(const Value& value, const Field& field);

}  // namespace freshet::iceberg
