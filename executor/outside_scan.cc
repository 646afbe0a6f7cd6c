// A scan of a table whose rows lie outside the server. The filter above and the keys of joins
// become ranges, by which its reader skips files.

#include <algorithm>

#include "executor/execution.h"
#include "executor/operators.h"
#include "planner/conditions.h"
#include "planner/outside_tables.h"
#include "storage/segment.h"
#include "types/keys.h"
#include "types/vector_builder.h"

namespace freshet {
namespace {

class RangeFinder {
 public:
  explicit RangeFinder(const Plan& scan) : scan_(scan) {}

  void Add(const Expr& condition) {
    if (const auto comparison = AsConstantComparison(condition)) {
      const Value& bound = comparison->constant;
      Add(*comparison->operand, {.least = comparison->op.starts_with('<') ? Value() : bound,
                                 .most = comparison->op.starts_with('>') ? Value() : bound,
                                 .excludes_bounds = !comparison->op.ends_with('=')});
    } else if (condition.IsCallTo("in")) {
      VectorBuilder listed(condition.arguments[0]->type);
      for (const ExprPtr& item : std::span(condition.arguments).subspan(1)) {
        if (!item->constant.is_null()) listed.AppendValue(item->constant);
      }
      AddKeys(*condition.arguments[0], listed.View());
    }
  }

  void Add(const KeyLookup& lookup) {
    for (size_t part = 0; lookup.values && part < lookup.key.size(); ++part) {
      AddKeys(*lookup.key[part], lookup.values->keys().columns[part]);
    }
  }

  const std::vector<ValueRange>& ranges() const { return ranges_; }

 private:
  void AddKeys(const Expr& operand, const Vector& keys) {
    if (keys.size() == 0) return;
    const ColumnStats stats = Summarize(keys);
    if (!stats.min.is_null())
      Add(operand, {.least = stats.min, .most = stats.max, .includes_null = stats.null_count > 0});
  }

  void Add(const Expr& operand, ValueRange range) {
    if (operand.kind != Expr::Kind::kColumn || !CanonicalKeysKeepOrder(operand.type)) return;
    range.column = scan_.As<op::Scan>()->stored[scan_.PositionOf(operand.column)].id;
    ranges_.push_back(std::move(range));
  }

  const Plan& scan_;
  std::vector<ValueRange> ranges_;
};

class OutsideSource final : public Source {
 public:
  OutsideSource(std::vector<Split> splits, Execution& execution)
      : splits_(std::move(splits)), execution_(execution) {}

  size_t morsels() const override { return splits_.size(); }
  bool is_large() const override { return splits_.size() > 1; }

  Generator<Batch> Read(size_t morsel) override {
    const Split split = std::move(splits_[morsel]);
    Generator<Batch> batches = split.read();
    while (std::optional<Batch> batch = batches.Next()) {
      execution_.context().CheckCanceled();
      execution_.scanned_rows() += static_cast<int64_t>(batch->size);
      if (batch->size > 0) co_yield std::move(*batch);
    }
  }

 private:
  std::vector<Split> splits_;
  Execution& execution_;
};

}  // namespace

SourcePtr OpenOutside(const op::Scan& scan, const Opening& opening) {
  const auto has_no_keys = [](const KeyLookup& each) {
    return each.values && each.values->size() == 0;
  };
  if (std::ranges::any_of(opening.lookups, has_no_keys)) return SourceOf({});
  RangeFinder finder(*opening.plan);
  for (const ExprPtr& condition : opening.conditions) finder.Add(*condition);
  for (const KeyLookup& lookup : opening.lookups) finder.Add(lookup);
  Execution& execution = opening.execution;
  return std::make_unique<OutsideSource>(
      scan.outside->Open(scan.table, scan.rows, scan.stored, finder.ranges(),
                         execution.transaction(), execution.context()),
      execution);
}

}  // namespace freshet
