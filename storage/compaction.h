#pragma once

#include <map>
#include <span>
#include <vector>

#include "storage/commit.h"

namespace freshet {

class Store;

// In what follows, rows that were deleted at or before `horizon` are needed by no one.

// The partitions that it would pay most to rewrite together; none if the table is in good shape.
// They have the same columns and fit in one partition.
std::vector<Partition> ChooseCompaction(std::span<const Partition> closed, Version horizon);

// One rewrite. Rows keep their ids and versions. The live ones go to one new partition, and the
// dead ones that are still needed to another, which ordinary scans skip.
class Compaction {
 public:
  // Copies the rows. It needs no lock.
  Compaction(Store& store, std::vector<Partition> sources, Version horizon);

  // The change that swaps the partitions, given the table's present ones: rows may have been
  // deleted during the copy. Requires: the table's write lock, until the change is committed.
  TableChange Finish(std::span<const Partition> present);

 private:
  // Copies the rows that are live, or those that are dead but needed.
  void Copy(Store& store, bool live);

  std::vector<Partition> sources_;
  Version horizon_;
  std::vector<Partition> outputs_;
  std::map<PartitionId, std::vector<int64_t>> new_addresses_;  // By source and position.
};

}  // namespace freshet
