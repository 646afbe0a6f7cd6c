#include "planner/changes/incremental_plan.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "functions/operators.h"
#include "planner/changes/grouping_state.h"
#include "planner/changes/normal_form.h"
#include "planner/changes/row_ids.h"
#include "planner/changes/rules.h"
#include "planner/changes/stacked_windows.h"
#include "planner/changes/window_reach.h"
#include "planner/conditions.h"
#include "planner/forms.h"
#include "types/error.h"

namespace freshet {
namespace {

ExprPtr Number(size_t number) { return MakeConstant(Value::Integer(static_cast<int64_t>(number))); }

ExprPtr IdOf(const PlanPtr& plan) { return plan->columns[0].ref(); }

std::unordered_map<PlanPtr, size_t> CountReaders(const PlanPtr& query) {
  std::unordered_map<PlanPtr, size_t> readers;
  ForEachNode(query, [&](const PlanPtr& plan) {
    for (const PlanPtr& input : plan->inputs) ++readers[input];
  });
  return readers;
}

// The windows whose rows are stored as a part of those of the next.
std::set<const Plan*> LowerWindows(const PlanPtr& query) {
  const std::unordered_map<PlanPtr, size_t> readers = CountReaders(query);
  std::set<const Plan*> lower;
  ForEachNode(query, [&](const PlanPtr& plan) {
    if (IsStackedWindow(*plan) && readers.at(plan->inputs[0]) == 1)
      lower.insert(plan->inputs[0].get());
  });
  return lower;
}

// The changes of a node are derived once for each path to it, so a chain of nodes that are each
// read twice doubles the work at every step. This picks those to store, so that it never grows far.
std::set<PlanPtr> SharedNodesToStore(const PlanPtr& query) {
  constexpr size_t kMostRepeatedLeaves = 4;
  std::unordered_map<PlanPtr, size_t> readers = CountReaders(query);
  std::set<PlanPtr> chosen;
  std::set<PlanPtr> in_recursion;
  std::set<PlanPtr> above_shared;
  std::unordered_map<PlanPtr, size_t> leaves;
  ForEachNode(query, [&](const PlanPtr& plan) {
    size_t count = 0;
    if (plan->As<op::WorkTable>() != nullptr) in_recursion.insert(plan);
    for (const PlanPtr& input : plan->inputs) {
      if (in_recursion.contains(input) && plan->As<op::Recursion>() == nullptr)
        in_recursion.insert(plan);
      if (!IsStateless(*plan)) continue;
      count += leaves.at(input);
      if (readers[input] > 1 || above_shared.contains(input)) above_shared.insert(plan);
    }
    const bool is_chosen = readers[plan] > 1 && count > kMostRepeatedLeaves &&
                           above_shared.contains(plan) && !in_recursion.contains(plan);
    if (is_chosen) chosen.insert(plan);
    leaves[plan] = is_chosen ? 1 : std::max<size_t>(count, 1);
  });
  return chosen;
}

// Each rule gives a plan of the row id and then the node's own columns, over inputs of that shape.
class Stager {
 public:
  explicit Stager(ColumnPool& columns) : columns_(columns) {}

  IncrementalPlan Cut(const PlanPtr& query, const std::set<PlanPtr>& also_stored) {
    lower_windows_ = LowerWindows(query);
    std::unordered_map<PlanPtr, PlanPtr> identified;
    ForEachNode(query, [&](const PlanPtr& plan) {
      inputs_.clear();
      for (const PlanPtr& input : plan->inputs) inputs_.push_back(identified.at(input));
      identified[plan] = std::visit([&](const auto& op) { return Rule(*plan, op); }, plan->op);
      if (also_stored.contains(plan)) identified[plan] = Store(identified[plan]);
    });
    stages_.push_back(identified.at(query));
    return {std::move(stages_)};
  }

 private:
  PlanColumns IdAnd(PlanColumns columns) {
    columns.insert(columns.begin(), columns_.Add("row id", TypeId::kRowId));
    return columns;
  }

  PlanPtr WithId(const ExprPtr& id, const PlanPtr& input, const PlanColumns& columns,
                 std::vector<ExprPtr> exprs) {
    exprs.insert(exprs.begin(), id);
    return MakePlan(op::Project{std::move(exprs)}, {input}, IdAnd(columns));
  }

  PlanPtr WithId(const ExprPtr& id, const PlanPtr& input, const PlanColumns& columns) {
    return WithId(id, input, columns, RefsTo(columns));
  }

  // Returns a scan of the stored rows.
  PlanPtr Store(const PlanPtr& stage) {
    stages_.push_back(stage);
    return ScanOfStage(*stage, StateTable(stages_.size() - 1), StateColumns(*stage));
  }

  PlanPtr Rule(const Plan& plan, op::Scan scan) {
    scan.stored.insert(scan.stored.begin(), RowIdColumn());
    return MakePlan(std::move(scan), {}, IdAnd(plan.columns));
  }

  PlanPtr Rule(const Plan& plan, op::Values values) {
    for (size_t row = 0; row < values.rows.size(); ++row) {
      values.rows[row].insert(values.rows[row].begin(), HashedId({Number(row)}));
    }
    return MakePlan(std::move(values), {}, IdAnd(plan.columns));
  }

  PlanPtr Rule(const Plan& plan, const op::Filter& /*filter*/) { return WithInputs(plan, inputs_); }
  PlanPtr Rule(const Plan& /*plan*/, const op::Sort& /*sort*/) { return inputs_[0]; }
  PlanPtr Rule(const Plan& /*plan*/, const op::Shared& /*shared*/) { return inputs_[0]; }

  PlanPtr Rule(const Plan& plan, const op::Project& project) {
    return WithId(IdOf(inputs_[0]), inputs_[0], plan.columns, project.exprs);
  }

  PlanPtr Rule(const Plan& plan, op::Join join) {
    if (join.nearest) join.tie_break = IdOf(inputs_[1]);
    PlanPtr joined = MakePlan(join, inputs_, AddedColumns(plan));
    if (join.kind != JoinKind::kInner && join.kind != JoinKind::kLeft) return joined;
    return WithId(DerivedId(IdOf(inputs_[0]), {IdOf(inputs_[1])}), joined, plan.columns);
  }

  std::vector<PlanPtr> Branches(const Plan& plan) {
    std::vector<PlanPtr> branches;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      branches.push_back(
          WithId(DerivedId(IdOf(inputs_[i]), {Number(i)}), inputs_[i], plan.inputs[i]->columns));
    }
    return branches;
  }

  PlanPtr Rule(const Plan& plan, const op::UnionAll& all) {
    return MakePlan(all, Branches(plan), IdAnd(plan.columns));
  }

  // An element is known by its place. SEQ would differ from run to run, so it comes from the id.
  PlanPtr Rule(const Plan& plan, const op::TableCall& call) {
    const std::vector<Field>& fields = call.call.function->columns;
    std::vector<ExprPtr> exprs = RefsTo(plan.columns);
    std::vector<ExprPtr> place;
    for (size_t i = 0; i < fields.size(); ++i) {
      ExprPtr& expr = exprs[exprs.size() - fields.size() + i];
      if (IsPlaceColumn(fields[i])) place.push_back(expr);
      if (fields[i].name == "seq") expr = IdAsNumber(IdOf(inputs_[0]), expr->type);
    }
    return WithId(DerivedId(IdOf(inputs_[0]), place), WithInputs(plan, inputs_), plan.columns,
                  exprs);
  }

  PlanPtr Rule(const Plan& plan, const op::Aggregate& aggregate) {
    const auto [grouping, results] =
        AsStoredGrouping(*WithInputs(plan, inputs_), IdOf(inputs_[0]), columns_);
    const PlanColumns keys(plan.columns.begin(), plan.columns.begin() + std::ssize(aggregate.keys));
    const PlanPtr stored = Store(WithId(HashedId(RefsTo(keys)), grouping, grouping->columns));
    return WithId(IdOf(stored), stored, plan.columns, results);
  }

  PlanPtr Rule(const Plan& plan, op::Window window) {
    window.tie_break = IdOf(inputs_[0]);
    for (WindowCall& call : window.calls) {
      if (call.function->exact && MaySlideLongFrame(call)) call.function = call.function->exact;
    }
    PlanPtr input = inputs_[0];
    // Only a stored column has the min and max by which a stretch of rows is found.
    if (ReachOf(window) && window.order_by[0].expr->kind != Expr::Kind::kColumn &&
        ReadsColumns(*window.order_by[0].expr)) {
      ExprPtr& first_key = window.order_by[0].expr;
      input = MakeExtend(input, {columns_.Add("order key", first_key->type)}, {first_key});
      first_key = input->columns.back().ref();
    }
    const PlanPtr computed = MakePlan(std::move(window), {input}, AddedColumns(plan));
    return lower_windows_.contains(&plan) ? computed : Store(computed);
  }

  PlanPtr Rule(const Plan& plan, const op::WorkTable& table) {
    return MakePlan(table, {}, IdAnd(plan.columns));
  }

  // Under UNION a row is its values. Otherwise it is known by its chain of parents.
  PlanPtr Rule(const Plan& plan, const op::Recursion& recursion) {
    std::vector<PlanPtr> parts = Branches(plan);
    for (size_t i = 0; recursion.distinct && i < parts.size(); ++i) {
      const PlanColumns& values = plan.inputs[i]->columns;
      parts[i] = WithId(HashedId(RefsTo(values)), inputs_[i], values);
    }
    return Store(MakePlan(recursion, std::move(parts), IdAnd(plan.columns)));
  }

  template <typename Op>
  PlanPtr Rule(const Plan& /*plan*/, const Op& /*op*/) {
    FRESHET_UNREACHABLE();
  }

  ColumnPool& columns_;
  std::vector<PlanPtr> inputs_;  // Of the node at hand, with their ids.
  std::vector<PlanPtr> stages_;
  std::set<const Plan*> lower_windows_;
};

}  // namespace

bool IsPlaceColumn(const Field& column) { return column.name == "path" || column.name == "index"; }

IncrementalPlan MakeIncremental(const PlanPtr& query, ColumnPool& columns) {
  const PlanPtr normal = Normalize(query, columns);
  return Stager(columns).Cut(normal, SharedNodesToStore(normal));
}

PlanPtr WithRowIds(const PlanPtr& query, ColumnPool& columns) {
  return Stager(columns).Cut(Normalize(query, columns), {}).stages.back();
}

IncrementalPlan MakeRecomputed(const PlanPtr& query, ColumnPool& columns) {
  // Identical rows are told apart by their number among themselves.
  const PlanPtr numbered = NumberRows(query, {.partition_by = FormsOf(query->columns)}, columns);
  op::Project project{RefsTo(query->columns)};
  project.exprs.insert(project.exprs.begin(), ExactId(RefsTo(numbered->columns)));
  PlanColumns outputs = query->columns;
  outputs.insert(outputs.begin(), columns.Add("row id", TypeId::kRowId));
  return {{MakePlan(std::move(project), {numbered}, outputs)}};
}

std::vector<StoredColumn> StateColumns(const Plan& stage) {
  std::vector<StoredColumn> stored;
  for (size_t i = 1; i < stage.columns.size(); ++i) {
    stored.push_back({static_cast<StoredColumnId>(i), stage.columns[i].type});
  }
  return stored;
}

PlanPtr ScanOfStage(const Plan& stage, ObjectId table, std::vector<StoredColumn> stored) {
  stored.insert(stored.begin(), RowIdColumn());
  return MakePlan(op::Scan{table, "stored rows", {}, std::move(stored)}, {}, stage.columns);
}

}  // namespace freshet
