#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace freshet {

// Sorts row numbers. Rows often come in a few long runs that are in order already, as by id or by
// time, and then these are only merged.
template <typename Less>
void SortByRuns(std::span<uint32_t> rows, Less less) {
  constexpr size_t kLeastMeanRun = 16;
  if (rows.size() <= kLeastMeanRun) return std::sort(rows.begin(), rows.end(), less);
  std::vector<std::span<uint32_t>::iterator> bounds = {rows.begin()};
  while (bounds.back() != rows.end()) {
    if (bounds.size() > rows.size() / kLeastMeanRun) {
      std::sort(bounds.back(), rows.end(), less);
    }
    bounds.push_back(std::is_sorted_until(bounds.back(), rows.end(), less));
  }
  const size_t runs = bounds.size() - 1;
  for (size_t width = 1; width < runs; width *= 2) {
    for (size_t first = 0; first + width < runs; first += 2 * width) {
      const auto middle = bounds[first + width];
      const auto end = bounds[std::min(first + 2 * width, runs)];
      // Only the stretch in which the two overlap has to move.
      std::inplace_merge(std::upper_bound(bounds[first], middle, *middle, less), middle,
                         std::lower_bound(middle, end, *(middle - 1), less), less);
    }
  }
}

}  // namespace freshet
