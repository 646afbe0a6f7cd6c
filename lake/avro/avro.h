#pragma once

// Avro's container files, as far as Iceberg's manifests use them.
//
//   | Obj 1 | metadata: a map, with the schema and the codec | marker | block | block | ... |
//   block    | count of records | size | the records, packed by the codec | marker: 16 bytes |
//
// An integer is a zigzag varint, and bytes follow their size. A record is its fields, in the
// schema's order. A union is the number of its branch, and then the value. An array or a map is
// runs of items, each after its count, and then 0.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "types/error.h"
#include "types/generator.h"
#include "types/type.h"

namespace freshet::avro {

inline constexpr Text kMagic = "Obj\1";

// Class 22. The caller adds the file's name.
SqlError Damaged(std::string_view fault);

// A value of any Avro type. The accessors throw Damaged() for one of another type.
struct Datum {
  // Of an array, a map's values, or a record's fields.
  using Items = std::vector<Datum>;

  std::variant<std::monostate, bool, int64_t, double, std::string, Items> value;
  std::optional<int64_t> field_id;  // If it is a field that the schema gives one.

  bool is_null() const { return std::holds_alternative<std::monostate>(value); }
  int64_t Integer() const;
  const std::string& Bytes() const;
  // None for null.
  const Items& items() const;
  // Of a record. Null if it has no such field. Writers agree on ids, and not on names.
  const Datum& Field(int64_t id) const;
};

// Reads the records of a file, which must outlive the result. It throws Damaged(), 0A000 for an
// unknown codec, and 54000 for a block of over 64 MiB.
Generator<Datum> ReadRecords(Text file);

// Makes the bytes of records. The caller keeps to its schema.
class Encoder {
 public:
  Encoder& Integer(int64_t number);
  Encoder& Bytes(Text bytes);
  // The second branch of ["null", type].
  Encoder& Present() { return Integer(1); }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// A whole file, of one deflated block. The schema is JSON.
std::string MakeFile(Text schema, std::map<std::string, std::string> metadata, size_t count,
                     const Encoder& records);

}  // namespace freshet::avro
