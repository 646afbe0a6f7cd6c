#include "pipeline/dynamic_tables/remote_refresh.h"

#include <atomic>
#include <utility>

#include "executor/execution.h"
#include "functions/operators.h"
#include "pipeline/dynamic_tables/stage_writer.h"
#include "planner/changes/row_ids.h"
#include "planner/conditions.h"
#include "planner/forms.h"
#include "session/statement_run.h"

namespace freshet {
namespace {

// Numbers the copies of each row, of which its only argument says how many there are.
Generator<TableFunctionRows> NumberCopies(TableFunctionCall call) {
  const Vector& counts = call.arguments.columns[0];
  uint32_t row = 0;
  int64_t copy = 0;
  while (row < call.arguments.size) {
    TableFunctionRows made;
    Vector numbers = Vector::Allocate(Type::Integer(), kBatchRows);
    while (row < call.arguments.size && made.input_rows.size() < kBatchRows) {
      numbers.mutable_data<int64_t>()[made.input_rows.size()] = ++copy;
      made.input_rows.push_back(row);
      if (copy < counts.GetWide(row)) continue;
      copy = 0;
      ++row;
    }
    made.rows.size = made.input_rows.size();
    made.rows.columns.push_back(numbers.Slice(0, made.rows.size));
    co_yield std::move(made);
  }
}

// A difference is a plan of distinct values, each followed by a weight that is not zero.
class DifferenceWriter {
 public:
  DifferenceWriter(const Object& table, const Definition& definition, ColumnPool& columns,
                   StatementRun& run)
      : table_{table.id, table.StoredColumns()},
        stored_(ScanOfStage(*definition.plan.stages.back(), table_.id, table_.columns)),
        values_(stored_->columns.begin() + 1, stored_->columns.end()),
        columns_(columns),
        run_(run) {}

  // Returns nothing, having written nothing, if the table lacks a row that the difference removes.
  std::optional<StageChanges> TryWrite(const PlanPtr& difference) {
    const int64_t expected = CountLost(difference);
    const size_t mark = run_.transaction().Mark();
    const PlanPtr lost = expected == 0 ? MakeEmpty(stored_->columns) : Lost(difference);
    StageChanges changes = Write({lost, Gained(difference)});
    if (changes.lost_count == expected) return changes;
    run_.transaction().RollBackTo(mark);
    return std::nullopt;
  }

  StageChanges WriteWhole(const PlanPtr& rows) {
    const PlanPtr difference = MakePlan(op::Shared(), {Compare(rows)});
    return Write({Lost(difference), Gained(difference)});
  }

 private:
  static ExprPtr Number(int64_t value) { return MakeConstant(Value::Integer(value)); }

  static PlanPtr WithWeight(std::string_view comparison, const PlanPtr& difference) {
    return MakeFilter(difference,
                      MakeComparison(comparison, difference->columns.back().ref(), Number(0)));
  }

  PlanColumn NewNumber(const char* name) { return columns_.Add(name, Type::Integer()); }

  PlanColumns NewColumns(const std::vector<ExprPtr>& exprs) {
    PlanColumns added;
    for (const ExprPtr& expr : exprs) added.push_back(columns_.Add("value", expr->type));
    return added;
  }

  PlanPtr Project(const PlanPtr& input, std::vector<ExprPtr> exprs) {
    const PlanColumns added = NewColumns(exprs);
    return MakePlan(op::Project{std::move(exprs)}, {input}, added);
  }

  PlanPtr Compare(const PlanPtr& rows) {
    const auto weighed = [&](const PlanPtr& plan, const PlanColumns& values, int64_t weight) {
      std::vector<ExprPtr> exprs = FormsOf(values);
      exprs.push_back(Number(weight));
      return Project(plan, std::move(exprs));
    };
    const PlanPtr gained = weighed(rows, rows->columns, 1);
    const PlanPtr both = MakePlan(op::UnionAll(), {gained, weighed(stored_, values_, -1)},
                                  NewColumns(RefsTo(gained->columns)));
    std::vector<ExprPtr> forms = RefsTo(both->columns);
    const BoundAggregate sum = MakeAggregate("sum", {forms.back()});
    const PlanColumns groups = NewColumns(forms);
    forms.pop_back();
    const PlanPtr sums =
        MakePlan(op::Aggregate{forms, {{sum.function, sum.arguments}}}, {both}, groups);
    std::vector<ExprPtr> exprs = RefsTo(groups);
    for (size_t i = 0; i < values_.size(); ++i) {
      exprs[i] = MakeFromExactForm(exprs[i], values_[i].type);
    }
    return Project(WithWeight("<>", sums), std::move(exprs));
  }

  int64_t CountLost(const PlanPtr& difference) {
    Execution& execution = run_.execution();
    const PlanPtr weights = MakeSelect(WithWeight("<", difference), {difference->columns.back()});
    std::atomic<int64_t> count = 0;
    const auto add = [&](const Batch& batch, size_t /*morsel*/, size_t /*worker*/) {
      for (size_t row = 0; row < batch.size; ++row) {
        count -= static_cast<int64_t>(batch.columns[0].GetWide(row));
      }
    };
    execution.Drain(*execution.Open(execution.Optimize(weights)), add);
    return count;
  }

  // Of the stored rows with some values, as many as their weight says.
  PlanPtr Lost(const PlanPtr& difference) {
    const PlanPtr removed = Project(WithWeight("<", difference), RefsTo(difference->columns));
    const PlanColumns sought(removed->columns.begin(), removed->columns.end() - 1);
    const PlanPtr found = MakeJoin(JoinKind::kInner, stored_, removed,
                                   MakeSameKeys(FormsOf(values_), FormsOf(sought)));
    const BoundWindow row_number = MakeRowNumber();
    const PlanColumn copy = columns_.Add("copy", row_number.function->result_type);
    const PlanPtr numbered =
        MakePlan(op::Window{.partition_by = FormsOf(values_), .calls = {{row_number.function}}},
                 {found}, {copy});
    const ExprPtr left = MakeArithmetic("+", copy.ref(), removed->columns.back().ref());
    return MakeSelect(MakeFilter(numbered, MakeComparison("<=", left, Number(0))),
                      stored_->columns);
  }

  // The version in a new row's id keeps it apart from those of earlier refreshes.
  PlanPtr Gained(const PlanPtr& difference) {
    const PlanColumn copy = NewNumber("copy");
    const auto copies =
        std::make_shared<const TableFunction>(TableFunction{.name = "copies",
                                                            .columns = {{"copy", copy.type}},
                                                            .estimated_rows = 1,
                                                            .run = NumberCopies});
    const PlanPtr rows = MakePlan(op::TableCall{{copies, {difference->columns.back().ref()}}},
                                  {WithWeight(">", difference)}, {copy});
    std::vector<ExprPtr> exprs = RefsTo(difference->columns);
    exprs.pop_back();
    std::vector<ExprPtr> identity = exprs;
    identity.insert(identity.end(), {copy.ref(), Number(run_.transaction().snapshot()->version)});
    exprs.insert(exprs.begin(), ExactId(std::move(identity)));
    return MakePlan(op::Project{std::move(exprs)}, {rows}, stored_->columns);
  }

  StageChanges Write(const Difference& difference) {
    return WriteStage(table_, difference, /*keeps_changes=*/false, columns_, run_.execution(),
                      run_.transaction());
  }

  StageTable table_;
  PlanPtr stored_;
  PlanColumns values_;
  ColumnPool& columns_;
  StatementRun& run_;
};

}  // namespace

RefreshOutcome RefreshRemotely(const Object& table, const Definition& definition,
                               const RefreshState& from, RefreshState& to, StatementRun& run,
                               std::optional<std::string>& remote_query_id) {
  const RemoteRequest request{[&](ObjectId input) { return to.inputs.at(input); },
                              from.fingerprint == to.fingerprint ? from.remote_result : "",
                              [&](const std::string& id) { remote_query_id = id; }};
  ColumnPool columns = definition.columns;
  const RemoteResult result = definition.remote->Run(request, columns, run);
  DifferenceWriter writer(table, definition, columns, run);
  std::optional<StageChanges> changes;
  if (result.difference) changes = writer.TryWrite(result.difference);
  if (!changes) changes = writer.WriteWhole(result.rows);
  to.hidden_tables.clear();
  to.remote_result = result.name;
  run.transaction().AfterCommit([hold = result.hold] {});
  return {.action = "FULL",
          .inserted_rows = changes->gained_count,
          .deleted_rows = changes->lost_count};
}

}  // namespace freshet
