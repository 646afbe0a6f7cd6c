// The part of a bound query that another engine runs, whichever engine that is.
//
// 1. Its leaves are constants, scans of tables as they are, and scans of *computed inputs*: rows
//    that only Freshet can list, such as a stream's.
// 2. It is a tree. An engine computes a common table expression once for each mention, so an
//    op::Shared means nothing to it.
// 3. No operator hands an order on. A sort stands only right under its limit.
// 4. It has only the columns that it needs.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "planner/binder/binder.h"

namespace freshet {

struct ComputedInput {
  std::string name;
  ObjectPtr relation;  // The stream or external table, if the rows are one's.
  PlanPtr rows;        // A scan's stored column n is the one at position n - 1.
};

// What a scan has in the place of a table's id.
constexpr ObjectId IdOfComputed(size_t index) { return -1 - static_cast<ObjectId>(index); }
constexpr size_t IndexOfComputed(ObjectId id) { return -1 - id; }

struct SentPlan {
  PlanColumns columns;         // Of the query.
  std::vector<SortKey> order;  // Of its rows, if that is kept. Each key is a column of `plan`.
  PlanPtr plan;                // The query's columns, and then any others that the order needs.
  std::vector<ComputedInput> computed;
};

// Throws 0A000 for what no engine may be sent, and 42501 unless the binding's role may read each
// table by itself: the engine gets a table whole, whatever view stands before it.
SentPlan CutForSending(const PlanPtr& query, bool keeps_order, Binding& binding);

// The plan with its constants folded and the clock read. For a plan that is only tested or shown,
// what asks for a session that is not there becomes NULL.
PlanPtr WithValuesOfRun(const PlanPtr& plan, bool is_trial, EvalContext& context);

}  // namespace freshet
