#include "loading/formats/csv_reader.h"

#include <algorithm>

#include "loading/formats/csv_splitter.h"
#include "loading/formats/text_window.h"
#include "types/strings.h"

namespace freshet {
namespace {

// What a batch's fields point into.
struct FieldMemory {
  std::vector<std::shared_ptr<const std::string>> windows;
  std::deque<std::string> copies;
};

// The records of a kind that deserves a warning.
struct Sightings {
  void Add(int64_t line) {
    if (count++ == 0) first_line = line;
  }

  int64_t count = 0;
  int64_t first_line = 0;
};

class CsvReader final : public RecordReader {
 public:
  CsvReader(Pieces text, const FileFormat& format, const std::vector<Field>& columns)
      : format_(format),
        columns_(columns),
        is_snowflake_(format.csv.rules == CsvSyntax::Rules::kSnowflake),
        window_(std::move(text)),
        splitter_(format.csv, columns.size()),
        unskipped_(format.skip_header) {}

  Records Next() override;
  std::vector<std::string> Warnings() const override;

 private:
  void SkipHeaderLines();
  // Null at the end.
  const CsvRecord* Split(FieldMemory& memory);
  void Take(const CsvRecord& record, Records& records);
  bool IsSkipped(const CsvRecord& record);
  RecordOrigin Inspect(const CsvRecord& record);
  void CheckDelimiter(Text line) const;
  std::optional<SqlError> FaultOf(const CsvRecord& record) const;
  bool IsNull(const CsvField& field) const;

  const FileFormat& format_;
  const std::vector<Field>& columns_;
  const bool is_snowflake_;
  TextWindow window_;
  CsvSplitter splitter_;
  int64_t unskipped_;
  bool is_first_ = true;
  Sightings headers_;
  Sightings only_separators_;
  Sightings quotes_as_data_;
  Sightings joined_lines_;
};

Records CsvReader::Next() {
  const auto memory = std::make_shared<FieldMemory>();
  Records records;
  records.fields.size = kBatchRows;
  for (size_t i = 0; i < columns_.size(); ++i) {
    records.fields.columns.push_back(Vector::Allocate(TypeId::kText, kBatchRows));
    records.fields.columns.back().KeepAlive(memory);
  }
  try {
    if (is_snowflake_) SkipHeaderLines();
    memory->windows.push_back(window_.memory());
    while (!records.is_full() && !records.is_last && !records.fault) {
      const CsvRecord* record = Split(*memory);
      records.is_last = record == nullptr;
      if (record != nullptr) Take(*record, records);
    }
  } catch (const SqlError& error) {
    if (!error.IsDataError()) throw;
    records.fault = {{window_.line()}, error};
  }
  records.fields = records.fields.Slice(0, records.origins.size());
  return records;
}

void CsvReader::SkipHeaderLines() {
  while (unskipped_ > 0 && !(window_.is_complete() && window_.rest().empty())) {
    const Text rest = window_.rest();
    const Text line = rest.substr(0, rest.find_first_of("\r\n"));
    if (line.size() + 2 > rest.size() && !window_.is_complete()) {
      window_.Extend();
      continue;
    }
    if (--unskipped_ == 0) CheckDelimiter(line);
    window_.Consume(line.size() + LineEndAt(rest.substr(line.size())), 1);
  }
}

const CsvRecord* CsvReader::Split(FieldMemory& memory) {
  while (true) {
    const Text rest = window_.rest();
    if (rest.empty() && window_.is_complete()) return nullptr;
    const CsvRecord& record = splitter_.Split(rest, memory.copies);
    if (window_.is_complete() || record.size + CsvSplitter::kLookaheadBytes <= rest.size()) {
      const bool is_end_marker =
          !is_snowflake_ && record.field_count == 1 && record.fields[0].written == "\\.";
      return is_end_marker ? nullptr : &record;
    }
    window_.Extend();
    memory.windows.push_back(window_.memory());
  }
}

void CsvReader::Take(const CsvRecord& record, Records& records) {
  if (!IsSkipped(record)) {
    const RecordOrigin origin = is_snowflake_ ? Inspect(record) : RecordOrigin{window_.line()};
    if (std::optional<SqlError> error = FaultOf(record)) {
      records.fault = {origin, std::move(*error)};
      return;
    }
    const size_t row = records.origins.size();
    for (size_t i = 0; i < columns_.size(); ++i) {
      Vector& texts = records.fields.columns[i];
      if (i >= record.fields.size() || IsNull(record.fields[i])) {
        texts.SetNull(row);
      } else {
        texts.mutable_data<Text>()[row] = record.fields[i].text;
      }
    }
    records.origins.push_back(origin);
    records.bytes += columns_.size() * sizeof(Text);
  }
  records.bytes += record.size;
  window_.Consume(record.size,
                  record.is_one_line ? 1 : CountLineEnds(window_.rest().substr(0, record.size)));
}

bool CsvReader::IsSkipped(const CsvRecord& record) {
  if (!is_snowflake_) return unskipped_-- > 0;
  const CsvField& first = record.fields.front();
  if (record.field_count > 1 || first.is_quoted) return false;
  if (columns_.size() > 1) return TrimBlanks(first.text).empty();
  return first.text.empty() && format_.skip_blank_lines;
}

RecordOrigin CsvReader::Inspect(const CsvRecord& record) {
  const auto is_empty = [](const CsvField& field) { return field.written.empty(); };
  const auto starts_with_quote = [](const CsvField& field) { return field.text.starts_with('"'); };
  const RecordOrigin origin{
      .line = window_.line(),
      .may_be_header = std::exchange(is_first_, false),
      .has_quote_as_data =
          !format_.csv.quote && std::ranges::any_of(record.fields, starts_with_quote),
      .has_escaped_delimiter = record.has_escaped_delimiter};
  if (origin.may_be_header) {
    if (record.field_count == 1 && !record.fields[0].is_quoted) {
      CheckDelimiter(record.fields[0].text);
    }
    const auto names = [](const CsvField& field, const Field& column) {
      return EqualsIgnoreCase(TrimBlanks(field.text), column.name);
    };
    if (std::ranges::equal(record.fields, columns_, names)) headers_.Add(origin.line);
  }
  if (origin.has_quote_as_data) quotes_as_data_.Add(origin.line);
  if (record.field_count > 1 && std::ranges::all_of(record.fields, is_empty)) {
    only_separators_.Add(origin.line);
  }
  const auto joins_lines = [](const CsvField& field) {
    return !field.is_quoted && CountLineEnds(field.text) > 0;
  };
  if (record.has_escaped_delimiter && std::ranges::any_of(record.fields, joins_lines)) {
    joined_lines_.Add(origin.line);
  }
  return origin;
}

void CsvReader::CheckDelimiter(Text line) const {
  const size_t other = line.find_first_of(";\t|");
  if (columns_.size() == 1 || other == Text::npos ||
      line.find(format_.csv.field_delimiter) != Text::npos) {
    return;
  }
  const Text shown = line[other] == '\t' ? "\\t" : line.substr(other, 1);
  throw SqlError(SqlState::kBadFileFormat,
                 Concat("the line is one field where ", columns_.size(),
                        " are needed; the file seems to need FIELD_DELIMITER = '", shown, "'"));
}

std::optional<SqlError> CsvReader::FaultOf(const CsvRecord& record) const {
  if (!record.fault.empty()) return SqlError(SqlState::kBadFileFormat, std::string(record.fault));
  if (record.field_count == columns_.size() || !format_.error_on_column_count_mismatch) {
    return std::nullopt;
  }
  return SqlError(SqlState::kBadFileFormat,
                  Concat("the number of fields (", record.field_count,
                         ") differs from the number of columns (", columns_.size(), ")"));
}

bool CsvReader::IsNull(const CsvField& field) const {
  if (field.text.empty() && !field.is_quoted && format_.empty_field_as_null) return true;
  const Text compared = is_snowflake_ ? field.text : field.written;
  return std::ranges::find(format_.null_if, compared) != format_.null_if.end();
}

std::vector<std::string> CsvReader::Warnings() const {
  std::vector<std::string> warnings;
  const auto report = [&](const Sightings& seen, Text what) {
    if (seen.count == 0) return;
    warnings.push_back(Concat("line ", seen.first_line,
                              seen.count > 1 ? Concat(" (the first of ", seen.count, ")") : "",
                              ": ", what));
  };
  report(headers_, "the columns' names were loaded as a row; SKIP_HEADER would skip them");
  report(only_separators_, "a row of only separators was loaded as NULLs");
  report(quotes_as_data_,
         "quotes were loaded as data, since FIELD_OPTIONALLY_ENCLOSED_BY is not set");
  report(joined_lines_,
         "an escape joined two lines, which ESCAPE_UNENCLOSED_FIELD = NONE prevents");
  return warnings;
}

}  // namespace

RecordReaderPtr OpenCsvReader(Pieces text, const FileFormat& format,
                              const std::vector<Field>& columns) {
  return std::make_unique<CsvReader>(std::move(text), format, columns);
}

}  // namespace freshet
