#include "types/keys.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <string>

#include "types/byte_buffer.h"
#include "types/clock.h"
#include "types/collation.h"
#include "types/error.h"
#include "types/forms.h"
#include "types/interval.h"
#include "types/map_values.h"
#include "types/sort_by_runs.h"
#include "types/stored_time.h"
#include "types/variant.h"
#include "types/variant_builder.h"
#include "types/variant_numbers.h"

namespace freshet {
namespace {

constexpr uint64_t kNullHash = 0x6a09e667f3bcc909;

double CanonicalFloat(double value) {
  return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

Int128 CanonicalInstant(Int128 value) { return OrderedInteger(TypeId::kTimestampTz, value); }

Int128 ComparedLength(Int128 stored) { return Interval::Load(stored).Length(); }

// All in microseconds if they can hold it, and otherwise in the largest units.
Int128 CanonicalInterval(Int128 stored) {
  Int128 rest = ComparedLength(stored);
  if (FitsInt64(rest)) return MakeInt128(static_cast<int64_t>(rest), 0);
  const auto take = [&rest](Int128 unit) {
    const Int128 count = std::clamp<Int128>(rest / unit, INT32_MIN, INT32_MAX);
    rest -= count * unit;
    return static_cast<int32_t>(count);
  };
  return Interval{take(Interval{.months = 1}.Length()), take(kDay), static_cast<Micros>(rest)}
      .Store();
}

// An array holds an interval as its text. Here that, or a TIMESTAMP_TZ, becomes a number.
Text CanonicalArray(Variant array, VariantBuilder& builder) {
  builder.BeginArray();
  for (size_t i = 0; i < array.size(); ++i) {
    const Variant element = array.value(i);
    if (element.kind() == VariantKind::kString) {
      builder.AddNumber({ParseInterval(element.string())->Length()});
    } else if (element.kind() == VariantKind::kTimestampTz) {
      const StoredTime time = StoredTime::Load(TypeId::kTimestampTz, element.stored_moment());
      builder.AddNumber({Int128{time.micros} * kNanosPerMicro + time.nanos, 3});
    } else {
      builder.Add(element);
    }
  }
  builder.EndArray();
  return builder.Finish().bytes();
}

Vector CanonicalArrays(const Vector& arrays) {
  Vector result = Vector::Allocate(arrays.type(), arrays.size());
  VariantBuilder builder;
  for (size_t row = 0; row < arrays.size(); ++row) {
    if (arrays.IsNull(row)) {
      result.SetNull(row);
    } else {
      result.mutable_data<Text>()[row] =
          result.CopyString(CanonicalArray(Variant(arrays.Get<Text>(row)), builder));
    }
  }
  return result;
}

Vector CanonicalVariants(const Vector& values) {
  const auto may_change = [&](size_t row) {
    return !values.IsNull(row) && HoldsFloat(Variant(values.Get<Text>(row)));
  };
  size_t row = 0;
  while (row < values.size() && !may_change(row)) ++row;
  if (row == values.size()) return values;
  Vector result = MapValues<Text>(values, values.type(), [](Text bytes) { return bytes; });
  result.ShareStrings(values);
  VariantBuilder builder;
  for (; row < values.size(); ++row) {
    if (!may_change(row)) continue;
    AddCanonical(Variant(values.Get<Text>(row)), builder);
    result.mutable_data<Text>()[row] = result.CopyString(builder.Finish().bytes());
  }
  return result;
}

// No valid text starts with this, so a key is told from a text, and maps to itself.
constexpr char kCollationKeyMark = '\xFF';

Text CollationKey(Text text, const Collation& collation, std::string& buffer) {
  if (text.starts_with(kCollationKeyMark)) return text;
  buffer.assign(1, kCollationKeyMark);
  collation.AppendKey(text, buffer);
  return buffer;
}

Vector CollationKeys(const Vector& texts) {
  if (texts.base_size() < texts.size()) return texts.WithBase(CollationKeys(texts.Base()));
  const Collation& collation = Collation::Of(texts.type());
  Vector keys = Vector::Allocate(texts.type(), texts.size());
  std::string buffer;
  for (size_t row = 0; row < texts.size(); ++row) {
    if (texts.IsNull(row)) {
      keys.SetNull(row);
    } else {
      keys.mutable_data<Text>()[row] =
          keys.CopyString(CollationKey(texts.Get<Text>(row), collation, buffer));
    }
  }
  return keys;
}

uint64_t Mix(uint64_t value) {
  const UInt128 product = UInt128{value ^ 0x2d358dccaa6c78a5} * 0x9e3779b97f4a7c15;
  return (static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) *
         0xd6e8feb86659fd93;
}

uint64_t HashOne(bool value) { return Mix(value ? 1 : 0); }
uint64_t HashOne(int64_t value) { return Mix(value); }
uint64_t HashOne(double value) { return Mix(std::bit_cast<uint64_t>(value)); }
uint64_t HashOne(Text value) { return XXH3_64bits(value.data(), value.size()); }
uint64_t HashOne(Int128 value) {
  return Mix(FitsInt64(value) ? LowHalf(value) : LowHalf(value) ^ Mix(HighHalf(value)));
}

void FoldInto(uint64_t& hash, uint64_t column_hash) {
  hash = (std::rotl(hash, 23) * 0x9e3779b97f4a7c15) ^ column_hash;
}

// Calls `loop` with a Vector::Index() that is made for the encoding.
template <typename Loop>
void WithPlaces(const Vector& values, Loop loop) {
  if (const uint32_t* indices = values.indices()) {
    loop([indices](size_t row) -> size_t { return indices[row]; });
  } else {
    loop([step = values.is_flat() ? 1U : 0U](size_t row) { return row * step; });
  }
}

template <typename T>
void HashColumn(const Vector& key, std::span<uint64_t> hashes) {
  const T* values = key.data<T>();
  if (key.is_flat() && key.nulls() == nullptr) {
    for (size_t row = 0; row < hashes.size(); ++row) FoldInto(hashes[row], HashOne(values[row]));
  } else if (key.base_size() < key.size()) {
    const Vector base = key.Base();
    const std::vector<uint64_t> of_base = HashKeys({&base, 1}, base.size());
    for (size_t row = 0; row < hashes.size(); ++row) FoldInto(hashes[row], of_base[key.Index(row)]);
  } else {
    WithPlaces(key, [&, nulls = key.nulls()](auto place_of) {
      for (size_t row = 0; row < hashes.size(); ++row) {
        const size_t place = place_of(row);
        FoldInto(hashes[row],
                 nulls != nullptr && nulls[place] ? kNullHash : HashOne(values[place]));
      }
    });
  }
}

// Most keys are short, and then two words that may overlap cover them.
template <typename Word>
bool SameEnds(Text a, Text b) {
  const auto differs_at = [&](size_t at) {
    Word x = 0;
    Word y = 0;
    std::memcpy(&x, a.data() + at, sizeof(x));
    std::memcpy(&y, b.data() + at, sizeof(y));
    return x ^ y;
  };
  return (differs_at(0) | differs_at(a.size() - sizeof(Word))) == 0;
}

inline bool SameBytes(Text a, Text b) {
  if (a.size() != b.size()) return false;
  if (a.size() < sizeof(uint32_t) || a.size() > 2 * sizeof(uint64_t)) return a == b;
  return a.size() < sizeof(uint64_t) ? SameEnds<uint32_t>(a, b) : SameEnds<uint64_t>(a, b);
}

template <typename T>
bool Identical(T a, T b) {
  if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
  } else if constexpr (std::is_same_v<T, Text>) {
    return SameBytes(a, b);
  } else {
    return a == b;
  }
}

template <typename T>
void KeepIdenticalValues(const Vector& a, const Vector& b, std::span<uint8_t> same) {
  const auto compare = [same, xs = a.data<T>(), ys = b.data<T>(), x_nulls = a.nulls(),
                        y_nulls = b.nulls()](auto x_of, auto y_of) {
    if (x_nulls == nullptr && y_nulls == nullptr) {
      for (size_t row = 0; row < same.size(); ++row) {
        same[row] &= Identical(xs[x_of(row)], ys[y_of(row)]);
      }
      return;
    }
    for (size_t row = 0; row < same.size(); ++row) {
      const size_t x = x_of(row);
      const size_t y = y_of(row);
      const bool is_null = x_nulls != nullptr && x_nulls[x];
      same[row] &=
          is_null == (y_nulls != nullptr && y_nulls[y]) && (is_null || Identical(xs[x], ys[y]));
    }
  };
  WithPlaces(a, [&](auto x_of) { WithPlaces(b, [&](auto y_of) { compare(x_of, y_of); }); });
}

template <typename T>
void AppendBytes(const T& value, ByteBuffer& out) {
  std::memcpy(out.Extend(sizeof(value)), &value, sizeof(value));
}

// A NULL flag, then 16 bytes for an integer, or a string's length and its bytes.
void AppendField(const Vector& column, size_t row, ByteBuffer& out) {
  AppendBytes(column.IsNull(row), out);
  if (column.IsNull(row)) return;
  switch (column.physical()) {
    case Physical::kBool:
      return AppendBytes(column.Get<bool>(row), out);
    case Physical::kInt64:
    case Physical::kInt128:
      return AppendBytes(column.GetWide(row), out);
    case Physical::kDouble:
      return AppendBytes(column.Get<double>(row), out);
    case Physical::kText:
      AppendBytes(uint64_t{column.Get<Text>(row).size()}, out);
      out.Append(column.Get<Text>(row));
  }
}

template <typename T>
int CompareNatural(T a, T b) {
  if constexpr (std::is_same_v<T, Text>) {
    return std::clamp(a.compare(b), -1, 1);
  } else if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(a) || std::isnan(b)) return int{std::isnan(a)} - int{std::isnan(b)};
  }
  return int{a > b} - int{a < b};
}

}  // namespace

Vector CanonicalKey(const Vector& values) {
  const Type type = values.type();
  if (!HasSeveralForms(type)) return values;
  if (type.IsCollated()) return CollationKeys(values);
  if (type.id == TypeId::kFloat) return MapValues<double>(values, type, CanonicalFloat);
  if (type.id == TypeId::kTimestampTz) return MapValues<Int128>(values, type, CanonicalInstant);
  if (type.id == TypeId::kInterval) return MapValues<Int128>(values, type, CanonicalInterval);
  return type.IsPostgresArray() ? CanonicalArrays(values) : CanonicalVariants(values);
}

Vector OrderedKey(const Vector& values) {
  if (const TypeId type = values.type().id;
      HasSeconds(type) && values.physical() == Physical::kInt128) {
    return MapValues<Int128>(values, Type::Integer(),
                             [type](Int128 time) { return OrderedInteger(type, time); });
  }
  if (values.type().id != TypeId::kInterval) return CanonicalKey(values);
  return MapValues<Int128>(values, Type::Integer(), ComparedLength);
}

std::vector<Vector> CanonicalKeys(std::span<const Vector> columns) {
  std::vector<Vector> keys;
  keys.reserve(columns.size());
  for (const Vector& column : columns) keys.push_back(CanonicalKey(column));
  return keys;
}

std::vector<uint64_t> HashKeys(std::span<const Vector> keys, size_t rows) {
  std::vector<uint64_t> hashes(rows);
  for (const Vector& key : keys) {
    WithPhysical(key.physical(), [&]<typename T>() { HashColumn<T>(key, hashes); });
  }
  return hashes;
}

void KeepIdentical(const Vector& a, const Vector& b, std::span<uint8_t> same) {
  if (a.physical() != b.physical()) {
    FRESHET_CHECK(a.type().id == b.type().id && a.type().physical() == Physical::kInt64);
    return KeepIdenticalValues<Int128>(a.Widen(), b.Widen(), same);
  }
  WithPhysical(a.physical(), [&]<typename T>() { KeepIdenticalValues<T>(a, b, same); });
}

Vector StableHash(std::span<const Vector> columns, size_t rows) {
  return StableHashOfForms(CanonicalKeys(columns), rows);
}

[[gnu::flatten]] Vector StableHashOfForms(std::span<const Vector> columns, size_t rows) {
  Vector result = Vector::AllocateUnset(TypeId::kRowId, Physical::kInt128, rows);
  // Bytes that were just written piece by piece are slow to read in other pieces, so some rows are
  // written before the first is hashed.
  constexpr size_t kBytesAtOnce = 4096;
  ByteBuffer bytes;
  std::vector<size_t> ends;
  for (size_t row = 0; row < rows;) {
    bytes.Truncate(0);
    ends.assign(1, 0);
    for (size_t next = row; next < rows && bytes.size() < kBytesAtOnce; ++next) {
      for (const Vector& column : columns) AppendField(column, next, bytes);
      ends.push_back(bytes.size());
    }
    for (size_t i = 1; i < ends.size(); ++i) {
      const auto [low, high] =
          XXH3_128bits(bytes.view().data() + ends[i - 1], ends[i] - ends[i - 1]);
      result.mutable_data<Int128>()[row++] = MakeInt128(static_cast<int64_t>(high), low);
    }
  }
  return result;
}

int CompareValues(const Vector& a, size_t a_row, const Vector& b, size_t b_row) {
  const Type type = a.type();
  if (type.IsCollated()) {
    std::array<std::string, 2> buffers;
    return CompareNatural(CollationKey(a.Get<Text>(a_row), Collation::Of(type), buffers[0]),
                          CollationKey(b.Get<Text>(b_row), Collation::Of(type), buffers[1]));
  }
  if (type.IsPostgresArray() && HasSeveralForms(type)) {
    return CompareVariants(CanonicalArrays(a.Slice(a_row, 1)).Get<Text>(0),
                           CanonicalArrays(b.Slice(b_row, 1)).Get<Text>(0));
  }
  if (type.IsSemiStructured()) return CompareVariants(a.Get<Text>(a_row), b.Get<Text>(b_row));
  if (type.id == TypeId::kNumber) return CompareNatural(a.GetWide(a_row), b.GetWide(b_row));
  if (HasSeconds(type.id)) {
    return CompareNatural(OrderedInteger(type.id, a.GetWide(a_row)),
                          OrderedInteger(type.id, b.GetWide(b_row)));
  }
  if (type.id == TypeId::kInterval) {
    return CompareNatural(ComparedLength(a.GetWide(a_row)), ComparedLength(b.GetWide(b_row)));
  }
  return WithPhysical(
      a.physical(), [&]<typename T>() { return CompareNatural(a.Get<T>(a_row), b.Get<T>(b_row)); });
}

template <typename T, int (*CompareTwo)(T, T)>
int RowComparator::CompareRows(const Key& key, uint32_t a, uint32_t b) {
  if (const bool* nulls = key.values.nulls(); nulls != nullptr && (nulls[a] || nulls[b])) {
    const int order = int{nulls[a]} - int{nulls[b]};
    return key.order.nulls_first ? -order : order;
  }
  const int order = CompareTwo(key.values.data<T>()[a], key.values.data<T>()[b]);
  return key.order.descending ? -order : order;
}

RowComparator::RowComparator(std::span<const Vector> keys, std::span<const SortOrder> orders) {
  for (size_t i = 0; i < keys.size(); ++i) {
    Key key{OrderedKey(keys[i]).Flatten(), orders[i], CompareRows<Text, CompareVariants>};
    if (!key.values.type().IsSemiStructured()) {
      WithPhysical(key.values.physical(),
                   [&]<typename T>() { key.compare = CompareRows<T, CompareNatural<T>>; });
    }
    keys_.push_back(std::move(key));
  }
}

Selection RowComparator::Sorted(size_t rows) const {
  Selection order(rows);
  std::iota(order.begin(), order.end(), 0);
  SortByRuns(order, [this](uint32_t a, uint32_t b) { return Less(a, b); });
  return order;
}

}  // namespace freshet
