#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "types/type.h"

namespace freshet::avro {

// How a value is encoded. Logical types are left to the reader of the value.
struct Schema {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kInteger,  // Also an enum.
    kFloat,
    kDouble,
    kBytes,  // Also a string.
    kFixed,
    kRecord,
    kArray,
    kMap,
    kUnion,
  };
  struct Part {
    std::shared_ptr<const Schema> schema;
    std::optional<int64_t> field_id;
  };

  Kind kind = Kind::kNull;
  int64_t fixed_bytes = 0;
  std::vector<Part> parts;  // The fields, the branches, or the one type of the items.
  int depth = 1;
};

// Throws Damaged(), also for a type that holds itself or is nested over 32 deep.
std::shared_ptr<const Schema> ParseSchema(Text json);

}  // namespace freshet::avro
