#pragma once

#include <exception>
#include <memory>

#include "loading/files/file_store.h"
#include "types/type.h"

namespace freshet {

// LF, CRLF and CR each end a line.
int64_t CountLineEnds(Text text);
int64_t CountLineFeeds(Text text);

// The size of the line end with which the text starts, or 0.
inline size_t LineEndAt(Text text) {
  if (text.starts_with('\r')) return text.starts_with("\r\n") ? 2 : 1;
  return text.starts_with('\n') ? 1 : 0;
}

// The part of a text that a reader is at. A reader whose record runs into the window's end extends
// the window and reads that record again, so it needs no state for half a record.
class TextWindow {
 public:
  explicit TextWindow(Pieces text) : text_(std::move(text)) {}

  Text rest() const { return rest_; }
  // Whether rest() is all that remains.
  bool is_complete() const { return is_complete_; }
  // Where rest() starts: its line from 1, and its byte from 0.
  int64_t line() const { return line_; }
  int64_t offset() const { return offset_; }
  // Holding this keeps views of rest() valid once the window has moved on.
  const std::shared_ptr<const std::string>& memory() const { return memory_; }
  // Whether a part of rest() has a kNotText.
  bool HasInvalidBytes(Text part) const;

  void Consume(size_t size, int64_t line_ends) {
    rest_.remove_prefix(size);
    line_ += line_ends;
    offset_ += static_cast<int64_t>(size);
  }
  // Consumes so many bytes, and returns a complete window of them.
  TextWindow Cut(size_t size);

  // Makes rest() longer or complete, or else throws the next time. Class 22 if a record is too
  // long.
  void Extend();
  // Makes rest() at least so long, or complete. If the text fails before that, Extend() throws the
  // error later, when the reader is at its line.
  void Fill(size_t size);

 private:
  Pieces text_;
  std::shared_ptr<const std::string> memory_;
  std::exception_ptr failure_;
  Text rest_;
  int64_t line_ = 1;
  int64_t offset_ = 0;
  bool is_complete_ = false;
  bool has_invalid_bytes_ = false;
};

}  // namespace freshet
