#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "loading/parquet/metadata.h"
#include "loading/parquet/thrift.h"
#include "types/time_zone.h"
#include "types/vector.h"

namespace freshet::parquet {

struct WrittenColumn {
  std::string name;
  Type type;
  bool has_nanos = false;  // Otherwise times are in microseconds.
  bool is_int64 = false;   // A NUMBER that is written as a plain integer. Its values must fit.
  std::optional<int32_t> field_id;
};

// Whether a time among the values has digits past the microsecond.
bool HasNanos(const Vector& values);

// Encodes one column as PLAIN pages of version 1.
class ChunkWriter {
 public:
  ChunkWriter(WrittenColumn column, PageCodec codec, TimeZone zone);

  // Its SchemaElement.
  ThriftWriter Element() const;
  void Append(const Vector& values);
  size_t pending_bytes() const { return chunk_.pages.size() + values_.size(); }

  struct Ended {
    std::string pages;
    int64_t unpacked_bytes = 0;
    ThriftWriter metadata;
  };
  // Ends the chunk, which will lie at that offset, and starts another.
  Ended End(int64_t offset);

 private:
  // A least or greatest value, and how it is stored.
  struct Extreme {
    Vector value;
    std::string bytes;
  };
  struct Pending {
    std::string pages;
    int64_t unpacked_bytes = 0;
    int64_t entries = 0;
    int64_t nulls = 0;
    std::optional<Extreme> least;
    std::optional<Extreme> greatest;
    bool has_nan = false;
  };

  Storage storage() const;
  // As statistics have it: a boolean in a byte, and bytes without their size.
  void AppendStored(const Vector& values, size_t row, std::string& out) const;
  int64_t CountOfTime(const Vector& values, size_t row) const;
  void NoteExtremes(const Vector& values);
  ThriftWriter Statistics() const;
  void EndPage();

  WrittenColumn column_;
  PageCodec codec_;
  TimeZone zone_;
  Pending chunk_;
  // Of the open page.
  std::vector<bool> is_defined_;
  std::string values_;
};

}  // namespace freshet::parquet
