#include "planner/changes/normal_form.h"

#include <set>

#include "functions/operators.h"
#include "functions/table_combinators.h"
#include "planner/changes/distinct_calls.h"
#include "planner/changes/incremental_plan.h"
#include "planner/changes/stacked_windows.h"
#include "planner/decorrelation/dependent_join.h"
#include "planner/optimizer/optimizer.h"

namespace freshet {
namespace {

// A limit is a bound on the row number, in the order of the sort beneath any projections.
PlanPtr LimitAsWindow(const op::Limit& limit, const PlanPtr& input, ColumnPool& columns) {
  if (input->As<op::Project>() != nullptr) {
    return WithInputs(*input, {LimitAsWindow(limit, input->inputs[0], columns)});
  }
  op::Window window;
  if (const auto* sort = input->As<op::Sort>()) window.order_by = sort->keys;
  if (limit.count && *limit.count <= INT32_MAX - limit.offset) {
    window.rank_bound = *limit.count + limit.offset;
  }
  const PlanPtr numbered = NumberRows(input, std::move(window), columns);
  const ExprPtr is_past_offset = MakeComparison(">", numbered->columns.back().ref(),
                                                MakeConstant(Value::Integer(limit.offset)));
  return MakeSelect(MakeFilter(numbered, is_past_offset), input->columns);
}

// A full join is a left join, and the right rows that it misses.
PlanPtr SplitFullJoin(const Plan& plan) {
  const ExprPtr& condition = plan.As<op::Join>()->condition;
  const PlanPtr& left = plan.inputs[0];
  const PlanPtr& right = plan.inputs[1];
  op::Project padded;
  for (const PlanColumn& column : plan.columns) {
    padded.exprs.push_back(left->HasColumn(column.id) ? MakeConstant(Value::Null(column.type))
                                                      : column.ref());
  }
  const PlanPtr missed = MakeJoin(JoinKind::kAnti, right, left, condition);
  return MakePlan(op::UnionAll(),
                  {MakeJoin(JoinKind::kLeft, left, right, condition),
                   MakePlan(std::move(padded), {missed}, plan.columns)},
                  plan.columns);
}

// Gives a table function such as GENERATOR a column that tells its rows apart.
PlanPtr AddPlaceColumn(const Plan& plan, ColumnPool& columns) {
  op::TableCall call = *plan.As<op::TableCall>();
  call.call = WithOrdinality(call.call, "index");
  PlanColumns added = AddedColumns(plan);
  added.push_back(columns.Add("index", Type::Integer()));
  return MakeSelect(MakePlan(std::move(call), plan.inputs, added), plan.columns);
}

// Whether anything above the join reads a column of its right side.
bool IsRightSideRead(const PlanPtr& join, const PlanPtr& query) {
  std::set<PlanPtr> own = {join};
  ForEachNode(join->inputs[1], [&](const PlanPtr& plan) { own.insert(plan); });
  bool is_read = false;
  const auto note = [&](ColumnId id) { is_read = is_read || join->inputs[1]->HasColumn(id); };
  const auto note_all = [&](const Plan& plan) {
    for (const PlanColumn& column : plan.columns) note(column.id);
  };
  note_all(*query);
  ForEachNode(query, [&](const PlanPtr& plan) {
    if (own.contains(plan)) return;
    ForEachExpr(*plan, [&](const ExprPtr& expr) { ForEachColumn(*expr, note); });
    if (plan->As<op::UnionAll>() == nullptr && plan->As<op::Recursion>() == nullptr) return;
    for (const PlanPtr& input : plan->inputs) note_all(*input);
  });
  return is_read;
}

// A join that only compares with a subquery's value is a semi join, whose rows do not change when
// the value does.
PlanPtr ComparisonsAsSemiJoins(const PlanPtr& query) {
  std::unordered_map<PlanPtr, PlanPtr> rebuilt;
  ForEachNode(query, [&](const PlanPtr& plan) {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) inputs.push_back(rebuilt.at(input));
    const auto* join = plan->As<op::Join>();
    if (join != nullptr && join->kind == JoinKind::kInner && GivesOneRow(*plan->inputs[1]) &&
        !IsRightSideRead(plan, query)) {
      rebuilt[plan] = MakeJoin(JoinKind::kSemi, inputs[0], inputs[1], join->condition);
    } else {
      rebuilt[plan] = inputs == plan->inputs ? plan : WithInputs(*plan, inputs);
    }
  });
  return rebuilt.at(query);
}

bool StoresWholeRows(const PlanPtr& query) {
  bool stores = false;
  ForEachNode(query, [&](const PlanPtr& plan) {
    stores = stores || plan->As<op::Window>() != nullptr || plan->As<op::Limit>() != nullptr;
  });
  return stores;
}

}  // namespace

PlanPtr NumberRows(const PlanPtr& input, op::Window window, ColumnPool& columns) {
  const BoundWindow number = MakeRowNumber();
  window.calls = {{number.function}};
  return MakePlan(std::move(window), {input},
                  {columns.Add("row_number", number.function->result_type)});
}

PlanPtr Normalize(const PlanPtr& query, ColumnPool& columns) {
  PlanPtr simple = PushFilters(InlineShared(query));
  // Otherwise that can wait for the optimiser, which sees each refresh's plans.
  if (StoresWholeRows(simple)) simple = ReadPathsEarly(simple);
  simple = ComparisonsAsSemiJoins(PruneColumns(simple));
  return RewriteNodes(simple, [&](const PlanPtr& plan) {
    if (const auto* limit = plan->As<op::Limit>()) {
      return LimitAsWindow(*limit, plan->inputs[0], columns);
    }
    const auto* join = plan->As<op::Join>();
    if (join != nullptr && join->kind == JoinKind::kFull) return SplitFullJoin(*plan);
    const auto* call = plan->As<op::TableCall>();
    if (call != nullptr && std::ranges::none_of(call->call.function->columns, IsPlaceColumn)) {
      return AddPlaceColumn(*plan, columns);
    }
    return StackDistinctCalls(StackWindows(plan), columns);
  });
}

}  // namespace freshet
