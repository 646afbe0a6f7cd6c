// Moves the conditions that read outer columns to the top of a subquery, so that they can become
// the condition of a plain join.
//
//   SELECT MAX(b) FROM u WHERE u.k = t.k      becomes
//   SELECT MAX(b), k FROM u GROUP BY k        and the condition k = t.k
#pragma once

#include <optional>
#include <vector>

#include "planner/decorrelation/correlation.h"
#include "planner/plan.h"

namespace freshet {

struct PulledUp {
  PlanPtr plan;  // Independent. It has the subquery's columns, and any that the conditions read.
  std::vector<ExprPtr> conditions;
};

// Gives nothing if some use of an outer column cannot move.
std::optional<PulledUp> PullUpCorrelation(const PlanPtr& plan, Correlation& correlation,
                                          ColumnPool& pool);

// The same for an aggregate, even one without keys, whose row for an empty input is then lost.
std::optional<PulledUp> PullUpThroughAggregate(const Plan& plan, Correlation& correlation,
                                               ColumnPool& pool);

}  // namespace freshet
