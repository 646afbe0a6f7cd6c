#include "planner/changes/fetcher.h"

#include <utility>

#include "planner/changes/rules.h"
#include "planner/optimizer/estimator.h"

namespace freshet {

PlanPtr PlanOfRows(std::vector<Batch> batches, const PlanColumns& columns) {
  return batches.empty() ? MakeEmpty(columns) : MakeRows("fetched", std::move(batches), columns);
}

PlanPtr Hold(const PlanPtr& plan, Fetcher& fetcher) {
  if (IsEmpty(*plan) || plan->As<op::Rows>() != nullptr) return plan;
  std::optional<std::vector<Batch>> batches = fetcher.Fetch(plan, kAnyRows);
  return batches ? PlanOfRows(std::move(*batches), plan->columns) : Share(plan);
}

size_t MostRowsHeld(const Plan& held) {
  const auto* rows = held.As<op::Rows>();
  if (rows == nullptr) return IsEmpty(held) ? 0 : kAnyRows;
  size_t count = 0;
  for (const Batch& batch : *rows->batches) count += batch.size;
  return count;
}

bool MayBeTrue(const Plan& held, const PlanColumn& flag) {
  const auto* rows = held.As<op::Rows>();
  if (rows == nullptr) return !IsEmpty(held);
  const size_t position = rows->positions[held.PositionOf(flag.id)];
  for (const Batch& batch : *rows->batches) {
    const Vector& flags = batch.columns[position];
    for (size_t row = 0; row < batch.size; ++row) {
      if (!flags.IsNull(row) && flags.Get<bool>(row)) return true;
    }
  }
  return false;
}

double UsualRowsOfKey(const PlanPtr& rows, const std::vector<ExprPtr>& key,
                      const Fetcher& fetcher) {
  Estimator estimator(fetcher.transaction());
  double count = estimator.Rows(rows);
  for (const ExprPtr& part : key) count /= estimator.Distinct(rows, *part);
  return count;
}

}  // namespace freshet
