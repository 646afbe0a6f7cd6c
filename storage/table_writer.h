#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "storage/partition.h"
#include "types/vector_builder.h"

namespace freshet {

class Store;

// Collects new rows for one table, and writes a file whenever they fill a partition. Nobody sees
// them until a transaction adopts the writer. Each thread of a statement has its own.
class TableWriter {
 public:
  TableWriter(Store& store, ObjectId table, const std::vector<StoredColumn>& columns);

  // Rows that get new ids.
  void Insert(const Batch& rows);
  // Rows that come with ids. `is_update` says of each whether it replaces a committed row.
  void Put(Batch rows, const Vector& ids, const Vector& is_update);

 private:
  friend class Transaction;

  // Writes the remaining rows of a statement's writers to files, if they deserve any. Those of one
  // table share a partition where they fit.
  static void Finish(std::span<TableWriter> writers, const ForEachTask& for_each);
  void TakeRestIfItFits(TableWriter& other);
  void Seal(const ForEachTask& for_each = OneByOne);

  Store* store_;
  ObjectId table_;
  std::vector<StoredColumnId> ids_;
  std::vector<Type> types_;
  BatchBuilder pending_;
  std::vector<Partition> files_;
  std::vector<std::pair<int64_t, int64_t>> new_id_ranges_;  // Each is [first, end).
};

}  // namespace freshet
