#include <algorithm>
#include <utility>

#include "planner/conditions.h"
#include "planner/optimizer/optimizer.h"

namespace freshet {
namespace {

using Exprs = std::vector<ExprPtr>;

// `a = b` is the same condition as `b = a`.
bool IsSameCondition(const Expr& a, const Expr& b) {
  return SameExpr(a, b) ||
         (a.IsCallTo("=") && b.IsCallTo("=") && SameExpr(*a.arguments[0], *b.arguments[1]) &&
          SameExpr(*a.arguments[1], *b.arguments[0]));
}

bool Contains(const Exprs& exprs, const ExprPtr& wanted) {
  return std::ranges::any_of(exprs,
                             [&](const ExprPtr& expr) { return IsSameCondition(*expr, *wanted); });
}

void FactorOr(const ExprPtr& disjunction, Exprs& conjuncts) {
  std::vector<Exprs> branches;
  for (const ExprPtr& branch : disjunction->arguments) branches.push_back(Conjuncts(branch));
  Exprs common = branches[0];
  for (const Exprs& branch : branches) {
    std::erase_if(common, [&](const ExprPtr& e) { return IsVolatile(*e) || !Contains(branch, e); });
  }
  if (common.empty()) return conjuncts.push_back(disjunction);
  conjuncts.insert(conjuncts.end(), common.begin(), common.end());
  Exprs remainders;
  for (Exprs& branch : branches) {
    std::erase_if(branch, [&](const ExprPtr& expr) { return Contains(common, expr); });
    if (branch.empty()) return;
    remainders.push_back(MakeAnd(std::move(branch)));
  }
  conjuncts.push_back(MakeOr(std::move(remainders)));
}

}  // namespace

Exprs FactorConjuncts(const ExprPtr& condition) {
  Exprs conjuncts;
  for (const ExprPtr& conjunct : Conjuncts(condition)) {
    if (conjunct->kind == Expr::Kind::kOr) {
      FactorOr(conjunct, conjuncts);
    } else {
      conjuncts.push_back(conjunct);
    }
  }
  return conjuncts;
}

}  // namespace freshet
