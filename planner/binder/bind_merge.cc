// MERGE joins source and target once, keeping the unmatched rows of whichever side has a clause for
// them. Each WHEN becomes a clause whose condition first tests which sides the row has.
#include <algorithm>
#include <map>
#include <utility>

#include "functions/operators.h"
#include "planner/binder/expressions.h"
#include "planner/binder/from_clause.h"
#include "planner/binder/queries.h"
#include "planner/binder/write_target.h"
#include "planner/binder/writes.h"
#include "types/strings.h"

namespace freshet {
namespace {

using When = ast::MergeClause::When;
using Action = ast::MergeClause::Action;

NewRow RowByName(const Object& table, const Scope& source) {
  const auto mismatch = [&](const std::string& name, std::string_view missing_from) {
    return SqlError(SqlState::kUndefinedColumn, Concat("ALL BY NAME needs column ", Quoted(name),
                                                       " in the ", missing_from, " too"));
  };
  for (const ScopeColumn& column : source.Expand({})) {
    if (!table.FindColumn(StoredName(column.name))) throw mismatch(column.name, "target");
  }
  NewRow row(table.columns.size());
  for (const size_t position : FindWrittenColumns(table, {}, {})) {
    const std::string& name = table.columns[position].name;
    const ScopeColumn* column = source.Find({{StoredName(name)}});
    if (column == nullptr) throw mismatch(name, "source");
    row[position] = column->column.ref();
  }
  return row;
}

class MergeBinder {
 public:
  MergeBinder(const ast::Merge& merge, const QueryContext& context)
      : merge_(merge),
        context_(context),
        target_(merge.target, "merge into", context.binding),
        source_(BindFromItem(*merge.source, {context, context})),
        both_(target_.rows.scope) {
    both_.Append(source_.scope);
  }

  BoundWrite Bind() {
    BoundWrite write{.verb = "MERGE", .plan = JoinSides(), .source = source_.plan};
    for (const ast::MergeClause& written : merge_.clauses) {
      ExpressionBinder binder(context_, ScopeFor(written.when));
      std::vector<ExprPtr>& kind_tests = tests_[written.when];
      ExprPtr condition = BindCondition(written.condition, binder);
      if (written.action == Action::kNothing) {
        // The later clauses of its kind must leave these rows alone.
        write.plan = binder.deferred().Provide(std::move(write.plan), condition, {"WHEN"});
        kind_tests.push_back(MakeNot(MakeIsTrue(condition)));
        continue;
      }
      WriteClause clause = BindAction(written, binder);
      std::vector<ExprPtr> tests = kind_tests;
      for (ExprPtr& conjunct : Conjuncts(condition)) tests.push_back(std::move(conjunct));
      if (!tests.empty()) clause.condition = MakeAnd(std::move(tests));
      write.plan = ProvideForClause(std::move(write.plan), clause, binder);
      if (written.action != Action::kInsert) {
        write.address = target_.address;
        write.row_id = target_.row_id;
      }
      write.clauses.push_back(target_.Guarded(std::move(clause)));
    }
    return write;
  }

 private:
  bool Has(When when) const {
    return std::ranges::count(merge_.clauses, when, &ast::MergeClause::when) > 0;
  }

  const Scope& ScopeFor(When when) const {
    if (when == When::kMatched) return both_;
    return when == When::kNotMatched ? source_.scope : target_.rows.scope;
  }

  PlanPtr JoinSides() {
    ExpressionBinder binder(context_, both_);
    op::Join join{JoinKind::kInner, BindCondition(merge_.condition, binder)};
    if (Has(When::kNotMatched)) {
      join.kind = JoinKind::kLeft;
      TellSidesApart(When::kNotMatched, target_.address);
    }
    if (!Has(When::kNotMatchedBySource)) {
      return JoinOn(join, source_.plan, target_.rows.plan, binder);
    }
    const PlanColumn in_source = context_.pool().Add("in_source", TypeId::kBoolean);
    const PlanPtr source = MakeExtend(source_.plan, {in_source}, {MakeAnd({})});
    TellSidesApart(When::kNotMatchedBySource, in_source.ref());
    join.kind = Has(When::kNotMatched) ? JoinKind::kFull : JoinKind::kLeft;
    return JoinOn(join, target_.rows.plan, source, binder);
  }

  // `marker` is NULL exactly in the rows of the kind `unmatched`.
  void TellSidesApart(When unmatched, const ExprPtr& marker) {
    tests_[unmatched].push_back(MakeIsNull(marker));
    tests_[When::kMatched].push_back(MakeNot(MakeIsNull(marker)));
  }

  WriteClause BindAction(const ast::MergeClause& written, ExpressionBinder& binder) const {
    const Object& table = *target_.table;
    if (written.action == Action::kDelete) return {WriteClause::Action::kDelete, target_.table};
    const bool is_insert = written.action == Action::kInsert;
    NewRow row = is_insert ? NewRow(table.columns.size()) : target_.OldRow();
    if (written.all_by_name) {
      if (written.when == When::kNotMatchedBySource) {
        throw SqlError(SqlState::kSyntaxError, "ALL BY NAME needs a source row");
      }
      row = RowByName(table, source_.scope);
    } else if (!written.values.empty()) {
      const std::vector<size_t> positions =
          FindWrittenColumns(table, written.columns, merge_.target);
      CheckValueCount(written.values.size(), positions.size());
      BindAssignments(table, positions, written.values, binder, row);
    }
    return MakeWriteClause(is_insert ? WriteClause::Action::kInsert : WriteClause::Action::kUpdate,
                           target_.table, row, context_.binding);
  }

  const ast::Merge& merge_;
  QueryContext context_;
  TargetRows target_;
  Relation source_;
  Scope both_;
  std::map<When, std::vector<ExprPtr>> tests_;  // What a row of each kind satisfies.
};

}  // namespace

BoundWrite BindMerge(const ast::Merge& merge, Binding& binding) {
  const WithScope with(merge.with, {binding});
  return MergeBinder(merge, with.context()).Bind();
}

}  // namespace freshet
