#include "loading/formats/csv_reader.h"

#include <algorithm>
#include <utility>

#include "loading/formats/csv_checks.h"
#include "loading/formats/plain_lines.h"
#include "loading/formats/text_decoding.h"
#include "loading/formats/text_window.h"
#include "storage/partition.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr size_t kMostFields = 10'000;
constexpr size_t kMostHeaderBytes = 64 << 10;
constexpr size_t kMostPlainBytes = 256 << 10;  // At one go.
constexpr size_t kLeastPartBytes = 64 << 10;
constexpr size_t kMostPartBytes = 8 << 20;

class CsvReader final : public RecordReader {
 public:
  CsvReader(TextWindow window, const FileFormat& format, const RecordLayout& layout)
      : format_(format),
        layout_(layout),
        is_snowflake_(format.csv.rules == CsvSyntax::Rules::kSnowflake),
        window_(std::move(window)),
        splitter_(format.csv,
                  layout.fields == 0 || format.parse_header ? kMostFields : layout.fields),
        plain_lines_(is_snowflake_ ? PlainLines::For(format.csv) : std::nullopt),
        width_(layout.fields),
        unskipped_(format.skip_header) {}

  Records Next() override;
  RecordReaderPtr SplitOff(size_t share_bytes) override;
  int64_t line() const override { return window_.line(); }

 private:
  void SkipHeaderLines();
  // Of the record that starts on a line which is skipped. Returns its size, if that is certain.
  size_t InspectSkipped(size_t line_size);
  // Reads the header, and learns how many fields a record has.
  void Start(Records& records);
  // Whether it knows all that the reader of a later part must.
  bool LearnUsualFields();
  // Null at the end.
  const CsvRecord* Split(Records& records);
  void Consume(const CsvRecord& record);
  void Take(const CsvRecord& record, Records& records);
  // Takes what PlainLines can split, and returns how many records that was.
  size_t TakePlainLines(Records& records);
  void FindNulls(Vector& texts, size_t first, size_t count) const;
  bool IsSkipped(const CsvRecord& record);
  void Inspect(const CsvRecord& record, RecordOrigin& origin, SuspectRecords& suspects);
  std::optional<RecordFault> FaultOf(const CsvRecord& record, const RecordOrigin& origin) const;
  bool IsNull(const CsvField& field) const;

  const FileFormat& format_;
  const RecordLayout& layout_;
  const bool is_snowflake_;
  TextWindow window_;
  CsvSplitter splitter_;
  std::optional<PlainLines> plain_lines_;
  std::shared_ptr<std::deque<std::string>> copies_;  // Of the batch being read.
  std::shared_ptr<const std::vector<std::string>> header_;
  size_t width_;
  size_t usual_fields_ = 0;  // Those of the header, or of the first record that has no escape.
  int64_t unskipped_;
  bool has_started_ = false;
  bool is_first_ = true;
  size_t part_bytes_ = kMostPartBytes / 2;
};

Records CsvReader::Next() {
  Records records;
  copies_ = std::make_shared<std::deque<std::string>>();
  Start(records);
  records.header = header_;
  records.windows.push_back(window_.memory());
  records.fields.size = kBatchRows;
  records.origins.reserve(std::min(kBatchRows, window_.rest().size() / 16));
  for (size_t i = 0; i < width_; ++i) {
    records.fields.columns.push_back(Vector::Allocate(TypeId::kText, kBatchRows));
  }
  // Where most lines are not plain, the attempts become ever rarer.
  size_t pause = 0;
  for (size_t unplain = 0; !records.is_full() && !records.is_last; --unplain) {
    if (unplain == 0) {
      unplain = pause = TakePlainLines(records) > 1 ? 1 : 2 * pause + 1;
      if (records.is_full()) break;
    }
    const CsvRecord* record = Split(records);
    records.is_last = record == nullptr;
    if (record != nullptr) Take(*record, records);
  }
  for (Vector& texts : records.fields.columns) {
    texts.KeepAlive(copies_);
    for (const auto& window : records.windows) texts.KeepAlive(window);
  }
  records.fields = records.fields.Slice(0, records.origins.size());
  return records;
}

// A part is a partition's worth of records, so that neighbours in a file stay so in the table.
RecordReaderPtr CsvReader::SplitOff(size_t share_bytes) {
  if (!is_snowflake_ || (is_first_ && !LearnUsualFields())) return nullptr;
  window_.Fill(std::min(part_bytes_, share_bytes));
  const size_t size = SizeOfWholeRecords(window_.rest(), format_.csv, kPartitionRows);
  if (size < kLeastPartBytes) return nullptr;
  part_bytes_ = std::min(size + size / 4, kMostPartBytes);
  auto part = std::make_unique<CsvReader>(window_.Cut(size), format_, layout_);
  part->header_ = header_;
  part->width_ = width_;
  part->usual_fields_ = usual_fields_;
  part->has_started_ = true;
  part->is_first_ = std::exchange(is_first_, false);
  return part;
}

bool CsvReader::LearnUsualFields() {
  Records unused;
  copies_ = std::make_shared<std::deque<std::string>>();
  Start(unused);
  const CsvRecord* first = Split(unused);
  // A lone field may show that the delimiter is wrong, which should end the load at once.
  if (first == nullptr || first->IsBlank() || first->field_count == 1 ||
      first->has_escaped_delimiter)
    return false;
  if (usual_fields_ == 0) usual_fields_ = first->field_count;
  return true;
}

// SKIP_HEADER counts lines, but the rest of a quoted cell that it has started on is no row either.
void CsvReader::SkipHeaderLines() {
  int64_t record_end = 0;
  while (unskipped_ > 0 && !(window_.is_complete() && window_.rest().empty())) {
    Text rest = window_.rest();
    const size_t size = std::min(rest.find_first_of("\r\n"), rest.size());
    if (size + 2 > rest.size() && !window_.is_complete()) {
      window_.Extend();
      continue;
    }
    if (size == rest.size()) CheckLastHeaderLine(rest, format_.csv);
    if (window_.offset() >= record_end) record_end = window_.offset() + InspectSkipped(size);
    rest = window_.rest();
    --unskipped_;
    window_.Consume(size + LineEndAt(rest.substr(size)), 1);
  }
  if (window_.offset() >= record_end) return;
  const Text rest = window_.rest().substr(0, record_end - window_.offset());
  window_.Consume(rest.size(), CountLineEnds(rest));
}

size_t CsvReader::InspectSkipped(size_t line_size) {
  const bool is_header = unskipped_ == 1 && !format_.parse_header;
  if (is_header) CheckDelimiter(window_.rest().substr(0, line_size), width_, format_.csv);
  if (format_.csv.record_delimiter != kNewLine) return 0;
  window_.Fill(kMostHeaderBytes);
  const Text start = window_.rest().substr(0, kMostHeaderBytes);
  const CsvRecord& record = splitter_.Split(start, *copies_);
  if (!record.fault.empty() || record.has_escaped_delimiter || record.size == kMostHeaderBytes)
    return 0;
  if (is_header) CheckHeaderOrder(record, layout_.column_names);
  usual_fields_ = is_header ? record.field_count : 0;
  return record.size;
}

void CsvReader::Start(Records& records) {
  if (std::exchange(has_started_, true) || !is_snowflake_) return;
  SkipHeaderLines();
  if (width_ != 0 && !format_.parse_header) return;
  const CsvRecord* record = Split(records);
  for (; record != nullptr && record->IsBlank(); record = Split(records)) Consume(*record);
  if (record == nullptr) return;
  if (record->field_count == 1 && !record->fields[0].is_quoted) {
    CheckDelimiter(record->fields[0].text, width_, format_.csv);
  }
  if (width_ == 0) width_ = record->fields.size();
  if (!format_.parse_header) return;

  if (window_.HasInvalidBytes(window_.rest().substr(0, record->size))) throw NotText(format_);
  if (!record->fault.empty()) throw SqlError(SqlState::kBadFileFormat, std::string(record->fault));
  CheckHeaderOrder(*record, layout_.column_names);
  usual_fields_ = record->field_count;
  std::vector<std::string> names;
  for (const CsvField& field : record->fields) {
    if (!format_.csv.quote && field.text.starts_with('"') && layout_.fields == 0) {
      throw SqlError(SqlState::kBadFileFormat,
                     "the header has quotes: set FIELD_OPTIONALLY_ENCLOSED_BY = '\"'");
    }
    names.emplace_back(TrimBlanks(field.text));
  }
  header_ = std::make_shared<const std::vector<std::string>>(std::move(names));
  Consume(*record);
}

const CsvRecord* CsvReader::Split(Records& records) {
  while (true) {
    const Text rest = window_.rest();
    if (rest.empty() && window_.is_complete()) return nullptr;
    const CsvRecord& record = splitter_.Split(rest, *copies_);
    const size_t needed = record.size + record.overread + CsvSplitter::kLookaheadBytes;
    if (window_.is_complete() || needed <= rest.size()) {
      const bool is_end_marker =
          !is_snowflake_ && record.field_count == 1 && record.fields[0].written == "\\.";
      return is_end_marker ? nullptr : &record;
    }
    window_.Extend();
    records.windows.push_back(window_.memory());
  }
}

void CsvReader::Consume(const CsvRecord& record) {
  window_.Consume(record.size,
                  record.is_one_line ? 1 : CountLineEnds(window_.rest().substr(0, record.size)));
}

void CsvReader::Take(const CsvRecord& record, Records& records) {
  records.bytes += record.size;
  if (IsSkipped(record)) return Consume(record);
  RecordOrigin origin{window_.rest().substr(0, record.size), window_.line(), window_.offset(),
                      records.count()};
  if (is_snowflake_) Inspect(record, origin, records.suspects);
  if (std::optional<RecordFault> fault = FaultOf(record, origin)) {
    records.faults.push_back(std::move(*fault));
    return Consume(record);
  }
  const size_t row = records.origins.size();
  for (size_t i = 0; i < width_; ++i) {
    Vector& texts = records.fields.columns[i];
    if (i >= record.fields.size() || IsNull(record.fields[i])) {
      texts.SetNull(row);
    } else {
      texts.mutable_data<Text>()[row] = record.fields[i].text;
    }
  }
  records.origins.push_back(origin);
  records.bytes += width_ * sizeof(Text);
  Consume(record);
}

size_t CsvReader::TakePlainLines(Records& records) {
  if (!plain_lines_ || is_first_ || width_ < 2 || usual_fields_ == 0) return 0;
  const size_t first = records.origins.size();
  std::vector<Text*> columns;
  for (Vector& texts : records.fields.columns)
    columns.push_back(texts.mutable_data<Text>() + first);
  const Text rest = window_.rest().substr(0, kMostPlainBytes);
  if (window_.HasInvalidBytes(rest)) return 0;
  uint32_t index = records.count();
  const size_t room = kBatchRows - index;
  const std::vector<uint32_t> sizes = plain_lines_->Split(rest, columns, room);
  size_t bytes = 0;
  int64_t line = window_.line();
  for (const uint32_t size : sizes) {
    // Built in place: a copy would read at once what was written in smaller pieces.
    RecordOrigin& origin = records.origins.emplace_back();
    origin.written = {rest.data() + bytes, size};
    origin.line = line++;
    origin.byte_offset = window_.offset() + static_cast<int64_t>(bytes);
    origin.index = index++;
    bytes += size;
  }
  records.bytes += bytes + sizes.size() * width_ * sizeof(Text);
  window_.Consume(bytes, std::ssize(sizes));
  for (size_t i = 0; i < width_; ++i) {
    if (sizes.size() < room) columns[i][sizes.size()] = {};
    FindNulls(records.fields.columns[i], first, sizes.size());
  }
  return sizes.size();
}

void CsvReader::FindNulls(Vector& texts, size_t first, size_t count) const {
  // A bit for each size that a NULL may have, which rules out nearly all fields.
  uint64_t sizes = format_.empty_field_as_null ? 1 : 0;
  for (const std::string& null : format_.null_if) sizes |= uint64_t{1} << null.size() % 64;
  Text* fields = texts.mutable_data<Text>();
  for (size_t row = first; row < first + count; ++row) {
    const Text field = fields[row];
    if ((sizes >> field.size() % 64 & 1) == 0) continue;
    const auto is_it = [field](Text null) {
      return field.size() == null.size() && (null.empty() || field[0] == null[0]) && field == null;
    };
    if ((field.empty() && format_.empty_field_as_null) ||
        std::ranges::any_of(format_.null_if, is_it)) {
      fields[row] = {};
      texts.SetNull(row);
    }
  }
}

bool CsvReader::IsSkipped(const CsvRecord& record) {
  if (!is_snowflake_) return unskipped_-- > 0;
  if (!record.IsBlank()) return false;
  return width_ > 1 || (format_.skip_blank_lines && record.fields[0].text.empty());
}

void CsvReader::Inspect(const CsvRecord& record, RecordOrigin& origin, SuspectRecords& suspects) {
  const auto is_empty = [](const CsvField& field) { return field.written.empty(); };
  const auto starts_with_quote = [](const CsvField& field) { return field.text.starts_with('"'); };
  origin.may_be_header = std::exchange(is_first_, false);
  origin.has_quote_as_data =
      !format_.csv.quote && std::ranges::any_of(record.fields, starts_with_quote);
  origin.has_escaped_delimiter = record.has_escaped_delimiter;
  if (usual_fields_ == 0 && !record.has_escaped_delimiter) usual_fields_ = record.field_count;
  if (record.has_doubled_escape) suspects.Add(SuspectRecords::kDoubledEscape, origin.line);
  if (origin.may_be_header) {
    origin.looks_like_json = LooksLikeJson(origin.written);
    // A header of several fields has shown that the delimiter is right.
    if (record.field_count == 1 && usual_fields_ <= 1 && !record.fields[0].is_quoted) {
      CheckDelimiter(record.fields[0].text, width_, format_.csv);
    }
    const auto names = [](const CsvField& field, const std::string& name) {
      return EqualsIgnoreCase(TrimBlanks(field.text), name);
    };
    if (std::ranges::equal(record.fields, layout_.column_names, names)) {
      suspects.Add(SuspectRecords::kHeader, origin.line);
    }
  }
  if (origin.has_quote_as_data) suspects.Add(SuspectRecords::kQuotesAsData, origin.line);
  if (record.fields.size() > 1 && std::ranges::all_of(record.fields, is_empty)) {
    suspects.Add(SuspectRecords::kOnlySeparators, origin.line);
  }
  const auto joins_lines = [](const CsvField& field) {
    return !field.is_quoted && CountLineEnds(field.text) > 0;
  };
  if (record.has_escaped_delimiter && std::ranges::any_of(record.fields, joins_lines)) {
    suspects.Add(SuspectRecords::kJoinedLines, origin.line);
  }
}

std::optional<RecordFault> CsvReader::FaultOf(const CsvRecord& record,
                                              const RecordOrigin& origin) const {
  if (window_.HasInvalidBytes(origin.written)) return NotTextIn(origin, format_);
  if (!record.fault.empty()) {
    const int64_t more_lines = CountLineEnds(TrimBlanks(origin.written));
    const std::string extent =
        more_lines == 0 ? "" : Concat("; the record runs to line ", origin.line + more_lines);
    return RecordFault{origin, {SqlState::kBadFileFormat, Concat(record.fault, extent)}};
  }
  const bool is_counted = layout_.is_exact && format_.error_on_column_count_mismatch;
  const bool has_wrong_count = is_counted && record.field_count != width_;
  // A count that is right vouches for the cuts, but not for a quote that opened nothing.
  if (is_snowflake_ && (!is_counted || format_.csv.quote)) {
    const size_t usual = is_counted ? 0 : usual_fields_ > 0 ? usual_fields_ : width_;
    if (auto error = FindWrongCut(record, usual, format_.csv)) return RecordFault{origin, *error};
  }
  if (!has_wrong_count) return std::nullopt;
  const char* expected = layout_.fields != 0 ? "columns"
                         : header_           ? "names in the header"
                                             : "fields in the first record";
  return RecordFault{origin,
                     {SqlState::kBadFileFormat,
                      Concat("the number of fields (", record.field_count,
                             ") differs from the number of ", expected, " (", width_, ")")}};
}

bool CsvReader::IsNull(const CsvField& field) const {
  if (field.text.empty() && !field.is_quoted && format_.empty_field_as_null) return true;
  // An escape makes data of what would stand for NULL.
  Text compared = is_snowflake_ && field.is_quoted ? field.text : field.written;
  if (format_.csv.trim_space && !field.is_quoted) compared = TrimBlanks(compared);
  return std::ranges::find(format_.null_if, compared) != format_.null_if.end();
}

}  // namespace

RecordReaderPtr OpenCsvReader(Pieces text, const FileFormat& format, const RecordLayout& layout) {
  return std::make_unique<CsvReader>(TextWindow(std::move(text)), format, layout);
}

}  // namespace freshet
