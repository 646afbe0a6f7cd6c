#include "loading/formats/csv_checks.h"

#include <algorithm>

#include "types/nearest_name.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {

void CheckDelimiter(Text line, size_t fields, const CsvSyntax& syntax) {
  const size_t other = line.find_first_of(";\t|,");
  if (fields == 1 || other == Text::npos || line.find(syntax.field_delimiter) != Text::npos) return;
  const Text shown = line[other] == '\t' ? "\\t" : line.substr(other, 1);
  const std::string needed = fields == 0 ? "" : Concat(" where ", fields, " are needed");
  throw SqlError(SqlState::kBadFileFormat,
                 Concat("the line is one field", needed,
                        "; the file seems to need FIELD_DELIMITER = '", shown, "'"));
}

void CheckLastHeaderLine(Text line, const CsvSyntax& syntax) {
  const size_t end = line.find(syntax.record_delimiter);
  if (syntax.record_delimiter.empty() || end == Text::npos ||
      end + syntax.record_delimiter.size() == line.size()) {
    return;
  }
  throw SqlError(
      SqlState::kBadFileFormat,
      "SKIP_HEADER would skip every record: it counts lines, whatever the RECORD_DELIMITER");
}

// One name in the wrong place may be chance, as where a file's `id` fills a table's `order_id`.
void CheckHeaderOrder(const CsvRecord& header, const std::vector<std::string>& columns) {
  if (columns.empty()) return;
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), LettersAndDigits);
  std::vector<size_t> misplaced;
  for (size_t i = 0; i < std::min(header.fields.size(), names.size()); ++i) {
    const std::string name = LettersAndDigits(header.fields[i].text);
    if (!name.empty() && name != names[i] && std::ranges::count(names, name) > 0) {
      misplaced.push_back(i);
    }
  }
  if (misplaced.size() < 2) return;
  throw SqlError(SqlState::kBadFileFormat,
                 Concat("the header has ", QuotedValue(header.fields[misplaced[0]].text),
                        " in the place of column ", Quoted(columns[misplaced[0]]),
                        "; use PARSE_HEADER with MATCH_BY_COLUMN_NAME, or list the columns in "
                        "the file's order"));
}

bool LooksLikeJson(Text record) {
  Text start = TrimBlanks(record);
  if (start == "[" || start == "{") return true;
  if (start.starts_with('[')) start = TrimBlanks(start.substr(1));
  return start.starts_with('{') && TrimBlanks(start.substr(1)).starts_with('"');
}

std::optional<SqlError> FindWrongCut(const CsvRecord& record, size_t usual_fields,
                                     const CsvSyntax& syntax) {
  const auto fault = [](std::string message) {
    return SqlError(SqlState::kBadFileFormat, std::move(message));
  };
  if (record.has_escaped_delimiter && record.field_count < usual_fields) {
    return fault(Concat("the record has only ", record.field_count, " fields"));
  }
  const char quote = syntax.quote.value_or('"');
  for (const CsvField& field : record.fields) {
    if (field.is_quoted || field.written.empty()) continue;
    const bool has_space = field.written.front() == ' ' || field.written.front() == '\t';
    if (!has_space && field.written.front() != quote) continue;
    const Text text = TrimBlanks(field.written);
    if (!text.starts_with(quote)) continue;
    if (syntax.quote) {
      return fault("a space stands before a field's quote, which needs TRIM_SPACE = TRUE");
    }
    const bool has_next = &field - record.fields.data() + size_t{1} < record.field_count;
    if (std::ranges::count(text, quote) % 2 == 1 && has_next &&
        !LooksLikeJson(record.fields[0].written)) {
      return fault(Concat("the field ", QuotedValue(text), " ends inside its quotes",
                          has_space ? "; set FIELD_OPTIONALLY_ENCLOSED_BY and TRIM_SPACE" : ""));
    }
  }
  return std::nullopt;
}

}  // namespace freshet
