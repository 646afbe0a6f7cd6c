#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "planner/plan.h"

namespace freshet {

class Transaction;

// Runs a plan while a rule is still deriving its own, so that the rule can choose by the rows. For
// the statement's own thread.
class Fetcher {
 public:
  virtual ~Fetcher() = default;

  // The rows, in any order, and in batches that are not empty. Nothing if they are more than
  // `most_rows`, or than an operator may hold in memory.
  virtual std::optional<std::vector<Batch>> Fetch(const PlanPtr& plan, size_t most_rows) = 0;
  // The one that the plans read.
  virtual const Transaction& transaction() const = 0;
};

inline constexpr size_t kAnyRows = SIZE_MAX;

// An op::Rows, or MakeEmpty().
PlanPtr PlanOfRows(std::vector<Batch> batches, const PlanColumns& columns);

// The plan's rows, to be read more than once: fetched if they can be, and otherwise shared.
PlanPtr Hold(const PlanPtr& plan, Fetcher& fetcher);
// These two look at the result of Hold(). If its rows were too many to fetch, they expect the
// worst.
size_t MostRowsHeld(const Plan& held);
bool MayBeTrue(const Plan& held, const PlanColumn& flag);

// An estimate of how many of the rows share one value of the key.
double UsualRowsOfKey(const PlanPtr& rows, const std::vector<ExprPtr>& key, const Fetcher& fetcher);

}  // namespace freshet
