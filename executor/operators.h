// How each operator of a plan opens. Execution::Open() chooses among these.
#pragma once

#include "executor/execution.h"

namespace freshet {

struct Opening {
  const PlanPtr& plan;
  const KeyLookups& lookups;
  const std::vector<ExprPtr>& conditions;
  Execution& execution;

  const PlanPtr& input(size_t index = 0) const { return plan->inputs[index]; }
};

SourcePtr OpenOperator(const op::Scan& scan, const Opening& opening);
SourcePtr OpenOperator(const op::Values& values, const Opening& opening);
SourcePtr OpenOperator(const op::Rows& rows, const Opening& opening);
SourcePtr OpenOperator(const op::Filter& filter, const Opening& opening);
SourcePtr OpenOperator(const op::Project& project, const Opening& opening);
SourcePtr OpenOperator(const op::Join& join, const Opening& opening);
SourcePtr OpenOperator(const op::Aggregate& aggregate, const Opening& opening);
SourcePtr OpenOperator(const op::Window& window, const Opening& opening);
SourcePtr OpenOperator(const op::Sort& sort, const Opening& opening);
SourcePtr OpenOperator(const op::Limit& limit, const Opening& opening);
SourcePtr OpenOperator(const op::UnionAll& all, const Opening& opening);
SourcePtr OpenOperator(const op::TableCall& call, const Opening& opening);
SourcePtr OpenOperator(const op::Shared& shared, const Opening& opening);
SourcePtr OpenOperator(const op::Recursion& recursion, const Opening& opening);
SourcePtr OpenOperator(const op::WorkTable& table, const Opening& opening);
SourcePtr OpenOperator(const op::NetChanges& net, const Opening& opening);

// Requires: the scan has its `outside`.
SourcePtr OpenOutside(const op::Scan& scan, const Opening& opening);

// Computes expressions, whose columns are positions, for each row.
SourcePtr Projected(SourcePtr input, std::vector<ExprPtr> exprs, Execution& execution);

}  // namespace freshet
