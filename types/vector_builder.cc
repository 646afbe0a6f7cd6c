#include "types/vector_builder.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "types/error.h"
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

// Points the strings at copies in `buffer`. Returns the bytes copied.
size_t OwnStrings(std::span<Text> strings, VectorBuffer& buffer) {
  size_t bytes = 0;
  for (const Text text : strings) bytes += text.size();
  char* next = buffer.AllocateString(bytes);
  for (Text& text : strings) {
    char* start = std::exchange(next, std::copy(text.begin(), text.end(), next));
    text = {start, text.size()};
  }
  return bytes;
}

}  // namespace

VectorBuilder::VectorBuilder(Type type) {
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
  if (vector_.physical_ == Physical::kText) {
    Text* strings = vector_.mutable_data<Text>() + first;
    string_bytes_ += OwnStrings({strings, values.size()}, *vector_.buffer_);
  }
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
  if (vector_.physical_ == Physical::kText) {
    string_bytes_ += OwnStrings({vector_.mutable_data<Text>() + row, 1}, *vector_.buffer_);
  }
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
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.IsNull(row)) vector_.SetNull(first + row);
  }
}

BatchBuilder::BatchBuilder(std::span<const Type> types) {
  columns_.reserve(types.size());
  for (const Type type : types) columns_.emplace_back(type);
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

Batch BatchBuilder::View() const {
  Batch batch{.size = size_};
  batch.columns.reserve(columns_.size());
  for (const VectorBuilder& column : columns_) batch.columns.push_back(column.View());
  return batch;
}

}  // namespace freshet
