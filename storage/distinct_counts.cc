#include "storage/distinct_counts.h"

#include <algorithm>
#include <random>

#include "types/key_table.h"
#include "types/keys.h"

namespace freshet {
namespace {

constexpr size_t kSampleRows = 2048;
constexpr size_t kMostSampledPartitions = 16;

// Takes each row with the given chance.
Selection Draw(size_t rows, double chance, std::minstd_rand& random) {
  std::geometric_distribution<uint32_t> gap(std::min(chance, 0.999));
  Selection drawn;
  for (size_t row = gap(random); row < rows; row += 1 + gap(random)) drawn.push_back(row);
  return drawn;
}

// Chao's estimator: the values seen once, against those seen twice, tell how many were missed.
double Sample(const StoredColumn& column, std::span<const PartitionScan> scans, size_t rows) {
  const size_t stride = 1 + scans.size() / kMostSampledPartitions;
  const double chance = static_cast<double>(kSampleRows * stride) / static_cast<double>(rows);
  std::minstd_rand random(rows);
  KeyTable values({&column.type, 1});
  std::vector<size_t> times;
  for (size_t i = 0; i < scans.size(); i += stride) {
    const Segment& segment = *scans[i].partition().segment;
    const Vector drawn =
        CanonicalKey(segment.Open(column)->Gather(Draw(segment.rows(), chance, random)));
    const Selection numbers = values.Insert({&drawn, 1}, HashKeys({&drawn, 1}, drawn.size()));
    times.resize(values.size());
    for (const uint32_t number : numbers) ++times[number];
  }
  const auto once = static_cast<double>(std::ranges::count(times, 1));
  const auto twice = static_cast<double>(std::ranges::count(times, 2));
  const double missed = chance >= 1 ? 0 : once * (once - 1) / (2 * (twice + 1));
  return std::clamp(static_cast<double>(values.size()) + missed, 1.0, static_cast<double>(rows));
}

}  // namespace

double DistinctCounts::Estimate(ObjectId table, const StoredColumn& column,
                                std::span<const PartitionScan> scans) {
  size_t rows = 0;
  for (const PartitionScan& scan : scans) rows += scan.MostRows();
  if (rows == 0) return 1;
  if (column.id < 0) return static_cast<double>(rows);
  std::unique_lock lock(mutex_);
  const Known known = known_[table][column.id];
  if (rows < 2 * known.rows && known.rows < 2 * rows) return known.distinct;
  lock.unlock();
  const double distinct = Sample(column, scans, rows);
  lock.lock();
  known_[table][column.id] = {rows, distinct};
  return distinct;
}

void DistinctCounts::Forget(ObjectId table) {
  const std::lock_guard lock(mutex_);
  known_.erase(table);
}

}  // namespace freshet
