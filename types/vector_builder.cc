#include "types/vector_builder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <unordered_map>
#include <utility>

#include "types/copy_text.h"
#include "types/error.h"
#include "types/string_bytes.h"
#include "types/vector_buffer.h"

namespace freshet {
namespace {

template <typename From, typename To>
void CopyValues(const Vector& values, To* to) {
  const From* from = values.data<From>();
  if (values.is_flat()) {
    std::copy_n(from, values.size(), to);
  } else if (values.is_constant()) {
    std::fill_n(to, values.size(), *from);
  } else {
    const uint32_t* indices = values.indices();
    for (size_t row = 0; row < values.size(); ++row) to[row] = from[indices[row]];
  }
}

}  // namespace

VectorBuilder::VectorBuilder(Type type, LongStrings long_strings) : long_strings_(long_strings) {
  vector_.type_ = type;
  vector_.physical_ = type.physical();
}

void VectorBuilder::Append(const Vector& values) {
  if (values.size() == 0) return;
  if (values.physical() == Physical::kInt128 && vector_.physical_ == Physical::kInt64) {
    if (const Vector narrow = values.Narrow(); narrow.physical() == Physical::kInt64) {
      return Append(narrow);
    }
    Reallocate(Physical::kInt128, size() + values.size());
  }
  const size_t first = Extend(values.size());
  if (values.physical() == Physical::kInt64 && vector_.physical_ == Physical::kInt128) {
    CopyValues<int64_t>(values, vector_.mutable_data<Int128>() + first);
  } else {
    FRESHET_CHECK(values.physical() == vector_.physical_);
    WithPhysical(vector_.physical_,
                 [&]<typename T>() { CopyValues<T>(values, vector_.mutable_data<T>() + first); });
  }
  if (vector_.physical_ == Physical::kText) OwnStrings(first, &values);
  AppendNullFlags(values, first);
}

void VectorBuilder::AppendValue(const Value& value) {
  if (value.is_null()) return AppendNull();
  if (value.physical() == Physical::kInt128 && vector_.physical_ == Physical::kInt64) {
    Reallocate(Physical::kInt128, size() + 1);
  }
  const size_t row = Extend(1);
  WithPhysical(vector_.physical_,
               [&]<typename T>() { vector_.mutable_data<T>()[row] = value.Get<T>(); });
  if (vector_.physical_ == Physical::kText) OwnStrings(row, nullptr);
}

void VectorBuilder::AppendNull() {
  const size_t row = Extend(1);
  WithPhysical(vector_.physical_, [&]<typename T>() { vector_.mutable_data<T>()[row] = T(); });
  vector_.SetNull(row);
}

void VectorBuilder::Reserve(size_t capacity) {
  if (!vector_.buffer_ || capacity > vector_.buffer_->capacity()) {
    Reallocate(vector_.physical_, capacity);
  }
}

size_t VectorBuilder::Extend(size_t count) {
  const size_t first = size();
  if (!vector_.buffer_ || first + count > vector_.buffer_->capacity()) {
    Reallocate(vector_.physical_, std::max(first + count, 2 * first));
  }
  vector_.size_ = vector_.base_size_ = first + count;
  return first;
}

void VectorBuilder::Reallocate(Physical physical, size_t capacity) {
  auto buffer = std::make_shared<VectorBuffer>(capacity, WidthOf(physical));
  if (vector_.buffer_) {
    buffer->InheritStrings(*vector_.buffer_);
    if (physical == vector_.physical_) {
      std::memcpy(buffer->values(), vector_.values_, size() * WidthOf(physical));
    } else {
      CopyValues<int64_t>(vector_, static_cast<Int128*>(buffer->values()));
    }
  }
  if (vector_.nulls_ != nullptr) {
    std::copy_n(vector_.nulls_, size(), buffer->nulls());
    vector_.nulls_ = buffer->nulls();
  }
  vector_.physical_ = physical;
  vector_.values_ = buffer->values();
  vector_.buffer_ = std::move(buffer);
}

void VectorBuilder::AppendNullFlags(const Vector& values, size_t first) {
  if (values.nulls() == nullptr) return;
  size_t row = 0;
  while (row < values.size() && !values.IsNull(row)) ++row;
  if (row == values.size()) return;
  bool* nulls = vector_.mutable_nulls() + first;
  if (values.is_flat()) {
    std::copy_n(values.nulls(), values.size(), nulls);
  } else {
    for (; row < values.size(); ++row) nulls[row] = values.nulls()[values.Index(row)];
  }
}

void VectorBuilder::OwnStrings(size_t first, const Vector* source) {
  const std::span<Text> strings(vector_.mutable_data<Text>() + first, size() - first);
  size_t bytes = 0;
  size_t any_size = 0;
  for (const Text text : strings) {
    bytes += text.size();
    any_size |= text.size();
  }
  string_bytes_ += bytes;
  static_assert(std::has_single_bit(kLongStringBytes));
  if (any_size >= kLongStringBytes && source != nullptr) return OwnLongStrings(strings, *source);
  char* next = vector_.AllocateString(bytes);
  for (Text& text : strings) {
    char* start = std::exchange(next, CopyText(text, next));
    text = {start, text.size()};
  }
}

void VectorBuilder::OwnLongStrings(std::span<Text> strings, const Vector& source) {
  if (long_strings_ == LongStrings::kShare) vector_.ShareStrings(source);
  std::unordered_map<const char*, Text> copies;
  for (Text& text : strings) {
    if (text.size() < kLongStringBytes) {
      text = vector_.CopyString(text);
    } else if (long_strings_ == LongStrings::kShare) {
      shared_bytes_ += text.size();
    } else if (Text& copy = copies[text.data()]; copy.size() < text.size()) {
      text = copy = vector_.CopyString(text);
    } else {
      text = copy.substr(0, text.size());
      shared_bytes_ += text.size();
    }
  }
}

BatchBuilder::BatchBuilder(std::span<const Type> types, LongStrings long_strings) {
  columns_.reserve(types.size());
  for (const Type type : types) columns_.emplace_back(type, long_strings);
}

void BatchBuilder::Append(const Batch& batch) {
  FRESHET_CHECK(batch.columns.size() == columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(batch.columns[i]);
  size_ += batch.size;
}

void BatchBuilder::AppendRow(const Row& row) {
  FRESHET_CHECK(row.size() == columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].AppendValue(row[i]);
  ++size_;
}

void BatchBuilder::Reserve(size_t capacity) {
  for (VectorBuilder& column : columns_) column.Reserve(capacity);
}

size_t BatchBuilder::bytes() const {
  size_t total = 0;
  for (const VectorBuilder& column : columns_) total += column.bytes();
  return total;
}

size_t BatchBuilder::copied_bytes() const {
  size_t total = 0;
  for (const VectorBuilder& column : columns_) total += column.copied_bytes();
  return total;
}

Batch BatchBuilder::View() const {
  Batch batch{.size = size_};
  batch.columns.reserve(columns_.size());
  for (const VectorBuilder& column : columns_) batch.columns.push_back(column.View());
  return batch;
}

}  // namespace freshet
