#pragma once

#include <vector>

#include "functions/window.h"
#include "planner/plan.h"

namespace freshet {

// Rows that are sorted into their partitions.
struct SortedPartitions {
  Batch rows;
  std::vector<RowRange> partitions;  // Of each row.
  std::vector<RowRange> peers;       // Of each row.
  Vector first_key;                  // The first of the order's keys, if there is one.
  SortOrder first_order;
};

// The frame of each row. The frame's expressions are by position in the rows.
std::vector<RowRange> ComputeFrames(const WindowFrame& frame, const SortedPartitions& sorted,
                                    EvalContext& context);

}  // namespace freshet
