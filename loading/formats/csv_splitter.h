#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "loading/formats/file_format.h"

namespace freshet {

struct CsvField {
  Text text;     // Without its quotes and escapes.
  Text written;  // As the input has it.
  bool is_quoted = false;
};

struct CsvRecord {
  std::vector<CsvField> fields;  // The first ones; any more are only counted.
  size_t field_count = 0;
  size_t size = 0;      // In the input, with its delimiter.
  size_t overread = 0;  // How much further it searched for a closing quote.
  bool is_one_line = true;
  bool has_escaped_delimiter = false;
  bool has_doubled_escape = false;  // Outside quotes.
  std::string_view fault;           // Empty unless the syntax is broken.

  bool IsBlank() const {
    return field_count == 1 && !fields[0].is_quoted && TrimBlanks(fields[0].text).empty();
  }
};

// Cuts the first record off a text, and that record into fields. It takes the text's end for the
// file's, so its answer is final only if that is so, or if kLookaheadBytes follow all that it read.
class CsvSplitter {
 public:
  static constexpr size_t kLookaheadBytes = 128;  // More than the longest delimiter.

  CsvSplitter(CsvSyntax syntax, size_t most_fields);

  // The record lasts until the next call. A field's text lies in `input`, or is added to `copies`.
  const CsvRecord& Split(Text input, std::deque<std::string>& copies);

 private:
  // The quick way, for a line in which nothing is quoted, escaped or trimmed. Returns false for
  // another.
  bool SplitPlain();
  void ReadField();
  void ReadUnquoted();
  void ReadEnclosedField();
  // Returns whether the quote was closed.
  bool ReadQuoted();
  void ReadUnenclosedEscape();
  void ReadPostgresEscape();
  void SkipSpace();
  // Returns whether another field follows.
  bool TakeDelimiter();
  // Moves bytes from the input to the field's text.
  void Keep(size_t size);
  std::string& Copy();
  // The size of the delimiter with which the text starts, or 0.
  size_t FieldDelimiterAt(Text text) const;
  size_t RecordDelimiterAt(Text text) const;
  bool EndsWithDelimiter(Text text) const;
  bool AtFieldEnd() const;

  const CsvSyntax syntax_;
  const size_t most_fields_;
  const bool ends_at_new_line_;
  const bool may_be_plain_;
  std::array<bool, 256> is_special_{};  // The bytes that may end a run of unquoted data.

  Text rest_;
  CsvRecord record_;
  CsvField* field_ = nullptr;  // The last of the record.
  std::deque<std::string>* copies_ = nullptr;
  std::string* copy_ = nullptr;  // Set once the field's text is not one piece of the input.
};

// The size of the first records of a text, up to `most` of them, as far as their ends can be told
// without splitting them. It may be 0.
size_t SizeOfWholeRecords(Text text, const CsvSyntax& syntax, size_t most);

}  // namespace freshet
