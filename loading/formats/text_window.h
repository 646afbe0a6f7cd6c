#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "loading/files/file_store.h"
#include "types/type.h"

namespace freshet {

// LF, CRLF and CR each end a line.
int64_t CountLineEnds(Text text);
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
  // The line on which rest() starts, from 1.
  int64_t line() const { return line_; }
  // Holding this keeps views of rest() valid after Extend().
  const std::shared_ptr<const std::string>& memory() const { return memory_; }

  void Consume(size_t size, int64_t line_ends) {
    rest_.remove_prefix(size);
    line_ += line_ends;
  }
  // Makes rest() longer, or complete. Throws class 22 at bytes that are not text, with line() at
  // them, or if a record is too long.
  void Extend();

 private:
  Pieces text_;
  std::shared_ptr<const std::string> memory_;
  Text rest_;
  int64_t line_ = 1;
  bool is_complete_ = false;
};

}  // namespace freshet
