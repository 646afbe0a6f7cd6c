#include "executor/window_frames.h"

#include <algorithm>

#include "functions/evaluator.h"

namespace freshet {
namespace {

// Finds one end of each row's frame: where it begins, or one past its last row.
class EdgeFinder {
 public:
  EdgeFinder(const WindowFrame& frame, bool is_end, const SortedPartitions& sorted,
             EvalContext& context)
      : unit_(frame.unit),
        bound_(is_end ? frame.end : frame.start),
        offset_(std::clamp<int64_t>(bound_.offset, -int64_t{UINT32_MAX}, UINT32_MAX)),
        is_end_(is_end),
        sorted_(sorted) {
    if (bound_.value) values_ = Evaluate(*bound_.value, sorted.rows, context);
    if (unit_ != WindowFrame::Unit::kGroups) return;
    for (uint32_t row = 0; row < sorted.rows.size; ++row) {
      if (sorted.peers[row].begin == row) group_starts_.push_back(row);
    }
    group_starts_.push_back(sorted.rows.size);
  }

  uint32_t EdgeOf(uint32_t row) const {
    const RowRange partition = sorted_.partitions[row];
    if (bound_.unbounded) return SideOf(partition);
    int64_t edge = SideOf(sorted_.peers[row]);
    if (unit_ == WindowFrame::Unit::kRows) edge = row + offset_ + (is_end_ ? 1 : 0);
    if (unit_ == WindowFrame::Unit::kGroups) edge = GroupEdge(static_cast<uint32_t>(edge));
    if (bound_.value && !values_.IsNull(row)) edge = ValueEdge(row, partition);
    return static_cast<uint32_t>(std::clamp<int64_t>(edge, partition.begin, partition.end));
  }

 private:
  uint32_t SideOf(RowRange range) const { return is_end_ ? range.end : range.begin; }

  uint32_t GroupEdge(uint32_t own_edge) const {
    const int64_t own = std::ranges::lower_bound(group_starts_, own_edge) - group_starts_.begin();
    return group_starts_[std::clamp<int64_t>(own + offset_, 0, std::ssize(group_starts_) - 1)];
  }

  uint32_t ValueEdge(uint32_t row, RowRange partition) const {
    const auto is_before_edge = [&](uint32_t other) {
      if (sorted_.first_key.IsNull(other)) return sorted_.first_order.nulls_first;
      const int order = CompareValues(sorted_.first_key, other, values_, row);
      return order == 0 ? is_end_ : (order < 0) != sorted_.first_order.descending;
    };
    uint32_t low = partition.begin;
    for (uint32_t high = partition.end; low < high;) {
      const uint32_t middle = low + (high - low) / 2;
      if (is_before_edge(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  WindowFrame::Unit unit_;
  const WindowFrame::Bound& bound_;
  int64_t offset_;
  bool is_end_;
  const SortedPartitions& sorted_;
  Vector values_;
  std::vector<uint32_t> group_starts_;
};

}  // namespace

std::vector<RowRange> ComputeFrames(const WindowFrame& frame, const SortedPartitions& sorted,
                                    EvalContext& context) {
  const EdgeFinder starts(frame, /*is_end=*/false, sorted, context);
  const EdgeFinder ends(frame, /*is_end=*/true, sorted, context);
  std::vector<RowRange> frames(sorted.rows.size);
  for (uint32_t row = 0; row < frames.size(); ++row) {
    const uint32_t begin = starts.EdgeOf(row);
    frames[row] = {begin, std::max(begin, ends.EdgeOf(row))};
  }
  return frames;
}

}  // namespace freshet
