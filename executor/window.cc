// Rows are scattered by partition key. Each bucket is then a morsel, which is grouped, sorted and
// computed by the thread that reads it.
#include <algorithm>
#include <utility>

#include "executor/grouped_rows.h"
#include "executor/long_window.h"
#include "executor/operators.h"
#include "executor/rank_winnow.h"
#include "executor/spill.h"
#include "executor/window_frames.h"
#include "functions/evaluator.h"
#include "planner/expr_traits.h"
#include "types/sort_by_runs.h"

namespace freshet {
namespace {

class Window {
 public:
  // The buckets' columns are the partition keys, the order's keys, and then the input's.
  Window(op::Window window, EvalContext& context, bool has_sorted_rows = false)
      : window_(std::move(window)), context_(context), has_sorted_rows_(has_sorted_rows) {
    for (const SortKey& key : window_.order_by) orders_.push_back(key.order);
  }

  Batch operator()(const Batch& bucket, MemoryBudget::Account& /*memory*/) const {
    if (bucket.size == 0 || window_.rank_bound == 0) return {};
    const SortedPartitions sorted = Sort(bucket);
    Batch result = sorted.rows;
    for (const WindowCall& call : window_.calls) {
      result.columns.push_back(Compute(call, sorted, result));
    }
    if (!window_.rank_bound) return result;
    Selection within = AllRows(result.size);
    const Vector& ranks = result.columns.back();
    std::erase_if(within, [&](uint32_t row) { return ranks.GetWide(row) > *window_.rank_bound; });
    return result.Select(std::move(within));
  }

 private:
  SortedPartitions Sort(const Batch& bucket) const {
    const std::span<const Vector> columns(bucket.columns);
    const auto order_keys = columns.subspan(window_.partition_by.size(), orders_.size());
    const RowComparator comparator(order_keys, orders_);
    const Batch input{{order_keys.end(), columns.end()}, bucket.size};
    const RowComparator total = TotalOrder(order_keys, input);
    GroupedRows grouped({CanonicalKeys(columns.first(window_.partition_by.size())), bucket.size},
                        AllRows(bucket.size));
    SortedPartitions sorted;
    Selection order;
    if (!window_.rank_bound) {
      order.reserve(bucket.size);
      sorted.partitions.reserve(bucket.size);
      sorted.peers.reserve(bucket.size);
    }
    for (uint32_t group = 0; group < grouped.groups(); ++group) {
      if (group % kBatchRows == 0) context_.CheckCanceled();
      const std::span<uint32_t> rows = SortPartition(grouped.RowsOf(group), total);
      const auto begin = static_cast<uint32_t>(order.size());
      order.insert(order.end(), rows.begin(), rows.end());
      const auto end = static_cast<uint32_t>(order.size());
      sorted.partitions.resize(end, {begin, end});
      for (uint32_t first = begin, next = begin; first < end; first = next) {
        do {
          ++next;
        } while (next < end && comparator.Compare(order[first], order[next]) == 0);
        while (sorted.peers.size() < next) sorted.peers.push_back({first, next});
      }
    }
    if (!orders_.empty()) {
      sorted.first_key = order_keys[0].Gather(order);
      sorted.first_order = orders_[0];
    }
    sorted.rows = input.Select(std::move(order));
    return sorted;
  }

  RowComparator TotalOrder(std::span<const Vector> order_keys, const Batch& input) const {
    if (!window_.tie_break) return {order_keys, orders_};
    std::vector<Vector> keys(order_keys.begin(), order_keys.end());
    std::vector<SortOrder> orders = orders_;
    keys.push_back(Evaluate(*window_.tie_break, input, context_));
    orders.emplace_back();
    return {keys, orders};
  }

  // Returns the rows that are needed, in order.
  std::span<uint32_t> SortPartition(std::span<uint32_t> rows,
                                    const RowComparator& comparator) const {
    if (has_sorted_rows_) return rows;
    const auto less = [&](uint32_t a, uint32_t b) { return comparator.Less(a, b); };
    const bool is_cut = window_.rank_bound && *window_.rank_bound < std::ssize(rows) &&
                        window_.calls[0].function->name == "row_number";
    if (!is_cut) {
      SortByRuns(rows, less);
      return rows;
    }
    std::ranges::partial_sort(rows, rows.begin() + *window_.rank_bound, less);
    return rows.first(*window_.rank_bound);
  }

  // `rows` has the results of the earlier calls too.
  Vector Compute(const WindowCall& call, const SortedPartitions& sorted, const Batch& rows) const {
    std::vector<Vector> arguments = EvaluateAll(call.arguments, rows, context_).columns;
    for (Vector& argument : arguments) argument = argument.Flatten();
    std::vector<RowRange> frames;
    if (call.function->uses_frame) frames = ComputeFrames(call.frame, sorted, context_);
    return call.function->compute({sorted.rows.size, arguments, sorted.partitions, sorted.peers,
                                   frames, call.ignore_nulls, context_});
  }

  op::Window window_;
  EvalContext& context_;
  bool has_sorted_rows_;
  std::vector<SortOrder> orders_;
};

SourcePtr OpenOnePartition(const op::Window& window, Source& rows, const std::vector<Type>& types,
                           Execution& execution) {
  const auto compute = [&execution](const op::Window& part, const Batch& sorted) {
    return Window(part, execution.context(), /*has_sorted_rows=*/true)(sorted, execution.memory());
  };
  const auto spilled = std::make_shared<LongWindow>(window, types, compute, execution);
  const auto spill = [&](const Batch& batch, size_t worker) { spilled->Add(batch, worker); };
  std::optional<std::vector<Batch>> held = HoldOrSpill(rows, spill, execution);
  if (!held) return spilled->Open();
  return OneMorsel([all = Concatenate(std::move(*held), types), window, &execution]() mutable {
    return InBatches(
        Window(window, execution.context())(std::exchange(all, {}), execution.memory()));
  });
}

// Takes in the calls of the windows just beneath that have the same order, so that the rows are
// sorted once. Returns the input of the lowest.
PlanPtr AbsorbLikeWindows(op::Window& window, PlanPtr input) {
  if (window.partition_by.empty() || window.rank_bound) return input;
  while (const auto* lower = input->As<op::Window>()) {
    if (lower->rank_bound || !SameExprs(lower->partition_by, window.partition_by) ||
        !SameSortKeys(lower->order_by, window.order_by) ||
        !SameOptionalExpr(lower->tie_break, window.tie_break)) {
      break;
    }
    window.calls.insert(window.calls.begin(), lower->calls.begin(), lower->calls.end());
    input = input->inputs[0];
  }
  return input;
}

}  // namespace

SourcePtr OpenOperator(const op::Window& top, const Opening& opening) {
  op::Window window = top;
  const PlanPtr input = AbsorbLikeWindows(window, opening.input());
  // A partition is wanted whole or not at all.
  const KeyLookups lookups = LowerLookups(opening.lookups, [&](const ExprPtr& part) {
    const auto is_it = [&](const ExprPtr& key) { return SameExpr(*key, *part); };
    return std::ranges::any_of(window.partition_by, is_it) ? part : nullptr;
  });
  const PlanColumns& columns = input->columns;
  std::vector<ExprPtr> exprs = window.partition_by;
  for (const SortKey& key : window.order_by) exprs.push_back(key.expr);
  std::ranges::copy(RefsTo(columns), std::back_inserter(exprs));

  Execution& execution = opening.execution;
  SourcePtr rows = Projected(execution.Open(input, lookups), ByPosition(exprs, columns), execution);
  rows = WinnowByRank(std::move(rows), TypesOf(exprs), window, execution);
  const auto positional = std::get<op::Window>(MapExprs(
      window, [&](const ExprPtr& expr) { return ByPosition(expr, opening.plan->columns); }));
  if (LongWindow::Suits(positional)) {
    return OpenOnePartition(positional, *rows, TypesOf(exprs), execution);
  }
  return ForEachBucket(*rows, TypesOf(exprs), window.partition_by.size(),
                       Window(positional, execution.context()), execution);
}

}  // namespace freshet
