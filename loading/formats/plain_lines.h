#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "loading/formats/file_format.h"

namespace freshet {

// Splits the lines of a CSV file in which there is nothing to decide, many at a time. Such a line
// has the right number of fields, of which some are not empty, and no quote or escape but in \N.
// CsvSplitter reads the others.
class PlainLines {
 public:
  // Nothing if the syntax has no such lines.
  static std::optional<PlainLines> For(const CsvSyntax& syntax);

  // Takes up to `most` lines from the start of the text, and gives the size of each with its end.
  // Field i of line n goes to columns[i][n]. It may write there for one line more, within `most`.
  std::vector<uint32_t> Split(Text text, std::span<Text* const> columns, size_t most) const;

 private:
  // A bit for each of the first 64 bytes that is a delimiter, a line end, a quote or an escape.
  uint64_t FindSpecialBytes(const char* bytes) const;

  char delimiter_ = ',';
  char quote_ = '"';
  char escape_ = '"';  // The quote again if there is none.
};

}  // namespace freshet
