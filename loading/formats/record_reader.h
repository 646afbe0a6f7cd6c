#pragma once

#include <array>
#include <functional>
#include <memory>

#include "functions/eval_context.h"
#include "loading/files/file_store.h"
#include "loading/formats/file_format.h"
#include "types/vector.h"

namespace freshet {

// Where a record came from, and what about it hints that the format does not suit the file.
struct RecordOrigin {
  Text written;      // With its delimiter.
  int64_t line = 0;  // Its first, from 1.
  int64_t byte_offset = 0;
  uint32_t index = 0;  // Among the records of its batch, good and bad.
  bool may_be_header = false;
  bool has_quote_as_data = false;
  bool has_escaped_delimiter = false;
  bool looks_like_json = false;
  bool is_row = false;  // A Parquet file has no lines, so `line` is its number among the rows.
};

struct RecordFault {
  RecordOrigin origin;
  SqlError error;
  size_t at = 0;       // Where the bad part starts in the written record.
  std::string column;  // As in "t"["qty":2], or empty.

  // The line and the character of the bad part, from 1.
  int64_t Line() const;
  int64_t Character() const;
  // The error, with the file, the line and the options that may be at fault in its message.
  SqlError In(std::string_view file) const;
};

// Counts the records that load, but probably not as the user meant.
class SuspectRecords {
 public:
  enum Kind : uint8_t {
    kHeader,
    kOnlySeparators,
    kQuotesAsData,
    kJoinedLines,
    kDoubledEscape,
    kKinds
  };

  void Add(Kind kind, int64_t line, int64_t count = 1);
  void Add(const SuspectRecords& other);
  std::vector<std::string> Warnings() const;

 private:
  std::array<int64_t, kKinds> counts_{};
  std::array<int64_t, kKinds> first_lines_{};
};

// Some records of a file. Their texts live as long as this does.
struct Records {
  Batch fields;  // Text from CSV, one VARIANT from JSON, and Parquet's columns in their own types.
  std::vector<RecordOrigin> origins;                       // One for each row of `fields`.
  std::vector<RecordFault> faults;                         // The records that could not be read.
  std::shared_ptr<const std::vector<std::string>> header;  // Of Parquet, or under PARSE_HEADER.
  SuspectRecords suspects;
  std::vector<std::shared_ptr<const std::string>> windows;
  size_t bytes = 0;  // About how much memory they hold.
  bool is_last = false;

  // One that the header does not name is c1, c2 and so on.
  std::string NameOfField(size_t field) const;
  uint32_t count() const { return origins.size() + faults.size(); }
  bool is_full() const { return count() == kBatchRows || bytes >= (size_t{4} << 20); }
};

// What is wanted of the records.
struct RecordLayout {
  // Of CSV.
  size_t fields = 0;      // Or 0, for as many as the file's first record has.
  bool is_exact = false;  // Whether ERROR_ON_COLUMN_COUNT_MISMATCH applies.
  // Those that the fields fill by position. A header should not name them in another order.
  std::vector<std::string> column_names;
  // Of JSON: only members are read, so a file that is one array would give nothing but NULLs.
  bool wants_objects = false;
  // Of Parquet: which columns to read. If it is empty, all.
  std::function<bool(Text name)> wants_column;
};

// Reads one file, a batch at a time. Any one thread at a time may call it. What ruins the whole
// file is thrown.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // Requires: no earlier batch was the last.
  virtual Records Next() = 0;
  // Hands the next few megabytes of records to a reader of their own, for another thread. It stops
  // near `share_bytes`. Returns null unless their end can
  // be found without reading them.
  virtual std::unique_ptr<RecordReader> SplitOff(size_t share_bytes) = 0;
  // How far it has come, or 0 if the file has no lines.
  virtual int64_t line() const = 0;
};

using RecordReaderPtr = std::unique_ptr<RecordReader>;

// For any format but Parquet. `bytes` are not compressed. The format and the layout must outlive
// the reader.
RecordReaderPtr OpenReader(Pieces bytes, const FileFormat& format, const RecordLayout& layout);
// For any format. The store and the context must outlive the reader too.
RecordReaderPtr OpenFile(const FileStore& store, const StoredFile& file, const FileFormat& format,
                         const RecordLayout& layout, const EvalContext& context);
// Passes bytes on for as long as the statement is not cancelled.
Pieces Cancelable(Pieces bytes, const EvalContext& context);

// Next(), with the file and the line in the message of what it throws.
Records NextRecords(RecordReader& reader, std::string_view file);

// Whether the error is one file's fault, and neither the statement's nor the server's.
bool IsFileError(const SqlError& error);
// The error with the file and the line, unless that is 0, before its message.
SqlError ErrorInFile(const SqlError& error, std::string_view file, int64_t line,
                     std::string_view unit = "line");

// Calls `open`, with the file in the message of what it throws.
auto NamingFile(std::string_view file, const auto& open) {
  try {
    return open();
  } catch (const SqlError& error) {
    if (!IsFileError(error)) throw;
    throw ErrorInFile(error, file, 0);
  }
}

}  // namespace freshet
