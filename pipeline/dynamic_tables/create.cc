#include "pipeline/dynamic_tables/create.h"

#include <algorithm>

#include "executor/execution.h"
#include "functions/operators.h"
#include "functions/settings_read.h"
#include "parser/type_names.h"
#include "pipeline/dynamic_tables/options.h"
#include "pipeline/dynamic_tables/refresher.h"
#include "pipeline/dynamic_tables/stage_writer.h"
#include "planner/binder/protection.h"
#include "planner/conditions.h"
#include "session/objects.h"
#include "statements/tables/tables.h"
#include "types/strings.h"

namespace freshet {
namespace {

void ListColumns(const std::vector<ast::ColumnDefinition>& listed, Object& table) {
  if (listed.empty()) return;
  for (const ast::ColumnDefinition& definition : listed) {
    Column& column = table.columns.emplace_back(Column{.name = definition.name.text,
                                                       .comment = definition.comment,
                                                       .is_quoted = definition.name.quoted});
    if (definition.type) {
      column.stored.type = ResolveType(*definition.type, table.definition.dialect);
    }
    table.Edit<DynamicTableDetails>().listed_types.push_back(definition.type.has_value());
  }
}

void ChooseMode(Object& table, const std::optional<Obstacle>& obstacle) {
  auto& details = table.Edit<DynamicTableDetails>();
  const RefreshMode asked = details.refresh_mode.value_or(RefreshMode::kAuto);
  if (obstacle && (asked == RefreshMode::kIncremental || asked == RefreshMode::kAdaptive)) {
    const SqlState state = obstacle->is_nondeterministic ? SqlState::kInvalidDefinition
                                                         : SqlState::kFeatureNotSupported;
    throw SqlError(state,
                   Concat(table.Label(), " cannot refresh incrementally: ", obstacle->reason))
        .Hint("Use REFRESH_MODE = AUTO or FULL.");
  }
  details.is_incremental = !obstacle && asked != RefreshMode::kFull;
  if (obstacle && asked == RefreshMode::kAuto) details.mode_reason = obstacle->reason;
}

// The dynamic tables among its inputs, with none of which it may close a cycle.
std::vector<ObjectId> UpstreamOf(const Definition& definition, const ObjectPtr& replaced,
                                 const Graph& graph) {
  std::vector<ObjectId> upstream(definition.scanned.begin(), definition.scanned.end());
  for (const Graph::Node* node : graph.WithUpstream(upstream)) {
    if (node->table == replaced) throw CycleError(*replaced);
  }
  std::erase_if(upstream, [&](ObjectId input) {
    const Graph::Node* node = graph.Find(input);
    return node == nullptr || IsUnscheduled(*node->table) || IsUnscheduled(*definition.table);
  });
  return upstream;
}

// OR ALTER keeps the rows, so the old columns must stay in their places.
void TakeOver(const Object& old, Object& table) {
  const auto has_name = [](const Column& a, const Column& b) { return a.name == b.name; };
  if (old.columns.size() > table.columns.size() ||
      !std::equal(old.columns.begin(), old.columns.end(), table.columns.begin(), has_name)) {
    throw SqlError(SqlState::kInvalidDefinition,
                   Concat("CREATE OR ALTER can only add columns at the end of ", old.Label()))
        .Hint("Use CREATE OR REPLACE.");
  }
  table.last_column_id = old.last_column_id;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const bool keeps_values =
        i < old.columns.size() && StoresAlike(old.columns[i].type(), table.columns[i].type());
    table.columns[i].stored.id = keeps_values ? old.columns[i].stored.id : ++table.last_column_id;
  }
  const auto& kept = old.As<DynamicTableDetails>();
  auto& details = table.Edit<DynamicTableDetails>();
  details.suspended = kept.suspended;
  details.suspended_on = kept.suspended_on;
  details.resumed_on = kept.resumed_on;
  details.initializes_on_schedule = kept.initializes_on_schedule;
  details.backfill_from = kept.backfill_from;
}

// Rows that were computed under other settings must not meet changes computed under these.
void ReviseSettings(const Object& old, const Definition& definition, Object& table) {
  std::set<std::string> read;
  if (definition.frozen) AddSettingsRead(*definition.frozen, read);
  ForEachNode(definition.query, [&](const PlanPtr& plan) {
    ForEachExpr(*plan, [&](const ExprPtr& expr) { AddSettingsRead(*expr, read); });
  });
  const auto values_read = [&](const Object& each) {
    TimeSettings::Values values = TimeSettingsOf(each).values();
    std::erase_if(values, [&](const auto& entry) { return !read.contains(entry.first); });
    return values;
  };
  table.Edit<DynamicTableDetails>().settings_revision =
      old.As<DynamicTableDetails>().settings_revision +
      (values_read(old) == values_read(table) ? 0 : 1);
}

// Copies the frozen rows from another table.
void Backfill(const ast::Option& option, const Object& table, const Definition& definition,
              StatementRun& run) {
  Binding binding = run.NewBinding();
  binding.columns = definition.columns;
  const ObjectPtr source =
      run.resolver().Get(ObjectKind::kTable, option.value.name, binding.scope, privilege::kSelect);
  const bool has_rows =
      source->kind == ObjectKind::kTable || source->kind == ObjectKind::kDynamicTable;
  if (!has_rows || source->columns.size() != table.columns.size()) {
    throw SqlError(SqlState::kInvalidDefinition,
                   Concat("BACKFILL FROM needs a table with the ", table.columns.size(),
                          " columns of ", table.Label()))
        .At(option.offset);
  }
  if (!definition.frozen) return;
  const PlanPtr rows = Protect(*source, BindScan(source, binding), binding).plan;
  op::Project casts;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    casts.exprs.push_back(MakeCast(rows->columns[i].ref(), table.columns[i].type()));
  }
  const PlanPtr frozen =
      MakeFilter(MakePlan(std::move(casts), {rows}, definition.query->columns), definition.frozen);
  const PlanPtr identified = MakeRecomputed(frozen, binding.columns).stages[0];
  WriteStage({table.id, table.StoredColumns()}, {MakeEmpty(identified->columns), identified},
             /*keeps_changes=*/false, binding.columns, run.execution(), run.transaction());
}

DefinitionPtr Bind(const ast::CreateDynamicTable& statement, const Object& table,
                   const Catalog& catalog, Engine& engine) {
  return BindDefinition(std::make_shared<const Object>(table), catalog, engine,
                        statement.query.query);
}

}  // namespace

Result CreateDynamicTable(const ast::CreateDynamicTable& statement, StatementRun& run,
                          Refresher& refresher) {
  if (statement.mode.temporary) throw Unsupported("a temporary dynamic table");
  Creation creation(statement, run);
  if (creation.is_needless()) return creation.result();
  Object& table = creation.object();
  CheckLag(table);
  table.definition = run.ToStored(statement.query.text);
  table.Edit<DynamicTableDetails>().settings = run.context().time_settings().values();
  table.Edit<DynamicTableDetails>().text = statement.text;
  ListColumns(statement.columns, table);
  const DefinitionPtr draft = Bind(statement, table, run.catalog(), run.engine());
  ChooseMode(table, draft->obstacle);
  table = WithFields(table, draft->fields);
  if (statement.columns.empty()) {
    std::vector<ObjectPtr> reads;
    for (const auto& [read, name] : draft->reads) reads.push_back(read);
    MarkQuotedColumns(table.definition, reads, table);
  }
  const std::vector<ObjectId> upstream =
      UpstreamOf(*draft, creation.existing(), *refresher.GraphOf(run.shared_catalog()));
  if (creation.altered() != nullptr) {
    TakeOver(*creation.altered(), table);
    ReviseSettings(*creation.altered(), *draft, table);
    return creation.Commit();
  }
  if (const ast::Option* backfill = FindOption(statement.options, "backfill_from")) {
    Backfill(*backfill, table, *draft, run);
  }
  if (table.As<DynamicTableDetails>().initializes_on_schedule == true) return creation.Commit();

  const GraphRefresh inputs = refresher.RefreshGraph(upstream, RefreshTrigger::kCreation,
                                                     run.session(), run.context().deadline());
  inputs.ThrowIfFailed();
  const DefinitionPtr definition = Bind(statement, table, *inputs.moment.catalog, run.engine());
  if (!HasFields(table, definition->fields)) table = WithFields(table, definition->fields);
  RefreshReport report{definition->table, RefreshTrigger::kCreation, run.engine().clock().Now()};
  report.query_id = run.session().results().IdOf(run.number());
  report.outcome = Refresh(table, *definition, inputs.moment, run, report.remote_query_id);
  refresher.history().Append(report, inputs.moment, run.transaction());
  return creation.Commit();
}

}  // namespace freshet
