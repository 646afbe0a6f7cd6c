#include "executor/write.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "executor/row_claims.h"
#include "functions/evaluator.h"
#include "functions/operators.h"
#include "storage/transaction.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

using Action = WriteClause::Action;

std::string RowText(const Batch& rows, size_t row, const TimeZone& zone) {
  std::vector<std::string> texts;
  for (const Value& value : rows.GetRow(row)) {
    if (value.type().id == TypeId::kRowId) continue;
    texts.push_back(value.is_null() ? "NULL" : ValueToText(value, zone).substr(0, 64));
  }
  return Concat("(", absl::StrJoin(texts, ", "), ")");
}

class Writer {
 public:
  Writer(BoundWrite write, const PlanColumns& columns, OnDuplicate on_duplicate,
         Execution& execution, Transaction& transaction)
      : write_(std::move(write)),
        on_duplicate_(on_duplicate),
        context_(execution.context()),
        transaction_(transaction),
        writers_(execution.width()),
        claims_(execution.memory()) {
    const auto prepare = [&](ExprPtr& expr) {
      if (expr) expr = ByPosition(FoldConstants(expr, context_), columns);
    };
    prepare(write_.address);
    prepare(write_.row_id);
    for (WriteClause& clause : write_.clauses) {
      prepare(clause.condition);
      std::ranges::for_each(clause.values, prepare);
    }
  }

  void Write(Batch rows, size_t worker) {
    for (const WriteClause& clause : write_.clauses) {
      if (!clause.condition) {
        Apply(clause, rows, worker);
        if (write_.first_clause_only) return;
        continue;
      }
      const Selection taken = SelectRows(*clause.condition, rows, context_);
      if (taken.empty()) continue;
      Apply(clause, rows.Select(taken), worker);
      if (!write_.first_clause_only) continue;
      if (taken.size() == rows.size) return;
      Selection rest;
      std::ranges::set_difference(AllRows(rows.size), taken, std::back_inserter(rest));
      rows = rows.Select(std::move(rest));
    }
  }

  WriteCounts Finish(Execution& execution) {
    std::vector<TableWriter> all;
    for (auto& by_table : writers_) {
      for (auto& [table, writer] : by_table) all.push_back(std::move(writer));
    }
    for (const WriteClause& clause : write_.clauses) {
      if (write_.overwrite) transaction_.DeleteAll(clause.table->id);
    }
    transaction_.Delete(write_.clauses[0].table->id, claims_.Rows());
    transaction_.Adopt(all, execution.OnAllCores());
    return {inserted_, updated_, claims_.count() - updated_, claims_.contested()};
  }

 private:
  void Apply(const WriteClause& clause, Batch rows, size_t worker) {
    if (clause.action != Action::kInsert) rows = ClaimTargets(clause, rows);
    if (clause.action == Action::kDelete || rows.size == 0) return;
    (clause.action == Action::kInsert ? inserted_ : updated_) += static_cast<int64_t>(rows.size);
    const Batch values = EvaluateAll(clause.values, rows, context_);
    CheckConstraints(clause, values, context_);
    TableWriter& writer = WriterFor(*clause.table, worker);
    if (clause.action == Action::kInsert) return writer.Insert(values);
    const Vector ids = Evaluate(*write_.row_id, rows, context_);
    Vector is_update = Vector::Allocate(TypeId::kBoolean, rows.size);
    for (size_t row = 0; row < rows.size; ++row) {
      is_update.mutable_data<bool>()[row] = !transaction_.Inserted(ids.Get<Int128>(row));
    }
    writer.Put(values, ids, is_update);
  }

  Batch ClaimTargets(const WriteClause& clause, const Batch& rows) {
    std::optional<size_t> conflict;
    Selection first = claims_.Claim(Evaluate(*write_.address, rows, context_).Narrow(),
                                    clause.action == Action::kUpdate, conflict);
    if (conflict && on_duplicate_ == OnDuplicate::kFail) {
      Batch shown = rows;
      shown.columns.erase(shown.columns.begin() + write_.address->column);
      if (clause.action == Action::kUpdate) shown = EvaluateAll(clause.values, rows, context_);
      throw SqlError(SqlState::kCardinalityViolation, "duplicate row detected during DML action")
          .Detail(
              clause.hides_values
                  ? ""
                  : Concat("Row values: ", RowText(shown, *conflict, context_.time_zone()), "."))
          .Hint(Concat("Several source rows change one row of ", clause.table->Label(),
                       ". Keep one for each key, as with QUALIFY ROW_NUMBER()."));
    }
    return first.size() == rows.size ? rows : rows.Select(std::move(first));
  }

  TableWriter& WriterFor(const Object& table, size_t worker) {
    return writers_[worker]
        .try_emplace(table.id, transaction_.store(), table.id, table.StoredColumns())
        .first->second;
  }

  BoundWrite write_;
  OnDuplicate on_duplicate_;
  EvalContext& context_;
  Transaction& transaction_;
  std::vector<std::map<ObjectId, TableWriter>> writers_;  // By worker.
  RowClaims claims_;
  std::atomic<int64_t> inserted_ = 0;
  std::atomic<int64_t> updated_ = 0;
};

}  // namespace

PlanPtr InputOf(const BoundWrite& write) {
  std::set<ColumnId> read;
  const auto note = [&](const ExprPtr& expr) {
    if (expr) ForEachColumn(*expr, [&](ColumnId column) { read.insert(column); });
  };
  note(write.address);
  note(write.row_id);
  for (const WriteClause& clause : write.clauses) {
    note(clause.condition);
    std::ranges::for_each(clause.values, note);
  }
  PlanColumns columns = write.plan->columns;
  std::erase_if(columns, [&](const PlanColumn& column) { return !read.contains(column.id); });
  return MakeSelect(write.plan, columns);
}

WriteCounts RunWrite(const BoundWrite& write, const PlanPtr& plan, OnDuplicate on_duplicate,
                     Execution& execution, Transaction& transaction) {
  Writer writer(write, plan->columns, on_duplicate, execution, transaction);
  execution.Drain(*execution.Open(plan), [&](Batch rows, size_t /*morsel*/, size_t worker) {
    writer.Write(std::move(rows), worker);
  });
  return writer.Finish(execution);
}

void CheckConstraints(const WriteClause& clause, const Batch& values, EvalContext& context) {
  const auto fail = [&](SqlState state, const std::string& message, size_t row) {
    if (clause.hides_values) throw SqlError(state, message);
    throw SqlError(state, message)
        .Detail(Concat("The row is ", RowText(values, row, context.time_zone()), "."));
  };
  auto value = values.columns.begin();
  for (const Column& column : clause.table->columns) {
    if (!column.computed.empty()) continue;
    const Vector& given = *value++;
    for (size_t row = 0; column.not_null && given.nulls() != nullptr && row < values.size; ++row) {
      if (!given.IsNull(row)) continue;
      fail(SqlState::kNotNullViolation,
           Concat("null value in column ", Quoted(column.name), " of ", clause.table->Label(),
                  " violates its NOT NULL constraint"),
           row);
    }
  }
  for (const auto& [check, text] : clause.checks) {
    const Selection broken = SelectRows(*MakeNot(check), values, context);
    if (broken.empty()) continue;
    fail(SqlState::kCheckViolation,
         Concat("a row of ", clause.table->Label(), " violates CHECK (", text, ")"), broken[0]);
  }
}

}  // namespace freshet
