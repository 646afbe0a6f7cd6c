// The leaves of FROM: tables, views, common tables and table functions.
#include <algorithm>
#include <utility>

#include "catalog/fed_tables.h"
#include "functions/operators.h"
#include "functions/table_combinators.h"
#include "planner/binder/expressions.h"
#include "planner/binder/from_clause.h"
#include "planner/binder/protection.h"
#include "planner/binder/queries.h"
#include "planner/binder/routine_calls.h"
#include "planner/binder/view_details.h"
#include "planner/decorrelation/correlation.h"
#include "types/strings.h"

namespace freshet {
namespace {

const CommonTable* FindCommonTable(const ast::ObjectName& name, const QueryContext& context) {
  if (name.parts.size() > 1) return nullptr;
  const CommonTable* table = context.common_tables;
  while (table != nullptr && !NameMatches(name.last(), table->name)) table = table->earlier;
  return table;
}

BoundQuery TrueRowsOf(const ObjectPtr& object, Binding& binding) {
  if (object->kind == ObjectKind::kTable) return BindScan(object, binding);
  if (object->kind == ObjectKind::kView) return BindView(object, binding);
  const BoundQuery rows = binding.environment.BindRelation(object, binding);
  // The same plan may be handed out for two mentions.
  const PlanPtr plan = MakeRename(rows.plan, CopyColumns(rows.plan->columns, binding.columns));
  binding.relations.emplace_back(object, plan);
  return {plan, rows.names};
}

BoundQuery ReadObject(const ObjectPtr& object, Binding& binding) {
  const Resolver resolver = binding.environment.resolver();
  if (!resolver.Allows(*object, privilege::kRead)) resolver.Require(*object, privilege::kSelect);
  if (std::ranges::count(binding.reads, object) == 0) binding.reads.push_back(object);
  return Protect(*object, TrueRowsOf(object, binding), binding);
}

// A later layer registers such a view as a table function named "information_schema.<view>" or
// "snowflake.<schema>.<view>". The former's call is qualified by the database, if the view's name
// was.
std::optional<BoundQuery> TryBindSystemView(ast::ObjectName name, Binding& binding) {
  std::vector<ast::Identifier>& parts = name.parts;
  const NameScope& scope = binding.scope;
  if (parts.size() > 1 && NameMatches(parts.end()[-2], "information_schema")) {
    const std::string view = name.last().text;
    parts.pop_back();
    parts.back().text += "." + view;
    return binding.environment.BindTableCall({std::move(name)}, binding);
  }
  if (parts.size() == 1 && !scope.schemas.empty()) parts.insert(parts.begin(), {scope.schemas[0]});
  if (parts.size() == 2) parts.insert(parts.begin(), {scope.database});
  if (parts.size() != 3 || !NameMatches(parts[0], "snowflake")) return std::nullopt;
  const ast::Identifier whole{Concat(parts[0].text, ".", parts[1].text, ".", parts[2].text)};
  return binding.environment.BindTableCall({{{whole}}}, binding);
}

// A scalar function in FROM is `SELECT f(...)`.
BoundQuery BindAsOneRow(const ast::Call& call, const QueryContext& context) {
  ast::Select select;
  select.items.push_back({ast::MakeExpr(call, call.name.offset())});
  return BindQueryIn({.body = std::move(select), .offset = call.name.offset()}, context);
}

// A column of a dynamic table whose type changes to another kind is stored anew. The rows from
// before then have their values in the former column.
PlanPtr WithFormerValues(const PlanPtr& scan, const Object& table, Binding& binding) {
  op::Scan wider = *scan->As<op::Scan>();
  PlanColumns scanned = CopyColumns(scan->columns, binding.columns);
  op::Project values{RefsTo(scanned)};
  for (const Object& earlier : binding.environment.EarlierDefinitions(table)) {
    for (const Column& former : earlier.columns) {
      const auto present = std::ranges::find(table.columns, former.name, &Column::name);
      if (present == table.columns.end() ||
          std::ranges::count(wider.stored, former.stored.id, &StoredColumn::id) > 0 ||
          !CanCast(former.type(), present->type(), CastKind::kTry)) {
        continue;
      }
      wider.stored.push_back(former.stored);
      scanned.push_back(binding.columns.Add(former.name, former.type()));
      ExprPtr& value = values.exprs[present - table.columns.begin()];
      value = MakeCoalesce({value, MakeCast(scanned.back().ref(), value->type, CastKind::kTry)});
    }
  }
  if (scanned.size() == scan->columns.size()) return scan;
  return MakePlan(std::move(values), {MakePlan(std::move(wider), {}, scanned)}, scan->columns);
}

bool IsGetNextValue(const ast::Call& call) { return call.name.ToString() == "getnextval"; }

Relation BindGetNextValue(const ast::Call& call, Binding& binding) {
  const auto* sequence =
      call.arguments.size() == 1 ? call.arguments.front().value->As<ast::ColumnRef>() : nullptr;
  if (sequence == nullptr) {
    throw SqlError(SqlState::kUndefinedFunction, "GETNEXTVAL takes the name of a sequence");
  }
  BindEnvironment& environment = binding.environment;
  const ExprPtr next = environment.NextValue(*environment.resolver().Get(
      ObjectKind::kSequence, sequence->name, binding.scope, privilege::kUsage));
  const PlanColumn column = binding.columns.Add("nextval", next->type);
  return Relation::Of({MakeExtend(MakeSingleRow(), {column}, {next}), {"nextval"}}, {"getnextval"});
}

}  // namespace

Relation BindTable(const ast::TableRef& table, const QueryContext& context) {
  Binding& binding = context.binding;
  if (table.point || table.changes) {
    return Relation::Of(binding.environment.BindPast(table, binding), {table.name.last().text});
  }
  if (const CommonTable* common = FindCommonTable(table.name, context)) {
    common->is_used = true;
    const PlanPtr& plan = common->query.plan;
    return Relation::Of(
        {MakeRename(plan, CopyColumns(plan->columns, binding.columns)), common->query.names},
        {common->name});
  }
  if (const auto rows = binding.environment.BindSystemRelation(table.name, binding)) {
    TablePath path = {"pg_catalog"};
    if (table.name.parts.size() > 1) path.clear();
    for (const ast::Identifier& part : table.name.parts) path.push_back(part.text);
    Relation relation = Relation::Of(*rows, std::move(path));
    for (ScopeColumn& column : relation.scope.columns) {
      column.is_hidden = column.name == "tableoid" || column.name == "xmin";
    }
    return relation;
  }
  const Catalog& catalog = binding.environment.catalog();
  ObjectPtr object =
      binding.environment.resolver().Find(ObjectKind::kTable, table.name, binding.scope);
  if (object == nullptr) {
    if (table.name.parts.size() == 1 && NameMatches(table.name.last(), "dual")) {
      return Relation::Of(BindValues({{{ast::MakeExpr(ast::Literal(), 0)}}}, context), {"dual"});
    }
    if (const std::optional<BoundQuery> rows = TryBindSystemView(table.name, binding)) {
      return Relation::Of(*rows, {table.name.last().text});
    }
    object = binding.environment.resolver().Get(ObjectKind::kTable, table.name, binding.scope);
  }
  Relation relation = Relation::Of(ReadObject(object, binding), catalog.PathOf(*object));
  if (object->kind != ObjectKind::kDynamicTable && object->kind != ObjectKind::kExternalTable) {
    return relation;
  }
  // What follows its own columns is metadata.
  for (ScopeColumn& column : std::span(relation.scope.columns).subspan(object->columns.size())) {
    column.is_hidden = true;
  }
  return relation;
}

Relation BindTableFunction(const ast::FunctionRef& function, const QueryContext& context) {
  const ast::Call& call = function.call;
  if (IsGetNextValue(call)) return BindGetNextValue(call, context.binding);
  std::optional<BoundQuery> rows = TryBindUserTableFunction(call, context);
  if (!rows && call.over) throw Unsupported("OVER for a built-in table function");
  if (!rows) rows = context.binding.environment.BindTableCall(call, context.binding);
  const FunctionRegistry& functions = context.binding.environment.functions();
  if (!rows && functions.KindOf(ToLower(call.name.last().text)) == FunctionKind::kScalar) {
    rows = BindAsOneRow(call, context);
  }
  if (rows && function.with_ordinality) throw Unsupported("WITH ORDINALITY of this function");
  if (rows) return Relation::Of(*rows, {call.name.last().text});

  const Scope no_columns;
  ExpressionBinder binder(context, no_columns);
  const CallSite site = BindCallSite(call, binder);
  op::TableCall table_call{functions.BindTable(site)};
  if (function.with_ordinality) table_call.call = WithOrdinality(table_call.call, "ordinality");
  PlanPtr input = MakeSingleRow();
  for (ExprPtr& argument : table_call.call.arguments) {
    input = binder.deferred().Provide(std::move(input), argument, {"a table function's arguments"});
  }
  Relation relation;
  PlanColumns columns;
  const auto path = std::make_shared<const TablePath>(TablePath{site.name});
  for (const Field& field : table_call.call.function->columns) {
    columns.push_back(context.pool().Add(field.name, field.type));
    relation.scope.columns.push_back({field.name, columns.back(), path});
  }
  relation.plan = MakePlan(std::move(table_call), {std::move(input)}, columns);
  return relation;
}

bool DrawsForEachRow(const ast::FromItem& item) {
  const auto* function = std::get_if<ast::FunctionRef>(&item.node);
  return function != nullptr && IsGetNextValue(function->call);
}

PlanPtr DrawBeside(PlanPtr left, const Plan& draw) {
  return MakeExtend(std::move(left), draw.columns, draw.As<op::Project>()->exprs);
}

ExprPtr BindStoredExpr(const StoredSql& sql, const Object& table, const Scope& row,
                       Binding& binding) {
  const StoredSqlScope stored_scope(binding, table, sql);
  try {
    return ExpressionBinder({binding}, row)
        .BindPlain(*ParseExpression(sql.text, sql.parse_options()), "a table's definition");
  } catch (SqlError& error) {
    error.WithoutPosition();
    throw;
  }
}

ExprPtr BindStoredOver(const StoredSql& sql, const Object& table, const BoundQuery& row,
                       Binding& binding) {
  return BindStoredExpr(sql, table, Scope::Of(row), binding);
}

Relation ScanTable(const ObjectPtr& table, const std::vector<StoredColumn>& hidden,
                   Binding& binding) {
  RequireReadable(*table);
  const auto path = std::make_shared<const TablePath>(binding.environment.catalog().PathOf(*table));
  op::Scan scan{.table = table->id,
                .name = table->name,
                .is_of_policy = binding.is_in_policy && binding.reads_past};
  if (IsForeignIceberg(*table)) scan.outside = &binding.environment.outside_tables();
  Relation relation;
  PlanColumns visible;
  PlanColumns scanned;
  for (const Column& column : table->columns) {
    visible.push_back(binding.columns.Add(column.name, column.type()));
    if (!column.computed.empty()) continue;
    scan.stored.push_back(column.stored);
    scanned.push_back(visible.back());
    relation.scope.columns.push_back({column.name, visible.back(), path});
  }
  PlanColumns extra;
  for (const StoredColumn& column : hidden) {
    scan.stored.push_back(column);
    extra.push_back(
        binding.columns.Add(column.id == kRowIdColumn ? "row_id" : "address", column.type));
  }
  relation.plan = MakePlan(std::move(scan), {}, Concatenate(scanned, extra));
  if (binding.reads_past && table->kind == ObjectKind::kDynamicTable) {
    relation.plan = WithFormerValues(relation.plan, *table, binding);
  }

  // A virtual column may read the stored ones, and the virtual ones before it.
  for (size_t i = 0; i < visible.size(); ++i) {
    const Column& column = table->columns[i];
    if (column.computed.empty()) continue;
    const ExprPtr value = BindStoredExpr(column.computed, *table, relation.scope, binding);
    relation.plan = MakeExtend(relation.plan, {visible[i]}, {MakeCast(value, column.type())});
    relation.scope.columns.insert(relation.scope.columns.begin() + static_cast<ptrdiff_t>(i),
                                  {column.name, visible[i], path});
  }
  relation.plan = MakeSelect(relation.plan, Concatenate(visible, extra));
  return relation;
}

BoundQuery BindScan(const ObjectPtr& table, Binding& binding) {
  BoundQuery query{ScanTable(table, {}, binding).plan};
  for (const Column& column : table->columns) query.names.push_back(column.name);
  return query;
}

BoundQuery BindView(const ObjectPtr& view, Binding& binding) {
  const StoredSql& sql = view->definition;
  BoundQuery query;
  BindWithin(*view, binding,
             [&] { query = BindQueryIn(*ParseQuery(sql.text, sql.parse_options()), {binding}); });
  if (!view->As<ViewDetails>().has_column_list) return query;
  if (view->columns.size() != query.names.size()) {
    throw SqlError(SqlState::kInvalidDefinition,
                   Concat(view->Label(), " names ", view->columns.size(),
                          " columns, but its query now has ", query.names.size()));
  }
  for (size_t i = 0; i < query.names.size(); ++i) query.names[i] = view->columns[i].name;
  return query;
}

}  // namespace freshet
