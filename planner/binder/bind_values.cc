// VALUES lists.
#include <algorithm>
#include <utility>

#include "functions/operators.h"
#include "planner/binder/expressions.h"
#include "planner/binder/queries.h"
#include "planner/binder/write_target.h"
#include "planner/decorrelation/correlation.h"
#include "types/decimal.h"
#include "types/strings.h"

namespace freshet {
namespace {

using Rows = std::vector<std::vector<ExprPtr>>;

void CheckRowLengths(const ast::Values& values) {
  for (const std::vector<ast::ExprPtr>& row : values.rows) {
    if (row.size() == values.rows.front().size()) continue;
    throw SqlError(SqlState::kSyntaxError, "the rows of VALUES must all be the same length")
        .At(row.front()->offset);
  }
}

// The same constant as a type of its own TypeId, or nothing if it does not fit.
std::optional<Value> Retype(const Value& value, Type type) {
  if (value.is_null()) return Value::Null(type);
  if (value.type() == type) return value;
  if (type.id != TypeId::kNumber) return std::nullopt;
  const std::optional<Int128> number =
      Rescale({value.Get<Int128>(), value.type().scale}, type.scale);
  return number ? std::optional(Value::Of(type, *number)) : std::nullopt;
}

// Gives one type to a column of constants that differ only in precision, without a cast for each.
// If it cannot, it changes nothing.
bool UnifyConstants(Rows& rows, size_t column) {
  Type common;
  for (const std::vector<ExprPtr>& row : rows) {
    const Expr& cell = *row[column];
    if (cell.kind != Expr::Kind::kConstant) return false;
    if (cell.constant.is_null() && cell.type.id == TypeId::kNull) continue;
    if (common.id != TypeId::kNull && common.id != cell.type.id) return false;
    common = *CommonType(common, cell.type);
  }
  std::vector<ExprPtr> cells;
  cells.reserve(rows.size());
  for (const std::vector<ExprPtr>& row : rows) {
    if (row[column]->type == common) {
      cells.push_back(row[column]);
    } else if (std::optional<Value> value = Retype(row[column]->constant, common)) {
      cells.push_back(MakeConstant(std::move(*value)));
    } else {
      return false;
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) rows[i][column] = std::move(cells[i]);
  return true;
}

void CastToOneType(Rows& rows, size_t column) {
  std::vector<ExprPtr> cells;
  for (const std::vector<ExprPtr>& row : rows) cells.push_back(row[column]);
  cells = CastToCommonType(std::move(cells), "VALUES");
  for (size_t i = 0; i < rows.size(); ++i) rows[i][column] = std::move(cells[i]);
}

// A row with a subquery needs a plan of its own.
PlanPtr UniteRows(Rows rows, const PlanColumns& columns, ExpressionBinder& binder) {
  std::vector<PlanPtr> plans;
  for (std::vector<ExprPtr>& row : rows) {
    PlanPtr plan = MakeSingleRow();
    for (ExprPtr& cell : row) plan = binder.deferred().Provide(std::move(plan), cell, {"VALUES"});
    const PlanColumns own =
        rows.size() == 1 ? columns : CopyColumns(columns, binder.binding().columns);
    plans.push_back(MakePlan(op::Project{std::move(row)}, {std::move(plan)}, own));
  }
  return plans.size() == 1 ? plans.front() : MakePlan(op::UnionAll(), std::move(plans), columns);
}

BoundQuery PlanRows(Rows rows, ExpressionBinder& binder) {
  BoundQuery query;
  PlanColumns columns;
  for (const ExprPtr& cell : rows.front()) {
    query.names.push_back(Concat("column", columns.size() + 1));
    columns.push_back(binder.binding().columns.Add(query.names.back(), cell->type));
  }
  query.plan = binder.deferred().entries().empty()
                   ? MakePlan(op::Values{std::move(rows)}, {}, columns)
                   : UniteRows(std::move(rows), columns, binder);
  return query;
}

}  // namespace

BoundQuery BindValues(const ast::Values& values, const QueryContext& context) {
  CheckRowLengths(values);
  const Scope no_columns;
  ExpressionBinder binder(context, no_columns);
  Rows rows;
  for (const std::vector<ast::ExprPtr>& written : values.rows) {
    std::vector<ExprPtr>& row = rows.emplace_back();
    for (const ast::ExprPtr& cell : written) row.push_back(binder.Bind(*cell));
  }
  for (size_t column = 0; column < rows.front().size(); ++column) {
    if (!UnifyConstants(rows, column)) CastToOneType(rows, column);
    for (const auto& written : values.rows) {
      binder.Infer(*written[column], rows.front()[column]->type);
    }
  }
  return PlanRows(std::move(rows), binder);
}

BoundQuery BindInsertedValues(const ast::Values& values, const Object& table,
                              const std::vector<size_t>& targets, const QueryContext& context) {
  CheckRowLengths(values);
  const Scope no_columns;
  ExpressionBinder binder(context, no_columns);
  std::vector<ExprPtr> defaults(targets.size());
  Rows rows;
  rows.reserve(values.rows.size());
  for (const std::vector<ast::ExprPtr>& written : values.rows) {
    std::vector<ExprPtr>& row = rows.emplace_back();
    row.reserve(targets.size());
    for (size_t i = 0; i < targets.size(); ++i) {
      const Column& column = table.columns[targets[i]];
      const bool is_default = written[i]->As<ast::Default>() != nullptr;
      if (is_default && defaults[i] == nullptr) {
        defaults[i] = BindDefault(table, column, context.binding);
      }
      binder.Infer(*written[i], column.type());
      row.push_back(is_default ? defaults[i] : binder.Bind(*written[i]));
    }
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    const Column& column = table.columns[targets[i]];
    // As text, 1.5 must not take the scale of a 2.25 in another row.
    const bool keeps_spelling = column.type().id == TypeId::kText &&
                                std::ranges::any_of(rows, [&](const std::vector<ExprPtr>& row) {
                                  return row[i]->type.id == TypeId::kNumber;
                                });
    if (!keeps_spelling && UnifyConstants(rows, i)) continue;
    for (std::vector<ExprPtr>& row : rows) row[i] = CastToColumn(std::move(row[i]), column);
  }
  return PlanRows(std::move(rows), binder);
}

}  // namespace freshet
