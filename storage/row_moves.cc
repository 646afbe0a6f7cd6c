#include "storage/row_moves.h"

#include <array>
#include <bit>

namespace freshet {

void RowMove::Follow(const Positions& positions, Positions& moved) const {
  using Words = std::array<uint64_t, kPartitionRows / 64>;
  const Words dead = left_behind ? std::bit_cast<Words>(*left_behind) : Words{};
  std::array<uint32_t, kPartitionRows / 64> dead_before{};
  for (size_t word = 1; word < dead.size(); ++word) {
    dead_before[word] = dead_before[word - 1] + std::popcount(dead[word - 1]);
  }
  const auto place_of = [&](uint32_t row) -> uint32_t {
    const uint64_t earlier = (uint64_t{1} << row % 64) - 1;
    return first + row - dead_before[row / 64] - std::popcount(dead[row / 64] & earlier);
  };
  positions.ForEachRun(
      [&](uint32_t begin, uint32_t end) { moved.AddRun(place_of(begin), place_of(end - 1) + 1); });
}

void RowMoves::Add(const std::map<PartitionId, RowMove>& moves) {
  const std::lock_guard lock(mutex_);
  by_source_.insert(moves.begin(), moves.end());
}

// A target is newer than its source and so comes later, where it is followed in its turn.
TablePositions RowMoves::Follow(TablePositions rows,
                                const std::function<bool(PartitionId)>& stays) const {
  const std::lock_guard lock(mutex_);
  for (auto entry = rows.begin(); entry != rows.end();) {
    const auto move = by_source_.find(entry->first);
    if (move == by_source_.end() || (stays && stays(entry->first))) {
      ++entry;
      continue;
    }
    move->second.Follow(entry->second, rows[move->second.target]);
    entry = rows.erase(entry);
  }
  return rows;
}

}  // namespace freshet
