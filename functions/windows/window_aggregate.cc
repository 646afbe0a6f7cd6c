// Any aggregate over each row's frame. A frame that only grows at its end adds the new rows to the
// running state. Any other starts afresh; if it is long, it merges the states of whole blocks of
// rows, and of blocks of blocks, so that a sliding frame costs the logarithm of its length.
#include <algorithm>
#include <numeric>
#include <utility>

#include "functions/aggregate.h"
#include "functions/digest.h"
#include "functions/eval_context.h"
#include "functions/evaluator.h"
#include "functions/operators.h"
#include "functions/window.h"
#include "types/key_table.h"
#include "types/keys.h"
#include "types/strings.h"
#include "types/vector_builder.h"

namespace freshet {
namespace {

constexpr uint32_t kBlockSize = 16;

Selection Numbers(RowRange range) {
  Selection numbers(range.end - range.begin);
  std::iota(numbers.begin(), numbers.end(), range.begin);
  return numbers;
}

Selection BlocksOf(Selection numbers) {
  for (uint32_t& number : numbers) number /= kBlockSize;
  return numbers;
}

class FrameAggregator {
 public:
  // With `has_filter`, the input's last argument is the filter.
  FrameAggregator(const AggregateFunction& function, const WindowInput& input, bool distinct,
                  bool has_filter)
      : function_(function),
        input_(input),
        arguments_(input.arguments.first(input.arguments.size() - (has_filter ? 1 : 0))),
        filter_(has_filter ? &input.arguments.back() : nullptr) {
    if (distinct && !arguments_.empty()) NumberDistinctValues();
  }

  Vector Run() {
    VectorBuilder results(function_.result_type);
    MemoryClaim claim(input_.context);
    Selection result_of_row(input_.rows);
    for (size_t row = 0; row < input_.rows; ++row) {
      RowRange frame = input_.frames[row];
      frame.end = std::max(frame.begin, frame.end);
      if (row == 0 || frame.begin != covered_.begin || frame.end != covered_.end) {
        input_.context.CheckCanceled();
        MoveTo(frame);
        results.Append(state_->Results(0, 1));
        claim.Cover(results.copied_bytes());
      }
      result_of_row[row] = results.size() - 1;
    }
    Vector of_rows = results.View().Gather(result_of_row);
    claim.HandTo(of_rows);
    return of_rows;
  }

 private:
  void NumberDistinctValues() {
    const std::vector<Vector> keys = CanonicalKeys(arguments_);
    std::vector<Type> types;
    for (const Vector& key : keys) types.push_back(key.type());
    value_of_row_ = KeyTable(types).Insert(keys, HashKeys(keys, input_.rows));
    last_start_with_value_.resize(input_.rows);
  }

  std::unique_ptr<Accumulator> Create(size_t groups) const {
    std::unique_ptr<Accumulator> accumulator = function_.create();
    accumulator->CountAgainst(input_.context);
    accumulator->Resize(groups);
    return accumulator;
  }

  void MoveTo(RowRange frame) {
    if (state_ && frame.begin == covered_.begin && frame.end >= covered_.end) {
      AddUnits(0, {covered_.end, frame.end});
    } else {
      state_ = Create(1);
      ++starts_;
      // A frame that starts with its partition is not sliding yet, and may never.
      const bool slides =
          frame.begin < frame.end && input_.partitions[frame.begin].begin != frame.begin;
      if (slides && value_of_row_.empty()) {
        AddByBlocks(0, frame);
      } else {
        AddUnits(0, frame);
      }
    }
    covered_ = frame;
  }

  // The units of level 0 are rows, and those of each further level are blocks of the one below.
  void AddByBlocks(size_t level, RowRange units) {
    if (units.end - units.begin < kLongFrameRows) return AddUnits(level, units);
    const RowRange blocks{(units.begin + kBlockSize - 1) / kBlockSize, units.end / kBlockSize};
    if (levels_.size() == level) BuildNextLevel();
    AddUnits(level, {units.begin, blocks.begin * kBlockSize});
    AddByBlocks(level + 1, blocks);
    AddUnits(level, {blocks.end * kBlockSize, units.end});
  }

  void AddUnits(size_t level, RowRange units) {
    if (level > 0) {
      return state_->Merge(*levels_[level - 1], Numbers(units),
                           Selection(units.end - units.begin, 0));
    }
    if (filter_ == nullptr && value_of_row_.empty()) {
      const size_t count = units.end - units.begin;
      zeros_.resize(count);
      slices_.clear();
      for (const Vector& argument : arguments_)
        slices_.push_back(argument.Slice(units.begin, count));
      return state_->Update(zeros_, slices_);
    }
    Selection rows = CountedRows(units);
    const Selection groups(rows.size(), 0);
    state_->Update(groups, ArgumentsOf(std::move(rows)));
  }

  void BuildNextLevel() {
    uint32_t units_below = input_.rows;
    for (size_t level = 0; level < levels_.size(); ++level) units_below /= kBlockSize;
    std::unique_ptr<Accumulator> blocks = Create(units_below / kBlockSize + 1);
    if (levels_.empty()) {
      const Selection rows = CountedRows({0, units_below});
      blocks->Update(BlocksOf(rows), ArgumentsOf(rows));
    } else {
      const Selection units = Numbers({0, units_below});
      blocks->Merge(*levels_.back(), units, BlocksOf(units));
    }
    levels_.push_back(std::move(blocks));
  }

  // Those that pass the filter and, for DISTINCT, have a value that the state has not seen.
  Selection CountedRows(RowRange range) {
    Selection rows = Numbers(range);
    std::erase_if(rows, [&](uint32_t row) {
      if (filter_ != nullptr && (filter_->IsNull(row) || !filter_->Get<bool>(row))) return true;
      if (value_of_row_.empty()) return false;
      return std::exchange(last_start_with_value_[value_of_row_[row]], starts_) == starts_;
    });
    return rows;
  }

  std::vector<Vector> ArgumentsOf(Selection rows) const {
    return Batch{{arguments_.begin(), arguments_.end()}, input_.rows}
        .Select(std::move(rows))
        .columns;
  }

  const AggregateFunction& function_;
  const WindowInput& input_;
  std::span<const Vector> arguments_;
  const Vector* filter_;

  std::unique_ptr<Accumulator> state_;  // Of one group: the rows of `covered_`.
  RowRange covered_;
  uint32_t starts_ = 0;                               // How often the state has started afresh.
  std::vector<std::unique_ptr<Accumulator>> levels_;  // From level 1, built when first needed.
  // What AddUnits() hands the state, kept so that no row allocates them.
  Selection zeros_;
  std::vector<Vector> slices_;
  // For DISTINCT only.
  Selection value_of_row_;
  Selection last_start_with_value_;
};

WindowFunction::Resumes HowItResumes(const AggregateFunction& function, bool has_filter) {
  using Algebra = AggregateFunction::Algebra;
  if (function.algebra == Algebra::kCount) return WindowFunction::Resumes::kByCounting;
  const bool folds = function.name == "sum" || function.algebra == Algebra::kMin ||
                     function.algebra == Algebra::kMax;
  return folds && !has_filter ? WindowFunction::Resumes::kByFolding
                              : WindowFunction::Resumes::kNever;
}

// Computes the exact parts of an aggregate that rounds over each frame, and the result from them.
Vector ComputeRestated(const AggregateFunction& function, const WindowInput& input,
                       bool has_filter) {
  const Batch rows{{input.arguments.begin(), input.arguments.end()}, input.rows};
  std::vector<ExprPtr> arguments;
  for (size_t i = 0; i + (has_filter ? 1 : 0) < rows.columns.size(); ++i) {
    arguments.push_back(MakeColumn(i, rows.columns[i].type()));
  }
  const Restatement restated = function.restate(arguments, nullptr);
  Batch parts{.size = input.rows};
  std::vector<ExprPtr> references;
  for (const BoundAggregate& part : restated.parts) {
    std::vector<Vector> values;
    for (const ExprPtr& argument : part.arguments) {
      values.push_back(Evaluate(*argument, rows, input.context).Flatten());
    }
    if (has_filter) values.push_back(rows.columns.back());
    WindowInput own = input;
    own.arguments = values;
    references.push_back(MakeColumn(parts.columns.size(), part.function->result_type));
    parts.columns.push_back(FrameAggregator(*part.function, own, false, has_filter).Run());
  }
  return Evaluate(*restated.result(references), parts, input.context);
}

}  // namespace

BoundWindow MakeWindowAggregate(BoundAggregate aggregate, bool distinct, ExprPtr filter) {
  const bool has_filter = filter != nullptr;
  if (has_filter) aggregate.arguments.push_back(MakeCast(std::move(filter), TypeId::kBoolean));
  WindowFunction function{
      .name = Concat(aggregate.function->name, distinct ? " distinct" : "",
                     has_filter ? " filtered" : ""),
      .result_type = aggregate.function->result_type,
      .uses_frame = true,
      .picks_among_forms = aggregate.function->picks_among_forms,
      .compute =
          [=, function = aggregate.function](const WindowInput& input) {
            return FrameAggregator(*function, input, distinct, has_filter).Run();
          },
  };
  if (!distinct) function.resumes = HowItResumes(*aggregate.function, has_filter);
  if (!distinct && aggregate.function->rounds) {
    WindowFunction exact = function;
    exact.name += " exactly";
    exact.compute = [=, rounding = aggregate.function](const WindowInput& input) {
      return ComputeRestated(*rounding, input, has_filter);
    };
    function.exact = std::make_shared<const WindowFunction>(std::move(exact));
  }
  return {std::make_shared<const WindowFunction>(std::move(function)),
          std::move(aggregate.arguments)};
}

}  // namespace freshet
