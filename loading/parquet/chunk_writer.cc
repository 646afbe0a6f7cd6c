// The ids of the fields are those of parquet.thrift.
#include "loading/parquet/chunk_writer.h"

#include <zlib.h>

#include <cmath>
#include <utility>

#include "loading/parquet/page_codecs.h"
#include "types/json.h"
#include "types/keys.h"
#include "types/stored_time.h"
#include "types/value_text.h"

namespace freshet::parquet {
namespace {

constexpr size_t kPageBytes = 512 << 10;
constexpr size_t kPageEntries = 32 << 10;
constexpr size_t kMostStatisticBytes = 256;
constexpr int kMostInt64Digits = 18;

// The older annotations, for readers that know no logical types.
enum ConvertedType : uint8_t {
  kAsUtf8 = 0,
  kAsDecimal = 5,
  kAsDate = 6,
  kAsTimestampMicros = 10,
  kAsJson = 19,
};

template <typename Enum>
constexpr int NumberOf(Enum value) {
  return static_cast<int>(value);
}

// A bit for each, lowest first.
template <typename Flags>
std::string PackedBits(const Flags& flags) {
  std::string bits((flags.size() + 7) / 8, '\0');
  for (size_t i = 0; i < flags.size(); ++i) {
    if (flags[i]) bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << i % 8);
  }
  return bits;
}

ThriftWriter LogicalType(Meaning meaning, const ThriftWriter& fields = {}) {
  return ThriftWriter().Struct(NumberOf(meaning), fields);
}

}  // namespace

bool HasNanos(const Vector& values) {
  const TypeId type = values.type().id;
  for (size_t row = 0; HasSeconds(type) && row < values.size(); ++row) {
    if (!values.IsNull(row) && StoredTime::Load(type, values.GetWide(row)).nanos != 0) return true;
  }
  return false;
}

ChunkWriter::ChunkWriter(WrittenColumn column, PageCodec codec, TimeZone zone)
    : column_(std::move(column)), codec_(codec), zone_(std::move(zone)) {}

Storage ChunkWriter::storage() const {
  const Type type = column_.type;
  if (type.id == TypeId::kBoolean) return Storage::kBoolean;
  if (type.id == TypeId::kFloat) return Storage::kDouble;
  if (type.id == TypeId::kDate) return Storage::kInt32;
  if (type.id != TypeId::kNumber) return HasSeconds(type.id) ? Storage::kInt64 : Storage::kBytes;
  const bool is_narrow = column_.is_int64 || type.precision <= kMostInt64Digits;
  return is_narrow ? Storage::kInt64 : Storage::kFixedBytes;
}

ThriftWriter ChunkWriter::Element() const {
  const Type type = column_.type;
  ThriftWriter element;
  element.Int32(1, NumberOf(storage()));
  if (storage() == Storage::kFixedBytes) element.Int32(2, sizeof(Int128));
  element.Int32(3, NumberOf(Repetition::kOptional)).Binary(4, column_.name);
  std::optional<ThriftWriter> logical;
  if (type.id == TypeId::kNumber && !column_.is_int64) {
    element.Int32(6, kAsDecimal).Int32(7, type.scale).Int32(8, type.precision);
    logical = LogicalType(Meaning::kDecimal,
                          ThriftWriter().Int32(1, type.scale).Int32(2, type.precision));
  } else if (type.id == TypeId::kDate) {
    element.Int32(6, kAsDate);
    logical = LogicalType(Meaning::kDate);
  } else if (HasSeconds(type.id)) {
    const bool is_utc = type.id >= TypeId::kTimestampLtz;
    if (is_utc && !column_.has_nanos) element.Int32(6, kAsTimestampMicros);
    const TimeUnit unit = column_.has_nanos ? TimeUnit::kNanos : TimeUnit::kMicros;
    logical = LogicalType(
        type.id == TypeId::kTime ? Meaning::kTime : Meaning::kTimestamp,
        ThriftWriter().Boolean(1, is_utc).Struct(2, ThriftWriter().Struct(NumberOf(unit), {})));
  } else if (type.IsSemiStructured()) {
    element.Int32(6, kAsJson);
    logical = LogicalType(Meaning::kJson);
  } else if (storage() == Storage::kBytes && type.id != TypeId::kBinary) {
    element.Int32(6, kAsUtf8);
    logical = LogicalType(Meaning::kString);
  }
  if (column_.field_id) element.Int32(9, *column_.field_id);
  if (logical) element.Struct(10, *logical);
  return element;
}

int64_t ChunkWriter::CountOfTime(const Vector& values, size_t row) const {
  const StoredTime time = StoredTime::Load(column_.type.id, values.GetWide(row));
  if (!column_.has_nanos) return time.micros;
  const Int128 nanos = Int128{time.micros} * kNanosPerMicro + time.nanos;
  if (FitsInt64(nanos)) return static_cast<int64_t>(nanos);
  throw SqlError(SqlState::kDatetimeOverflow,
                 Concat("column ", Quoted(column_.name), " has nanoseconds, with which Parquet ",
                        "cannot hold ", ValueToText(values.GetValue(row), zone_)))
      .Hint("Cast the column to TIMESTAMP(6).");
}

void ChunkWriter::AppendStored(const Vector& values, size_t row, std::string& out) const {
  const TypeId type = column_.type.id;
  if (type == TypeId::kBoolean) return AppendFixed(values.Get<bool>(row), out);
  if (type == TypeId::kFloat) return AppendFixed(values.Get<double>(row), out);
  if (type == TypeId::kDate) return AppendFixed(static_cast<int32_t>(values.GetWide(row)), out);
  if (HasSeconds(type)) return AppendFixed(CountOfTime(values, row), out);
  if (column_.type.IsSemiStructured())
    return AppendJson(Variant(values.Get<Text>(row)), zone_, out);
  if (type == TypeId::kText || type == TypeId::kBinary) {
    out += values.Get<Text>(row);
  } else if (type != TypeId::kNumber) {
    AppendCastText(values, row, zone_, out);
  } else if (storage() == Storage::kInt64) {
    AppendFixed(static_cast<int64_t>(values.GetWide(row)), out);
  } else {
    AppendFixed(__builtin_bswap64(HighHalf(values.GetWide(row))), out);
    AppendFixed(__builtin_bswap64(LowHalf(values.GetWide(row))), out);
  }
}

void ChunkWriter::Append(const Vector& values) {
  const bool has_sizes = storage() == Storage::kBytes;
  std::string sized;
  for (size_t row = 0; row < values.size(); ++row) {
    is_defined_.push_back(!values.IsNull(row));
    if (values.IsNull(row)) {
      ++chunk_.nulls;
    } else if (has_sizes) {
      sized.clear();
      AppendStored(values, row, sized);
      AppendFixed(static_cast<uint32_t>(sized.size()), values_);
      values_ += sized;
    } else {
      AppendStored(values, row, values_);
    }
    if (values_.size() >= kPageBytes || is_defined_.size() == kPageEntries) EndPage();
  }
  // The others are stored as text that is in another order.
  if (column_.type.id <= TypeId::kTimestampTz && !column_.type.IsCollated()) NoteExtremes(values);
}

void ChunkWriter::NoteExtremes(const Vector& values) {
  std::optional<uint32_t> least;
  std::optional<uint32_t> greatest;
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.IsNull(row)) continue;
    if (column_.type.id == TypeId::kFloat && std::isnan(values.Get<double>(row)))
      chunk_.has_nan = true;
    if (!least || CompareValues(values, row, values, *least) < 0) least = row;
    if (!greatest || CompareValues(values, row, values, *greatest) > 0) greatest = row;
  }
  const auto note = [&](std::optional<uint32_t> row, int sign, std::optional<Extreme>& extreme) {
    if (!row || (extreme && sign * CompareValues(values, *row, extreme->value, 0) <= 0)) return;
    extreme = {Vector::Constant(values.GetValue(*row), 1)};
    // A bound of zero must take in both its signs.
    if (column_.type.id == TypeId::kFloat && values.Get<double>(*row) == 0) {
      return AppendFixed(sign * 0.0, extreme->bytes);
    }
    AppendStored(values, *row, extreme->bytes);
  };
  note(least, -1, chunk_.least);
  note(greatest, 1, chunk_.greatest);
}

// Readers disagree on where a NaN lies, so a chunk with one has no bounds.
ThriftWriter ChunkWriter::Statistics() const {
  ThriftWriter statistics;
  statistics.Int64(3, chunk_.nulls);
  if (!chunk_.least || !chunk_.greatest || chunk_.has_nan ||
      std::max(chunk_.least->bytes.size(), chunk_.greatest->bytes.size()) > kMostStatisticBytes) {
    return statistics;
  }
  return statistics.Binary(5, chunk_.greatest->bytes).Binary(6, chunk_.least->bytes);
}

// | size of the levels: 4 bytes | one packed run of definitions | values |
void ChunkWriter::EndPage() {
  if (is_defined_.empty()) return;
  const std::string bits = PackedBits(is_defined_);
  std::string levels;
  AppendVarint(bits.size() << 1 | 1, levels);
  levels += bits;
  std::string body;
  AppendFixed(static_cast<uint32_t>(levels.size()), body);
  body += levels;
  body += storage() == Storage::kBoolean ? PackedBits(values_) : values_;

  const std::string packed = PackPage(codec_, body);
  const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  ThriftWriter data;
  data.Int32(1, std::ssize(is_defined_)).Int32(2, NumberOf(Encoding::kPlain));
  data.Int32(3, NumberOf(Encoding::kRle)).Int32(4, NumberOf(Encoding::kRle));
  ThriftWriter header;
  header.Int32(1, NumberOf(PageHeader::Kind::kData)).Int32(2, std::ssize(body));
  header.Int32(3, std::ssize(packed)).Int32(4, static_cast<int32_t>(crc)).Struct(5, data);
  chunk_.pages += header.bytes() + packed;
  chunk_.unpacked_bytes += std::ssize(header.bytes()) + std::ssize(body);
  chunk_.entries += std::ssize(is_defined_);
  is_defined_.clear();
  values_.clear();
}

ChunkWriter::Ended ChunkWriter::End(int64_t offset) {
  EndPage();
  ThriftWriter metadata;
  metadata.Int32(1, NumberOf(storage()))
      .Int32s(2, {NumberOf(Encoding::kPlain), NumberOf(Encoding::kRle)})
      .Binaries(3, {column_.name})
      .Int32(4, NumberOf(codec_))
      .Int64(5, chunk_.entries)
      .Int64(6, chunk_.unpacked_bytes)
      .Int64(7, std::ssize(chunk_.pages))
      .Int64(9, offset)
      .Struct(12, Statistics());
  Pending ended = std::exchange(chunk_, {});
  return {std::move(ended.pages), ended.unpacked_bytes, std::move(metadata)};
}

}  // namespace freshet::parquet
