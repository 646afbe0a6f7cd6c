// How one column of a partition lies in pages of at most 64 KB. Any row can be read without
// decoding its neighbours.
//
// A page of n rows starts with a bit for each, set for NULL, if the column has any NULL. Then:
//   fixed   n values of the low plane | n values of the high plane
//   text    n + 1 offsets of 4 bytes  | the strings
// A plane holds each value's distance from a base, in 0, 1, 2, 4 or 8 bytes. Only 128-bit values
// use the high one. A dictionary column is a text page of its entries, then fixed pages of codes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "storage/bytes.h"
#include "types/vector.h"

namespace freshet {

struct ColumnLayout {
  struct Plane {
    int64_t base = 0;
    uint8_t width = 0;
  };

  Physical physical = Physical::kInt64;
  bool has_nulls = false;
  uint32_t dictionary_size = 0;  // 0 unless this is a dictionary column.
  Plane low;
  Plane high;
  std::vector<uint32_t> page_ends;  // One past the last row of each page but the dictionary's.

  size_t page_count() const { return page_ends.size() + (dictionary_size > 0 ? 1 : 0); }
  void Write(ByteWriter& out) const;
  static ColumnLayout Read(ByteReader& in);
};

struct EncodedColumn {
  ColumnLayout layout;
  std::vector<std::string> pages;
  Vector dictionary;  // Its entries, if it has one.
};

EncodedColumn EncodeColumn(const Vector& values);

// Reads one column of one partition. For one thread at a time.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;

  virtual Vector Read(uint32_t begin, uint32_t count) = 0;
  // Requires: the rows ascend.
  virtual Vector Gather(std::span<const uint32_t> rows) = 0;
  // A hint that these rows will be gathered next.
  virtual void Prefetch(std::span<const uint32_t> /*rows*/) {}
};

struct Page {
  std::string_view bytes;
  std::shared_ptr<const void> owner;  // Keeps the bytes in place.
};

struct PageSource {
  std::function<Page(uint32_t number)> get;
  // Where the page lies if it is in memory, else null. It may go at any time, so the address is
  // good only for prefetching.
  std::function<const char*(uint32_t number)> peek = [](uint32_t) { return nullptr; };
};

// The layout must outlive the reader.
std::unique_ptr<ColumnReader> OpenPages(const ColumnLayout& layout, Type type, PageSource source);

inline constexpr size_t kPageBytes = size_t{64} << 10;

constexpr size_t NullBytes(bool has_nulls, size_t rows) { return has_nulls ? (rows + 7) / 8 : 0; }

// Calls `body.operator()<T>()` with the unsigned type of 1, 2, 4 or 8 bytes.
template <typename Body>
void WithWidth(uint8_t width, Body&& body) {
  if (width == 1) body.template operator()<uint8_t>();
  if (width == 2) body.template operator()<uint16_t>();
  if (width == 4) body.template operator()<uint32_t>();
  if (width == 8) body.template operator()<uint64_t>();
}

}  // namespace freshet
