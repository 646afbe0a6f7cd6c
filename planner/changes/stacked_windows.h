// Sessions are a running total over a LAG, and both windows have the same partitions and order.
// Such windows are *stacked*. The upper one's rows hold all the columns of the lower one's, so only
// they are stored, and both rules read them.
#pragma once

#include <optional>

#include "planner/changes/changes.h"

namespace freshet {

// If only projections keep a window from being stacked, moves them above it. Other plans come back
// as they are.
PlanPtr StackWindows(const PlanPtr& plan);

// Whether the plan is a window that lies right on a like one.
bool IsStackedWindow(const Plan& plan);

// The changes of what a stage's window reads, which may be further windows. Nothing if the rule of
// one gives up.
std::optional<Changes> ChangesBeneath(const Plan& window, const PlanPtr& stored,
                                      ChangeContext& context);

}  // namespace freshet
