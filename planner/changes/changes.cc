#include "planner/changes/changes.h"

#include <algorithm>
#include <utility>

#include "planner/changes/rules.h"
#include "planner/changes/stacked_windows.h"
#include "planner/conditions.h"
#include "planner/decorrelation/correlation.h"
#include "types/error.h"

namespace freshet {
namespace {

Changes ApplyRule(const PlanPtr& plan, const std::vector<Changes>& inputs, ChangeContext& context) {
  if (const auto* scan = plan->As<op::Scan>()) {
    return scan->is_of_policy ? Unchanged(plan) : context.of_scan(plan);
  }
  if (plan->As<op::Values>() != nullptr || plan->As<op::WorkTable>() != nullptr) {
    return Unchanged(plan);
  }
  if (plan->As<op::Filter>() != nullptr) return FilterRule(*plan, inputs[0], context);
  if (plan->As<op::UnionAll>() != nullptr) return UnionRule(*plan, inputs);
  if (const auto* join = plan->As<op::Join>()) {
    if (join->nearest) {
      if (auto changes = AsofJoinRule(*plan, inputs[0], inputs[1], context)) return *changes;
    }
    return join->kind == JoinKind::kInner ? InnerJoinRule(*plan, inputs[0], inputs[1])
                                          : LeftRowJoinRule(*plan, inputs[0], inputs[1], context);
  }
  FRESHET_CHECK(plan->As<op::Project>() != nullptr || plan->As<op::TableCall>() != nullptr);
  return RowByRowRule(*plan, inputs[0]);
}

ChangesByNode ChangesOfEachNode(const PlanPtr& plan, ChangeContext& context) {
  ChangesByNode known;
  ForEachNode(plan, [&](const PlanPtr& node) {
    std::vector<Changes> inputs;
    for (const PlanPtr& input : node->inputs) inputs.push_back(known.at(input));
    known[node] = ApplyRule(node, inputs, context);
  });
  return known;
}

}  // namespace

Changes ChangesOf(const PlanPtr& plan, ChangeContext& context) {
  return ChangesOfEachNode(plan, context).at(plan);
}

std::optional<Difference> DifferenceOfStage(const PlanPtr& stage, const PlanPtr& stored,
                                            ChangeContext& context) {
  if (stage->As<op::Recursion>() != nullptr) {
    // A step cannot be run apart from its recursion.
    ChangeContext without_fetcher = context;
    without_fetcher.fetcher = nullptr;
    return RecursionRule(*stage, stored, without_fetcher);
  }
  const Difference none{MakeEmpty(stage->columns), MakeEmpty(stage->columns)};
  if (const auto* window = stage->As<op::Window>()) {
    const std::optional<Changes> changes = ChangesBeneath(*stage, stored, context);
    if (!changes) return std::nullopt;
    if (changes->is_none()) return none;
    if (window->rank_bound) return TopRule(*stage, *changes, stored, context);
    return WindowRule(*stage, *changes, stored, context);
  }
  const bool is_grouping =
      stage->As<op::Project>() != nullptr && stage->inputs[0]->As<op::Aggregate>() != nullptr;
  const PlanPtr& stateless = is_grouping ? stage->inputs[0]->inputs[0] : stage;
  const ChangesByNode by_node = ChangesOfEachNode(stateless, context);
  const Changes& changes = by_node.at(stateless);
  if (changes.is_none()) return none;
  if (is_grouping) return GroupingRule(*stage, by_node, stored, context);
  return Difference{changes.lost, changes.gained};
}

Changes ChangesOfTable(PlanPtr before, PlanPtr after, PlanPtr lost, PlanPtr gained,
                       ColumnPool& columns) {
  PlanPtr kept = MatchIds(JoinKind::kAnti, after, gained, columns);
  return {std::move(before), std::move(after), std::move(kept), std::move(lost), std::move(gained)};
}

PlanPtr Rescan(const PlanPtr& scan, RowSet rows) {
  op::Scan other = *scan->As<op::Scan>();
  other.rows = rows;
  return MakePlan(std::move(other), {}, scan->columns);
}

PlanPtr ReplaceScans(const PlanPtr& plan, const std::function<PlanPtr(const PlanPtr&)>& replace) {
  return RewriteNodes(plan, [&](const PlanPtr& node) {
    const auto* scan = node->As<op::Scan>();
    return scan != nullptr && !scan->is_of_policy ? replace(node) : node;
  });
}

std::set<ObjectId> ScannedTables(const PlanPtr& plan) {
  std::set<ObjectId> tables;
  ForEachNode(plan, [&](const PlanPtr& node) {
    const auto* scan = node->As<op::Scan>();
    if (scan != nullptr && !scan->is_of_policy) tables.insert(scan->table);
  });
  return tables;
}

PlanPtr MakeNet(const Difference& difference, ColumnPool& columns) {
  PlanColumns net = difference.gained->columns;
  net.push_back(columns.Add("is_gained", TypeId::kBoolean));
  net.push_back(columns.Add("is_update", TypeId::kBoolean));
  return MakePlan(op::NetChanges(), {difference.lost, difference.gained}, net);
}

Changes Unchanged(const PlanPtr& plan) {
  const PlanPtr none = MakeEmpty(plan->columns);
  return {plan, plan, plan, none, none};
}

PlanPtr Union(const std::vector<PlanPtr>& inputs) {
  return Over({op::UnionAll(), {}, inputs[0]->columns}, inputs);
}

PlanPtr Over(const Plan& plan, const std::vector<PlanPtr>& inputs) {
  const auto is_empty = [](const PlanPtr& input) { return IsEmpty(*input); };
  if (plan.As<op::UnionAll>() != nullptr) {
    std::vector<PlanPtr> present = inputs;
    std::erase_if(present, is_empty);
    if (present.empty()) return MakeEmpty(plan.columns);
    if (present.size() == 1) {
      // A projection would part a run of joins, which the optimiser orders as a whole.
      const bool is_alike = std::ranges::equal(present[0]->columns, plan.columns, {},
                                               &PlanColumn::id, &PlanColumn::id);
      return is_alike ? present[0] : MakeRename(present[0], plan.columns);
    }
    return MakePlan(op::UnionAll(), std::move(present), plan.columns);
  }
  const auto* join = plan.As<op::Join>();
  const bool needs_both =
      join != nullptr && (join->kind == JoinKind::kInner || join->kind == JoinKind::kSemi);
  if (is_empty(inputs[0]) || (needs_both && is_empty(inputs[1]))) return MakeEmpty(plan.columns);
  return WithInputs(plan, inputs);
}

PlanPtr Share(const PlanPtr& plan) {
  const bool is_at_hand = IsEmpty(*plan) || plan->As<op::Rows>() != nullptr;
  return is_at_hand ? plan : MakePlan(op::Shared(), {plan});
}

PlanPtr Renamed(const PlanPtr& plan, ColumnPool& columns) {
  return MakeRename(plan, CopyColumns(plan->columns, columns));
}

PlanPtr MatchKeys(JoinKind kind, const PlanPtr& rows, const std::vector<ExprPtr>& key,
                  const PlanPtr& others, const std::vector<ExprPtr>& other_key,
                  ColumnPool& columns) {
  if (IsEmpty(*rows)) return rows;
  if (IsEmpty(*others)) return kind == JoinKind::kAnti ? rows : MakeEmpty(rows->columns);
  PlanColumns parts;
  for (const ExprPtr& part : other_key) parts.push_back(columns.Add("changed key", part->type));
  return MakeJoin(kind, rows, MakePlan(op::Project{other_key}, {others}, parts),
                  MakeSameKeys(key, RefsTo(parts)));
}

PlanPtr MatchIds(JoinKind kind, const PlanPtr& rows, const PlanPtr& others, ColumnPool& columns) {
  return MatchKeys(kind, rows, {rows->columns[0].ref()}, others, {others->columns[0].ref()},
                   columns);
}

PlanPtr MarkIds(const PlanPtr& rows, const PlanPtr& others, const PlanColumn& mark,
                ColumnPool& columns) {
  if (IsEmpty(*others)) return MakeExtend(rows, {mark}, {MakeConstant(Value::Boolean(false))});
  const PlanColumn id = columns.Add("changed id", TypeId::kRowId);
  return MakePlan(op::Join{JoinKind::kMark, MakeSameKeys({rows->columns[0].ref()}, {id.ref()})},
                  {rows, MakePlan(op::Project{{others->columns[0].ref()}}, {others}, {id})},
                  {mark});
}

}  // namespace freshet
