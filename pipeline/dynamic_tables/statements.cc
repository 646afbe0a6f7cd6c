#include "pipeline/dynamic_tables/statements.h"

#include "pipeline/dynamic_tables/create.h"
#include "pipeline/dynamic_tables/idle_ticks.h"
#include "pipeline/dynamic_tables/monitor.h"
#include "pipeline/dynamic_tables/options.h"
#include "session/objects.h"
#include "session/run_inputs.h"
#include "statements/listings/get_ddl.h"
#include "statements/listings/show.h"
#include "types/strings.h"

namespace freshet {
namespace {

Fields RefreshFields() {
  return {{"dt_name", Type::Name()},
          {"statistics", TypeId::kText},
          {"refreshed_dt_count", Type::Integer()},
          {"data_timestamp", TypeId::kTimestampLtz}};
}

Result RefreshByHand(const ast::Alter& statement, StatementRun& run, Refresher& refresher) {
  std::vector<ast::ObjectName> names = statement.more_names;
  names.insert(names.begin(), statement.name);
  std::vector<ObjectId> tables;
  for (const ast::ObjectName& name : names) {
    if (const ObjectPtr table =
            FindObject(statement.kind, name, statement.if_exists, run, privilege::kOperate)) {
      tables.push_back(table->id);
    }
  }
  const GraphRefresh refresh = refresher.RefreshGraph(tables, RefreshTrigger::kManual,
                                                      run.session(), run.context().deadline());
  refresh.ThrowIfFailed();
  std::vector<Row> rows;
  for (const ObjectId table : tables) {
    if (!refresh.reports.contains(table)) continue;
    const RefreshReport& report = refresh.reports.at(table);
    const std::string counts =
        Concat(R"({"insertedRows":)", report.outcome.inserted_rows,
               R"(,"copiedRows":0,"deletedRows":)", report.outcome.deleted_rows, "}");
    rows.push_back({Value::String(refresh.moment.catalog->QualifiedName(*report.table)),
                    Value::String(report.outcome.action == "NO_DATA" ? "No new data" : counts),
                    Value::Integer(std::ssize(refresh.reports)),
                    Value::Instant(refresh.moment.time)});
  }
  return Result::Table(RefreshFields(), rows);
}

void SuspendOrResumeTable(const Object& table, bool suspend, StatementRun& run) {
  const auto& before = table.As<DynamicTableDetails>();
  if (suspend == before.suspended.has_value() && !before.awaits_names) return;
  RefreshState state = ReadState(table.id, run.transaction());
  state.failures = {};
  WriteState(table.id, state, run.transaction());
  const auto change = [&](Object& changed) {
    auto& details = changed.Edit<DynamicTableDetails>();
    if (suspend) return details.Suspend(SuspendReason::kByUser, run.now());
    details.suspended.reset();
    details.awaits_names = false;
    details.resumed_on = run.now();
  };
  AlterObject(table.id, change, run, Alters::kState);
}

// ALTER ... SET leaves the text of the CREATE statement as it was.
void CheckAlter(const Object& table, const Object& before, const Catalog& catalog, Engine& engine) {
  CheckLag(table);
  const auto& now = table.As<DynamicTableDetails>();
  const auto& then = before.As<DynamicTableDetails>();
  if (now.text != then.text) return;
  const char* fixed = nullptr;
  if (now.backfill_from != then.backfill_from) fixed = "BACKFILL_FROM";
  if (now.initializes_on_schedule != then.initializes_on_schedule) fixed = "INITIALIZE";
  if (now.refresh_mode != then.refresh_mode) fixed = "REFRESH_MODE";
  if (fixed != nullptr) {
    throw SqlError(SqlState::kWrongState,
                   Concat(fixed, " is fixed when a dynamic table is created"));
  }
  if (RemoteWarehouseOf(table) != RemoteWarehouseOf(before) ||
      table.frozen_where != before.frozen_where) {
    BindDefinition(std::make_shared<const Object>(table), catalog, engine);
  }
}

bool CloneDynamicTable(const Object& source, Object& copy, const Cloning& cloning) {
  StatementRun& run = cloning.run;
  Transaction& transaction = run.transaction();
  transaction.CloneTable(source.id, cloning.version, copy.id);
  RefreshState state{ReadState(source.id, transaction).data_timestamp, kWasCloned};
  if (state.data_timestamp && cloning.version < transaction.snapshot()->version) {
    state.data_timestamp =
        std::min(*state.data_timestamp, transaction.store().timeline().TimeOf(cloning.version));
  }
  WriteState(copy.id, state, transaction);
  auto& details = copy.Edit<DynamicTableDetails>();
  details.Suspend(SuspendReason::kByUser, run.now());
  details.is_clone = true;
  return true;
}

// Its present definition, whatever ALTER has changed since its CREATE statement.
std::string DynamicTableDdl(const Object& table, const std::string& name, const Catalog& catalog) {
  std::string text = CreateHead(table, name);
  if (const std::vector<bool>& typed = table.As<DynamicTableDetails>().listed_types;
      !typed.empty() || !table.access.masks.empty()) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const Column& column = table.columns[i];
      text += Concat(i == 0 ? " (" : ", ", SqlName(column.name),
                     !typed.empty() && typed[i] ? " " + column.type().ToString() : "",
                     MaskClause(column, table, catalog), CommentClause(column));
    }
    text += ")";
  }
  text += IcebergClauses(table, catalog);
  for (const auto& [option, value] : OptionTextsOf(table)) {
    if (value) text += Concat("\n  ", option, " = ", SqlString(*value));
  }
  if (table.cluster_by) text += "\n  cluster by " + *table.cluster_by;
  if (table.frozen_where) text += Concat("\n  immutable where (", *table.frozen_where, ")");
  return Concat(text, RowPolicyClause(table, catalog), CommentClause(table), "\nas ",
                table.definition.text);
}

bool IsInitialized(const Object& table, const StatementRun& run) {
  return table.As<DynamicTableDetails>().initializes_on_schedule != true ||
         ReadState(table.id, run.transaction()).data_timestamp;
}

BoundQuery BindRowsWithSlots(const ObjectPtr& table, Binding& binding, RunInputs& inputs) {
  inputs.Require([table](StatementRun& run) { return IsInitialized(*table, run); });
  return BindRows(table, binding);
}

BoundQuery BindDynamicTable(const ObjectPtr& table, Binding& binding, StatementRun& run) {
  if (!IsInitialized(*table, run)) {
    throw SqlError(SqlState::kWrongState, table->Label() + " is not initialized")
        .Hint("Wait for its first refresh, or run ALTER DYNAMIC TABLE ... REFRESH.");
  }
  return BindRows(table, binding);
}

Fields DynamicTableColumns() {
  return ShowFields({{"cluster_by", TypeId::kText},
                     {"rows", Type::Integer()},
                     {"bytes", Type::Integer()},
                     {"owner", Type::Name()},
                     {"target_lag", TypeId::kText},
                     {"scheduler", TypeId::kText},
                     {"refresh_mode", TypeId::kText},
                     {"refresh_mode_reason", TypeId::kText},
                     {"warehouse", Type::Name()},
                     {"comment", TypeId::kText},
                     {"text", TypeId::kText},
                     {"automatic_clustering", TypeId::kText},
                     {"scheduling_state", TypeId::kText},
                     {"last_suspended_on", TypeId::kTimestampLtz},
                     {"is_clone", TypeId::kBoolean},
                     {"is_replica", TypeId::kBoolean},
                     {"is_iceberg", TypeId::kBoolean},
                     {"data_timestamp", TypeId::kTimestampLtz},
                     {"owner_role_type", TypeId::kText},
                     {"immutable_where", TypeId::kText},
                     {"execute_as_user", TypeId::kText}});
}

Row Show(const Object& table, const Graph& graph, Background& background, StatementRun& run) {
  const Graph::Node& node = *graph.Find(table.id);
  int64_t rows = 0;
  int64_t bytes = 0;
  for (const PartitionScan& scan : run.transaction().Scan(table.id, {})) {
    rows += static_cast<int64_t>(scan.MostRows());
    bytes += static_cast<int64_t>(scan.partition().segment->bytes());
  }
  const auto& details = table.As<DynamicTableDetails>();
  return ShowRow(table, run.catalog(),
                 {StringOrNull(table.cluster_by),
                  table.access.row_policy ? Value() : Value::Integer(rows),
                  Value::Integer(bytes),
                  OwnerValue(table, run),
                  IsUnscheduled(table) ? Value() : StringOrNull(TargetLagText(table)),
                  StringOrNull(SchedulerText(table)),
                  Value::String(IsIncremental(table) ? "INCREMENTAL" : "FULL"),
                  details.is_remote ? Value::String("its warehouse is another engine")
                                    : StringOrNull(details.mode_reason),
                  StringOrNull(details.warehouse),
                  StringOrNull(table.comment),
                  Value::String(details.text),
                  Value::String("OFF"),
                  Value::String(node.is_suspended ? "SUSPENDED" : "RUNNING"),
                  InstantOrNull(details.suspended_on),
                  Value::Boolean(details.is_clone),
                  Value::Boolean(false),
                  Value::Boolean(table.iceberg.has_value()),
                  InstantOrNull(DataTimestampOf(graph, node, run.transaction(), background)),
                  Value::String("ROLE"),
                  StringOrNull(table.frozen_where),
                  Value()});
}

}  // namespace

void RegisterDynamicTables(Background& background, Refresher& refresher, Monitor& monitor) {
  Engine& engine = background.engine();
  engine.handlers().Add<ast::CreateDynamicTable>({Effect::kDefines,
                                                  [&](const auto& statement, StatementRun& run) {
                                                    return CreateDynamicTable(statement, run,
                                                                              refresher);
                                                  }},
                                                 Access::kByResolver);
  KindHooks& hooks = engine.handlers().Kind(ObjectKind::kDynamicTable);
  hooks.set_option = SetDynamicTableOption;
  hooks.unset_option = UnsetDynamicTableOption;
  hooks.on_store = [&](Object& table, const Object* before, CatalogEdit& edit, StatementRun&) {
    if (before != nullptr) CheckAlter(table, *before, edit.catalog(), engine);
    monitor.RecordVersion(table, before, edit.catalog(), edit.transaction());
  };
  hooks.on_drop = [](const Object& table, CatalogEdit& edit) {
    WriteState(table.id, std::nullopt, edit.transaction());
    edit.transaction().DropTable(table.id);
  };
  hooks.set_suspended = SuspendOrResumeTable;
  hooks.refresh.run = [&](const ast::Alter& statement, StatementRun& run) {
    return RefreshByHand(statement, run, refresher);
  };
  hooks.refresh.describe = [](const ast::Alter&, StatementRun&) { return RefreshFields(); };
  hooks.bind = BindDynamicTable;
  hooks.bind_with_slots = BindRowsWithSlots;
  hooks.on_clone = CloneDynamicTable;
  hooks.ddl = DynamicTableDdl;
  hooks.show = {DynamicTableColumns(), [&](const Object& table, StatementRun& run) {
                  return std::vector<Row>{
                      Show(table, *refresher.GraphOf(run.shared_catalog()), background, run)};
                }};
  hooks.describe = ColumnListing();
}

}  // namespace freshet
