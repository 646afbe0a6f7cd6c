#include "loading/formats/json_reader.h"

#include <algorithm>

#include "loading/formats/text_window.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

using Status = JsonResult::Status;

class JsonReader final : public RecordReader {
 public:
  JsonReader(Pieces text, const FileFormat& format)
      : window_(std::move(text)), parser_(format.json), strips_array_(format.strip_outer_array) {}

  Records Next() override {
    Records records;
    Vector values = Vector::Allocate(TypeId::kVariant, kBatchRows);
    try {
      while (!records.is_full() && !records.is_last) {
        records.is_last = !FindValue();
        if (!records.is_last) TakeValue(values, records);
      }
    } catch (const SqlError& error) {
      if (!error.IsDataError()) throw;
      records.fault = {{window_.line()}, error};
    }
    records.fields = Batch{{values}, kBatchRows}.Slice(0, records.origins.size());
    return records;
  }

 private:
  void Consume(size_t size) {
    window_.Consume(size, CountLineEnds(window_.rest().substr(0, size)));
  }

  // Moves to the next value. Returns false at the end.
  bool FindValue() {
    while (true) {
      const Text rest = window_.rest();
      const size_t start = rest.find_first_not_of(" \t\r\n,");
      if (start == Text::npos && window_.is_complete()) break;
      if (start == Text::npos) {
        Consume(rest.size() - (rest.ends_with('\r') ? 1 : 0));  // A CRLF is counted whole.
        window_.Extend();
        continue;
      }
      Consume(start);
      if (!strips_array_ || rest[start] != (is_in_array_ ? ']' : '[')) return true;
      is_in_array_ = !is_in_array_;
      Consume(1);
    }
    if (!is_in_array_) return false;
    throw SqlError(SqlState::kBadFileFormat, "invalid JSON: the file ends inside its outer array");
  }

  void TakeValue(Vector& values, Records& records) {
    JsonResult result = parser_.ParsePrefix(window_.rest(), !window_.is_complete());
    while (result.status == Status::kIncomplete && !window_.is_complete()) {
      window_.Extend();
      result = parser_.ParsePrefix(window_.rest(), !window_.is_complete());
    }
    if (!result.error.empty()) Fail(result);
    const size_t row = records.origins.size();
    if (result.value.is_hole()) values.SetNull(row);
    values.mutable_data<Text>()[row] = values.CopyString(result.value.bytes());
    records.origins.push_back({window_.line()});
    records.bytes += result.size;
    Consume(result.size);
  }

  [[noreturn]] void Fail(const JsonResult& result) const {
    const Text rest = window_.rest();
    const int64_t lines_on = CountLineEnds(rest.substr(0, result.size));
    throw SqlError(
        SqlState::kInvalidText,
        Concat("invalid JSON ", QuotedValue(rest.substr(0, rest.find_first_of("\r\n"))), ": ",
               result.error, lines_on == 0 ? "" : Concat(" on line ", window_.line() + lines_on)));
  }

  TextWindow window_;
  JsonParser parser_;
  bool strips_array_;
  bool is_in_array_ = false;
};

}  // namespace

RecordReaderPtr OpenJsonReader(Pieces text, const FileFormat& format) {
  return std::make_unique<JsonReader>(std::move(text), format);
}

}  // namespace freshet
