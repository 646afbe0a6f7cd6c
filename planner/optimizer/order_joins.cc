// Greedy ordering: of all pairs of parts that a condition connects, join the one with the smallest
// result, and repeat. A join that would compare every row with every other waits until no hash join
// is left, since an estimate that is too low costs it far more. Unconnected parts are crossed last.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "planner/conditions.h"
#include "planner/optimizer/optimizer.h"
#include "planner/row_bounds.h"

namespace freshet {
namespace {

bool IsInnerJoin(const Plan& plan) {
  const auto* join = plan.As<op::Join>();
  return join != nullptr && join->kind == JoinKind::kInner;
}

bool IsHashable(const Expr& condition) {
  return (condition.IsCallTo("=") || condition.IsCallTo("<=>")) &&
         ReadsColumns(*condition.arguments[0]) && ReadsColumns(*condition.arguments[1]);
}

class JoinGraph {
 public:
  JoinGraph(const std::vector<PlanPtr>& inputs, const std::vector<ExprPtr>& conditions,
            Estimator& estimator) {
    std::unordered_map<ColumnId, size_t> owners;
    for (size_t i = 0; i < inputs.size(); ++i) {
      parts_[i] = {inputs[i], std::max(1.0, estimator.Rows(inputs[i])),
                   HasAtMostOneRow(*inputs[i])};
      for (const PlanColumn& column : inputs[i]->columns) owners[column.id] = i;
    }
    for (const ExprPtr& condition : conditions) {
      Edge& edge = edges_.emplace_back(Edge{condition, estimator.Selectivity(*condition, inputs)});
      ForEachColumn(*condition, [&](ColumnId column) { edge.parts.insert(owners.at(column)); });
      // A volatile condition is tested once for each row of the whole join.
      for (size_t i = 0; IsVolatile(*condition) && i < inputs.size(); ++i) edge.parts.insert(i);
    }
  }

  PlanPtr JoinAll() {
    while (parts_.size() > 1) Merge(BestPair());
    return parts_.begin()->second.plan;
  }

 private:
  struct Part {
    PlanPtr plan;
    double rows = 0;
    bool is_one_row = false;
  };
  struct Edge {
    ExprPtr condition;
    double selectivity = 1;
    std::set<size_t> parts;
  };
  struct Pair {
    size_t a = 0;
    size_t b = 0;
    double rows = 0;
    bool is_loop = false;
  };

  Pair BestPair() const {
    struct Link {
      std::vector<double> shares;
      bool has_key = false;
    };
    std::map<std::pair<size_t, size_t>, Link> links;
    for (const Edge& edge : edges_) {
      if (edge.parts.size() != 2) continue;
      Link& link = links[{*edge.parts.begin(), *edge.parts.rbegin()}];
      link.shares.push_back(edge.selectivity);
      link.has_key |= IsHashable(*edge.condition);
    }
    if (links.empty()) links[TwoSmallest()];
    std::vector<Pair> pairs;
    for (const auto& [ends, link] : links) {
      const Part& a = parts_.at(ends.first);
      const Part& b = parts_.at(ends.second);
      pairs.push_back({ends.first, ends.second, a.rows * b.rows * CombineSelectivities(link.shares),
                       !link.has_key && !a.is_one_row && !b.is_one_row});
    }
    return std::ranges::min(pairs, {},
                            [](const Pair& pair) { return std::pair(pair.is_loop, pair.rows); });
  }

  std::pair<size_t, size_t> TwoSmallest() const {
    std::vector<std::pair<double, size_t>> sizes;
    for (const auto& [number, part] : parts_) sizes.emplace_back(part.rows, number);
    std::ranges::sort(sizes);
    return std::minmax(sizes[0].second, sizes[1].second);
  }

  void Merge(const Pair& pair) {
    std::vector<ExprPtr> conditions;
    for (Edge& edge : edges_) {
      if (edge.parts.erase(pair.b) > 0) edge.parts.insert(pair.a);
    }
    std::erase_if(edges_, [&](const Edge& edge) {
      if (edge.parts.size() > edge.parts.count(pair.a)) return false;
      conditions.push_back(edge.condition);
      return true;
    });
    parts_[pair.a] = {MakeJoin(JoinKind::kInner, parts_[pair.a].plan, parts_[pair.b].plan,
                               MakeAnd(std::move(conditions))),
                      std::clamp(pair.rows, 1.0, 1e30)};
    parts_.erase(pair.b);
  }

  std::map<size_t, Part> parts_;
  std::vector<Edge> edges_;
};

class Orderer {
 public:
  explicit Orderer(Estimator& estimator) : estimator_(estimator) {}

  PlanPtr Order(const PlanPtr& plan) {
    if (plan->inputs.empty()) return plan;
    if (!ordered_.contains(plan)) ordered_[plan] = Reorder(plan);
    return ordered_[plan];
  }

 private:
  PlanPtr Reorder(const PlanPtr& plan) {
    std::vector<PlanPtr> inputs;
    const auto is_join = [](const PlanPtr& input) { return IsInnerJoin(*input); };
    if (!IsInnerJoin(*plan) || std::ranges::none_of(plan->inputs, is_join)) {
      for (const PlanPtr& input : plan->inputs) inputs.push_back(Order(input));
      return WithInputs(*plan, std::move(inputs));
    }
    std::vector<ExprPtr> conditions;
    Flatten(plan, inputs, conditions);
    return MakeSelect(JoinGraph(inputs, conditions, estimator_).JoinAll(), plan->columns);
  }

  void Flatten(const PlanPtr& plan, std::vector<PlanPtr>& inputs,
               std::vector<ExprPtr>& conditions) {
    if (!IsInnerJoin(*plan)) return inputs.push_back(Order(plan));
    for (const PlanPtr& input : plan->inputs) Flatten(input, inputs, conditions);
    std::ranges::copy(Conjuncts(plan->As<op::Join>()->condition), std::back_inserter(conditions));
  }

  Estimator& estimator_;
  std::unordered_map<PlanPtr, PlanPtr> ordered_;
};

}  // namespace

PlanPtr OrderJoins(const PlanPtr& plan, Estimator& estimator) {
  return Orderer(estimator).Order(plan);
}

}  // namespace freshet
