// SELECT k, SUM(y), COUNT(DISTINCT x), COUNT(DISTINCT CASE WHEN p THEN x END) FROM t GROUP BY k
//
// becomes a grouping of several branches, of which each call reads one:
//
// SELECT k, SUM(y) FILTER (WHERE branch = 0), COUNT(x) FILTER (WHERE branch = 1),
//   COUNT(x) FILTER (WHERE branch = 1 AND n > 0)
// FROM (SELECT 0, k, y, NULL, NULL FROM t UNION ALL
//       SELECT 1, k, NULL, x, COUNT(*) FILTER (WHERE p) AS n FROM t GROUP BY k, x)
// GROUP BY k
#include "planner/changes/distinct_calls.h"

#include <algorithm>
#include <utility>

#include "functions/operators.h"
#include "planner/changes/grouping_state.h"
#include "planner/conditions.h"
#include "planner/decorrelation/correlation.h"
#include "planner/expr_traits.h"
#include "types/forms.h"

namespace freshet {
namespace {

// Whether rows that a filter rejects may join the lower grouping. They must neither fail, nor
// lend their form to a value.
bool NeedsNoGuard(const ExprPtr& value) {
  return IsLeakproof(*value) && !HasSeveralForms(value->type);
}

AggregateCall Guarded(AggregateCall call) {
  for (ExprPtr& value : call.arguments) {
    if (!call.filter || NeedsNoGuard(value)) continue;
    value = MakeCase({call.filter, value, MakeConstant(Value::Null(value->type))});
  }
  return call;
}

bool IsNull(const Expr& expr) {
  if (expr.IsCallTo("cast")) return IsNull(*expr.arguments[0]);
  return expr.kind == Expr::Kind::kConstant && expr.constant.is_null();
}

// COUNT(CASE WHEN p THEN x END) as COUNT(x) FILTER (WHERE p).
AggregateCall WithCaseAsFilter(AggregateCall call) {
  const bool is_count = call.function->algebra == AggregateFunction::Algebra::kCount;
  if (!is_count || call.filter || call.arguments.size() != 1) return call;
  const ExprPtr choice = call.arguments[0];
  if (choice->kind != Expr::Kind::kCase || choice->arguments.size() != 3) return call;
  if (!IsNull(*choice->arguments[2]) || !NeedsNoGuard(choice->arguments[1])) return call;
  call.filter = choice->arguments[0];
  call.arguments = {choice->arguments[1]};
  return call;
}

// The call as its branch should take it.
AggregateCall ReadyToStack(const AggregateCall& call, const op::Aggregate& aggregate) {
  const AggregateCall filtered = WithCaseAsFilter(call);
  const auto has_its_values = [&](const AggregateCall& other) {
    return other.distinct && SameExprs(WithCaseAsFilter(other).arguments, filtered.arguments);
  };
  // Alone, a CASE is better off as it is, since the values that it rejects are not stored.
  return Guarded(std::ranges::count_if(aggregate.calls, has_its_values) == 1 ? call : filtered);
}

struct Branch {
  std::vector<size_t> calls;  // Among the grouping's.
  PlanPtr rows;
  std::vector<ExprPtr> keys;
  PlanColumns values;  // The other columns that its calls read.
};

// One for all the plain calls, and one for each list of DISTINCT arguments.
std::vector<Branch> SortIntoBranches(const std::vector<AggregateCall>& calls) {
  std::vector<Branch> branches;
  for (size_t i = 0; i < calls.size(); ++i) {
    auto branch = std::ranges::find_if(branches, [&](const Branch& each) {
      const AggregateCall& first = calls[each.calls[0]];
      return first.distinct == calls[i].distinct &&
             (!first.distinct || SameExprs(first.arguments, calls[i].arguments));
    });
    if (branch == branches.end()) branch = branches.emplace(branch);
    branch->calls.push_back(i);
  }
  return branches;
}

// Groups the branch's rows by their values too, and has its calls read those groups.
void CountValues(Branch& branch, std::vector<AggregateCall>& calls, ColumnPool& columns) {
  op::Aggregate lower{branch.keys};
  PlanColumns keys;
  for (ExprPtr& key : branch.keys) key = keys.emplace_back(columns.Add("key", key->type)).ref();
  branch.values.clear();
  for (const ExprPtr& value : calls[branch.calls[0]].arguments) {
    lower.keys.push_back(value);
    branch.values.push_back(columns.Add("distinct value", value->type));
  }
  const std::vector<ExprPtr> values = RefsTo(branch.values);
  for (const size_t index : branch.calls) {
    AggregateCall& call = calls[index];
    call.distinct = false;
    call.arguments = values;
    if (!call.filter) continue;
    AggregateCall& passing = lower.calls.emplace_back(CountOfRows());
    passing.filter = call.filter;
    branch.values.push_back(columns.Add("passing rows", passing.function->result_type));
    call.filter = MakeComparison(">", branch.values.back().ref(), MakeConstant(Value::Integer(0)));
  }
  branch.rows = MakePlan(std::move(lower), {branch.rows}, Concatenate(keys, branch.values));
}

ExprPtr NumberOf(size_t branch) {
  return MakeConstant(Value::Integer(static_cast<int64_t>(branch)));
}

// Its columns are the branch's number, the keys, and each branch's values under their own ids.
PlanPtr Unite(const std::vector<Branch>& branches, ColumnPool& columns) {
  PlanColumns all = {columns.Add("branch", NumberOf(0)->type)};
  for (const ExprPtr& key : branches[0].keys) all.push_back(columns.Add("key", key->type));
  for (const Branch& branch : branches) all = Concatenate(all, branch.values);
  std::vector<PlanPtr> inputs;
  for (const Branch& own : branches) {
    op::Project padded{{NumberOf(inputs.size())}};
    std::ranges::copy(own.keys, std::back_inserter(padded.exprs));
    for (const Branch& branch : branches) {
      for (const PlanColumn& value : branch.values) {
        padded.exprs.push_back(&branch == &own ? value.ref()
                                               : MakeConstant(Value::Null(value.type)));
      }
    }
    inputs.push_back(MakePlan(std::move(padded), {own.rows}, CopyColumns(all, columns)));
  }
  return MakePlan(op::UnionAll(), std::move(inputs), all);
}

bool CanStack(const AggregateCall& call) { return call.distinct && call.order_by.empty(); }

bool FollowsOnceStacked(AggregateCall call) {
  call.distinct = false;
  return CanFollow(call) && call.order_by.empty();
}

PlanPtr Stacked(const PlanPtr& plan, ColumnPool& columns) {
  const auto* original = plan->As<op::Aggregate>();
  std::vector<AggregateCall> calls;
  for (const AggregateCall& call : original->calls) {
    calls.push_back(call.distinct ? ReadyToStack(call, *original) : call);
  }
  std::vector<Branch> branches = SortIntoBranches(calls);
  for (Branch& branch : branches) {
    branch = {branch.calls, plan->inputs[0], original->keys, plan->inputs[0]->columns};
    if (calls[branch.calls[0]].distinct) CountValues(branch, calls, columns);
  }
  if (branches.size() == 1) {
    return MakePlan(op::Aggregate{branches[0].keys, calls}, {branches[0].rows}, plan->columns);
  }
  const PlanPtr rows = Unite(branches, columns);
  for (size_t number = 0; number < branches.size(); ++number) {
    const ExprPtr is_own = MakeComparison("=", rows->columns[0].ref(), NumberOf(number));
    for (const size_t index : branches[number].calls) {
      ExprPtr& filter = calls[index].filter;
      filter = filter ? MakeAnd({is_own, filter}) : is_own;
    }
  }
  const auto keys = rows->columns.begin() + 1;
  return MakePlan(op::Aggregate{RefsTo({keys, keys + std::ssize(original->keys)}), calls}, {rows},
                  plan->columns);
}

// The same rows as a join of two groupings: of the calls that fail a test, and of those that pass.
PlanPtr AsTwoGroupings(const Plan& plan, const auto& test, const auto& rewrite_passing,
                       ColumnPool& columns) {
  const op::Aggregate& aggregate = *plan.As<op::Aggregate>();
  const auto part = [&](bool passes, PlanColumns outputs) {
    op::Aggregate own{aggregate.keys};
    for (size_t i = 0; i < aggregate.calls.size(); ++i) {
      if (test(aggregate.calls[i]) != passes) continue;
      own.calls.push_back(aggregate.calls[i]);
      outputs.push_back(plan.columns[aggregate.keys.size() + i]);
    }
    return MakePlan(std::move(own), plan.inputs, outputs);
  };
  const PlanColumns keys(plan.columns.begin(), plan.columns.begin() + std::ssize(aggregate.keys));
  const PlanColumns copies = CopyColumns(keys, columns);
  const PlanPtr others = StackDistinctCalls(part(/*passes=*/false, keys), columns);
  const PlanPtr passing = rewrite_passing(part(/*passes=*/true, copies), columns);
  const ExprPtr same_group = MakeSameKeys(RefsTo(keys), RefsTo(copies));
  return MakeSelect(MakeJoin(JoinKind::kInner, others, passing, same_group), plan.columns);
}

}  // namespace

PlanPtr StackDistinctCalls(const PlanPtr& plan, ColumnPool& columns) {
  const auto* aggregate = plan->As<op::Aggregate>();
  if (aggregate == nullptr) return plan;
  const std::vector<AggregateCall>& calls = aggregate->calls;
  const ptrdiff_t stackable = std::ranges::count_if(calls, CanStack);
  if (stackable == 0) return plan;
  // One join costs little, and data folders hold the tables of a lone call in this shape.
  if (stackable == 1) return AsTwoGroupings(*plan, CanStack, Stacked, columns);
  if (std::ranges::all_of(calls, FollowsOnceStacked)) return Stacked(plan, columns);
  // A call whose groups are redone would have all the branches reread.
  if (std::ranges::any_of(calls, FollowsOnceStacked)) {
    return AsTwoGroupings(*plan, FollowsOnceStacked, StackDistinctCalls, columns);
  }
  return AsTwoGroupings(*plan, CanStack, Stacked, columns);
}

}  // namespace freshet
