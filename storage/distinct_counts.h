#pragma once

#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "storage/partition_scan.h"

namespace freshet {

// Estimates how many different values a column has, from a sample that is drawn again when the
// table has doubled or halved. Safe to call from any thread.
class DistinctCounts {
 public:
  double Estimate(ObjectId table, const StoredColumn& column, std::span<const PartitionScan> scans);
  void Forget(ObjectId table);

 private:
  struct Known {
    size_t rows = 0;
    double distinct = 0;
  };

  std::mutex mutex_;
  std::map<ObjectId, std::map<StoredColumnId, Known>> known_;
};

}  // namespace freshet
