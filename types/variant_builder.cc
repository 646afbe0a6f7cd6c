#include "types/variant_builder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "types/error.h"
#include "types/interval.h"
#include "types/strings.h"
#include "types/value_size.h"
#include "types/vector.h"

namespace freshet {
namespace {

// The fewest bytes that hold the value.
size_t SizeOfInt(Int128 value) {
  if (value == 0) return 0;
  const auto magnitude = static_cast<UInt128>(value < 0 ? ~value : value);
  const auto high = static_cast<uint64_t>(magnitude >> 64);
  const size_t bits =
      high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(magnitude));
  return bits / 8 + 1;
}

// The next three require the slack of a ByteBuffer, for they touch more bytes than they need.
void WriteInt(Int128 value, char* out) { std::memcpy(out, &value, sizeof(value)); }

char* WriteCount(size_t count, size_t width, char* out) {
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(out, &count, sizeof(uint32_t));
  return out + width;
}

uint64_t StartOf(Text key) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, key.data(), sizeof(bytes));
  if (key.size() < sizeof(bytes)) bytes &= (uint64_t{1} << 8 * key.size()) - 1;
  return __builtin_bswap64(bytes);
}

size_t WidthFor(size_t largest) {
  if (largest <= UINT8_MAX) return 1;
  return largest <= UINT16_MAX ? 2 : 4;
}

}  // namespace

void VariantBuilder::Add(Variant value) { AddKey(value.bytes()); }

void VariantBuilder::AddNull() { AddItem(VariantKind::kNull, ""); }

void VariantBuilder::AddBoolean(bool value) { AddItem(VariantKind::kBoolean, value ? "\1" : ""); }

void VariantBuilder::AddNumber(Decimal value) {
  if (value.scale > 0) value = WithoutTrailingZeros(value);
  char* item = NewItem(2 + SizeOfInt(value.unscaled));
  item[0] = static_cast<char>(VariantKind::kNumber);
  item[1] = static_cast<char>(value.scale);
  WriteInt(value.unscaled, item + 2);
}

void VariantBuilder::AddDouble(double value) {
  value = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
  AddItem(VariantKind::kDouble, {reinterpret_cast<const char*>(&value), sizeof(value)});
}

void VariantBuilder::AddValue(const Vector& values, size_t row) {
  if (values.IsNull(row)) return Add(Variant());
  const Type type = values.type();
  switch (type.id) {
    case TypeId::kBoolean:
      return AddBoolean(values.Get<bool>(row));
    case TypeId::kNumber:
      return AddNumber({values.GetWide(row), type.scale});
    case TypeId::kFloat:
      return AddDouble(values.Get<double>(row));
    case TypeId::kText:
      return AddString(values.Get<Text>(row));
    case TypeId::kBinary:
      return AddItem(VariantKind::kBinary, values.Get<Text>(row));
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestampNtz:
    case TypeId::kTimestampLtz:
    case TypeId::kTimestampTz: {
      char* item = NewItem(1 + SizeOfInt(values.GetWide(row)));
      item[0] = static_cast<char>(type.id);
      return WriteInt(values.GetWide(row), item + 1);
    }
    case TypeId::kInterval: {
      std::string text;
      AppendInterval(Interval::Load(values.Get<Int128>(row)), text);
      return AddString(text);
    }
    case TypeId::kVariant:
    case TypeId::kObject:
    case TypeId::kArray:
      return Add(Variant(values.Get<Text>(row)));
    case TypeId::kNull:
    case TypeId::kRowId:
      break;
  }
  FRESHET_UNREACHABLE();
}

void VariantBuilder::EndArray() {
  const auto elements = std::span(items_).subspan(open_.back().first_item);
  End(VariantKind::kArray, elements.size(), elements);
}

[[gnu::flatten]] std::optional<std::string> VariantBuilder::EndObject() {
  std::optional<std::string> repeated_key = SortMembers();
  const size_t count = members_.size();
  if (parts_.size() < 2 * count) parts_.resize(2 * count);
  for (size_t i = 0; i < count; ++i) {
    parts_[i] = items_[members_[i].key];
    parts_[count + i] = items_[members_[i].key + 1];
  }
  End(VariantKind::kObject, count, {parts_.data(), 2 * count});
  return repeated_key;
}

std::optional<std::string> VariantBuilder::SortMembers() {
  members_.clear();
  bool are_sorted = true;
  for (size_t key = open_.back().first_item; key + 1 < items_.size(); key += 2) {
    if (items_[key + 1].size == 0) continue;
    const uint64_t start = StartOf(BytesOf(items_[key]));
    are_sorted = are_sorted && (members_.empty() || members_.back().start_of_key < start);
    members_.push_back({start, key});
  }
  if (are_sorted) return std::nullopt;
  const auto compare = [this](const Member& a, const Member& b) {
    if (a.start_of_key != b.start_of_key) return a.start_of_key < b.start_of_key ? -1 : 1;
    return BytesOf(items_[a.key]).compare(BytesOf(items_[b.key]));
  };
  // Of equal keys the one that was added last comes first, and so is the one that stays.
  std::sort(members_.begin(), members_.end(), [&](const Member& a, const Member& b) {
    const int order = compare(a, b);
    return order != 0 ? order < 0 : a.key > b.key;
  });
  const auto same_key = [&](const Member& a, const Member& b) { return compare(a, b) == 0; };
  const auto repeat = std::adjacent_find(members_.begin(), members_.end(), same_key);
  if (repeat == members_.end()) return std::nullopt;
  std::string repeated_key(BytesOf(items_[repeat->key]));
  members_.erase(std::unique(repeat, members_.end(), same_key), members_.end());
  return repeated_key;
}

void VariantBuilder::End(VariantKind kind, size_t count, std::span<const Item> parts) {
  size_t bytes = 0;
  int depth = 1;
  for (const Item part : parts) bytes += part.size;
  for (const Item part : parts.last(count)) {
    const Variant value(BytesOf(part));
    if (value.is_container()) depth = std::max(depth, value.depth() + 1);
  }
  CheckValueSize(bytes);
  if (depth > kMaxVariantDepth) {
    throw SqlError(SqlState::kLimitExceeded,
                   Concat("a VARIANT cannot be nested more than ", kMaxVariantDepth, " deep"));
  }
  const size_t width = WidthFor(std::max(count, bytes));
  encoded_.Truncate(0);
  char* out = encoded_.Extend(Variant::kHeaderSize + (1 + parts.size()) * width + bytes);
  *out++ = static_cast<char>(kind);
  out = WriteCount(count, width, WriteCount(depth << Variant::kDepthShift | width, 2, out));
  size_t end = 0;
  for (const Item part : parts) out = WriteCount(end += part.size, width, out);
  const char* from = buffer_.view().data();
  for (const Item part : parts) {
    if (part.size <= ByteBuffer::kSlackBytes) {
      std::memcpy(out, from + part.begin, ByteBuffer::kSlackBytes);
    } else {
      std::memcpy(out, from + part.begin, part.size);
    }
    out += part.size;
  }
  items_.resize(open_.back().first_item);
  buffer_.Truncate(open_.back().first_byte);
  open_.pop_back();
  if (buffer_.size() > 0) return Add(Variant(encoded_.view()));
  std::swap(buffer_, encoded_);
  items_.push_back({0, buffer_.size()});
}

Variant VariantBuilder::Finish() {
  FRESHET_CHECK(open_.empty() && items_.size() == 1);
  std::swap(buffer_, encoded_);
  Clear();
  return Variant(encoded_.view());
}

void VariantBuilder::Clear() {
  buffer_.Truncate(0);
  items_.clear();
  open_.clear();
}

}  // namespace freshet
