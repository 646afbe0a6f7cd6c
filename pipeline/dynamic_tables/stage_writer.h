#pragma once

#include <vector>

#include "planner/changes/changes.h"
#include "types/error.h"

namespace freshet {

class Execution;
class Transaction;

struct StageTable {
  ObjectId id = 0;
  std::vector<StoredColumn> columns;
};

// Batches of an op::NetChanges, none of them empty.
struct StageChanges {
  std::vector<Batch> lost;
  std::vector<Batch> gained;
  int64_t lost_count = 0;
  int64_t gained_count = 0;
};

// A row that should be deleted is not stored, so the table is out of step with its inputs.
inline constexpr SqlState kLostRowMissing{"XX002"};

// Nets a difference, and applies it to a table by row id. It returns the rows themselves only if
// `keeps_changes`. Requires: the table's write lock, unless it is new.
StageChanges WriteStage(const StageTable& table, const Difference& difference, bool keeps_changes,
                        ColumnPool& columns, Execution& execution, Transaction& transaction);

// Each batch of an op::NetChanges is all lost or all gained.
inline bool IsGained(const Batch& net) { return net.columns[net.columns.size() - 2].Get<bool>(0); }

}  // namespace freshet
