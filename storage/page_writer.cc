#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>

#include "storage/pages.h"
#include "types/dictionary.h"
#include "types/integer_bounds.h"
#include "types/keys.h"
#include "types/simd.h"

namespace freshet {
namespace {

constexpr size_t kMostDictionaryEntries = 4096;

// A look-up whose page is not in memory reads all of it for one row, so wide values get small
// pages.
constexpr size_t kTextPageBytes = size_t{16} << 10;
constexpr size_t kWidePageRows = 1024;

using Plane = ColumnLayout::Plane;

// One 64-bit half of each value, in `halves` unless the vector has them as they are. A NULL takes
// the value of a neighbour, so it widens no plane.
std::span<const int64_t> Halves(const Vector& values, bool high, std::vector<int64_t>& halves) {
  if (values.physical() == Physical::kInt64 && values.nulls() == nullptr) {
    return {values.data<int64_t>(), values.size()};
  }
  halves.resize(values.size());
  WithPhysical(values.physical(), [&]<typename T>() {
    const T* data = values.data<T>();
    int64_t* out = halves.data();
    for (size_t row = 0, rows = halves.size(); row < rows; ++row) {
      if constexpr (std::is_same_v<T, double>) out[row] = std::bit_cast<int64_t>(data[row]);
      if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, int64_t>) out[row] = data[row];
      if constexpr (std::is_same_v<T, Int128>) {
        out[row] = high ? HighHalf(data[row]) : static_cast<int64_t>(data[row]);
      }
    }
  });
  if (const bool* nulls = values.nulls()) {
    const size_t first = std::find(nulls, nulls + values.size(), false) - nulls;
    const int64_t filler = first < values.size() ? halves[first] : 0;
    for (size_t row = 0; row < halves.size(); ++row) {
      halves[row] = nulls[row] ? filler : halves[row];
    }
  }
  return halves;
}

Plane FitPlane(std::span<const int64_t> halves) {
  if (halves.empty()) return {};
  const auto [least, most] = IntegerBounds(halves);
  const uint64_t range = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
  const uint64_t bytes = (std::bit_width(range) + 7) / 8;
  return {least, static_cast<uint8_t>(bytes == 0 ? 0 : std::bit_ceil(bytes))};
}

template <typename Stored>
FRESHET_SIMD void Pack(uint64_t base, std::span<const int64_t> halves, char* out) {
  for (size_t row = 0; row < halves.size(); ++row) {
    const auto distance = static_cast<Stored>(static_cast<uint64_t>(halves[row]) - base);
    std::memcpy(out + row * sizeof(Stored), &distance, sizeof(Stored));
  }
}

void AppendPlane(Plane plane, std::span<const int64_t> halves, std::string& page) {
  const size_t start = page.size();
  page.resize(start + halves.size() * plane.width);
  WithWidth(plane.width,
            [&]<typename Stored>() { Pack<Stored>(plane.base, halves, page.data() + start); });
}

std::string StartPage(const Vector& values, bool has_nulls, size_t body_bytes) {
  std::string page;
  page.reserve(NullBytes(has_nulls, values.size()) + body_bytes);
  page.resize(NullBytes(has_nulls, values.size()));
  for (size_t row = 0; has_nulls && row < values.size(); ++row) {
    page[row / 8] = static_cast<char>(page[row / 8] | int{values.IsNull(row)} << (row % 8));
  }
  return page;
}

size_t RowsOfFixedPage(const ColumnLayout& layout) {
  const size_t width = layout.low.width + layout.high.width;
  if (width > sizeof(int64_t)) return kWidePageRows;
  const size_t bits = 8 * width + (layout.has_nulls ? 1 : 0);
  return 8 * kPageBytes / std::max<size_t>(bits, 1) / kBatchRows * kBatchRows;
}

void EncodeFixed(const Vector& values, EncodedColumn& column) {
  ColumnLayout& layout = column.layout;
  const bool is_wide = values.physical() == Physical::kInt128;
  std::array<std::vector<int64_t>, 2> copies;
  const std::span<const int64_t> low = Halves(values, /*high=*/false, copies[0]);
  const auto high = is_wide ? Halves(values, /*high=*/true, copies[1]) : std::span<const int64_t>();
  layout.low = FitPlane(low);
  layout.high = FitPlane(high);
  const size_t page_rows = RowsOfFixedPage(layout);
  for (size_t begin = 0; begin < values.size(); begin += page_rows) {
    const size_t count = std::min(page_rows, values.size() - begin);
    std::string page = StartPage(values.Slice(begin, count), layout.has_nulls,
                                 count * (layout.low.width + layout.high.width));
    AppendPlane(layout.low, low.subspan(begin, count), page);
    if (is_wide) AppendPlane(layout.high, high.subspan(begin, count), page);
    column.pages.push_back(std::move(page));
    layout.page_ends.push_back(begin + count);
  }
}

std::string TextPage(const Vector& values, bool has_nulls) {
  const std::span<const Text> strings(values.data<Text>(), values.size());
  std::vector<uint32_t> offsets(strings.size() + 1);
  for (size_t row = 0; row < strings.size(); ++row) {
    offsets[row + 1] = offsets[row] + strings[row].size();
  }
  const size_t offset_bytes = offsets.size() * sizeof(uint32_t);
  std::string page = StartPage(values, has_nulls, offset_bytes + offsets.back());
  page.append(reinterpret_cast<const char*>(offsets.data()), offset_bytes);
  // A builder lays its strings end to end, so most go in one copy.
  Text adjacent;
  for (const Text text : strings) {
    if (text.empty()) continue;
    if (text.data() != adjacent.end()) page.append(std::exchange(adjacent, {text.data(), 0}));
    adjacent = {adjacent.data(), adjacent.size() + text.size()};
  }
  page.append(adjacent);
  return page;
}

void EncodeText(const Vector& values, EncodedColumn& column) {
  constexpr size_t kRowOverhead = sizeof(uint32_t) + 1;
  for (size_t begin = 0, end = 0; begin < values.size(); begin = end) {
    size_t bytes = 2 * kRowOverhead + values.data<Text>()[end++].size();
    for (; end < values.size(); ++end) {
      bytes += kRowOverhead + values.data<Text>()[end].size();
      if (bytes > kTextPageBytes) break;
    }
    column.pages.push_back(TextPage(values.Slice(begin, end - begin), column.layout.has_nulls));
    column.layout.page_ends.push_back(end);
  }
}

// Does nothing, and returns false, if too many strings differ.
bool EncodeDictionary(const Vector& values, EncodedColumn& column) {
  const std::optional<Vector> coded = WithDictionary(values, kMostDictionaryEntries);
  if (!coded) return false;
  Vector codes = Vector::Allocate(Type::Integer(), values.size());
  std::copy_n(coded->indices(), values.size(), codes.mutable_data<int64_t>());
  // NULL is an entry, so the codes need no flags.
  column.pages.push_back(TextPage(coded->Base(), /*has_nulls=*/true));
  column.dictionary = coded->Base();
  column.layout.dictionary_size = coded->base_size();
  column.layout.has_nulls = false;
  EncodeFixed(codes, column);
  return true;
}

}  // namespace

EncodedColumn EncodeColumn(const Vector& values) {
  const Vector flat = values.Narrow().Flatten();
  EncodedColumn column;
  column.layout.physical = flat.physical();
  column.layout.has_nulls =
      flat.nulls() != nullptr && std::count(flat.nulls(), flat.nulls() + flat.size(), true) > 0;
  if (flat.physical() != Physical::kText) {
    EncodeFixed(flat, column);
  } else if (!EncodeDictionary(flat, column)) {
    EncodeText(flat, column);
  }
  return column;
}

void ColumnLayout::Write(ByteWriter& out) const {
  out.Integer(static_cast<int64_t>(physical)).Flag(has_nulls).Integer(dictionary_size);
  for (const Plane& plane : {low, high}) out.Integer(plane.base).Integer(plane.width);
  out.Integer(std::ssize(page_ends));
  for (const uint32_t end : page_ends) out.Integer(end);
}

}  // namespace freshet
