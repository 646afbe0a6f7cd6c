#include "planner/decorrelation/pull_up.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

// Moves the correlated conjuncts to `pulled`, and gives the rest.
ExprPtr SplitCondition(const ExprPtr& condition, const Correlation& correlation, PulledUp& pulled) {
  std::vector<ExprPtr> staying;
  for (ExprPtr& conjunct : Conjuncts(condition)) {
    (correlation.Reads(*conjunct) ? pulled.conditions : staying).push_back(std::move(conjunct));
  }
  return MakeAnd(std::move(staying));
}

PulledUp ThroughProject(const Plan& plan, PulledUp input) {
  op::Project project = *plan.As<op::Project>();
  PlanColumns columns = plan.columns;
  for (const ExprPtr& condition : input.conditions) {
    ForEachColumn(*condition, [&](ColumnId id) {
      if (!input.plan->HasColumn(id) || std::ranges::count(columns, id, &PlanColumn::id) > 0) {
        return;
      }
      columns.push_back(input.plan->columns[input.plan->PositionOf(id)]);
      project.exprs.push_back(columns.back().ref());
    });
  }
  return {MakePlan(std::move(project), {input.plan}, columns), std::move(input.conditions)};
}

std::optional<PulledUp> ThroughInnerJoin(const Plan& plan, PulledUp left, Correlation& correlation,
                                         ColumnPool& pool) {
  const std::optional<PulledUp> right = PullUpCorrelation(plan.inputs[1], correlation, pool);
  if (!right) return std::nullopt;
  left.conditions.insert(left.conditions.end(), right->conditions.begin(), right->conditions.end());
  const ExprPtr condition = SplitCondition(plan.As<op::Join>()->condition, correlation, left);
  left.plan = MakeJoin(JoinKind::kInner, left.plan, right->plan, condition);
  return left;
}

// For an equality between the input's columns and outer ones, the side that reads the input.
std::optional<size_t> InnerSideOfEquality(const Expr& condition, const Plan& input,
                                          const Correlation& correlation) {
  if (!condition.IsCallTo("=") && !condition.IsCallTo("<=>")) return std::nullopt;
  for (const size_t side : {0, 1}) {
    if (!correlation.Reads(*condition.arguments[side]) &&
        !ReadsColumnOf(*condition.arguments[1 - side], input)) {
      return side;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<PulledUp> PullUpCorrelation(const PlanPtr& plan, Correlation& correlation,
                                          ColumnPool& pool) {
  if (!correlation.Reads(plan)) return PulledUp{plan};
  if (const auto* aggregate = plan->As<op::Aggregate>()) {
    if (aggregate->keys.empty()) return std::nullopt;
    return PullUpThroughAggregate(*plan, correlation, pool);
  }
  const auto* filter = plan->As<op::Filter>();
  const auto* join = plan->As<op::Join>();
  const bool is_inner_join = join != nullptr && join->kind == JoinKind::kInner;
  const bool treats_rows_alone =
      plan->As<op::Project>() != nullptr || plan->As<op::Sort>() != nullptr ||
      plan->As<op::TableCall>() != nullptr ||
      (join != nullptr && join->kind != JoinKind::kFull && !correlation.Reads(plan->inputs[1]));
  if (filter == nullptr && !is_inner_join &&
      (!treats_rows_alone || correlation.OperatorReads(*plan))) {
    return std::nullopt;
  }

  std::optional<PulledUp> input = PullUpCorrelation(plan->inputs[0], correlation, pool);
  if (!input) return std::nullopt;
  if (is_inner_join) return ThroughInnerJoin(*plan, std::move(*input), correlation, pool);
  if (plan->As<op::Project>() != nullptr) return ThroughProject(*plan, std::move(*input));
  if (filter != nullptr) {
    const ExprPtr condition = SplitCondition(filter->condition, correlation, *input);
    input->plan = MakeFilter(input->plan, condition);
  } else {
    std::vector<PlanPtr> inputs = plan->inputs;
    inputs[0] = input->plan;
    input->plan = WithInputs(*plan, std::move(inputs));
  }
  return input;
}

std::optional<PulledUp> PullUpThroughAggregate(const Plan& plan, Correlation& correlation,
                                               ColumnPool& pool) {
  if (correlation.OperatorReads(plan)) return std::nullopt;
  std::optional<PulledUp> input = PullUpCorrelation(plan.inputs[0], correlation, pool);
  if (!input) return std::nullopt;
  op::Aggregate aggregate = *plan.As<op::Aggregate>();
  PlanColumns columns = plan.columns;
  for (ExprPtr& condition : input->conditions) {
    if (!ReadsColumnOf(*condition, *input->plan)) continue;
    // An equality picks one value of its inner side, so grouping by that side splits no group.
    const std::optional<size_t> side = InnerSideOfEquality(*condition, *input->plan, correlation);
    if (!side) return std::nullopt;
    std::vector<ExprPtr> arguments = condition->arguments;
    const ExprPtr inner = arguments[*side];
    const bool is_column = inner->kind == Expr::Kind::kColumn;
    const PlanColumn key = pool.Add(is_column ? pool.NameOf(inner->column) : "key", inner->type);
    aggregate.keys.insert(aggregate.keys.begin(), inner);
    columns.insert(columns.begin(), key);
    arguments[*side] = key.ref();
    condition = WithArguments(condition, std::move(arguments));
  }
  input->plan = MakePlan(std::move(aggregate), {input->plan}, columns);
  return input;
}

}  // namespace freshet
