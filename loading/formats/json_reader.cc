#include "loading/formats/json_reader.h"

#include <utility>

#include "loading/formats/text_decoding.h"
#include "loading/formats/text_window.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

using Status = JsonResult::Status;

constexpr size_t kPartBytes = 1 << 20;

// Where the last line starts that opens an object just after one was closed, or 0. Inside a value
// that would be a syntax error, so a record starts there whatever came before.
size_t LastCertainStart(Text text) {
  for (size_t at = text.rfind("\n{"); at != Text::npos && at > 0; at = text.rfind("\n{", at - 1)) {
    if (TrimBlanks(text.substr(0, at)).ends_with('}')) return at + 1;
  }
  return 0;
}

class JsonReader final : public RecordReader {
 public:
  JsonReader(TextWindow window, const FileFormat& format, bool wants_object_first)
      : format_(format),
        window_(std::move(window)),
        parser_(format.json),
        wants_object_first_(wants_object_first) {}

  Records Next() override {
    Records records;
    records.windows.push_back(window_.memory());
    Vector values = Vector::Allocate(TypeId::kVariant, kBatchRows);
    while (!records.is_full() && !records.is_last) {
      records.is_last = !FindValue(records);
      if (!records.is_last) TakeValue(values, records);
    }
    if (records.is_last && is_in_array_) {
      throw SqlError(kTruncatedFile,
                     "invalid JSON: the file ends inside its outer array, so it is truncated");
    }
    records.fields = Batch{{values}, kBatchRows}.Slice(0, records.origins.size());
    return records;
  }

  RecordReaderPtr SplitOff(size_t /*share_bytes*/) override {
    if (is_in_array_) return nullptr;
    window_.Fill(kPartBytes);
    if (window_.rest().size() < kPartBytes / 8) return nullptr;
    if (format_.strip_outer_array && !TrimBlanks(window_.rest()).starts_with('{')) return nullptr;
    const size_t size = LastCertainStart(window_.rest());
    if (size == 0) return nullptr;
    return std::make_unique<JsonReader>(window_.Cut(size), format_,
                                        std::exchange(wants_object_first_, false));
  }

  int64_t line() const override { return window_.line(); }

 private:
  void Consume(size_t size) {
    window_.Consume(size, CountLineEnds(window_.rest().substr(0, size)));
  }

  void Extend(Records& records) {
    window_.Extend();
    records.windows.push_back(window_.memory());
  }

  // Moves to the next value. Returns false at the end.
  bool FindValue(Records& records) {
    while (true) {
      const Text rest = window_.rest();
      const size_t start = rest.find_first_not_of(" \t\r\n,");
      if (start == Text::npos && window_.is_complete()) return false;
      if (start == Text::npos) {
        Consume(rest.size() - (rest.ends_with('\r') ? 1 : 0));  // A CRLF is counted whole.
        window_.Extend();
        continue;
      }
      if (records.windows.back() != window_.memory()) records.windows.push_back(window_.memory());
      Consume(start);
      if (!format_.strip_outer_array || rest[start] != (is_in_array_ ? ']' : '[')) return true;
      is_in_array_ = !is_in_array_;
      Consume(1);
    }
  }

  RecordOrigin OriginOf(size_t size, const Records& records) const {
    return {window_.rest().substr(0, size), window_.line(), window_.offset(), records.count()};
  }

  void TakeValue(Vector& values, Records& records) {
    JsonResult result = parser_.ParsePrefix(window_.rest(), !window_.is_complete());
    while (!window_.is_complete() &&
           (result.status == Status::kIncomplete || result.size == window_.rest().size())) {
      Extend(records);
      result = parser_.ParsePrefix(window_.rest(), !window_.is_complete());
    }
    const RecordOrigin origin = OriginOf(result.size, records);
    if (result.error.empty() && window_.rest().substr(result.size).starts_with(':')) {
      result.error = "a member stands outside any object";
    }
    if (!result.error.empty()) return SkipBadLine(result, records);

    if (std::exchange(wants_object_first_, false) && result.value.At(0).is_object()) {
      throw SqlError(SqlState::kBadFileFormat,
                     "the value is an array, which has none of the members that are read; "
                     "STRIP_OUTER_ARRAY = TRUE makes a row of each element");
    }
    const int64_t line_ends = CountLineEnds(origin.written);
    if (window_.HasInvalidBytes(origin.written)) {
      records.faults.push_back(NotTextIn(origin, format_));
    } else if (line_ends > 0 && !format_.multi_line_json) {
      records.faults.push_back(
          {origin, {SqlState::kBadFileFormat, "a value spans lines, and MULTI_LINE is FALSE"}});
    } else {
      const size_t row = records.origins.size();
      if (result.value.is_hole()) values.SetNull(row);
      values.mutable_data<Text>()[row] = values.CopyString(result.value.bytes());
      records.origins.push_back(origin);
    }
    records.bytes += result.size;
    window_.Consume(result.size, line_ends);
  }

  // Reading goes on with the line after the one where the bad value began.
  void SkipBadLine(const JsonResult& result, Records& records) {
    while (window_.rest().find_first_of("\r\n") == Text::npos && !window_.is_complete()) {
      Extend(records);
    }
    const Text rest = window_.rest();
    const RecordOrigin origin = OriginOf(rest.find_first_of("\r\n"), records);
    const Text seen = rest.substr(0, std::max(origin.written.size(), result.size + 1));
    const int64_t lines_on = CountLineEnds(rest.substr(0, result.size));
    std::string place = lines_on == 0 ? "" : Concat(" on line ", origin.line + lines_on);
    if (is_in_array_) place += "; no later element on its line is read";
    if (window_.HasInvalidBytes(seen)) {
      records.faults.push_back({origin, NotText(format_)});
    } else {
      const std::string message =
          Concat("invalid JSON ", QuotedValue(origin.written), ": ", result.error, place);
      records.faults.push_back({origin, {SqlState::kInvalidText, message}});
    }
    // The rest of an array on one line is lost with the line, and its end too.
    if (TrimBlanks(origin.written).ends_with(']') || result.status == Status::kIncomplete) {
      is_in_array_ = is_in_array_ && !TrimBlanks(rest.substr(origin.written.size())).empty();
    }
    records.bytes += origin.written.size();
    Consume(origin.written.size());
  }

  const FileFormat& format_;
  TextWindow window_;
  JsonParser parser_;
  bool wants_object_first_;
  bool is_in_array_ = false;
};

}  // namespace

RecordReaderPtr OpenJsonReader(Pieces text, const FileFormat& format, const RecordLayout& layout) {
  return std::make_unique<JsonReader>(TextWindow(std::move(text)), format, layout.wants_objects);
}

}  // namespace freshet
