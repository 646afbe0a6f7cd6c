// INSERT into one table, and into several.
#include <utility>

#include "functions/operators.h"
#include "planner/binder/expressions.h"
#include "planner/binder/queries.h"
#include "planner/binder/write_target.h"
#include "planner/binder/writes.h"

namespace freshet {
namespace {

constexpr std::string_view kVerb = "insert into";

// The columns of `source` go to those positions of the table.
WriteClause InsertColumns(const ObjectPtr& table, const std::vector<size_t>& positions,
                          const Plan& source, Binding& binding) {
  CheckValueCount(source.columns.size(), positions.size());
  NewRow row(table->columns.size());
  for (size_t i = 0; i < positions.size(); ++i) row[positions[i]] = source.columns[i].ref();
  return MakeWriteClause(WriteClause::Action::kInsert, table, row, binding);
}

// PostgreSQL lets an INSERT without a column list leave out the last columns.
void FitColumns(const ast::Insert& insert, size_t values, Dialect dialect,
                std::vector<size_t>& positions) {
  if (dialect == Dialect::kPostgres && insert.columns.empty() && values < positions.size()) {
    positions.resize(values);
  }
  CheckValueCount(values, positions.size());
}

// In `INSERT INTO t SELECT $1, $2`, the parameters take the types of the columns.
void InferSelected(const ast::Query& query, const Object& table,
                   const std::vector<size_t>& positions, const QueryContext& context) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr || select->items.size() != positions.size()) return;
  const Scope no_columns;
  const ExpressionBinder binder(context, no_columns);
  for (size_t i = 0; i < positions.size(); ++i) {
    binder.Infer(*select->items[i].expr, table.columns[positions[i]].type());
  }
}

PlanPtr BindSource(const ast::Insert& insert, const Object& table, std::vector<size_t>& positions,
                   const QueryContext& context) {
  if (insert.source == nullptr) {
    positions.clear();
    return MakeSingleRow();
  }
  const ast::Query& query = *insert.source;
  const auto* values = std::get_if<ast::Values>(&query.body);
  if (values != nullptr && query.with.tables.empty() && query.order_by.empty() &&
      query.limit == nullptr && query.skip == nullptr) {
    FitColumns(insert, values->rows.front().size(), context.binding.dialect, positions);
    return BindInsertedValues(*values, table, positions, context).plan;
  }
  InferSelected(query, table, positions, context);
  PlanPtr plan = BindQueryIn(query, context).plan;
  FitColumns(insert, plan->columns.size(), context.binding.dialect, positions);
  return plan;
}

WriteClause BindInto(const ast::MultiInsert::Into& into, const Plan& source,
                     ExpressionBinder& binder) {
  const ObjectPtr table = FindWritableTable(into.table, kVerb, binder.binding());
  const std::vector<size_t> positions = FindWrittenColumns(*table, into.columns, {into.table});
  if (into.values.empty()) return InsertColumns(table, positions, source, binder.binding());
  CheckValueCount(into.values.size(), positions.size());
  NewRow row(table->columns.size());
  BindAssignments(*table, positions, into.values, binder, row);
  return MakeWriteClause(WriteClause::Action::kInsert, table, row, binder.binding());
}

}  // namespace

BoundWrite BindInsert(const ast::Insert& insert, Binding& binding) {
  const WithScope with(insert.with, {binding});
  const ObjectPtr table = FindWritableTable(insert.target.name, kVerb, binding);
  std::vector<size_t> positions = FindWrittenColumns(*table, insert.columns, insert.target);
  BoundWrite write{.verb = "INSERT", .overwrite = insert.overwrite};
  write.plan = BindSource(insert, *table, positions, with.context());
  write.source = write.plan;
  write.clauses = {InsertColumns(table, positions, *write.plan, binding)};
  return write;
}

BoundWrite BindInsertFrom(const ObjectPtr& table, const std::vector<ast::Identifier>& columns,
                          const BoundQuery& source, Binding& binding) {
  std::vector<ast::ObjectName> names;
  for (const ast::Identifier& column : columns) names.push_back({{column}});
  const std::vector<size_t> positions = FindWrittenColumns(*table, names, {});
  return {"INSERT", source.plan, {InsertColumns(table, positions, *source.plan, binding)}};
}

// Every clause is tried on every row, so FIRST and ELSE become parts of the conditions. Each WHEN
// is computed once, as a column.
BoundWrite BindMultiInsert(const ast::MultiInsert& insert, Binding& binding) {
  const BoundQuery source = BindQueryIn(*insert.source, {binding});
  const Scope scope = Scope::Of(source);
  ExpressionBinder binder({binding}, scope);
  BoundWrite write{.verb = "INSERT",
                   .plan = source.plan,
                   .first_clause_only = false,
                   .overwrite = insert.overwrite,
                   .source = source.plan};
  const auto add_clauses = [&](const std::vector<ast::MultiInsert::Into>& targets,
                               ExprPtr condition) {
    for (const ast::MultiInsert::Into& into : targets) {
      WriteClause& clause = write.clauses.emplace_back(BindInto(into, *source.plan, binder));
      clause.condition = condition;
      write.plan = ProvideForClause(std::move(write.plan), clause, binder);
    }
  };
  std::vector<ExprPtr> none_taken;
  for (const ast::MultiInsert::Branch& branch : insert.branches) {
    if (branch.condition == nullptr) {
      add_clauses(branch.targets, nullptr);
      continue;
    }
    CountPlanPart(binding);
    std::vector<ExprPtr> tests = insert.first_only ? none_taken : std::vector<ExprPtr>();
    tests.push_back(MakeIsTrue(BindCondition(branch.condition, binder)));
    ExprPtr condition = MakeAnd(std::move(tests));
    const PlanColumn taken = binding.columns.Add("when", TypeId::kBoolean);
    write.plan = binder.deferred().Provide(std::move(write.plan), condition, {"WHEN"});
    write.plan = MakeExtend(std::move(write.plan), {taken}, {condition});
    add_clauses(branch.targets, taken.ref());
    none_taken.push_back(MakeNot(taken.ref()));
  }
  add_clauses(insert.otherwise, MakeAnd(none_taken));
  return write;
}

}  // namespace freshet
