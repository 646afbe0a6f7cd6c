#include "planner/optimizer/estimator.h"

#include <algorithm>
#include <cmath>

#include "planner/conditions.h"
#include "planner/outside_tables.h"
#include "planner/ranges.h"
#include "storage/transaction.h"

namespace freshet {
namespace {

constexpr double kUnknownShare = 0.3;
constexpr double kRecursionGrowth = 10;

}  // namespace

double CombineSelectivities(std::vector<double> shares) {
  std::ranges::sort(shares);
  double combined = 1;
  double weight = 1;
  for (const double share : shares) {
    combined *= std::pow(share, weight);
    weight /= 2;
  }
  return combined;
}

double Estimator::Rows(const PlanPtr& plan) {
  if (const auto known = rows_.find(plan); known != rows_.end()) return known->second;
  const double rows = std::min(ComputeRows(plan), 1e30);
  return rows_[plan] = rows;
}

double Estimator::ComputeRows(const PlanPtr& plan) {
  const auto input = [&] { return Rows(plan->inputs[0]); };
  const auto all_inputs = [&] {
    double total = 0;
    for (const PlanPtr& each : plan->inputs) total += Rows(each);
    return total;
  };
  const Overloaded rules{
      [&](const op::Scan& scan) {
        size_t rows = 0;
        const RowSet wanted = slots_ != nullptr ? slots_->Fill(scan.rows) : scan.rows;
        if (scan.outside != nullptr) {
          return static_cast<double>(scan.outside->EstimateRows(scan.table, wanted, transaction_));
        }
        for (const auto& part : transaction_.Scan(scan.table, wanted)) rows += part.MostRows();
        return static_cast<double>(rows);
      },
      [&](const op::Values& values) { return static_cast<double>(values.rows.size()); },
      [&](const op::Rows& rows) {
        size_t total = 0;
        for (const Batch& batch : *rows.batches) total += batch.size;
        return static_cast<double>(total);
      },
      [&](const op::Filter& filter) {
        return input() * Selectivity(*filter.condition, plan->inputs);
      },
      [&](const op::Join& join) { return JoinRows(*plan, join); },
      [&](const op::Aggregate& aggregate) {
        double groups = 1;
        for (const ExprPtr& key : aggregate.keys) groups *= Distinct(plan->inputs[0], *key);
        return aggregate.keys.empty() ? 1 : std::min(groups, input());
      },
      [&](const op::Limit& limit) {
        return limit.count ? std::min(input(), static_cast<double>(*limit.count)) : input();
      },
      [&](const op::TableCall& call) { return input() * call.call.function->estimated_rows; },
      [&](const op::Recursion&) { return input() * kRecursionGrowth; },
      [&](const op::WorkTable&) { return kRecursionGrowth; },
      [&](const auto&) { return all_inputs(); },
  };
  return std::visit(rules, plan->op);
}

double Estimator::JoinRows(const Plan& plan, const op::Join& join) {
  const double left = Rows(plan.inputs[0]);
  if (join.kind == JoinKind::kMark || join.kind == JoinKind::kAnti || join.nearest) return left;
  const double right = Rows(plan.inputs[1]);
  const double pairs = left * right * Selectivity(*join.condition, plan.inputs);
  if (join.kind == JoinKind::kSemi) return std::min(left, pairs);
  if (join.kind == JoinKind::kLeft) return std::max(left, pairs);
  return join.kind == JoinKind::kFull ? std::max(left + right, pairs) : pairs;
}

double Estimator::Selectivity(const Expr& condition, const std::vector<PlanPtr>& inputs) {
  const std::vector<ExprPtr>& operands = condition.arguments;
  if (condition.kind == Expr::Kind::kConstant) {
    return condition.constant == Value::Boolean(true) ? 1 : 0;
  }
  if (condition.kind == Expr::Kind::kAnd || condition.kind == Expr::Kind::kOr) {
    std::vector<double> shares;
    double sum = 0;
    for (const ExprPtr& operand : operands) {
      sum += shares.emplace_back(Selectivity(*operand, inputs));
    }
    return condition.kind == Expr::Kind::kOr ? std::min(sum, 1.0) : CombineSelectivities(shares);
  }
  if (condition.IsCallTo("=") || condition.IsCallTo("<=>")) {
    return 1 / std::max(Distinct(inputs, *operands[0]), Distinct(inputs, *operands[1]));
  }
  if (condition.IsCallTo("in")) {
    return std::min(1.0, static_cast<double>(operands.size() - 1) / Distinct(inputs, *operands[0]));
  }
  if (const auto ranges = RangesTestedBy(condition)) return ExpectedShare(*ranges);
  if (condition.IsCallTo("not")) return std::max(0.1, 1 - Selectivity(*operands[0], inputs));
  return condition.IsCallTo("<>") ? 1 - kUnknownShare / 3 : kUnknownShare;
}

double Estimator::Distinct(const PlanPtr& plan, const Expr& expr) {
  return Distinct(std::vector{plan}, expr);
}

double Estimator::Distinct(const std::vector<PlanPtr>& inputs, const Expr& expr) {
  double most = 1;
  ForEachColumn(expr, [&](ColumnId column) {
    for (const PlanPtr& input : inputs) {
      if (input->HasColumn(column)) most = std::max(most, ColumnDistinct(input, column));
    }
  });
  return most;
}

// Filters are ignored on purpose: a key that survives one still comes from the whole domain.
double Estimator::ColumnDistinct(const PlanPtr& plan, ColumnId column) {
  const size_t position = plan->PositionOf(column);
  if (const auto* scan = plan->As<op::Scan>(); scan != nullptr && scan->outside == nullptr) {
    return transaction_.store().distinct_counts().Estimate(scan->table, scan->stored[position],
                                                           transaction_.Scan(scan->table, {}));
  }
  if (plan->As<op::UnionAll>() != nullptr) {
    // The largest input stands for all. A column that is a key there is taken for one throughout.
    const PlanPtr& largest = *std::ranges::max_element(
        plan->inputs, {}, [this](const PlanPtr& each) { return Rows(each); });
    const double distinct = ColumnDistinct(largest, largest->columns[position].id);
    if (2 * distinct >= Rows(largest)) return std::max({1.0, distinct, Rows(plan)});
    return std::max(distinct, static_cast<double>(plan->inputs.size()));
  }
  ExprPtr source;
  if (const auto* project = plan->As<op::Project>()) source = project->exprs[position];
  const auto* aggregate = plan->As<op::Aggregate>();
  if (aggregate != nullptr && position < aggregate->keys.size()) source = aggregate->keys[position];
  if (source) {
    // One column stands for the expression, or a chain of projections would cost exponentially.
    std::optional<ColumnId> first;
    ForEachColumn(*source, [&](ColumnId read) { first = first.value_or(read); });
    return first ? ColumnDistinct(plan->inputs[0], *first) : 1;
  }
  for (const PlanPtr& input : plan->inputs) {
    if (input->HasColumn(column)) return ColumnDistinct(input, column);
  }
  return std::max(1.0, Rows(plan));
}

}  // namespace freshet
