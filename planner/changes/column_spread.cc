#include "planner/changes/column_spread.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "storage/transaction.h"
#include "types/ordinals.h"

namespace freshet {

std::optional<ColumnSpread> ColumnSpread::Of(const PlanPtr& plan, const Expr& value,
                                             const Transaction& transaction) {
  if (value.kind != Expr::Kind::kColumn) return std::nullopt;
  const size_t position = plan->PositionOf(value.column);
  if (const auto* scan = plan->As<op::Scan>()) {
    if (scan->outside != nullptr) return std::nullopt;
    return ColumnSpread(*scan, scan->stored[position], transaction);
  }
  if (const auto* project = plan->As<op::Project>()) {
    return Of(plan->inputs[0], *project->exprs[position], transaction);
  }
  for (const PlanPtr& input : plan->inputs) {
    if (plan->As<op::UnionAll>() != nullptr) {
      return Of(input, *input->columns[position].ref(), transaction);
    }
    if (input->HasColumn(value.column)) return Of(input, value, transaction);
  }
  return std::nullopt;
}

ColumnSpread::ColumnSpread(const op::Scan& scan, const StoredColumn& column,
                           const Transaction& transaction) {
  std::map<long double, long double> steps;  // Where the rows for each ordinal change, and by what.
  for (const PartitionScan& partition : transaction.Scan(scan.table, scan.rows)) {
    const Segment& segment = *partition.partition().segment;
    const ColumnStats* known = segment.StatsOf(column.id);
    const ColumnStats stats =
        known != nullptr ? *known : Summarize(segment.Open(column)->Read(0, segment.rows()));
    if (stats.min.is_null()) continue;
    const long double begin = OrdinalOf(stats.min);
    const long double end = OrdinalOf(stats.max) + 1;
    const long double density = partition.MostRows() / std::max(end - begin, 1.0L);
    steps[begin] += density;
    steps[end] -= density;
  }
  long double density = 0;
  for (const auto& [ordinal, step] : steps) {
    const Knot last = knots_.empty() ? Knot{ordinal} : knots_.back();
    knots_.push_back(
        {ordinal, last.rows_below + std::max(density, 0.0L) * (ordinal - last.ordinal)});
    density += step;
  }
}

long double ColumnSpread::Along(long double Knot::*known, long double value,
                                long double Knot::*wanted) const {
  const auto next = std::ranges::upper_bound(knots_, value, {}, known);
  if (next == knots_.begin()) return knots_.front().*wanted;
  if (next == knots_.end()) return knots_.back().*wanted;
  const Knot& a = *(next - 1);
  const Knot& b = *next;
  return std::lerp(a.*wanted, b.*wanted, (value - a.*known) / (b.*known - a.*known));
}

int64_t ColumnSpread::Move(int64_t from, double rows) const {
  const bool rises = rows > 0;
  const int64_t end = rises ? INT64_MAX : INT64_MIN;
  if (knots_.empty() || from == end) return end;
  const long double edge = static_cast<long double>(from) + (rises ? 1 : 0);
  const long double goal = Along(&Knot::ordinal, edge, &Knot::rows_below) + rows;
  if (goal <= 0 || goal >= knots_.back().rows_below) return end;
  const auto ordinal = static_cast<int64_t>(std::clamp<Int128>(
      static_cast<Int128>(std::floor(Along(&Knot::rows_below, goal, &Knot::ordinal))),
      kLeastOrdinal, kMostOrdinal));
  return rises ? std::max(ordinal, from + 1) : std::min(ordinal, from - 1);
}

}  // namespace freshet
