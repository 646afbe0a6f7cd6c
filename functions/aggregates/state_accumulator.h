// Makes an aggregate out of the state of one group:
//
//   struct State {
//     void Add(std::span<const Vector> arguments, size_t row);  // The first argument is not NULL.
//     void Merge(const State& later);
//     size_t bytes() const;  // What it holds on the heap. Left out if that is nothing.
//     // Optional. Adds rows from `row` on while that takes no memory. Returns where it stopped.
//     static size_t AddWhileEasy(std::span<State> states, std::span<const uint32_t> groups,
//                                std::span<const Vector> arguments, size_t row);
//   };
//
// and a function that reads a result from it. Many aggregates can so share one kind of state.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "functions/aggregate.h"
#include "types/vector_builder.h"

namespace freshet {

template <typename State>
class StateAccumulator final : public Accumulator {
 public:
  using Finish = std::function<Value(const State&)>;

  StateAccumulator(Type result_type, Finish finish)
      : result_type_(result_type), finish_(std::move(finish)) {}

  void CountAgainst(const MemoryLender& lender) override {
    lender_ = &lender;
    claim_ = MemoryClaim(lender);
  }
  size_t counted_bytes() const override { return states_.size() * sizeof(State) + heap_bytes_; }

  // For a change that leaves its bytes() as they are.
  State& StateOf(uint32_t group) { return states_[group]; }

  void Resize(size_t groups) override {
    claim_.Cover(groups * sizeof(State) + heap_bytes_);
    states_.resize(groups);
  }

  void Update(std::span<const uint32_t> groups, std::span<const Vector> arguments) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      if constexpr (requires { &State::AddWhileEasy; }) {
        row = State::AddWhileEasy(states_, groups, arguments, row);
        if (row == groups.size()) return;
      }
      if (arguments[0].IsNull(row)) continue;
      Change(groups[row], [&](State& state) { state.Add(arguments, row); });
    }
  }

  void Merge(const Accumulator& other, std::span<const uint32_t> from,
             std::span<const uint32_t> to) override {
    const auto& others = static_cast<const StateAccumulator&>(other).states_;
    for (size_t i = 0; i < from.size(); ++i) {
      Change(to[i], [&](State& state) { state.Merge(others[from[i]]); });
    }
  }

  Vector Results(size_t begin, size_t count) const override {
    const ScratchScope scratch(*lender_);
    MemoryClaim claim(*lender_);
    VectorBuilder builder(result_type_);
    builder.Reserve(count);
    for (size_t i = 0; i < count; ++i) {
      builder.AppendValue(finish_(states_[begin + i]));
      claim.Cover(builder.copied_bytes());
    }
    Vector results = builder.View();
    claim.HandTo(results);
    return results;
  }

 private:
  template <typename Edit>
  void Change(uint32_t group, Edit edit) {
    State& state = states_[group];
    if constexpr (requires { state.bytes(); }) {
      const size_t before = state.bytes();
      edit(state);
      if (state.bytes() == before) return;
      heap_bytes_ += state.bytes() - before;
      claim_.Cover(counted_bytes());
    } else {
      edit(state);
    }
  }

  Type result_type_;
  Finish finish_;
  std::vector<State> states_;
  size_t heap_bytes_ = 0;
  const MemoryLender* lender_ = &MemoryLender::Unlimited();
  MemoryClaim claim_{*lender_};
};

// `finish` gives a bare NULL, or a value with the result type's form in memory.
template <typename State>
BoundAggregate MakeStateAggregate(AggregateFunction function, std::vector<ExprPtr> arguments,
                                  typename StateAccumulator<State>::Finish finish) {
  function.create = [type = function.result_type, finish = std::move(finish)]() {
    return std::make_unique<StateAccumulator<State>>(type, finish);
  };
  return {std::make_shared<const AggregateFunction>(std::move(function)), std::move(arguments)};
}

}  // namespace freshet
