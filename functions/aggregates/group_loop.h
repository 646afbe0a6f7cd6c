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
  if (const bool* nulls = values.nulls(); nulls != nullptr || values.is_constant()) {
    const size_t step = values.is_constant() ? 0 : 1;
    for (size_t row = 0; row < groups.size(); ++row) {
      const size_t place = indices != nullptr ? indices[row] : row * step;
      if (nulls == nullptr || !nulls[place]) add(groups[row], data[place]);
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
