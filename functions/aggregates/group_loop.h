#pragma once

#include <cstdint>
#include <span>

#include "types/vector.h"

namespace freshet {

// Calls `add(group, value)` for each row that is not NULL, in a loop made for the encoding.
template <typename T, typename Add>
void ForEachValue(std::span<const uint32_t> groups, const Vector& values, Add add) {
  const T* data = values.data<T>();
  const uint32_t* indices = values.indices();
  if (values.nulls() != nullptr || values.is_constant()) {
    for (size_t row = 0; row < groups.size(); ++row) {
      if (!values.IsNull(row)) add(groups[row], values.Get<T>(row));
    }
  } else if (indices != nullptr) {
    for (size_t row = 0; row < groups.size(); ++row) add(groups[row], data[indices[row]]);
  } else {
    for (size_t row = 0; row < groups.size(); ++row) add(groups[row], data[row]);
  }
}

// The same for an integer vector of either width.
template <typename Add>
void ForEachInteger(std::span<const uint32_t> groups, const Vector& values, Add add) {
  if (values.physical() == Physical::kInt64) return ForEachValue<int64_t>(groups, values, add);
  ForEachValue<Int128>(groups, values, add);
}

}  // namespace freshet
