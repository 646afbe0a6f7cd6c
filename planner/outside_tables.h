#pragma once

#include <vector>

#include "functions/table_function.h"
#include "storage/row_set.h"

namespace freshet {

class Transaction;

// The values of one column that are of use. A bound that is NULL does not limit them.
struct ValueRange {
  StoredColumnId column = 0;
  Value least;
  Value most;
  bool includes_null = false;
  bool excludes_bounds = false;
};

// Reads the tables whose rows lie outside the server. What storage holds under such a table's id is
// the list of its files, so it has versions, pins and clones as any table does, and each RowSet has
// its usual meaning. Safe to call from any thread.
class OutsideTables {
 public:
  virtual ~OutsideTables() = default;

  // About how many rows the set has. It opens no file.
  virtual int64_t EstimateRows(ObjectId table, RowSet rows,
                               const Transaction& transaction) const = 0;

  // Whether the table's writer has let go of the state that it had at a version. A scan from there
  // throws kHistoryGone.
  virtual bool HasExpired(ObjectId table, Version version,
                          const Transaction& transaction) const = 0;

  // It may leave out rows that lie outside one of the ranges. The splits must not outlive the
  // context.
  virtual std::vector<Split> Open(ObjectId table, RowSet rows,
                                  const std::vector<StoredColumn>& columns,
                                  const std::vector<ValueRange>& ranges,
                                  const Transaction& transaction, EvalContext& context) const = 0;
};

}  // namespace freshet
