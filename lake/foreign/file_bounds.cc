#include "lake/foreign/file_bounds.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "lake/files/column_values.h"
#include "storage/tagged_fields.h"
#include "types/calendar.h"
#include "types/keys.h"
#include "types/utf8.h"

namespace freshet {
namespace {

// One thing that is known of a column. There may be several.
struct ColumnBound {
  int32_t column = 0;
  Value least;  // Either is NULL if it is unknown.
  Value most;
  bool may_have_null = true;
  bool has_only_null = false;
  int64_t buckets = 0;  // If there are any, all values lie in this one of them.
  int64_t bucket = 0;

  static void Tags(const auto& tag) {
    tag("c", &ColumnBound::column);
    tag("l", &ColumnBound::least);
    tag("m", &ColumnBound::most);
    tag("n", &ColumnBound::may_have_null);
    tag("o", &ColumnBound::has_only_null);
    tag("bs", &ColumnBound::buckets);
    tag("b", &ColumnBound::bucket);
  }
};

// MurmurHash3 of 32 bits with the seed 0, by which Iceberg chooses buckets.
uint32_t Murmur3(Text bytes) {
  const auto scrambled = [](Text word) {
    uint32_t number = 0;
    std::memcpy(&number, word.data(), word.size());
    return std::rotl(number * 0xcc9e2d51U, 15) * 0x1b873593U;
  };
  const auto size = static_cast<uint32_t>(bytes.size());
  uint32_t hash = 0;
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    hash = std::rotl(hash ^ scrambled(bytes.substr(0, 4)), 13) * 5 + 0xe6546b64U;
  }
  hash ^= scrambled(bytes) ^ size;
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

// Requires: it is text, or a whole number or date that fits 64 bits.
int64_t BucketOf(const Value& value, int64_t buckets) {
  const iceberg::Field as{.type = value.physical() == Physical::kText ? "string" : "long"};
  return (Murmur3(iceberg::BytesOfBound(value, as)) & INT32_MAX) % buckets;
}

// NULL if it is of no use.
Value PartitionValue(const avro::Datum& datum, const iceberg::Field& field) {
  const Type type = iceberg::SqlTypeOf(field);
  if (const auto* bytes = std::get_if<std::string>(&datum.value)) {
    if (field.type == "uuid")
      return Value::String(bytes->size() == sizeof(Int128) ? UuidText(*bytes) : *bytes);
    return iceberg::BoundOfBytes(*bytes, field);
  }
  const auto* number = std::get_if<int64_t>(&datum.value);
  if (number != nullptr && type.physical() == Physical::kInt64) return Value::Of(type, *number);
  const auto* flag = std::get_if<bool>(&datum.value);
  if (flag != nullptr && type.id == TypeId::kBoolean) return Value::Boolean(*flag);
  const auto* real = std::get_if<double>(&datum.value);
  return real != nullptr && type.id == TypeId::kFloat ? Value::Float(*real) : Value();
}

// Of so many years, months, days or hours since 1970.
std::optional<Micros> StartOfPeriod(const std::string& transform, int64_t count) {
  constexpr int64_t kMostYears = 100'000;
  const auto within = [&](int64_t each_year) {
    return count / each_year > -1969 && count / each_year < kMostYears;
  };
  if (transform == "year" && within(1)) return ToDays({1970 + count}) * kDay;
  if (transform == "month" && within(12)) return AddMonths(0, count) * kDay;
  if (transform == "day" && within(365)) return count * kDay;
  if (transform == "hour" && within(int64_t{365} * 24)) return count * kHour;
  return std::nullopt;
}

// The number in "bucket[16]". 0 for another transform.
int64_t ArgumentOf(const std::string& transform, const std::string& name) {
  int32_t number = 0;
  const bool has_one =
      transform.starts_with(name + "[") &&
      absl::SimpleAtoi(transform.substr(name.size() + 1, transform.size() - name.size() - 2),
                       &number);
  return has_one ? std::max(number, 0) : 0;
}

ColumnBound BoundOfPartition(const avro::Datum& datum, const std::string& transform,
                             const iceberg::Field& field) {
  ColumnBound bound{field.id};
  if (transform == "identity") {
    bound.has_only_null = datum.is_null();
    bound.least = bound.most = PartitionValue(datum, field);
  }
  const auto* number = std::get_if<int64_t>(&datum.value);
  if (number == nullptr) return bound;
  const Type type = iceberg::SqlTypeOf(field);
  const bool is_whole = field.type == "int" || field.type == "long";
  if (is_whole || field.type == "string" || field.type == "date") {
    bound.buckets = ArgumentOf(transform, "bucket");
    bound.bucket = *number;
  }
  if (const int64_t width = ArgumentOf(transform, "truncate"); width > 0 && is_whole) {
    bound.least = Value::Of(type, *number);
    bound.most = Value::Of(type, Int128{*number} + width - 1);
  }
  // Old writers put a time before 1970 into the next period, so the range starts one earlier there.
  const bool is_time = type.IsTimestamp() || type.id == TypeId::kDate;
  if (!is_time || !StartOfPeriod(transform, *number)) return bound;
  const int64_t unit = type.id == TypeId::kDate ? kDay : 1;
  if (const auto start = StartOfPeriod(transform, *number - (*number <= 0 ? 1 : 0))) {
    bound.least = Value::Of(type, FloorDivide(*start, unit));
  }
  if (const auto end = StartOfPeriod(transform, *number + 1))
    bound.most = Value::Of(type, FloorDivide(*end - 1, unit));
  return bound;
}

ColumnBound BoundOfMetrics(const iceberg::ColumnMetrics& metrics, int64_t rows,
                           const iceberg::Field& field) {
  ColumnBound bound{.column = field.id,
                    .may_have_null = metrics.nulls != 0,
                    .has_only_null = metrics.nulls == rows};
  if (metrics.lower) bound.least = iceberg::BoundOfBytes(*metrics.lower, field);
  // NaN is above all numbers here, and outside the bounds there.
  const bool may_have_nan = iceberg::SqlTypeOf(field).id == TypeId::kFloat && metrics.nans != 0;
  if (metrics.upper && !may_have_nan) bound.most = iceberg::BoundOfBytes(*metrics.upper, field);
  return bound;
}

bool IsKnownBelow(const Value& a, const Value& b, bool or_equal) {
  if (a.is_null() || b.is_null() || a.type().id != b.type().id || a.type().scale != b.type().scale)
    return false;
  return CompareValues(Vector::Constant(a, 1), 0, Vector::Constant(b, 1), 0) < (or_equal ? 1 : 0);
}

bool Excludes(const ColumnBound& bound, const ValueRange& range) {
  if (range.includes_null && bound.may_have_null) return false;
  if (bound.has_only_null || IsKnownBelow(bound.most, range.least, range.excludes_bounds) ||
      IsKnownBelow(range.most, bound.least, range.excludes_bounds))
    return true;
  const bool is_point = !range.least.is_null() && range.least == range.most &&
                        range.least.physical() != Physical::kInt128;
  return bound.buckets > 0 && is_point && BucketOf(range.least, bound.buckets) != bound.bucket;
}

}  // namespace

std::string BoundsOf(const iceberg::ManifestEntry& entry, const iceberg::PartitionSpec& spec,
                     const iceberg::Schema& schema) {
  ByteWriter out;
  const auto add = [&](const ColumnBound& bound) {
    out.Integer(bound.column).String(EncodeTagged(bound));
  };
  for (const iceberg::Field& field : schema) {
    if (field.is_nested()) continue;
    if (const auto metrics = entry.file.metrics.find(field.id);
        metrics != entry.file.metrics.end()) {
      add(BoundOfMetrics(metrics->second, entry.file.rows, field));
    }
    for (size_t i = 0; i < spec.size(); ++i) {
      if (spec[i].source_id == field.id)
        add(BoundOfPartition(entry.partition[i], spec[i].transform, field));
    }
  }
  return out.Take();
}

std::map<int32_t, Value> ConstantsOf(const iceberg::ManifestEntry& entry,
                                     const iceberg::PartitionSpec& spec,
                                     const iceberg::Schema& schema) {
  std::map<int32_t, Value> constants;
  for (size_t i = 0; i < spec.size(); ++i) {
    const iceberg::Field* field = iceberg::FindField(schema, spec[i].source_id);
    if (field == nullptr || spec[i].transform != "identity") continue;
    const Value& value = constants[field->id] = PartitionValue(entry.partition[i], *field);
    if (value.type().id == TypeId::kText && !IsValidUtf8(value.Get<Text>())) {
      throw avro::Damaged("it has a partition value that is not UTF-8");
    }
  }
  return constants;
}

bool MayMatch(Text bounds, const std::vector<ValueRange>& ranges) {
  for (ByteReader in(bounds); !ranges.empty() && !in.AtEnd();) {
    const int64_t column = in.Integer();
    const Text bytes = in.String();
    for (const ValueRange& range : ranges) {
      if (range.column == column && Excludes(DecodeTagged<ColumnBound>(bytes), range)) return false;
    }
  }
  return true;
}

}  // namespace freshet
