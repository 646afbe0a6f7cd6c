#include "pipeline/dynamic_tables/definition.h"

#include <algorithm>
#include <utility>

#include "functions/evaluator.h"
#include "functions/operators.h"
#include "loading/external/external_rows.h"
#include "pipeline/dynamic_tables/options.h"
#include "planner/changes/changes.h"
#include "planner/changes/join_runs.h"
#include "planner/optimizer/optimizer.h"
#include "session/engine.h"
#include "session/sequences.h"
#include "statements/tables/tables.h"
#include "types/cancel_scope.h"
#include "types/strings.h"

namespace freshet {
namespace {

// A context that belongs to no session.
class AtFixedTime final : public EvalContext {
 public:
  AtFixedTime(Micros now, TimeSettings settings) : now_(now), settings_(std::move(settings)) {}

  Micros now() const override { return now_; }
  const TimeSettings& time_settings() const override { return settings_; }
  void CheckCanceled() const override { CancelScope::Check(); }

 private:
  Micros now_;
  TimeSettings settings_;
};

class DefinitionEnvironment final : public BindEnvironment {
 public:
  DefinitionEnvironment(const Catalog& catalog, Engine& engine, TimeSettings settings,
                        bool is_remote)
      : context_(engine.clock().Now(), std::move(settings)),
        catalog_(catalog),
        engine_(engine),
        is_remote_(is_remote) {}

  EvalContext& context() override { return context_; }
  const Catalog& catalog() const override { return catalog_; }
  const FunctionRegistry& functions() const override { return engine_.functions(); }
  HandlerRunner& handler_runner() const override { return *engine_.handlers().handler_runner; }
  const OutsideTables& outside_tables() const override {
    return *engine_.handlers().outside_tables;
  }
  Value Variable(const std::string& name) const override {
    throw SqlError(SqlState::kInvalidDefinition,
                   "a dynamic table cannot read the session variable " + Quoted("$" + name));
  }
  ExprPtr NextValue(const Object& sequence) override {
    return engine_.sequences().NextValueCall(sequence);
  }
  BoundQuery BindRelation(const ObjectPtr& relation, Binding& binding) override {
    if (relation->kind == ObjectKind::kDynamicTable) return BindRows(relation, binding);
    if (relation->kind == ObjectKind::kExternalTable && is_remote_)
      return BindExternalRows(relation, binding);
    throw SqlError(SqlState::kInvalidDefinition, "a dynamic table cannot read " + relation->Label())
        .Hint(relation->kind == ObjectKind::kStream
                  ? "Read the stream's table: a dynamic table finds the changes by itself."
                  : "Load its files into a table, with a pipe or from a stream on it.");
  }
  std::optional<BoundQuery> BindTableCall(const ast::Call& call, Binding& /*binding*/) override {
    const std::string name = ToLower(call.name.last().text);
    if (!engine_.handlers().bind_table_function.contains(name)) return std::nullopt;
    throw Unsupported(ToUpper(name) + " in a dynamic table");
  }
  std::optional<BoundQuery> BindSystemRelation(const ast::ObjectName& name,
                                               Binding& binding) override {
    const bool is_of_postgres = name.last().text.starts_with("pg_") &&
                                !resolver().Find(ObjectKind::kTable, name, binding.scope);
    if (is_of_postgres) throw Unsupported("reading pg_catalog in a dynamic table");
    return std::nullopt;
  }
  void ReadRows(const PlanPtr& /*plan*/,
                const std::function<void(const Row&)>& /*visit*/) override {
    throw Unsupported("a dynamic PIVOT in a dynamic table").Hint("List the values.");
  }

 private:
  AtFixedTime context_;
  const Catalog& catalog_;
  Engine& engine_;
  bool is_remote_;
};

// Applies the column list, if there is one, and makes the types fit for storing.
PlanPtr Shape(const BoundQuery& query, const Object& table, Binding& binding, Fields& fields) {
  const std::vector<bool>& listed = table.As<DynamicTableDetails>().listed_types;
  if (!listed.empty() && listed.size() != query.names.size()) {
    throw SqlError(SqlState::kSyntaxError,
                   Concat(table.Label(), " lists ", listed.size(), " columns, but its query has ",
                          query.names.size()));
  }
  op::Project casts;
  PlanColumns columns;
  for (size_t i = 0; i < query.names.size(); ++i) {
    Field field{listed.empty() ? query.names[i] : table.columns[i].name,
                query.plan->columns[i].type.Storable()};
    if (!listed.empty() && listed[i]) field.type = table.columns[i].type();
    field.type = ColumnTypeIn(table, field.type);
    casts.exprs.push_back(MakeCast(query.plan->columns[i].ref(), field.type));
    columns.push_back(binding.columns.Add(field.name, field.type));
    fields.push_back(std::move(field));
  }
  return MakePlan(std::move(casts), {query.plan}, columns);
}

ExprPtr BindFrozen(const Object& table, const BoundQuery& rows, Binding& binding) {
  const std::optional<std::string>& text = table.frozen_where;
  if (!text) return nullptr;
  try {
    const ExprPtr condition =
        BindOver(*ParseExpression(*text, table.definition.parse_options()), rows, binding);
    if (VolatilityOf(*condition) > Volatility::kClock) {
      throw SqlError(SqlState::kInvalidDefinition,
                     "the condition of a frozen region must be deterministic");
    }
    return MakeIsTrue(MakeCast(condition, TypeId::kBoolean));
  } catch (SqlError& error) {
    error.WithoutPosition().Detail(Concat("This is in the frozen region of ", table.Label(), "."));
    throw;
  }
}

RemoteQueryPtr PrepareRemotely(const Object& table, const PlanPtr& query, Binding& binding,
                               Engine& engine) {
  const std::optional<std::string> warehouse = RemoteWarehouseOf(table);
  if (!warehouse) return nullptr;
  const bool must_be_incremental =
      table.As<DynamicTableDetails>().refresh_mode == RefreshMode::kIncremental;
  if (must_be_incremental || table.frozen_where) {
    throw Unsupported(Concat(must_be_incremental ? "REFRESH_MODE = INCREMENTAL" : "a frozen region",
                             " on warehouse ", Quoted(*warehouse)))
        .Detail("Another engine computes the whole query for each refresh.");
  }
  return engine.handlers().warehouses->Prepare(*warehouse, query, /*keeps_order=*/false, binding);
}

void AddClockCalls(const ExprPtr& expr, std::vector<ExprPtr>& calls) {
  if (expr->kind == Expr::Kind::kCall && expr->function->volatility == Volatility::kClock) {
    calls.push_back(expr);
  }
  for (const ExprPtr& argument : expr->arguments) AddClockCalls(argument, calls);
}

void Complete(Definition& definition, const PlanPtr& query) {
  definition.query = query;
  definition.obstacle = FindObstacle(query);
  const bool is_incremental = IsIncremental(*definition.table) && !definition.obstacle;
  definition.plan = is_incremental ? MakeIncremental(query, definition.columns)
                                   : MakeRecomputed(query, definition.columns);
  definition.scanned = ScannedTables(query);
  definition.fingerprint = definition.plan.Fingerprint();
  if (is_incremental) {
    for (PlanPtr& stage : definition.plan.stages) stage = WithJoinsInRuns(stage);
  }
  for (const auto& [read, name] : definition.reads) definition.fingerprint += Concat(" ", read->id);
  for (const Field& field : definition.fields) {
    definition.fingerprint += Concat(" ", SqlName(field.name));
  }
  if (const int64_t revision = definition.table->As<DynamicTableDetails>().settings_revision;
      revision > 0) {
    definition.fingerprint += Concat(" settings ", revision);
  }
  if (definition.remote) definition.fingerprint += Concat(" on ", definition.remote->warehouse());
  if (definition.frozen) {
    definition.fingerprint += " frozen " + *definition.table->frozen_where;
    AddClockCalls(definition.frozen, definition.clock_calls);
  }
  ForEachNode(query, [&](const PlanPtr& plan) {
    ForEachExpr(*plan, [&](const ExprPtr& expr) { AddClockCalls(expr, definition.clock_calls); });
  });
}

bool IsSame(const Column& column, const Field& field) {
  return column.name == field.name && column.type() == field.type;
}

}  // namespace

ExprPtr Definition::AtMoment(const ExprPtr& expr, Micros moment) const {
  AtFixedTime context(moment, time_settings);
  return FoldConstants(expr, context);
}

bool Definition::ClockDiffers(Micros a, Micros b) const {
  return std::ranges::any_of(clock_calls, [&](const ExprPtr& call) {
    return !SameExpr(*AtMoment(call, a), *AtMoment(call, b));
  });
}

DefinitionPtr BindDefinition(const ObjectPtr& table, const Catalog& catalog, Engine& engine,
                             ast::QueryPtr query, Dependencies* record) {
  auto definition = std::make_shared<Definition>();
  definition->table = table;
  definition->time_settings = TimeSettingsOf(*table);
  DefinitionEnvironment environment(catalog, engine, definition->time_settings,
                                    RemoteWarehouseOf(*table).has_value());
  environment.RecordIn(record);
  environment.SetActors(
      Actors::Of(std::make_shared<const Rights>(OwningRoleOf(*table, catalog), catalog, record)));
  Binding binding{environment, catalog.ScopeOf(*table), table->definition.dialect};
  if (!query) query = ParseQuery(table->definition.text, table->definition.parse_options());
  const PlanPtr whole = Shape(BindQuery(*query, binding), *table, binding, definition->fields);
  definition->remote = PrepareRemotely(*table, whole, binding, engine);
  // Pruned at once, so that a column which nothing uses is no obstacle.
  const PlanPtr plan = PruneColumns(whole);
  for (const ObjectPtr& read : binding.reads) {
    definition->reads.emplace_back(read, catalog.QualifiedName(*read));
  }
  BoundQuery shaped{plan};
  for (const Field& field : definition->fields) shaped.names.push_back(field.name);
  definition->frozen = BindFrozen(*table, shaped, binding);
  definition->columns = std::move(binding.columns);
  Complete(*definition, plan);
  return definition;
}

BoundQuery BindRows(const ObjectPtr& table, Binding& binding) {
  BoundQuery rows = BindScan(table, binding);
  const ExprPtr frozen = BindFrozen(*table, rows, binding);
  if (!frozen) return rows;
  for (const char* name : {"metadata$is_immutable", "metadata$is_frozen"}) {
    rows.plan = MakeExtend(rows.plan, {binding.columns.Add(name, TypeId::kBoolean)}, {frozen});
    rows.names.emplace_back(name);
  }
  return rows;
}

bool StoresAlike(Type a, Type b) { return a.id == b.id && a.scale == b.scale; }

Object WithFields(Object table, const Fields& fields) {
  const std::vector<Column> previous = std::exchange(table.columns, {});
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto same_name = std::ranges::find(previous, fields[i].name, &Column::name);
    Column column = same_name == previous.end() ? Column{fields[i].name} : *same_name;
    const StoredColumnId kept_id =
        StoresAlike(column.type(), fields[i].type) ? column.stored.id : 0;
    column.stored.type = fields[i].type;
    AddColumn(std::move(column), table);
    if (kept_id != 0) table.columns.back().stored.id = kept_id;
  }
  return table;
}

bool HasFields(const Object& table, const Fields& fields) {
  return std::ranges::equal(table.columns, fields, IsSame);
}

}  // namespace freshet
