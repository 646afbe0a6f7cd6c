#include "storage/segment.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "types/integer_bounds.h"
#include "types/keys.h"
#include "types/stored_time.h"
#include "types/string_bytes.h"

namespace freshet {
namespace {

constexpr size_t kLongestBound = 128;

class VectorReader final : public ColumnReader {
 public:
  explicit VectorReader(Vector values) : values_(std::move(values)) {}

  Vector Read(uint32_t begin, uint32_t count) override { return values_.Slice(begin, count); }
  Vector Gather(std::span<const uint32_t> rows) override { return values_.Gather(rows); }

 private:
  Vector values_;
};

class MemorySegment final : public Segment {
 public:
  MemorySegment(StoredRows rows, size_t bytes) : batch_(std::move(rows.batch)) {
    rows_ = batch_.size;
    bytes_ = bytes;
    for (size_t i = 0; i < rows.ids.size(); ++i) {
      columns_.push_back({rows.ids[i], batch_.columns[i].type()});
    }
  }

  bool is_sealed() const override { return false; }

 private:
  std::unique_ptr<ColumnReader> OpenAt(size_t position, Type type) const override {
    return std::make_unique<VectorReader>(batch_.columns[position].WithType(type));
  }
  const ColumnStats* StatsAt(size_t /*position*/) const override { return nullptr; }

  Batch batch_;
};

// The first eight bytes mostly decide, which spares a call.
bool Precedes(Text a, Text b) {
  if (std::min(a.size(), b.size()) < sizeof(uint64_t)) return a < b;
  const auto start_of = [](Text text) {
    return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(text.data()));
  };
  return start_of(a) == start_of(b) ? a < b : start_of(a) < start_of(b);
}

template <typename T>
[[gnu::flatten]] void FindBounds(const Vector& values, ColumnStats& stats) {
  const auto less = [type = values.type().id](T a, T b) {
    if constexpr (std::is_same_v<T, Int128>) {
      return OrderedInteger(type, a) < OrderedInteger(type, b);
    } else if constexpr (std::is_same_v<T, Text>) {
      return Precedes(a, b);
    } else {
      return a < b;
    }
  };
  std::optional<std::pair<T, T>> bounds;
  if constexpr (std::is_same_v<T, int64_t>) {
    if (values.nulls() == nullptr && values.size() > 0) {
      bounds = IntegerBounds({values.data<T>(), values.size()});
    }
  }
  for (size_t row = bounds ? values.size() : 0; row < values.size(); ++row) {
    if (values.nulls() != nullptr && values.nulls()[row]) continue;
    const T value = values.data<T>()[row];
    if constexpr (std::is_same_v<T, double>) {
      if (value != value) return;  // NaN has its place in SQL's order, but not in the machine's.
    }
    if (!bounds) bounds.emplace(value, value);
    if (less(bounds->second, value)) bounds->second = value;
    if (less(value, bounds->first)) bounds->first = value;
  }
  if (!bounds) return;
  if constexpr (std::is_same_v<T, Text>) {
    if (std::max(bounds->first.size(), bounds->second.size()) > kLongestBound) return;
  } else if constexpr (std::is_same_v<T, int64_t> || std::is_same_v<T, bool>) {
    const Int128 span = Int128{bounds->second} - bounds->first + 1;
    stats.most_distinct = static_cast<size_t>(std::min<Int128>(span, values.size()));
  }
  stats.min = Value::Of(values.type(), bounds->first);
  stats.max = Value::Of(values.type(), bounds->second);
}

size_t CountNulls(const Vector& flat) {
  return flat.nulls() == nullptr ? 0 : std::count(flat.nulls(), flat.nulls() + flat.size(), true);
}

// A dictionary has the same bounds, and is quicker to go through.
ColumnStats Summarize(const Vector& values, const EncodedColumn& encoded) {
  if (encoded.dictionary.size() == 0) return freshet::Summarize(values);
  ColumnStats stats = freshet::Summarize(encoded.dictionary);
  if (stats.null_count > 0) stats.null_count = CountNulls(values.Flatten());
  return stats;
}

}  // namespace

ColumnStats Summarize(const Vector& values) {
  const bool has_bounds = !values.type().IsSemiStructured() && !values.type().IsCollated();
  const Vector flat = (has_bounds ? CanonicalKey(values) : values).Flatten();
  ColumnStats stats{.null_count = CountNulls(flat), .most_distinct = flat.size()};
  if (has_bounds) {
    WithPhysical(flat.physical(), [&]<typename T>() { FindBounds<T>(flat, stats); });
  }
  return stats;
}

std::vector<Type> StoredRows::types() const {
  std::vector<Type> types;
  for (const Vector& column : batch.columns) types.push_back(column.type());
  return types;
}

size_t StoredRows::bytes() const {
  size_t total = 0;
  for (const Vector& column : batch.columns) {
    total += batch.size * WidthOf(column.physical()) + StringBytes(column);
  }
  return total;
}

// rows | columns | for each column: id, type, layout, pages
std::string StoredRows::Encode() const {
  ByteWriter out;
  out.Integer(static_cast<int64_t>(batch.size)).Integer(std::ssize(ids));
  for (size_t i = 0; i < ids.size(); ++i) {
    const EncodedColumn column = EncodeColumn(batch.columns[i]);
    out.Integer(ids[i]).SqlType(batch.columns[i].type());
    column.layout.Write(out);
    for (const std::string& page : column.pages) out.String(page);
  }
  return out.Take();
}

StoredRows StoredRows::Decode(std::string_view bytes) {
  const auto owner = std::make_shared<const std::string>(bytes);
  ByteReader in(*owner);
  StoredRows rows;
  rows.batch.size = in.Integer();
  rows.ids.resize(in.Integer());
  for (StoredColumnId& id : rows.ids) {
    id = static_cast<StoredColumnId>(in.Integer());
    const Type type = in.SqlType();
    const ColumnLayout layout = ColumnLayout::Read(in);
    std::vector<Page> pages(layout.page_count());
    for (Page& page : pages) page = {in.String(), owner};
    const auto reader = OpenPages(layout, type, {[&](uint32_t number) { return pages[number]; }});
    rows.batch.columns.push_back(reader->Read(0, rows.batch.size));
  }
  return rows;
}

std::unique_ptr<ColumnReader> Segment::Open(const StoredColumn& column) const {
  const auto found = std::ranges::find(columns_, column.id, &StoredColumn::id);
  if (found != columns_.end()) return OpenAt(found - columns_.begin(), column.type);
  const Value fill = column.fill.is_null() ? Value::Null(column.type) : column.fill;
  return std::make_unique<VectorReader>(Vector::Constant(fill, rows_).WithType(column.type));
}

const ColumnStats* Segment::StatsOf(StoredColumnId id) const {
  const auto found = std::ranges::find(columns_, id, &StoredColumn::id);
  return found == columns_.end() ? nullptr : StatsAt(found - columns_.begin());
}

bool Segment::MayHoldNull(StoredColumnId id) const {
  if (const ColumnStats* stats = StatsOf(id)) return stats->null_count > 0;
  const auto found = std::ranges::find(columns_, id, &StoredColumn::id);
  return found == columns_.end() || Open(*found)->Read(0, rows_).nulls() != nullptr;
}

StoredRows Segment::ReadAll() const {
  StoredRows all{.batch = {.size = rows_}};
  for (const StoredColumn& column : columns_) {
    all.ids.push_back(column.id);
    all.batch.columns.push_back(Open(column)->Read(0, rows_));
  }
  return all;
}

SegmentPtr MakeMemorySegment(StoredRows rows, size_t bytes) {
  return std::make_shared<MemorySegment>(std::move(rows), bytes);
}

std::vector<Version> ReadVersions(const Segment& segment, const StoredColumn& column) {
  const Vector versions = segment.Open(column)->Read(0, segment.rows()).Flatten();
  return {versions.data<Version>(), versions.data<Version>() + versions.size()};
}

void OneByOne(size_t count, const std::function<void(size_t)>& task) {
  for (size_t index = 0; index < count; ++index) task(index);
}

SealedSegment::SealedSegment(Disk& disk, PartitionId id, const StoredRows& rows,
                             const ForEachTask& for_each)
    : disk_(disk), id_(id), stats_(rows.ids.size()) {
  const std::vector<Vector>& values = rows.batch.columns;
  rows_ = rows.batch.size;
  std::vector<EncodedColumn> encoded(values.size());
  for_each(values.size(), [&](size_t i) { encoded[i] = EncodeColumn(values[i]); });
  for (size_t i = 0; i < values.size(); ++i) {
    columns_.push_back({rows.ids[i], values[i].type()});
    layouts_.push_back(encoded[i].layout);
  }
  // The second task's failure must not leave the first's file behind.
  absl::Cleanup discard = [&] { disk.DeletePartition(id); };
  for_each(2, [&](size_t task) {
    if (task == 0) return disk.WritePartition(id, encoded);
    bytes_ = rows.bytes();
    for (size_t i = 0; i < values.size(); ++i) stats_[i] = Summarize(values[i], encoded[i]);
  });
  std::move(discard).Cancel();
  // In a pipeline, what was just written is what is read next.
  JoinCache();
  size_t place = 0;
  for (EncodedColumn& column : encoded) {
    for (std::string& page : column.pages) cached_->Put(place++, std::move(page));
  }
}

void SealedSegment::JoinCache() {
  size_t pages = 0;
  for (const ColumnLayout& layout : layouts_) {
    first_places_.push_back(pages);
    pages += layout.page_count();
  }
  cached_.emplace(disk_.page_cache(), id_, pages);
}

// rows | bytes | columns | for each column: id, type, layout, min, max, NULLs, most distinct
void SealedSegment::Describe(ByteWriter& out) const {
  out.Integer(static_cast<int64_t>(rows_)).Integer(static_cast<int64_t>(bytes_));
  out.Integer(std::ssize(columns_));
  for (size_t i = 0; i < columns_.size(); ++i) {
    out.Integer(columns_[i].id).SqlType(columns_[i].type);
    layouts_[i].Write(out);
    out.SqlValue(stats_[i].min).SqlValue(stats_[i].max);
    out.Integer(static_cast<int64_t>(stats_[i].null_count));
    out.Integer(static_cast<int64_t>(stats_[i].most_distinct));
  }
}

SealedSegment::SealedSegment(Disk& disk, PartitionId id, ByteReader& description)
    : disk_(disk), id_(id) {
  rows_ = description.Integer();
  bytes_ = description.Integer();
  columns_.resize(description.Integer());
  for (StoredColumn& column : columns_) {
    column.id = static_cast<StoredColumnId>(description.Integer());
    column.type = description.SqlType();
    layouts_.push_back(ColumnLayout::Read(description));
    ColumnStats& stats = stats_.emplace_back();
    stats.min = description.SqlValue();
    stats.max = description.SqlValue();
    stats.null_count = description.Integer();
    stats.most_distinct = description.Integer();
  }
  JoinCache();
}

SealedSegment::~SealedSegment() { disk_.DeletePartition(id_); }

bool SealedSegment::IsCached(StoredColumnId id) const {
  const size_t position = std::ranges::find(columns_, id, &StoredColumn::id) - columns_.begin();
  return position == columns_.size() ||
         cached_->Peek(first_places_[position] + layouts_[position].page_count() - 1) != nullptr;
}

std::unique_ptr<ColumnReader> SealedSegment::OpenAt(size_t position, Type type) const {
  const auto column = static_cast<uint32_t>(position);
  const uint32_t first = first_places_[position];
  const auto get = [this, column, first](uint32_t number) {
    const auto read = [&] { return disk_.ReadPage(id_, column, number); };
    return cached_->Get(first + number, std::cref(read));
  };
  const auto peek = [this, first](uint32_t number) { return cached_->Peek(first + number); };
  return OpenPages(layouts_[position], type, {get, peek});
}

}  // namespace freshet
