// Each rewrite is a file of this folder. All keep the root's columns, in their order.
#pragma once

#include "functions/eval_context.h"
#include "planner/optimizer/estimator.h"
#include "planner/plan.h"

namespace freshet {

// All the rewrites, for a plan that is about to run.
PlanPtr Optimize(const PlanPtr& plan, Estimator& estimator, EvalContext& context);

// Removes each op::Shared that has one parent, so that the other rewrites see through it.
PlanPtr InlineShared(const PlanPtr& plan);

// Moves conditions down as far as they go, into joins and towards scans. On the way it turns outer
// joins into inner ones, and tells a ranking window how many rows of each partition are wanted.
PlanPtr PushFilters(const PlanPtr& plan);

// If every reader of an op::Shared filters a column, has it compute only the rows that one wants.
// Requires: PushFilters() came before.
PlanPtr FilterShared(const PlanPtr& plan);

// Within each run of inner joins, joins the inputs that give the fewest rows first.
PlanPtr OrderJoins(const PlanPtr& plan, Estimator& estimator);

// A table function repeats its input's document for each element. This reads paths of the document
// there, so that joins, sorts and windows carry only the parts. PruneColumns() must follow.
PlanPtr ReadPathsEarly(const PlanPtr& plan);

// Has a table source give the members of its records that the query names, so that it need not read
// the others. PruneColumns() must follow.
PlanPtr ReadMembers(const PlanPtr& plan);

// Tells each table source which of its columns the query reads as dates. ReadMembers() calls it.
PlanPtr NoteDates(const PlanPtr& plan);

// Drops the columns that nothing reads, and what computes them. An op::Shared keeps all of its own,
// since a dynamic table may have stored them.
PlanPtr PruneColumns(const PlanPtr& plan);
// The same, but an op::Shared keeps only those that one of its readers needs.
PlanPtr PruneAllColumns(const PlanPtr& plan);

// (a AND b) OR (a AND c) gives a, and b OR c. Other conditions give their conjuncts.
std::vector<ExprPtr> FactorConjuncts(const ExprPtr& condition);

}  // namespace freshet
