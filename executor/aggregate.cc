// Two ways to group. If no aggregate is DISTINCT or ordered, each thread groups the rows that it
// reads, and the threads' groups are then merged, a bucket of keys at a time. Otherwise the rows
// are first scattered by key, so that one thread sees all the rows of a group.
//
// When the threads' groups outgrow memory, the later rows go to disk by bucket, and join the merge.
#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>

#include "executor/key_numberer.h"
#include "executor/operators.h"
#include "executor/spill.h"
#include "functions/evaluator.h"
#include "functions/operators.h"
#include "planner/conditions.h"
#include "planner/forms.h"
#include "types/forms.h"
#include "types/sort_by_runs.h"

namespace freshet {
namespace {

// An aggregate call, with its inputs as positions in the prepared rows.
struct Call {
  std::shared_ptr<const AggregateFunction> function;
  bool distinct = false;
  std::vector<size_t> arguments;
  std::optional<size_t> filter;
  std::vector<size_t> order_by;
  std::vector<SortOrder> orders;
};

// Of equal values DISTINCT keeps the first, which must then be the least form, as a key's is.
bool ShowsFormOfDistinctValue(const AggregateCall& call) {
  return call.distinct && !call.arguments.empty() && HasSeveralForms(call.arguments[0]->type) &&
         (call.function->picks_among_forms || HasSeveralForms(call.function->result_type));
}

// What to compute for each input row, the keys first, and how the result is put together.
struct Layout {
  explicit Layout(const op::Aggregate& aggregate) : inputs(aggregate.keys) {
    key_count = inputs.size();
    key_types = TypesOf(inputs);
    for (size_t key = 0; key < key_count; ++key) outputs.push_back(key);
    for (const AggregateCall& call : aggregate.calls) outputs.push_back(AddCall(call));
    // A key's canonical form may be one that no row has, so the least of the rows' stands in.
    for (size_t key = 0; key < key_count; ++key) {
      if (!HasSeveralForms(key_types[key])) continue;
      outputs[key] = key_count + calls.size();
      calls.push_back(
          {.function = MakeAggregate("min", {inputs[key]}).function, .arguments = {key}});
    }
  }

  size_t AddCall(const AggregateCall& from) {
    Call call{from.function, from.distinct};
    if (from.filter) call.filter = AddInput(from.filter);
    for (const ExprPtr& argument : from.arguments) {
      // An argument must not fail on a row that the filter rejects.
      const bool is_guarded = from.filter && !argument->arguments.empty();
      const ExprPtr null = MakeConstant(Value::Null(argument->type));
      call.arguments.push_back(
          AddInput(is_guarded ? MakeCase({from.filter, argument, null}) : argument));
    }
    for (const SortKey& key : from.order_by) {
      call.order_by.push_back(AddInput(key.expr));
      call.orders.push_back(key.order);
    }
    if (call.order_by.empty() && ShowsFormOfDistinctValue(from)) {
      call.order_by.push_back(AddInput(MakeExactForm(inputs[call.arguments[0]])));
      call.orders.emplace_back();
    }
    calls.push_back(std::move(call));
    return key_count + calls.size() - 1;
  }

  size_t AddInput(const ExprPtr& expr) {
    const auto same = [&](const ExprPtr& other) { return SameExpr(*other, *expr); };
    const auto found = IsVolatile(*expr) ? inputs.end() : std::ranges::find_if(inputs, same);
    if (found != inputs.end()) return found - inputs.begin();
    inputs.push_back(expr);
    return inputs.size() - 1;
  }

  bool CanMerge() const {
    return std::ranges::all_of(
        calls, [](const Call& call) { return !call.distinct && call.order_by.empty(); });
  }

  std::vector<ExprPtr> inputs;
  size_t key_count = 0;
  std::vector<Type> key_types;
  std::vector<Call> calls;
  std::vector<size_t> outputs;  // Positions among the keys and the calls' results.
};

Batch Pick(const Batch& batch, const std::vector<size_t>& positions) {
  Batch picked{.size = batch.size};
  for (const size_t position : positions) picked.columns.push_back(batch.columns[position]);
  return picked;
}

void KeepRows(const Selection& rows, Selection& groups, Batch& arguments) {
  Selection kept(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) kept[i] = groups[rows[i]];
  groups = std::move(kept);
  arguments = arguments.Select(rows);
}

// The rows by group, and in order within each.
Selection SortedInGroups(const Selection& groups, size_t count, const RowComparator& comparator) {
  Selection ends(count + 1);
  for (const uint32_t group : groups) ++ends[group + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Selection order(groups.size());
  for (uint32_t row = 0; row < groups.size(); ++row) order[ends[groups[row]]++] = row;
  const auto less = [&](uint32_t a, uint32_t b) { return comparator.Less(a, b); };
  for (size_t group = 0, begin = 0; group < count; begin = ends[group++]) {
    SortByRuns({order.data() + begin, ends[group] - begin}, less);
  }
  return order;
}

// Keeps the first row of each (group, arguments) that `seen` does not hold yet.
void KeepUnseen(KeyTable& seen, Selection& groups, Batch& arguments) {
  Vector numbers = Vector::Allocate(Type::Integer(), groups.size());
  std::ranges::copy(groups, numbers.mutable_data<int64_t>());
  std::vector<Vector> key = CanonicalKeys(arguments.columns);
  key.push_back(numbers);
  KeepRows(seen.InsertNew(key, HashKeys(key, groups.size())), groups, arguments);
}

// Some groups and their states. For one thread at a time.
class Groups {
 public:
  Groups(const Layout& layout, MemoryBudget::Account& memory, Execution& execution)
      : layout_(layout), memory_(memory), execution_(execution), numberer_(layout.key_types) {
    for (const Call& call : layout.calls) {
      states_.push_back(call.function->create());
      states_.back()->CountAgainst(execution.context());
    }
    if (layout.key_count == 0) Number({.size = 1});
  }

  size_t size() const { return keys().size(); }
  size_t bytes() const {
    size_t total = keys().bytes();
    for (const auto& state : states_) total += size() * sizeof(Int128) + state->counted_bytes();
    return total;
  }

  void Add(const Batch& rows) {
    const Selection groups = Number(rows);
    for (size_t call = 0; call < states_.size(); ++call) Update(call, rows, groups, nullptr);
  }

  // Requires: these are all the rows of their groups.
  void AddAll(const Batch& rows) {
    Selection groups;
    Generator<Batch> batches = InBatches(rows);
    while (const std::optional<Batch> batch = batches.Next()) {
      std::ranges::copy(Number(*batch), std::back_inserter(groups));
    }
    for (size_t call = 0; call < states_.size(); ++call) UpdateInOrder(call, rows, groups);
  }

  // Takes the other's groups that fall in one bucket.
  void Merge(const Groups& other, size_t bucket, size_t buckets) {
    Selection from;
    for (uint32_t group = 0; group < other.size(); ++group) {
      if (BucketOf(other.keys().hashes()[group], buckets) == bucket) from.push_back(group);
    }
    const Selection to = Number(other.keys().keys().Select(from));
    for (size_t call = 0; call < states_.size(); ++call) {
      states_[call]->Merge(*other.states_[call], from, to);
    }
  }

  Batch Results() const {
    Batch all = keys().keys();
    for (const auto& state : states_) all.columns.push_back(state->Results(0, size()));
    return Pick(all, layout_.outputs);
  }

 private:
  const KeyTable& keys() const { return numberer_.table(); }

  Selection Number(const Batch& rows) {
    if (layout_.key_count == 0 && size() == 1) return Selection(rows.size, 0);
    const size_t before = size();
    const size_t bytes_before = keys().bytes();
    const std::vector<Vector> key = CanonicalKeys({rows.columns.data(), layout_.key_count});
    Selection groups = numberer_.Number(key, rows.size);
    for (const auto& state : states_) state->Resize(size());
    const size_t state_bytes = (size() - before) * states_.size() * sizeof(Int128);
    memory_.Charge(keys().bytes() - bytes_before + state_bytes);
    return groups;
  }

  void Update(size_t index, const Batch& rows, const Selection& all_groups, KeyTable* seen) {
    const Call& call = layout_.calls[index];
    Batch arguments = Pick(rows, call.arguments);
    if (!call.filter && seen == nullptr) {
      return states_[index]->Update(all_groups, arguments.columns);
    }
    Selection groups = all_groups;
    if (call.filter) {
      const ExprPtr passes = MakeColumn(*call.filter, TypeId::kBoolean);
      KeepRows(SelectRows(*passes, rows, execution_.context()), groups, arguments);
    }
    if (seen != nullptr) KeepUnseen(*seen, groups, arguments);
    states_[index]->Update(groups, arguments.columns);
  }

  void UpdateInOrder(size_t index, Batch rows, Selection groups) {
    const Call& call = layout_.calls[index];
    if (!call.order_by.empty()) {
      const RowComparator comparator(Pick(rows, call.order_by).columns, call.orders);
      KeepRows(SortedInGroups(groups, size(), comparator), groups, rows);
    }
    std::vector<Type> seen_types;
    for (const size_t argument : call.arguments) {
      seen_types.push_back(layout_.inputs[argument]->type);
    }
    seen_types.push_back(Type::Integer());
    KeyTable seen(seen_types);
    for (size_t begin = 0; begin < rows.size; begin += kBatchRows) {
      execution_.context().CheckCanceled();
      const size_t count = std::min(kBatchRows, rows.size - begin);
      Update(index, rows.Slice(begin, count),
             {groups.data() + begin, groups.data() + begin + count},
             call.distinct ? &seen : nullptr);
    }
  }

  const Layout& layout_;
  MemoryBudget::Account& memory_;
  Execution& execution_;
  KeyNumberer numberer_;
  std::vector<std::unique_ptr<Accumulator>> states_;
};

using LayoutPtr = std::shared_ptr<const Layout>;
using Parts = std::vector<std::shared_ptr<Groups>>;

SourcePtr MergeInMemory(const Parts& parts, const Layout& layout, Execution& execution) {
  if (parts.size() == 1) return SourceOf({parts[0]->Results()});
  const bool is_large = !parts.empty() && parts[0]->size() >= kLargeRows;
  std::vector<Batch> results(is_large ? std::bit_ceil(2 * execution.width()) : 1);
  execution.ForEach(results.size(), is_large, [&](size_t bucket, size_t /*worker*/) {
    Groups merged(layout, execution.memory(), execution);
    for (const auto& part : parts) merged.Merge(*part, bucket, results.size());
    results[bucket] = merged.Results();
  });
  return SourceOf(results);
}

SourcePtr MergeWithSpilled(const Parts& parts, const SpilledBucketsPtr& spilled,
                           const LayoutPtr& layout, Execution& execution) {
  spilled->Finish();
  const auto merge = [=, &execution](size_t bucket, MemoryBudget::Account& memory) {
    Groups merged(*layout, memory, execution);
    for (const auto& part : parts) merged.Merge(*part, bucket, SpilledBuckets::kCount);
    Generator<Batch> batches = spilled->Read(bucket);
    while (const std::optional<Batch> batch = batches.Next()) merged.Add(*batch);
    return InBatches(merged.Results());
  };
  return ReadBuckets(merge, execution);
}

SourcePtr GroupThenMerge(Source& rows, const LayoutPtr& layout, Execution& execution) {
  const std::vector<Type> types = TypesOf(layout->inputs);
  const auto spilled =
      std::make_shared<SpilledBuckets>(types, FirstColumns(types, layout->key_count), execution);
  Parts parts(execution.width());
  std::atomic<bool> spills = false;
  execution.Drain(rows, [&](const Batch& batch, size_t /*morsel*/, size_t worker) {
    if (spills) return spilled->Add(batch, worker);
    std::shared_ptr<Groups>& own = parts[worker];
    if (!own) own = std::make_shared<Groups>(*layout, execution.memory(), execution);
    own->Add(batch);
    // Those that are in memory stay there, so they may take only half the share.
    const size_t bytes = 2 * own->bytes() * parts.size();
    if (own->size() > 1 && execution.memory().budget().IsTooMuchForOne(bytes)) spills = true;
  });
  std::erase(parts, nullptr);
  return spills ? MergeWithSpilled(parts, spilled, layout, execution)
                : MergeInMemory(parts, *layout, execution);
}

SourcePtr ScatterThenGroup(Source& rows, const LayoutPtr& layout, Execution& execution) {
  const auto group = [layout, &execution](const Batch& bucket, MemoryBudget::Account& memory) {
    Groups groups(*layout, memory, execution);
    groups.AddAll(bucket);
    return groups.Results();
  };
  return ForEachBucket(rows, TypesOf(layout->inputs), layout->key_count, group, execution);
}

}  // namespace

SourcePtr OpenOperator(const op::Aggregate& aggregate, const Opening& opening) {
  const PlanColumns& columns = opening.plan->columns;
  const Plan keys{.columns = {columns.begin(), columns.begin() + std::ssize(aggregate.keys)}};
  const KeyLookups lookups = LowerLookups(opening.lookups, [&](const ExprPtr& part) {
    const bool splits_groups = part->kind != Expr::Kind::kColumn && TellsFormsApart(*part);
    return IsOver(*part, keys) && !splits_groups ? Substitute(part, keys.columns, aggregate.keys)
                                                 : nullptr;
  });
  Execution& execution = opening.execution;
  const auto layout = std::make_shared<const Layout>(aggregate);
  const SourcePtr rows = Projected(execution.Open(opening.input(), lookups),
                                   ByPosition(layout->inputs, opening.input()->columns), execution);
  return layout->CanMerge() ? GroupThenMerge(*rows, layout, execution)
                            : ScatterThenGroup(*rows, layout, execution);
}

}  // namespace freshet
