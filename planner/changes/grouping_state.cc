#include "planner/changes/grouping_state.h"

#include <algorithm>
#include <utility>

#include "functions/aggregates/bands.h"
#include "functions/aggregates/entries.h"
#include "functions/digest.h"
#include "planner/conditions.h"
#include "planner/expr_traits.h"
#include "types/forms.h"

namespace freshet {
namespace {

bool IsMax(const AggregateCall& call) {
  return call.function->algebra == AggregateFunction::Algebra::kMax;
}

// What the rule needs besides the grouping's own calls.
std::vector<AggregateCall> HelpersOf(const op::Aggregate& aggregate) {
  std::vector<AggregateCall> helpers = {CountOfRows()};
  for (const AggregateCall& call : aggregate.calls) {
    if (call.function->algebra == AggregateFunction::Algebra::kSum) {
      helpers.push_back(CountOfValues(call));
    }
  }
  if (!FollowsTotals(aggregate)) return helpers;
  for (const ExprPtr& key : aggregate.keys) {
    if (!HasSeveralForms(key->type)) continue;
    helpers.insert(helpers.end(), {ExtremeOf("min", key), ExtremeOf("max", key)});
  }
  for (size_t i = 0; i < aggregate.calls.size(); ++i) {
    const AggregateCall& call = aggregate.calls[i];
    if (!IsMax(call) && call.function->algebra != AggregateFunction::Algebra::kMin) continue;
    if (!CanSortEntriesBy(call.arguments[0]->type) || KeyFollowedBy(aggregate, call)) continue;
    helpers.push_back({NoRunnersUp(), {MakeConstant(Value::Integer(static_cast<int64_t>(i)))}});
  }
  return helpers;
}

}  // namespace

bool CanFollow(const AggregateCall& call) {
  const AggregateFunction& function = *call.function;
  if (call.distinct) return false;
  if (!function.restate) return function.algebra != AggregateFunction::Algebra::kNone;
  return call.order_by.empty() || function.rounds || !function.depends_on_order;
}

bool FollowsTotals(const op::Aggregate& aggregate) {
  return std::ranges::none_of(aggregate.calls, [](const AggregateCall& call) {
    return call.distinct || call.function->algebra == AggregateFunction::Algebra::kNone;
  });
}

AggregateCall CountOfRows() { return {MakeAggregate("count", {}).function}; }

AggregateCall CountOfValues(const AggregateCall& sum) {
  BoundAggregate count = MakeAggregate("count", sum.arguments);
  return {std::move(count.function), std::move(count.arguments), /*distinct=*/false, sum.filter};
}

AggregateCall ExtremeOf(std::string_view name, const ExprPtr& key) {
  BoundAggregate extreme = MakeAggregate(name, {key});
  return {std::move(extreme.function), std::move(extreme.arguments)};
}

ExprPtr KeyFollowedBy(const op::Aggregate& aggregate, const AggregateCall& extreme) {
  const ExprPtr& argument = extreme.arguments[0];
  const bool is_key = FindExpr(aggregate.keys, *argument) < aggregate.keys.size();
  return is_key && !extreme.filter && HasSeveralForms(argument->type) ? argument : nullptr;
}

std::optional<size_t> FindCall(const op::Aggregate& aggregate, const AggregateCall& call) {
  const auto found = std::ranges::find_if(aggregate.calls, [&](const AggregateCall& each) {
    return each.function->name == call.function->name && each.distinct == call.distinct &&
           SameExprs(each.arguments, call.arguments) && SameOptionalExpr(each.filter, call.filter);
  });
  if (found == aggregate.calls.end()) return std::nullopt;
  return found - aggregate.calls.begin();
}

AggregateCall RunnersUpOf(const AggregateCall& extreme) {
  BoundAggregate band = MakeRunnersUp(EntriesOfValue(extreme.arguments[0], IsMax(extreme)));
  return {std::move(band.function), std::move(band.arguments), /*distinct=*/false, extreme.filter};
}

ExprPtr WinnerAmong(ExprPtr runners_up, const AggregateCall& extreme) {
  const Type type = extreme.function->result_type;
  const auto read = [type, descending = IsMax(extreme)](std::span<const Text> bands) {
    const std::optional<EntriesAround> first = ReadBand(bands[0]);
    return first ? ValueOfEntry(first->before, type, descending) : Value();
  };
  return MakeReading("read " + extreme.function->name, type, {std::move(runners_up)}, read);
}

size_t ExtremeServedBy(const AggregateCall& runners_up) {
  return runners_up.arguments[0]->constant.Get<size_t>();
}

StoredGrouping AsStoredGrouping(const Plan& grouping, const ExprPtr& row_id, ColumnPool& columns) {
  const op::Aggregate& original = *grouping.As<op::Aggregate>();
  const bool restates = std::ranges::all_of(original.calls, CanFollow);
  op::Aggregate aggregate{original.keys};
  PlanColumns outputs(grouping.columns.begin(),
                      grouping.columns.begin() + std::ssize(original.keys));
  std::vector<ExprPtr> results = RefsTo(grouping.columns);
  const auto need = [&](AggregateCall call) {
    if (const auto known = FindCall(aggregate, call)) return outputs[original.keys.size() + *known];
    outputs.push_back(columns.Add(call.function->name, call.function->result_type));
    aggregate.calls.push_back(std::move(call));
    return outputs.back();
  };
  for (size_t i = 0; i < original.calls.size(); ++i) {
    AggregateCall call = original.calls[i];
    if (restates && call.function->restate) {
      const Restatement restated = call.function->restate(call.arguments, row_id);
      std::vector<ExprPtr> parts;
      for (const auto& [function, arguments] : restated.parts) {
        parts.push_back(need({function, arguments, /*distinct=*/false, call.filter}).ref());
      }
      results[original.keys.size() + i] = restated.result(parts);
      continue;
    }
    if (call.function->depends_on_order) call.order_by.push_back({row_id});
    aggregate.calls.push_back(std::move(call));
    outputs.push_back(grouping.columns[original.keys.size() + i]);
  }
  std::ranges::for_each(HelpersOf(aggregate), need);
  return {MakePlan(std::move(aggregate), grouping.inputs, outputs), std::move(results)};
}

}  // namespace freshet
