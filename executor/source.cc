#include "executor/source.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "functions/evaluator.h"
#include "functions/repetition.h"
#include "planner/conditions.h"
#include "types/error.h"

namespace freshet {
namespace {

// In nodes. Each projection that a key passes may double it.
constexpr size_t kLargestLookupKey = 100;

// Rows in memory make about so many morsels, so that threads end together.
constexpr size_t kWantedMorsels = 12;
constexpr size_t kLeastMorselRows = 2 * kBatchRows;
constexpr size_t kMostMorselRows = 16 * kBatchRows;

class MemorySource final : public Source {
 public:
  explicit MemorySource(const std::vector<Batch>& batches) {
    for (const Batch& batch : batches) rows_ += batch.size;
    const size_t morsel_rows =
        rows_ < kLargeRows ? rows_
                           : std::clamp(rows_ / kWantedMorsels, kLeastMorselRows, kMostMorselRows);
    size_t last_rows = morsel_rows;
    for (const Batch& batch : batches) {
      for (size_t begin = 0; begin < batch.size; begin += kBatchRows) {
        if (last_rows >= morsel_rows) {
          morsels_.emplace_back();
          last_rows = 0;
        }
        morsels_.back().push_back(batch.Slice(begin, std::min(kBatchRows, batch.size - begin)));
        last_rows += morsels_.back().back().size;
      }
    }
  }

  size_t morsels() const override { return morsels_.size(); }
  bool is_large() const override { return rows_ >= kLargeRows; }
  Generator<Batch> Read(size_t morsel) override {
    for (Batch& batch : morsels_[morsel]) co_yield std::move(batch);
  }

 private:
  std::vector<std::vector<Batch>> morsels_;
  size_t rows_ = 0;
};

// The distinct values of some of a key's parts.
std::shared_ptr<const KeyTable> PartsOf(const KeyTable& values, const std::vector<size_t>& parts) {
  const Batch all = values.keys();
  std::vector<Vector> columns;
  std::vector<Type> types;
  for (const size_t part : parts) types.push_back(columns.emplace_back(all.columns[part]).type());
  auto fewer = std::make_shared<KeyTable>(types);
  fewer->Insert(columns, HashKeys(columns, all.size));
  return fewer;
}

}  // namespace

std::vector<Selection> SplitByKey(std::span<const Vector> key, size_t rows, size_t buckets) {
  const std::vector<uint64_t> hashes = HashKeys(CanonicalKeys(key), rows);
  std::vector<Selection> parts(buckets);
  for (Selection& part : parts) part.reserve(2 * rows / buckets);
  for (uint32_t row = 0; row < rows; ++row) parts[BucketOf(hashes[row], buckets)].push_back(row);
  return parts;
}

Batch Concatenate(std::vector<Batch> batches, const std::vector<Type>& types,
                  LongStrings long_strings) {
  size_t rows = 0;
  for (const Batch& batch : batches) rows += batch.size;
  if (rows > UINT32_MAX) throw SqlError(SqlState::kLimitExceeded, "too many rows in one operator");
  BatchBuilder all(types, long_strings);
  all.Reserve(rows);
  for (Batch& batch : batches) all.Append(std::exchange(batch, {}));
  return all.View();
}

SourcePtr SourceOf(const std::vector<Batch>& batches) {
  return std::make_unique<MemorySource>(batches);
}

Generator<Batch> InBatches(Batch rows) {
  for (size_t begin = 0; begin < rows.size; begin += kBatchRows) {
    co_yield rows.Slice(begin, std::min(kBatchRows, rows.size - begin));
  }
}

KeyLookups LowerLookups(const KeyLookups& lookups,
                        const std::function<ExprPtr(const ExprPtr&)>& lower) {
  KeyLookups lowered;
  for (const KeyLookup& lookup : lookups) {
    std::vector<ExprPtr> key;
    std::vector<size_t> parts;
    for (size_t part = 0; part < lookup.key.size(); ++part) {
      ExprPtr expr = lower(lookup.key[part]);
      if (!expr || IsLargerThan(*expr, kLargestLookupKey)) continue;
      if (!ReadsColumns(*expr) || VolatilityOf(*expr) != Volatility::kImmutable) continue;
      key.push_back(std::move(expr));
      parts.push_back(part);
    }
    if (key.empty()) continue;
    const bool is_whole = key.size() == lookup.key.size();
    lowered.push_back(
        {std::move(key), is_whole ? lookup.values : PartsOf(*lookup.values, parts), lookup.ranges});
  }
  return lowered;
}

KeyLookups LookupsOver(const KeyLookups& lookups, const Plan& plan) {
  return LowerLookups(lookups, [&](const ExprPtr& e) { return IsOver(*e, plan) ? e : nullptr; });
}

ExprPtr ByPosition(const ExprPtr& expr, const PlanColumns& columns) {
  return Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind != Expr::Kind::kColumn) return nullptr;
    const auto found = std::ranges::find(columns, part->column, &PlanColumn::id);
    FRESHET_CHECK(found != columns.end());
    return MakeColumn(found - columns.begin(), part->type);
  });
}

std::vector<ExprPtr> ByPosition(const std::vector<ExprPtr>& exprs, const PlanColumns& columns) {
  std::vector<ExprPtr> positional;
  positional.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) positional.push_back(ByPosition(expr, columns));
  return positional;
}

Batch EvaluateAll(const std::vector<ExprPtr>& exprs, const Batch& input, EvalContext& context,
                  StringTally* tally) {
  Batch result{.size = input.size};
  result.columns.reserve(exprs.size());
  for (const ExprPtr& expr : exprs)
    result.columns.push_back(Evaluate(*expr, input, context, tally));
  return result;
}

std::vector<Type> TypesOf(const std::vector<ExprPtr>& exprs) {
  std::vector<Type> types;
  types.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) types.push_back(expr->type);
  return types;
}

Batch Beside(Batch left, const Batch& right) {
  left.columns.insert(left.columns.end(), right.columns.begin(), right.columns.end());
  return left;
}

Batch NullRows(const std::vector<Type>& types, size_t count) {
  Batch nulls{.size = count};
  for (const Type type : types) nulls.columns.push_back(Vector::Constant(Value::Null(type), count));
  return nulls;
}

Selection AllRows(size_t count) {
  Selection rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace freshet
