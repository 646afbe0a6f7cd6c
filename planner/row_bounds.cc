#include "planner/row_bounds.h"

namespace freshet {

bool HasAtMostOneRow(const Plan& plan) {
  if (const auto* values = plan.As<op::Values>()) return values->rows.size() <= 1;
  if (const auto* limit = plan.As<op::Limit>(); limit != nullptr && limit->count == 1) return true;
  if (const auto* aggregate = plan.As<op::Aggregate>()) return aggregate->keys.empty();
  const bool adds_no_rows = plan.As<op::Project>() != nullptr || plan.As<op::Filter>() != nullptr ||
                            plan.As<op::Shared>() != nullptr;
  return adds_no_rows && HasAtMostOneRow(*plan.inputs[0]);
}

}  // namespace freshet
