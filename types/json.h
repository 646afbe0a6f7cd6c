// JSON text to and from VARIANT.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "types/error.h"
#include "types/text_scanner.h"
#include "types/variant.h"
#include "types/variant_builder.h"

namespace freshet {

class TimeZone;

struct JsonOptions {
  bool allow_duplicate_keys = false;  // The last one stays.
  bool strip_null_members = false;    // At every depth. In an array it leaves a hole.
  bool enable_octal = false;          // 017 is 15.
};

struct JsonResult {
  enum class Status : uint8_t {
    kOk,
    kBlank,       // There is only white space.
    kIncomplete,  // The input ends inside the value.
    kInvalid,
  };

  Status status = Status::kOk;
  Variant value;      // Lasts until the parser's next call.
  size_t size = 0;    // The bytes taken, or those before the fault.
  std::string error;  // For kIncomplete and kInvalid: the fault, in lower case.
};

// Reads JSON, and also what Snowflake lets pass: unquoted keys, single quotes, literals in any
// case, NaN, Infinity, and holes as in [1,,2] or [undefined]. Numbers of up to 38 digits without an
// exponent stay exact. Bad text never throws; only a value past the size limit does.
class JsonParser {
 public:
  explicit JsonParser(JsonOptions options = {}) : options_(options) {}

  // The whole text must be one value.
  JsonResult Parse(Text text);
  // Reads the first value of the input. If more input may follow, a number or literal that touches
  // the end is incomplete.
  JsonResult ParsePrefix(Text input, bool more_may_follow);

 private:
  // Each returns false after a fault.
  bool ReadValue(int depth);
  bool ReadArray(int depth);
  bool ReadObject(int depth);
  bool ReadMember(int depth);
  bool ReadString(Text& text);
  bool ReadAnyString(Text& text);  // The slow way, for escapes and what is not ASCII.
  bool ReadEscape();
  bool ReadUnicodeEscape();
  bool ReadBareValue();
  bool AddNumber(Text token);
  bool AddLiteral(Text token);
  bool Fail(std::string error);
  bool Expected(Text what);

  JsonOptions options_;
  VariantBuilder builder_;
  TextScanner scanner_{""};
  bool more_may_follow_ = false;
  bool is_nested_ = false;  // Whether the value being read is inside another.
  std::string unescaped_;
  JsonResult result_;
};

// 22P02, for a result of that text which has an error.
SqlError JsonError(Text text, const JsonResult& result);

// Compact, with keys in byte order and holes as null. An LTZ is written in `zone`.
void AppendJson(Variant value, const TimeZone& zone, std::string& out);
// What a cast to text gives: the JSON, but a string without its quotes.
void AppendVariantText(Variant value, const TimeZone& zone, std::string& out);
void AppendJsonString(Text text, std::string& out);

}  // namespace freshet
