#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "loading/files/file_store.h"
#include "loading/formats/file_format.h"
#include "types/vector.h"

namespace freshet {

// Where a record came from, and what about it hints that the format does not suit the file.
struct RecordOrigin {
  int64_t line = 0;  // Its first, from 1.
  bool may_be_header = false;
  bool has_quote_as_data = false;
  bool has_escaped_delimiter = false;
};

struct RecordFault {
  RecordOrigin origin;
  SqlError error;

  // The error, with the file, the line and the options that may be at fault in its message.
  SqlError In(std::string_view file) const;
};

struct Records {
  Batch fields;  // Text from CSV, and one VARIANT from JSON.
  std::vector<RecordOrigin> origins;
  size_t bytes = 0;                  // About how much memory they hold.
  std::optional<RecordFault> fault;  // Of the record after these.
  bool is_last = false;

  bool is_full() const { return origins.size() == kBatchRows || bytes >= (size_t{4} << 20); }
};

// Reads one file, a batch at a time. Any one thread at a time may call it.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // Requires: no earlier batch was the last, or had a fault.
  virtual Records Next() = 0;
  // What loaded, but probably not as the user meant.
  virtual std::vector<std::string> Warnings() const { return {}; }
};
using RecordReaderPtr = std::unique_ptr<RecordReader>;

// A record has a field for each of `columns`. The format and the columns must outlive the reader.
RecordReaderPtr OpenReader(Pieces bytes, const FileFormat& format,
                           const std::vector<Field>& columns);

}  // namespace freshet
