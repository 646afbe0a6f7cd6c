#pragma once

#include <optional>
#include <span>
#include <vector>

#include "types/key_table.h"

namespace freshet {

inline bool IsPlainInteger(const Vector& values) {
  return values.physical() == Physical::kInt64 && values.nulls() == nullptr;
}

// A KeyTable with a short cut. Where each part of the key is an integer in a narrow range, or has a
// dictionary that is small or serves many batches, a row's parts make a code that indexes an array
// of the numbers already given. Only a code's first rows are hashed and compared. The columns that
// a join takes from its built side are dictionaries with the same indices, and count as one part.
// For one thread at a time.
class KeyNumberer {
 public:
  explicit KeyNumberer(std::span<const Type> types) : table_(types) {}

  // The number of each row's key, which is canonical.
  Selection Number(std::span<const Vector> key, size_t rows);

  const KeyTable& table() const { return table_; }

 private:
  // How one part is coded: by its place in `dictionary`, or if that is empty by `value - least`.
  struct Coding {
    Vector dictionary;
    int64_t least = 0;
    uint32_t count = 0;
    bool has_null = false;         // Of an integer. Its digit is `count`.
    std::optional<size_t> leader;  // The part with the same indices, whose digit serves this too.
  };

  Selection Hashed(std::span<const Vector> key, size_t rows);
  // Returns false if a row lies outside the present codings.
  bool Encode(std::span<const Vector> key, Selection& codes) const;
  // Chooses codings that cover the rows, and forgets all codes. Returns false if that would not
  // pay.
  bool Recode(std::span<const Vector> key);
  // Nothing if the part has none.
  std::optional<Coding> CodingOf(std::span<const Vector> key, size_t part) const;

  KeyTable table_;
  std::vector<Coding> codings_;
  std::vector<Vector> last_hashed_;  // The key of the last batch that had no codes.
  Selection numbers_;                // By code.
  size_t rows_since_recoding_ = 0;
};

}  // namespace freshet
