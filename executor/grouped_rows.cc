#include "executor/grouped_rows.h"

#include <algorithm>
#include <numeric>

#include "types/keys.h"

namespace freshet {

GroupedRows::GroupedRows(const Batch& keys, const Selection& listed) : rows(listed.size()) {
  std::vector<Type> types;
  for (const Vector& key : keys.columns) types.push_back(key.type());
  table = std::make_shared<KeyTable>(types);
  const Batch wanted = listed.size() == keys.size ? keys : keys.Select(listed);
  Selection numbers;
  numbers.reserve(wanted.size);
  for (size_t begin = 0; begin < wanted.size; begin += kBatchRows) {
    const Batch part = wanted.Slice(begin, std::min(kBatchRows, wanted.size - begin));
    const Selection found = table->Insert(part.columns, HashKeys(part.columns, part.size));
    numbers.insert(numbers.end(), found.begin(), found.end());
  }
  // Each start first marks its group's end, and moves down as the rows are placed.
  starts.resize(table->size() + 1);
  for (const uint32_t number : numbers) ++starts[number];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (size_t i = numbers.size(); i-- > 0;) rows[--starts[numbers[i]]] = listed[i];
}

}  // namespace freshet
