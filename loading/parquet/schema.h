// A file's columns, as trees whose leaves are stored.
//
// Each entry of a leaf has two levels. Its *definition* counts the optional and repeated fields on
// its path that are there, so one below the leaf's own is a NULL or an empty list. Its *repetition*
// says which list on its path gains an element, from 1 for the outermost; 0 starts a row.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "loading/parquet/metadata.h"

namespace freshet::parquet {

struct Leaf {
  SchemaElement element;
  Type type;
  int definition = 0;  // Of an entry that has a value.
  int repetition = 0;  // The highest.
};

struct Node {
  enum class Kind : uint8_t { kValue, kObject, kList, kMap };

  Kind kind = Kind::kValue;
  std::string name;
  int definition = 0;  // Below this it is NULL. A list or a map is empty at exactly this.
  int repetition = 0;  // Of the later elements of a list or a map.
  // The members; or the element; or the key, and the value if there is one.
  std::vector<Node> children;
  size_t first_leaf = 0;
  size_t end_leaf = 0;
  std::optional<int64_t> field_id;
};

struct Schema {
  std::vector<Node> columns;
  std::vector<Leaf> leaves;  // In the order of a row group's chunks.

  Type TypeOf(const Node& column) const {
    return column.kind == Node::Kind::kValue ? leaves[column.first_leaf].type : TypeId::kVariant;
  }
};

// Throws class 22 for damage, and 0A000 for a type that Freshet cannot read.
Schema BuildSchema(const std::vector<SchemaElement>& elements, bool binary_as_text);

}  // namespace freshet::parquet
