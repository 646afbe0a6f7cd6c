#include "loading/formats/csv_splitter.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "loading/formats/text_window.h"
#include "types/utf8.h"

namespace freshet {
namespace {

using Rules = CsvSyntax::Rules;

bool StartsWith(Text text, std::optional<char> first) { return first && text.starts_with(*first); }

// Just past the quote that closes the one at `open`, or npos.
size_t SkipQuoted(Text text, size_t open) {
  const char quote = text[open];
  size_t at = open;
  do {
    at = text.find(quote, at + 1);
    if (at == Text::npos || ++at == text.size()) return Text::npos;
  } while (text[at] == quote);
  return at;
}

// The size of nearly so many lines, which it counts in bulk and takes off `most`.
size_t SkipLines(Text text, size_t& most) {
  constexpr size_t kStride = 8192;
  size_t size = 0;
  for (; size + kStride <= text.size(); size += kStride) {
    const size_t lines = CountLineFeeds(text.substr(size, kStride));
    if (lines >= most) break;
    most -= lines;
  }
  return text.substr(0, size).rfind('\n') + 1;
}

}  // namespace

CsvSplitter::CsvSplitter(CsvSyntax syntax, size_t most_fields)
    : syntax_(std::move(syntax)),
      most_fields_(most_fields),
      ends_at_new_line_(syntax_.record_delimiter == kNewLine),
      may_be_plain_(ends_at_new_line_ && syntax_.field_delimiter.size() == 1 &&
                    !syntax_.trim_space) {
  const auto mark = [this](char byte) { is_special_[static_cast<uint8_t>(byte)] = true; };
  if (!syntax_.field_delimiter.empty()) mark(syntax_.field_delimiter.front());
  if (!syntax_.record_delimiter.empty()) mark(syntax_.record_delimiter.front());
  if (ends_at_new_line_) mark('\r');
  if (syntax_.unenclosed_escape) mark(*syntax_.unenclosed_escape);
  if (syntax_.rules == Rules::kPostgresCsv) mark(*syntax_.quote);
}

const CsvRecord& CsvSplitter::Split(Text input, std::deque<std::string>& copies) {
  rest_ = input;
  copies_ = &copies;
  record_ = {.fields = std::move(record_.fields), .is_one_line = ends_at_new_line_};
  record_.fields.clear();
  if (may_be_plain_ && SplitPlain()) return record_;
  record_.fields.clear();
  do {
    ReadField();
  } while (TakeDelimiter());
  record_.size = input.size() - rest_.size();
  return record_;
}

bool CsvSplitter::SplitPlain() {
  const char delimiter = syntax_.field_delimiter.front();
  const char* const end = rest_.end();
  size_t count = 0;
  for (const char* at = rest_.begin();; ++at) {
    const char* const start = at;
    while (at != end && !is_special_[static_cast<uint8_t>(*at)]) ++at;
    if (at == end || *start == syntax_.quote) return false;
    const Text text(start, at);
    if (++count <= most_fields_) record_.fields.push_back({text, text});
    if (*at == delimiter) continue;
    const size_t line_end = LineEndAt({at, end});
    if (line_end == 0) return false;
    record_.field_count = count;
    record_.size = at - rest_.begin() + line_end;
    return true;
  }
}

void CsvSplitter::ReadField() {
  const char* start = rest_.data();
  field_ = &record_.fields.emplace_back();
  copy_ = nullptr;
  SkipSpace();
  if (syntax_.rules == Rules::kSnowflake && StartsWith(rest_, syntax_.quote)) {
    ReadEnclosedField();
  } else {
    ReadUnquoted();
  }
  field_->written = {start, rest_.data()};
  if (syntax_.rules == Rules::kPostgresText && copy_ != nullptr &&
      (!IsValidUtf8(*copy_) || copy_->find('\0') != Text::npos)) {
    record_.fault = "an escape makes bytes that are not valid UTF-8";
  }
  if (++record_.field_count > most_fields_) {
    record_.fields.pop_back();
    if (copy_ != nullptr) copies_->pop_back();
  }
}

// A stray quote would take all lines up to the next quote with it, as one bad record. So if there
// is no such quote, or that one starts a field of its own, the record ends with its first line.
void CsvSplitter::ReadEnclosedField() {
  const Text from_quote = rest_;
  const bool is_closed = ReadQuoted();
  const Text inside = from_quote.substr(0, from_quote.size() - rest_.size() - (is_closed ? 1 : 0));
  SkipSpace();
  if (is_closed && AtFieldEnd()) return;
  size_t line_size = 0;
  while (line_size < inside.size() && RecordDelimiterAt(inside.substr(line_size)) == 0) ++line_size;
  if (line_size < inside.size() && (!is_closed || EndsWithDelimiter(inside))) {
    record_.fault = "a field's quote is never closed";
    record_.overread = from_quote.size() - line_size - rest_.size();
    rest_ = from_quote.substr(line_size);
  } else if (is_closed) {
    record_.fault = "text follows a field's closing quote";
    ReadUnquoted();
  }
}

void CsvSplitter::ReadUnquoted() {
  size_t size = 0;
  while (true) {
    while (size < rest_.size() && !is_special_[static_cast<uint8_t>(rest_[size])]) ++size;
    Keep(std::exchange(size, 0));
    if (AtFieldEnd()) break;
    if (StartsWith(rest_, syntax_.unenclosed_escape)) {
      syntax_.rules == Rules::kPostgresText ? ReadPostgresEscape() : ReadUnenclosedEscape();
    } else if (syntax_.rules == Rules::kPostgresCsv && StartsWith(rest_, syntax_.quote)) {
      ReadQuoted();
    } else {
      size = 1;  // It only looked like the start of a delimiter.
    }
  }
  if (!syntax_.trim_space) return;
  field_->text = field_->text.substr(0, field_->text.find_last_not_of(" \t") + 1);
}

bool CsvSplitter::ReadQuoted() {
  const char quote = *syntax_.quote;
  const char escape = syntax_.escape.value_or(quote);
  const bool doubles = syntax_.rules == Rules::kSnowflake || escape == quote;
  field_->is_quoted = true;
  record_.is_one_line = false;
  rest_.remove_prefix(1);
  while (true) {
    const auto is_special = [&](char byte) { return byte == quote || byte == escape; };
    Keep(std::ranges::find_if(rest_, is_special) - rest_.begin());
    if (rest_.empty()) {
      record_.fault = "a field's quote is never closed";
      return false;
    }
    const Text next = rest_.substr(1);
    if (rest_.front() == quote && !(doubles && next.starts_with(quote))) break;
    const bool escapes_delimiter =
        syntax_.rules == Rules::kSnowflake && FieldDelimiterAt(next) + RecordDelimiterAt(next) > 0;
    if (next.starts_with(quote) || next.starts_with(escape) || escapes_delimiter) rest_ = next;
    Keep(1);
  }
  rest_.remove_prefix(1);
  if (!syntax_.multi_line && field_->text.find_first_of("\r\n") != Text::npos) {
    record_.fault = "a quoted field has a new line, and MULTI_LINE is FALSE";
  }
  return true;
}

void CsvSplitter::ReadUnenclosedEscape() {
  const Text next = rest_.substr(1);
  size_t escaped = std::max(FieldDelimiterAt(next), RecordDelimiterAt(next));
  if (escaped > 0) {
    record_.has_escaped_delimiter = true;
    record_.is_one_line = false;
  } else if (StartsWith(next, syntax_.unenclosed_escape) || StartsWith(next, syntax_.quote)) {
    record_.has_doubled_escape |= next.front() == '\\';
    escaped = 1;
  } else {
    return Keep(1);
  }
  rest_ = next;
  Keep(escaped);
}

void CsvSplitter::ReadPostgresEscape() {
  rest_.remove_prefix(1);
  if (rest_.empty()) return;
  record_.is_one_line = false;
  const bool is_hex = rest_.front() == 'x';
  const Text digits = is_hex ? rest_.substr(1, 2) : rest_.substr(0, 3);
  unsigned code = 0;
  const char* end = std::from_chars(digits.begin(), digits.end(), code, is_hex ? 16 : 8).ptr;
  if (end == digits.begin()) {
    const size_t control = Text("bfnrtv").find(rest_.front());
    if (control == Text::npos) return Keep(1);
    code = "\b\f\n\r\t\v"[control];
    end = rest_.begin() + 1;
  }
  rest_.remove_prefix(end - rest_.begin());
  Copy() += static_cast<char>(code);
  field_->text = *copy_;
}

void CsvSplitter::SkipSpace() {
  while (syntax_.trim_space && !AtFieldEnd() && (rest_.front() == ' ' || rest_.front() == '\t')) {
    rest_.remove_prefix(1);
  }
}

bool CsvSplitter::TakeDelimiter() {
  const size_t of_field = FieldDelimiterAt(rest_);
  const size_t of_record = RecordDelimiterAt(rest_);
  rest_.remove_prefix(std::max(of_field, of_record));
  return of_field > of_record;
}

void CsvSplitter::Keep(size_t size) {
  const Text piece(rest_.data(), size);
  rest_.remove_prefix(size);
  if (field_->text.empty()) {
    field_->text = piece;
  } else if (size > 0) {
    field_->text = Copy() += piece;
  }
}

std::string& CsvSplitter::Copy() {
  if (copy_ == nullptr) copy_ = &copies_->emplace_back(field_->text);
  return *copy_;
}

size_t CsvSplitter::FieldDelimiterAt(Text text) const {
  const Text delimiter = syntax_.field_delimiter;
  if (delimiter.size() == 1) return text.starts_with(delimiter.front()) ? 1 : 0;
  return text.starts_with(delimiter) ? delimiter.size() : 0;
}

size_t CsvSplitter::RecordDelimiterAt(Text text) const {
  if (ends_at_new_line_) return LineEndAt(text);
  return text.starts_with(syntax_.record_delimiter) ? syntax_.record_delimiter.size() : 0;
}

bool CsvSplitter::EndsWithDelimiter(Text text) const {
  if (syntax_.trim_space) text = text.substr(0, text.find_last_not_of(' ') + 1);
  const auto ends_with = [text](Text end) { return !end.empty() && text.ends_with(end); };
  return ends_with(syntax_.field_delimiter) || ends_with(syntax_.record_delimiter) ||
         (ends_at_new_line_ && ends_with("\r"));
}

bool CsvSplitter::AtFieldEnd() const {
  return rest_.empty() || FieldDelimiterAt(rest_) > 0 || RecordDelimiterAt(rest_) > 0;
}

size_t SizeOfWholeRecords(Text text, const CsvSyntax& syntax, size_t most) {
  const bool has_plain_quotes = syntax.escape.value_or(syntax.quote.value_or(0)) == syntax.quote &&
                                !syntax.trim_space && syntax.field_delimiter.size() == 1;
  if (syntax.rules != Rules::kSnowflake || syntax.record_delimiter != kNewLine ||
      (syntax.quote && !has_plain_quotes) ||
      syntax.field_delimiter.find_first_of("\r\n") != Text::npos) {
    return 0;
  }
  const auto follows_escape = [&](size_t at) {
    const Text before = text.substr(0, at).substr(std::max<size_t>(at, 2) - 2);
    return syntax.unenclosed_escape && before.find(*syntax.unenclosed_escape) != Text::npos &&
           !before.ends_with("\\N");
  };
  const auto ends_field = [&](char byte) {
    return byte == syntax.field_delimiter.front() || byte == '\n' || byte == '\r';
  };
  size_t quote = syntax.quote ? text.find(*syntax.quote) : Text::npos;
  const size_t escape = syntax.unenclosed_escape ? text.find(*syntax.unenclosed_escape) : quote;
  size_t size = SkipLines(text.substr(0, std::min(quote, escape)), most);
  for (size_t line_end = text.find('\n', size); most > 0 && line_end != Text::npos;) {
    if (follows_escape(std::min(quote, line_end))) break;
    if (line_end < quote) {
      size = line_end + 1;
      line_end = text.find('\n', size);
      --most;
      continue;
    }
    const bool opens = quote == 0 || ends_field(text[quote - 1]);
    const size_t next = opens ? SkipQuoted(text, quote) : quote + 1;
    if (opens && (next == Text::npos || !ends_field(text[next]))) break;
    quote = text.find(*syntax.quote, next);
    if (line_end < next) line_end = text.find('\n', next);
  }
  return size;
}

}  // namespace freshet
