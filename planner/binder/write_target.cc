#include "planner/binder/write_target.h"

#include <algorithm>
#include <utility>

#include "catalog/fed_tables.h"
#include "functions/operators.h"
#include "planner/binder/expressions.h"
#include "planner/binder/from_clause.h"
#include "planner/binder/protection.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr SqlState kGeneratedColumn{"428C9"};

size_t FindWrittenColumn(const Object& table, const ast::ObjectName& name,
                         const ast::Target& target) {
  if (name.parts.size() > 1) {
    const ast::Identifier& qualifier = name.parts[name.parts.size() - 2];
    if (!NameMatches(qualifier, table.name) &&
        !(target.alias && NameMatches(qualifier, target.alias->text))) {
      throw SqlError(SqlState::kUndefinedColumn,
                     Concat("column ", Quoted(name.ToString()), " is not of ", table.Label()))
          .At(name.offset());
    }
  }
  const std::optional<size_t> position = table.FindColumn(name.last());
  if (!position) {
    std::vector<std::string> names;
    for (const Column& column : table.columns) names.push_back(column.name);
    throw UndefinedColumn(name, names).Detail(Concat("It was sought in ", table.Label(), "."));
  }
  if (!table.columns[*position].computed.empty()) {
    throw SqlError(kGeneratedColumn,
                   Concat("virtual column ", Quoted(name.last().text), " cannot be written"))
        .At(name.offset());
  }
  return *position;
}

// A condition over the positions of the stored columns in the new row.
ExprPtr BindOverNewRow(const StoredSql& sql, const ObjectPtr& table, Binding& binding) {
  const Relation row = ScanTable(table, {}, binding);
  ExprPtr check = BindStoredExpr(sql, *table, row.scope, binding);
  // The projections above the scan define the virtual columns.
  const Plan* node = row.plan.get();
  const auto define = [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind != Expr::Kind::kColumn) return nullptr;
    const size_t position = node->PositionOf(part->column);
    const auto* project = node->As<op::Project>();
    return project != nullptr ? project->exprs[position] : MakeColumn(position, part->type);
  };
  for (; !node->inputs.empty(); node = node->inputs[0].get()) check = Rewrite(check, define);
  return MakeCast(Rewrite(check, define), TypeId::kBoolean);
}

StoredSql FrozenRegionOf(const Object& table) {
  StoredSql sql = table.definition;
  sql.text = table.frozen_where.value_or("");
  return sql;
}

// True for a row in the frozen region, and an error for any other.
ExprPtr RequireFrozen(const ExprPtr& is_frozen, const Object& table) {
  const auto refuse = [label = table.Label()](const KernelCall& /*call*/) -> Vector {
    throw SqlError(SqlState::kWrongObjectType,
                   Concat("cannot change ", label, " outside its frozen region"));
  };
  const ExprPtr refusal =
      MakeCall({"refuse", table.name, Volatility::kVolatile, /*is_strict=*/false, refuse},
               TypeId::kBoolean, {});
  return MakeCase(
      {MakeCast(is_frozen, TypeId::kBoolean), MakeConstant(Value::Boolean(true)), refusal});
}

// NUMBER(19,0) holds more than the 64 bits in which Iceberg stores a LONG.
void AddLongChecks(const Object& table, std::vector<std::pair<ExprPtr, std::string>>& checks) {
  for (ColumnId position = 0; position < table.columns.size(); ++position) {
    const Column& column = table.columns[position];
    if (column.type() != kLongType) continue;
    const auto compare = [&](const char* op, int64_t bound) {
      return MakeComparison(op, MakeColumn(position, kLongType),
                            MakeConstant(Value::Integer(bound)));
    };
    checks.emplace_back(MakeAnd({compare(">=", INT64_MIN), compare("<=", INT64_MAX)}),
                        SqlName(column.name) + " fits the 64 bits of an Iceberg LONG");
  }
}

std::vector<std::pair<ExprPtr, std::string>> BindChecks(const ObjectPtr& table, Binding& binding) {
  std::vector<std::pair<ExprPtr, std::string>> checks;
  for (const Constraint& constraint : table->constraints) {
    if (constraint.check.empty()) continue;
    checks.emplace_back(BindOverNewRow(constraint.check, table, binding), constraint.check.text);
  }
  if (const StoredSql region = FrozenRegionOf(*table); !region.empty()) {
    checks.emplace_back(RequireFrozen(BindOverNewRow(region, table, binding), *table), region.text);
  }
  if (table->iceberg) AddLongChecks(*table, checks);
  return checks;
}

}  // namespace

ObjectPtr FindWritableTable(const ast::ObjectName& name, std::string_view verb, Binding& binding,
                            Privilege needed) {
  ObjectPtr table =
      binding.environment.resolver().Get(ObjectKind::kTable, name, binding.scope, needed);
  if (table->kind != ObjectKind::kTable && FrozenRegionOf(*table).empty()) {
    throw SqlError(SqlState::kWrongObjectType, Concat("cannot ", verb, " ", table->Label()))
        .At(name.offset());
  }
  RefuseIfFed(*table, verb);
  RefuseIfForeign(*table, verb);
  return table;
}

TargetRows::TargetRows(const ast::Target& target, std::string_view verb, Binding& binding)
    : table(FindWritableTable(target.name, verb, binding, privilege::kAny)),
      rows(ScanTable(table, {AddressColumn(), RowIdColumn()}, binding)),
      address(rows.plan->columns[table->columns.size()].ref()),
      row_id(rows.plan->columns.back().ref()),
      resolver_(binding.environment.resolver()) {
  for (const ScopeColumn& column : rows.scope.columns) old_row_.push_back(column.column.ref());
  if (const StoredSql region = FrozenRegionOf(*table); !region.empty()) {
    guard_ = RequireFrozen(BindStoredExpr(region, *table, rows.scope, binding), *table);
  }
  if (resolver_.AccessOf(*table).has_policies()) ApplyPolicies(binding);
  if (!resolver_.Allows(*table, privilege::kSelect)) {
    RefuseReading(resolver_.Denied(*table, privilege::kSelect), binding);
  }
  if (!target.alias) return;
  const auto path = std::make_shared<const TablePath>(TablePath{target.alias->text});
  for (ScopeColumn& column : rows.scope.columns) column.table = path;
}

// The true values stay in the plan, beside copies that the policies mask and that names refer to.
void TargetRows::ApplyPolicies(Binding& binding) {
  hides_values_ = !resolver_.AccessOf(*table).masks.empty();
  const size_t first_copy = rows.plan->columns.size();
  BoundQuery both{.names = std::vector<std::string>(first_copy)};
  PlanColumns copies;
  for (const ScopeColumn& column : rows.scope.columns) {
    both.names.push_back(column.name);
    copies.push_back(binding.columns.Add(column.name, column.column.type));
  }
  both.plan = MakeExtend(rows.plan, copies, old_row_);
  rows.plan = Protect(*table, std::move(both), binding).plan;
  for (size_t i = 0; i < copies.size(); ++i) {
    rows.scope.columns[i].column = rows.plan->columns[first_copy + i];
  }
}

void TargetRows::RefuseReading(const SqlError& refusal, Binding& binding) {
  hides_values_ = true;
  const auto shared = std::make_shared<const SqlError>(refusal);
  PlanColumns blanks;
  std::vector<ExprPtr> nulls;
  for (ScopeColumn& column : rows.scope.columns) {
    column.refusal = shared;
    column.column = blanks.emplace_back(binding.columns.Add(column.name, column.column.type));
    nulls.push_back(MakeConstant(Value::Null(column.column.type)));
  }
  rows.plan = MakeExtend(rows.plan, blanks, nulls);
}

WriteClause TargetRows::Guarded(WriteClause clause) const {
  if (clause.action == WriteClause::Action::kInsert) {
    resolver_.Require(*table, privilege::kInsert);
    return clause;
  }
  const bool updates = clause.action == WriteClause::Action::kUpdate;
  resolver_.Require(*table, updates ? privilege::kUpdate : privilege::kDelete);
  clause.hides_values = hides_values_;
  for (auto& [check, text] : clause.checks) {
    if (hides_values_) check = Concealed(check, *table);
  }
  if (!guard_) return clause;
  const ExprPtr otherwise = MakeConstant(Value::Boolean(false));
  clause.condition = clause.condition ? MakeCase({clause.condition, guard_, otherwise}) : guard_;
  return clause;
}

std::vector<size_t> FindWrittenColumns(const Object& table,
                                       const std::vector<ast::ObjectName>& names,
                                       const ast::Target& target) {
  std::vector<size_t> positions;
  for (const ast::ObjectName& name : names) {
    const size_t position = FindWrittenColumn(table, name, target);
    if (std::ranges::count(positions, position) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     Concat("column ", Quoted(name.last().text), " is given more than once"))
          .At(name.offset());
    }
    positions.push_back(position);
  }
  if (!names.empty()) return positions;
  for (size_t position = 0; position < table.columns.size(); ++position) {
    if (table.columns[position].computed.empty()) positions.push_back(position);
  }
  return positions;
}

void CheckValueCount(size_t values, size_t columns) {
  if (values == columns) return;
  throw SqlError(SqlState::kSyntaxError,
                 Concat("INSERT has ", values, " values for ", columns, " columns"));
}

ExprPtr BindDefault(const Object& table, const Column& column, Binding& binding) {
  if (column.identity_sequence != 0) {
    const ObjectPtr sequence = binding.environment.resolver().Find(column.identity_sequence);
    FRESHET_CHECK(sequence != nullptr);
    return binding.environment.NextValue(*sequence);
  }
  if (column.default_value.empty()) return MakeConstant(Value::Null(column.type()));
  return BindStoredExpr(column.default_value, table, Scope(), binding);
}

ExprPtr CastToColumn(ExprPtr value, const Column& column) {
  if (!CanCast(value->type, column.type())) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   Concat("column ", Quoted(column.name), " is of type ", column.type().ToString(),
                          ", but the value is of type ", value->type.ToString()))
        .Hint("Convert the value with a cast or a function.");
  }
  return MakeCast(std::move(value), column.type());
}

void BindAssignments(const Object& table, const std::vector<size_t>& positions,
                     const std::vector<ast::ExprPtr>& values, ExpressionBinder& binder,
                     NewRow& row) {
  for (size_t i = 0; i < positions.size(); ++i) {
    binder.Infer(*values[i], table.columns[positions[i]].type());
    row[positions[i]] =
        values[i]->As<ast::Default>() != nullptr ? nullptr : binder.Bind(*values[i]);
  }
}

WriteClause MakeWriteClause(WriteClause::Action action, const ObjectPtr& table, const NewRow& row,
                            Binding& binding) {
  WriteClause clause{.action = action, .table = table, .checks = BindChecks(table, binding)};
  for (size_t position = 0; position < row.size(); ++position) {
    const Column& column = table->columns[position];
    if (!column.computed.empty()) continue;
    const ExprPtr& value = row[position];
    clause.values.push_back(
        CastToColumn(value != nullptr ? value : BindDefault(*table, column, binding), column));
    if (column.structure.empty()) continue;
    clause.values.back() = CastToStructure(clause.values.back(), column.structure, binding);
  }
  return clause;
}

PlanPtr ProvideForClause(PlanPtr plan, WriteClause& clause, ExpressionBinder& binder) {
  const auto provide = [&](ExprPtr& expr) {
    // Inlined, a value is computed only for the rows that take this clause.
    expr = binder.deferred().Inline(expr);
    plan = binder.deferred().Provide(std::move(plan), expr, {"the values and conditions of DML"});
  };
  if (clause.condition != nullptr) provide(clause.condition);
  std::ranges::for_each(clause.values, provide);
  return plan;
}

}  // namespace freshet
