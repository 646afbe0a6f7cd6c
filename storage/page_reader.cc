#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "storage/pages.h"
#include "types/prefetch.h"
#include "types/simd.h"

namespace freshet {
namespace {

template <typename T>
T Load(const char* bytes, size_t index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
  return value;
}

// Consecutive rows, in place of a list of them.
struct Run {
  size_t first = 0;
  size_t count = 0;

  size_t size() const { return count; }
  size_t operator[](size_t i) const { return first + i; }
  Run subspan(size_t offset, size_t size) const { return {first + offset, size}; }
};

size_t CountBelow(Run rows, size_t end) { return std::min(rows.count, end - rows.first); }
size_t CountBelow(std::span<const uint32_t> rows, size_t end) {
  return std::ranges::lower_bound(rows, end) - rows.begin();
}

// A page, and the rows of the column that it holds.
struct OpenPage {
  Page page;
  size_t begin = 0;
  size_t end = 0;
  bool has_nulls = false;

  size_t rows() const { return end - begin; }
  const char* body() const { return page.bytes.data() + NullBytes(has_nulls, rows()); }
};

template <typename Stored, typename Rows, typename Store>
FRESHET_SIMD void Unpack(uint64_t base, const char* bytes, size_t first, Rows rows, Store store) {
  for (size_t i = 0; i < rows.size(); ++i) store(i, base + Load<Stored>(bytes, rows[i] - first));
}

// Calls store(i, value) for the i-th of `rows`.
template <typename Rows, typename Store>
void ReadPlane(ColumnLayout::Plane plane, const char* bytes, size_t first, Rows rows, Store store) {
  const auto base = static_cast<uint64_t>(plane.base);
  if (plane.width == 0) {
    for (size_t i = 0; i < rows.size(); ++i) store(i, base);
  }
  WithWidth(plane.width,
            [=]<typename Stored>() { Unpack<Stored>(base, bytes, first, rows, store); });
}

template <typename T, typename Rows>
void ReadFixed(const ColumnLayout& layout, const OpenPage& page, Rows rows, T* out) {
  ReadPlane(layout.low, page.body(), page.begin, rows, [out](size_t i, uint64_t value) {
    if constexpr (std::is_same_v<T, double>) {
      out[i] = std::bit_cast<double>(value);
    } else {
      out[i] = static_cast<T>(value);
    }
  });
  if constexpr (std::is_same_v<T, Int128>) {
    const char* high = page.body() + page.rows() * layout.low.width;
    ReadPlane(layout.high, high, page.begin, rows, [out](size_t i, uint64_t value) {
      out[i] = MakeInt128(static_cast<int64_t>(value), LowHalf(out[i]));
    });
  }
}

template <typename Rows>
void ReadText(const OpenPage& page, Rows rows, Text* out) {
  const char* offsets = page.body();
  const char* strings = offsets + (page.rows() + 1) * sizeof(uint32_t);
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t row = rows[i] - page.begin;
    const auto start = Load<uint32_t>(offsets, row);
    out[i] = {strings + start, Load<uint32_t>(offsets, row + 1) - start};
  }
}

// For each byte, its bits as flags.
constexpr auto kFlagsOfByte = [] {
  std::array<std::array<bool, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    for (size_t bit = 0; bit < 8; ++bit) table[byte][bit] = (byte >> bit & 1) != 0;
  }
  return table;
}();

template <typename Rows>
void ReadNulls(const OpenPage& page, Rows rows, bool* out) {
  for (size_t i = 0; i < rows.size(); ++i) {
    if constexpr (std::is_same_v<Rows, Run>) {
      if ((rows[i] - page.begin) % 8 == 0) {
        const char* flags = page.page.bytes.data() + (rows[i] - page.begin) / 8;
        for (; i + 8 < rows.size(); i += 8) {
          std::memcpy(out + i, kFlagsOfByte[static_cast<uint8_t>(*flags++)].data(), 8);
        }
      }
    }
    const size_t row = rows[i] - page.begin;
    out[i] = (page.page.bytes[row / 8] >> (row % 8) & 1) != 0;
  }
}

void PrefetchRows(const ColumnLayout& layout, const OpenPage& page,
                  std::span<const uint32_t> rows) {
  const bool has_offsets = layout.physical == Physical::kText && layout.dictionary_size == 0;
  const size_t low_width = has_offsets ? sizeof(uint32_t) : layout.low.width;
  const char* high = page.body() + page.rows() * low_width;
  for (const uint32_t row : rows) {
    PrefetchAddress(page.body() + (row - page.begin) * low_width);
    if (layout.high.width > 0) PrefetchAddress(high + (row - page.begin) * layout.high.width);
  }
}

class PageReader final : public ColumnReader {
 public:
  PageReader(const ColumnLayout& layout, Type type, PageSource source)
      : layout_(layout), type_(type), source_(std::move(source)) {}

  Vector Read(uint32_t begin, uint32_t count) override { return ReadRows(Run{begin, count}); }
  Vector Gather(std::span<const uint32_t> rows) override { return ReadRows(rows); }

  void Prefetch(std::span<const uint32_t> rows) override {
    while (!rows.empty()) {
      const size_t index = PageOf(rows[0]);
      const size_t count = CountBelow(rows, layout_.page_ends[index]);
      if (const char* bytes = source_.peek(NumberOf(index))) {
        PrefetchRows(layout_, Describe(index, {{bytes, 0}}), rows.first(count));
      }
      rows = rows.subspan(count);
    }
  }

 private:
  template <typename Rows>
  Vector ReadRows(Rows rows) {
    if (layout_.dictionary_size > 0) return ReadCoded(rows);
    Vector result = Vector::AllocateUnset(type_, layout_.physical, rows.size());
    ForEachPage(rows, [&](Rows part, size_t done) {
      WithPhysical(layout_.physical, [&]<typename T>() {
        if constexpr (std::is_same_v<T, Text>) {
          ReadText(page_, part, result.mutable_data<Text>() + done);
          result.KeepAlive(page_.page.owner, std::min(page_.page.bytes.size(), kPageBytes));
        } else {
          ReadFixed(layout_, page_, part, result.mutable_data<T>() + done);
        }
      });
      if (layout_.has_nulls) ReadNulls(page_, part, result.mutable_nulls() + done);
    });
    return result;
  }

  template <typename Rows>
  Vector ReadCoded(Rows rows) {
    if (dictionary_.size() == 0) LoadDictionary();
    auto codes = std::make_shared<Selection>(rows.size());
    ForEachPage(rows, [&](Rows part, size_t done) {
      ReadFixed(layout_, page_, part, codes->data() + done);
    });
    return dictionary_.Select(codes);
  }

  // Opens each page in turn, and calls visit(the rows in it, the number of rows before them).
  template <typename Rows, typename Visit>
  void ForEachPage(Rows rows, Visit visit) {
    for (size_t done = 0; done < rows.size();) {
      const Rows rest = rows.subspan(done, rows.size() - done);
      OpenPageOf(rest[0]);
      const size_t count = CountBelow(rest, page_.end);
      visit(rest.subspan(0, count), done);
      done += count;
    }
  }

  void OpenPageOf(size_t row) {
    if (row >= page_.begin && row < page_.end) return;
    const size_t index = PageOf(row);
    page_ = Describe(index, source_.get(NumberOf(index)));
  }

  // A page's index leaves out the dictionary, and its number counts it.
  size_t PageOf(size_t row) const {
    return std::ranges::upper_bound(layout_.page_ends, row) - layout_.page_ends.begin();
  }
  uint32_t NumberOf(size_t index) const { return index + (layout_.dictionary_size > 0 ? 1 : 0); }

  OpenPage Describe(size_t index, Page page) const {
    const std::vector<uint32_t>& ends = layout_.page_ends;
    return {std::move(page), index == 0 ? 0 : ends[index - 1], ends[index], layout_.has_nulls};
  }

  void LoadDictionary() {
    const OpenPage page{source_.get(0), 0, layout_.dictionary_size, /*has_nulls=*/true};
    const Run all{0, page.end};
    dictionary_ = Vector::Allocate(type_, all.size());
    dictionary_.KeepAlive(page.page.owner);
    ReadText(page, all, dictionary_.mutable_data<Text>());
    const std::string_view flags = page.page.bytes.substr(0, NullBytes(true, all.size()));
    if (flags.find_first_not_of('\0') != std::string_view::npos) {
      ReadNulls(page, all, dictionary_.mutable_nulls());
    }
  }

  const ColumnLayout& layout_;
  Type type_;
  PageSource source_;
  OpenPage page_;
  Vector dictionary_;
};

}  // namespace

std::unique_ptr<ColumnReader> OpenPages(const ColumnLayout& layout, Type type, PageSource source) {
  return std::make_unique<PageReader>(layout, type, std::move(source));
}

ColumnLayout ColumnLayout::Read(ByteReader& in) {
  ColumnLayout layout;
  layout.physical = static_cast<Physical>(in.Integer());
  layout.has_nulls = in.Flag();
  layout.dictionary_size = in.Integer();
  for (Plane* plane : {&layout.low, &layout.high}) {
    plane->base = in.Integer();
    plane->width = in.Integer();
  }
  layout.page_ends.resize(in.Integer());
  for (uint32_t& end : layout.page_ends) end = in.Integer();
  return layout;
}

}  // namespace freshet
