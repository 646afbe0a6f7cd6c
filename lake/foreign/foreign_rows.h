#pragma once

#include "lake/foreign/file_list.h"
#include "planner/outside_tables.h"

namespace freshet {

// The rows of foreign tables. Those that one lost or gained are the difference of two lists of
// files.
class ForeignRows final : public OutsideTables {
 public:
  explicit ForeignRows(Engine& engine) : engine_(engine) {}

  const FileLists& lists() const { return lists_; }

  int64_t EstimateRows(ObjectId table, RowSet rows, const Transaction& transaction) const override;
  bool HasExpired(ObjectId table, Version version, const Transaction& transaction) const override;
  std::vector<Split> Open(ObjectId table, RowSet rows, const std::vector<StoredColumn>& columns,
                          const std::vector<ValueRange>& ranges, const Transaction& transaction,
                          EvalContext& context) const override;

 private:
  // The rows are those of the first list that the second, if there is one, does not have.
  std::pair<FileListPtr, FileListPtr> ListsOf(ObjectId table, RowSet rows,
                                              const Transaction& transaction) const;

  Engine& engine_;
  FileLists lists_;
};

}  // namespace freshet
