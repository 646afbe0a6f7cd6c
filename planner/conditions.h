// Takes conditions apart, for the optimiser and the executor.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "planner/plan.h"

namespace freshet {

bool ReadsColumns(const Expr& expr);
// Whether the plan has every column that the expression reads.
bool IsOver(const Expr& expr, const Plan& plan);
bool IsVolatile(const Expr& expr);

// Replaces each of `columns` by the expression in its position.
ExprPtr Substitute(const ExprPtr& expr, const PlanColumns& columns,
                   const std::vector<ExprPtr>& exprs);

// A comparison of an expression with a constant that is not NULL, turned so that the constant is on
// the right.
struct ConstantComparison {
  ExprPtr operand;
  std::string_view op;  // =, <, <=, > or >=
  Value constant;
};
std::optional<ConstantComparison> AsConstantComparison(const Expr& condition);

// The comparison that holds with the operands swapped.
std::string_view Mirrored(std::string_view op);

// A join's condition as equalities between its inputs, and the rest.
struct JoinKeys {
  std::vector<ExprPtr> left;
  std::vector<ExprPtr> right;
  std::vector<bool> matches_null;
  std::vector<ExprPtr> rest;
};
JoinKeys SplitJoinCondition(const ExprPtr& condition, const Plan& left, const Plan& right);

// Conjuncts that say: each of `a` is not distinct from its partner in `b`.
ExprPtr MakeSameKeys(const std::vector<ExprPtr>& a, const std::vector<ExprPtr>& b);

}  // namespace freshet
