#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "types/key_table.h"

namespace freshet {

// Row numbers sorted by key, and within a key in their first order.
struct GroupedRows {
  // Groups the listed rows, which ascend, of the key columns, which are canonical.
  GroupedRows(const Batch& keys, const Selection& listed);

  size_t groups() const { return starts.size() - 1; }
  std::span<uint32_t> RowsOf(uint32_t group) {
    return {rows.data() + starts[group], rows.data() + starts[group + 1]};
  }

  std::shared_ptr<KeyTable> table;  // Numbers the groups.
  std::vector<uint32_t> starts;     // Where each group begins in `rows`, and where the last ends.
  Selection rows;
};

}  // namespace freshet
