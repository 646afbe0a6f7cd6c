// COUNT, SUM and AVG.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "functions/aggregates/exact_sums.h"
#include "functions/aggregates/extremes.h"
#include "functions/aggregates/group_loop.h"
#include "functions/aggregates/state_accumulator.h"
#include "functions/arguments.h"
#include "functions/arithmetic.h"
#include "functions/digest.h"
#include "functions/families.h"
#include "functions/operators.h"
#include "functions/vectorize.h"
#include "types/interval.h"

namespace freshet {
namespace {

using Algebra = AggregateFunction::Algebra;

constexpr Type kCountType = Type::Integer(18);

// Where a batch has few groups, neighbouring rows would wait for each other's additions. So each
// group gets several partial totals, and the rows take turns.
class PartialTotals {
 public:
  static bool Suit(size_t groups, size_t rows) {
    return groups <= kMostGroups && rows >= kLanes * kMostGroups && rows <= kBatchRows;
  }

  // The totals wrap around.
  template <typename ValueOfRow>
  PartialTotals(std::span<const uint32_t> groups, ValueOfRow value_of) {
    size_t row = 0;
    for (; row + kLanes <= groups.size(); row += kLanes) {
#pragma GCC unroll 4
      for (size_t lane = 0; lane < kLanes; ++lane) {
        totals_[groups[row + lane]][lane] += value_of(row + lane);
      }
    }
    for (; row < groups.size(); ++row) totals_[groups[row]][0] += value_of(row);
  }

  uint64_t Of(size_t group) const {
    return std::accumulate(totals_[group].begin(), totals_[group].end(), uint64_t{0});
  }

 private:
  static constexpr size_t kMostGroups = 32;
  static constexpr size_t kLanes = 4;

  std::array<std::array<uint64_t, kLanes>, kMostGroups> totals_{};
};

// Counts the rows in which no argument is NULL.
class CountAccumulator final : public Accumulator {
 public:
  void Resize(size_t groups) override { counts_.resize(groups); }

  void Update(std::span<const uint32_t> groups, std::span<const Vector> arguments) override {
    int64_t* counts = counts_.data();
    if (std::ranges::none_of(arguments, &Vector::nulls)) {
      if (counts_.size() == 1) {
        counts[0] += std::ssize(groups);
        return;
      }
      if (PartialTotals::Suit(counts_.size(), groups.size())) {
        const PartialTotals rows(groups, [](size_t /*row*/) { return uint64_t{1}; });
        for (size_t group = 0; group < counts_.size(); ++group) {
          counts[group] += static_cast<int64_t>(rows.Of(group));
        }
        return;
      }
      for (const uint32_t group : groups) ++counts[group];
      return;
    }
    if (arguments.size() == 1 && arguments[0].is_flat()) {
      const bool* nulls = arguments[0].nulls();
      for (size_t row = 0; row < groups.size(); ++row) counts[groups[row]] += nulls[row] ? 0 : 1;
      return;
    }
    for (size_t row = 0; row < groups.size(); ++row) {
      const auto is_null = [row](const Vector& values) { return values.IsNull(row); };
      counts[groups[row]] += std::ranges::none_of(arguments, is_null) ? 1 : 0;
    }
  }

  void Merge(const Accumulator& other, std::span<const uint32_t> from,
             std::span<const uint32_t> to) override {
    const auto& others = static_cast<const CountAccumulator&>(other).counts_;
    for (size_t i = 0; i < from.size(); ++i) counts_[to[i]] += others[from[i]];
  }

  Vector Results(size_t begin, size_t count) const override {
    Vector results = Vector::Allocate(kCountType, count);
    std::copy_n(counts_.data() + begin, count, results.mutable_data<int64_t>());
    return results;
  }

 private:
  std::vector<int64_t> counts_;
};

// The exact sum of a NUMBER.
class SumAccumulator final : public Accumulator {
 public:
  explicit SumAccumulator(Type type) : type_(type) {}

  void Resize(size_t groups) override { sums_.resize(groups, kNoValue); }

  void Update(std::span<const uint32_t> groups, std::span<const Vector> arguments) override {
    if (TryAddByPartialTotals(groups, arguments[0])) return;
    ForEachInteger(groups, arguments[0], [sums = sums_.data()](uint32_t group, Int128 value) {
      Add(value, sums[group]);
    });
  }

  void Merge(const Accumulator& other, std::span<const uint32_t> from,
             std::span<const uint32_t> to) override {
    const auto& others = static_cast<const SumAccumulator&>(other).sums_;
    for (size_t i = 0; i < from.size(); ++i) {
      if (others[from[i]] != kNoValue) Add(others[from[i]], sums_[to[i]]);
    }
  }

  Vector Results(size_t begin, size_t count) const override {
    Vector results = Vector::Allocate(type_, Physical::kInt128, count);
    for (size_t i = 0; i < count; ++i) {
      const Int128 sum = sums_[begin + i];
      if (sum == kNoValue) {
        results.SetNull(i);
      } else {
        if (!FitsPrecision(sum)) Fail();
        results.mutable_data<Int128>()[i] = sum;
      }
    }
    return results.Narrow();
  }

  static void Add(Int128 value, Int128& sum) {
    if (HighHalf(sum) == HighHalf(kNoValue)) {
      sum = value;
    } else if (__builtin_add_overflow(sum, value, &sum) || HighHalf(sum) == HighHalf(kNoValue)) {
      Fail();
    }
  }

 private:
  static constexpr Int128 kNoValue = MakeInt128(INT64_MIN, 0);  // It has more than 38 digits.

  [[noreturn]] static void Fail() { throw NumberOutOfRange("the sum"); }

  // Each value is raised by kOffset and counted in the top bits, so that one total tells both the
  // sum and whether there was a value. Returns false, having done nothing, if one is too large for
  // that.
  bool TryAddByPartialTotals(std::span<const uint32_t> groups, const Vector& values) {
    constexpr int kValueBits = 40;
    constexpr int kCountShift = 52;
    static_assert(kBatchRows < 1 << (kCountShift - kValueBits) &&
                  kBatchRows < 1 << (64 - kCountShift));
    constexpr uint64_t kOffset = uint64_t{1} << (kValueBits - 1);
    constexpr uint64_t kOneRow = uint64_t{1} << kCountShift;
    if (!PartialTotals::Suit(sums_.size(), groups.size()) || values.nulls() != nullptr ||
        values.physical() != Physical::kInt64 || values.is_constant() || has_large_values_) {
      return false;
    }
    uint64_t all_bits = 0;
    const auto raised = [&all_bits, data = values.data<uint64_t>()](size_t place) {
      all_bits |= data[place] + kOffset;
      return data[place] + kOffset + kOneRow;
    };
    const uint32_t* indices = values.indices();
    const PartialTotals totals =
        indices == nullptr
            ? PartialTotals(groups, raised)
            : PartialTotals(groups, [&](size_t row) { return raised(indices[row]); });
    has_large_values_ = all_bits >> kValueBits != 0;
    if (has_large_values_) return false;
    for (size_t group = 0; group < sums_.size(); ++group) {
      const uint64_t total = totals.Of(group);
      const uint64_t rows = total / kOneRow;
      if (rows > 0) Add(static_cast<int64_t>(total % kOneRow - rows * kOffset), sums_[group]);
    }
    return true;
  }

  Type type_;
  bool has_large_values_ = false;
  std::vector<Int128> sums_;
};

struct FloatTotal {
  double sum = 0;
  int64_t count = 0;

  void Add(std::span<const Vector> arguments, size_t row) {
    Merge({arguments[0].Get<double>(row), 1});
  }
  void Merge(const FloatTotal& later) {
    sum += later.sum;
    count += later.count;
  }
};

struct NumberTotal {
  Int128 sum = 0;
  int64_t count = 0;

  void Add(std::span<const Vector> arguments, size_t row) { Merge({arguments[0].GetWide(row), 1}); }
  void Merge(const NumberTotal& later) {
    SumAccumulator::Add(later.sum, sum);
    count += later.count;
  }
};

BoundAggregate MakeCount(std::vector<ExprPtr> arguments) {
  for (ExprPtr& argument : arguments) {
    if (argument->type.id != TypeId::kVariant) continue;
    argument = MakeRowCall({.name = "strip_null_value"}, TypeId::kVariant, {argument},
                           [](Variant value) { return value.is_null() ? Variant() : value; });
  }
  AggregateFunction count{
      .name = "count",
      .result_type = kCountType,
      .algebra = arguments.size() <= 1 ? Algebra::kCount : Algebra::kNone,
      .create = []() { return std::make_unique<CountAccumulator>(); },
  };
  return {std::make_shared<const AggregateFunction>(std::move(count)), std::move(arguments)};
}

BoundAggregate MakeFloatTotal(const char* name, ExprPtr argument, bool is_mean) {
  AggregateFunction function{
      .name = name, .result_type = TypeId::kFloat, .depends_on_order = true, .rounds = true};
  function.restate = [=](const std::vector<ExprPtr>& arguments, const ExprPtr& /*row_id*/) {
    const auto read = [is_mean](std::span<const Text> sums) {
      if (CountOfSum(sums[0]) == 0) return Value();
      return Value::Float(is_mean ? MeanOfSum(sums[0]) : TotalOfSum(sums[0]));
    };
    return Restatement{{MakeExactSum(arguments)}, ReadingOf(name, TypeId::kFloat, read)};
  };
  return MakeStateAggregate<FloatTotal>(
      std::move(function), {std::move(argument)}, [is_mean](const FloatTotal& total) {
        if (total.count == 0) return Value();
        return Value::Float(is_mean ? total.sum / static_cast<double>(total.count) : total.sum);
      });
}

Type SumType(Type type) {
  type.precision = kMaxPrecision;
  return type;
}

struct IntervalTotal {
  std::optional<Interval> sum;

  void Add(Interval more) {
    sum = sum.value_or(Interval()).Plus(more);
    if (!sum) throw TimeOutOfRange("the sum of the intervals");
  }
  void Add(std::span<const Vector> arguments, size_t row) {
    Add(Interval::Load(arguments[0].Get<Int128>(row)));
  }
  void Merge(const IntervalTotal& later) {
    if (later.sum) Add(*later.sum);
  }
};

BoundAggregate MakeIntervalSum(ExprPtr argument) {
  return MakeStateAggregate<IntervalTotal>(
      {.name = "sum", .result_type = TypeId::kInterval}, {std::move(argument)},
      [](const IntervalTotal& total) {
        return total.sum ? Value::Of(TypeId::kInterval, total.sum->Store()) : Value();
      });
}

BoundAggregate MakeSum(ExprPtr argument) {
  if (argument->type.id == TypeId::kInterval) return MakeIntervalSum(std::move(argument));
  argument = CastToNumericOrFloat(std::move(argument));
  if (argument->type.id == TypeId::kFloat) return MakeFloatTotal("sum", argument, false);
  const Type type = SumType(argument->type);
  AggregateFunction sum{
      .name = "sum",
      .result_type = type,
      .algebra = Algebra::kSum,
      .create = [type]() { return std::make_unique<SumAccumulator>(type); },
  };
  return {std::make_shared<const AggregateFunction>(std::move(sum)), {std::move(argument)}};
}

BoundAggregate MakeAverage(ExprPtr argument) {
  argument = CastToNumericOrFloat(std::move(argument));
  if (argument->type.id == TypeId::kFloat) return MakeFloatTotal("avg", argument, true);
  const int scale = argument->type.scale;
  const Type type = QuotientType(SumType(argument->type), kCountType);
  return MakeStateAggregate<NumberTotal>(
      {.name = "avg", .result_type = type}, {argument}, [=](const NumberTotal& total) {
        if (total.count == 0) return Value();
        return Value::Of(type, DivideDecimals({total.sum, scale}, {total.count}, type.scale));
      });
}

}  // namespace

BoundAggregate MakeAggregate(std::string_view name, std::vector<ExprPtr> arguments) {
  if (name == "count") return MakeCount(std::move(arguments));
  FRESHET_CHECK(arguments.size() == 1);
  if (name == "sum") return MakeSum(arguments[0]);
  FRESHET_CHECK(name == "min" || name == "max");
  return name == "min" ? MakeMin(arguments[0]) : MakeMax(arguments[0]);
}

void RegisterTotalAggregates(FunctionRegistry& registry) {
  registry.AddAggregate("count", [](const CallSite& call) {
    RequireArguments(call, 0, kAnyNumber);
    return MakeCount(call.arguments);
  });
  registry.AddAggregate("count_if", [](const CallSite& call) {
    RequireArguments(call, 1, 1);
    return MakeSum(MakeCase(
        {call.arguments[0], MakeConstant(Value::Integer(1)), MakeConstant(Value::Integer(0))}));
  });
  registry.AddAggregate("sum", [](const CallSite& call) {
    RequireArguments(call, 1, 1);
    return MakeSum(call.arguments[0]);
  });
  registry.AddAggregate("avg", [](const CallSite& call) {
    RequireArguments(call, 1, 1);
    return MakeAverage(call.arguments[0]);
  });
}

}  // namespace freshet
