#pragma once

// Reads the JSON of Iceberg's metadata and catalogs, none of which can be trusted. Each function
// throws class 22, naming the member, if that is missing or of another type.

#include <optional>
#include <string>
#include <vector>

#include "types/variant.h"

namespace freshet::iceberg {

// It owns the value that it has parsed.
class JsonDocument {
 public:
  // Throws class 22 unless the text is JSON.
  explicit JsonDocument(Text text);

  Variant root() const { return Variant(bytes_); }

 private:
  std::string bytes_;
};

// False for JSON's null too.
bool Has(Variant object, Text member);

int64_t IntegerIn(Variant object, Text member);
std::optional<int64_t> OptionalIntegerIn(Variant object, Text member);
// Of a field, a schema or a partition spec: from 0, and within 32 bits.
int32_t IdIn(Variant object, Text member);
std::string TextIn(Variant object, Text member);
std::optional<std::string> OptionalTextIn(Variant object, Text member);
// None if the member is missing.
std::vector<Variant> ItemsIn(Variant object, Text member);
std::vector<Variant> ItemsOf(Variant array);

}  // namespace freshet::iceberg
