#include "pipeline/dynamic_tables/refresher.h"

#include <algorithm>
#include <utility>

#include "pipeline/dynamic_tables/idle_ticks.h"
#include "pipeline/dynamic_tables/options.h"
#include "session/objects.h"
#include "session/statement_run.h"
#include "types/cancel_scope.h"
#include "types/log.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr int64_t kFailuresToSuspend = 5;

// Each refresh has a query id of its own, which the session's LAST_QUERY_ID() does not count.
std::string NewQueryId(Session& session, Transaction& transaction) {
  RecentResults::Numbering outer = session.results().EnterNested();
  const QueryId id = session.results().Start(transaction.snapshot()->version);
  session.results().LeaveNested(std::move(outer));
  transaction.NoteStatement(id.session, id.serial, 0);
  return id.ToString();
}

std::optional<SqlError> UpstreamError(const Graph::Node& node, const GraphRefresh& refresh) {
  for (const ObjectId input : node.upstream) {
    if (const std::optional<SqlError>& error = refresh.reports.at(input).error) return error;
  }
  return std::nullopt;
}

}  // namespace

void GraphRefresh::ThrowIfFailed() const {
  for (const auto& [id, report] : reports) {
    if (!report.error || report.failed_upstream) continue;
    SqlError error = *report.error;
    throw error.Detail(
        Concat("The refresh of ", report.table->Label(), " failed, and it keeps its rows."));
  }
}

GraphRefresh Refresher::RefreshGraph(const std::vector<ObjectId>& tables, RefreshTrigger trigger,
                                     Session& session, const Deadline& deadline) {
  const Session::TimeLimit limit(session, deadline);
  const CancelScope scope([&] { session.CheckCanceled(); });
  while (true) {
    if (auto refresh = TryRefreshGraph(tables, trigger, session)) return *std::move(refresh);
  }
}

std::optional<GraphRefresh> Refresher::TryRefreshGraph(const std::vector<ObjectId>& tables,
                                                       RefreshTrigger trigger, Session& session) {
  GraphPtr graph;
  std::optional<Transactions> transactions;
  GraphRefresh refresh;
  while (!transactions || GraphOf(refresh.moment.catalog) != graph) {
    transactions.reset();
    session.CheckCanceled();
    graph = GraphOf(engine_.catalogs().Latest());
    transactions = LockAll(graph->WithUpstream(tables), session);
    const SnapshotPtr snapshot = engine_.store().Latest();
    refresh.moment = {engine_.clock().Now(), snapshot, CatalogOf(*snapshot)};
  }
  for (const Graph::Node* node : graph->WithUpstream(tables)) {
    if (node->error && !node->dependencies->HoldIn(*refresh.moment.catalog)) return std::nullopt;
    RefreshReport report{node->table, trigger, engine_.clock().Now()};
    const std::shared_ptr<Transaction> transaction =
        transactions->extract(node->table->id).mapped();
    transaction->ReadAt(engine_.store().Latest());
    StatementRun run(session, transaction);
    report.query_id = NewQueryId(session, *transaction);

    if (!node->upstream.empty()) {
      report.last_dependency = graph->WithUpstream(node->upstream).back()->table;
    }
    report.error = UpstreamError(*node, refresh);
    report.failed_upstream = report.error.has_value();
    if (report.failed_upstream) {
      RecordFailure(report, refresh.moment, run);
    } else {
      Attempt(*node, report, refresh.moment, run);
    }
    refresh.reports[node->table->id] = std::move(report);
  }
  return refresh;
}

Refresher::Transactions Refresher::LockAll(const std::vector<const Graph::Node*>& nodes,
                                           Session& session) {
  std::map<ObjectId, ObjectPtr> tables;
  for (const Graph::Node* node : nodes) tables[node->table->id] = node->table;
  // The schema locks come first, since DDL may refresh while it holds one.
  const LockWait patiently{session.settings().lock_timeout(), [&] { session.CheckCanceled(); }};
  const Object* wanted = nullptr;
  const auto lock_all = [&](const LockWait& wait) {
    Transactions transactions;
    for (const auto& request : {SharedLock, WriteLock}) {
      for (const auto& [id, table] : tables) {
        if (!transactions[id]) transactions[id] = std::make_shared<Transaction>(engine_.store());
        wanted = table.get();
        transactions[id]->Lock(request(*table), wait);
      }
    }
    return transactions;
  };
  try {
    return lock_all(tables.size() == 1 ? patiently : LockWait{std::chrono::milliseconds(0)});
  } catch (const SqlError& error) {
    if (tables.size() == 1 || error.state() != SqlState::kLockNotAvailable) throw;
  }
  {
    Transaction alone(engine_.store());
    for (const auto& request : {SharedLock, WriteLock}) alone.Lock(request(*wanted), patiently);
  }
  return lock_all(patiently);
}

std::optional<SqlError> Refresher::FailureAtThisTick(const Graph::Node& node, Micros time) {
  const std::lock_guard lock(failures_mutex_);
  const auto failure = failures_.find(node.table->id);
  if (failure == failures_.end()) return std::nullopt;
  if (node.lag && failure->second.first >= LastTick(*node.lag, time)) return failure->second.second;
  failures_.erase(failure);
  return std::nullopt;
}

void Refresher::ForgetFailure(ObjectId table) {
  const std::lock_guard lock(failures_mutex_);
  failures_.erase(table);
}

void Refresher::Attempt(const Graph::Node& node, RefreshReport& report, DataTimestamp& moment,
                        StatementRun& run) {
  const bool is_scheduled = report.trigger == RefreshTrigger::kScheduled;
  if (is_scheduled) report.error = FailureAtThisTick(node, moment.time);
  if (report.error) return;
  try {
    return RefreshNode(node, report, moment, run);
  } catch (...) {
    report.error = CurrentError().WithoutPosition();
    if (report.error->state() == kAdminShutdown) throw;
  }
  if (is_scheduled) {
    const std::lock_guard lock(failures_mutex_);
    failures_.insert_or_assign(node.table->id, std::pair(moment.time, *report.error));
  }
  RecordFailure(report, moment, run);
}

void Refresher::RefreshNode(const Graph::Node& node, RefreshReport& report, DataTimestamp& moment,
                            StatementRun& run) {
  if (node.error) throw SqlError(*node.error);
  const DefinitionPtr definition = node.dependencies->HoldIn(*moment.catalog)
                                       ? node.definition
                                       : BindDefinition(node.table, *moment.catalog, engine_);
  Transaction& transaction = run.transaction();
  const RefreshState state = ReadState(node.table->id, transaction);
  const bool is_idle_tick = report.trigger == RefreshTrigger::kScheduled &&
                            state.failures.count == 0 && !state.error &&
                            !IsBehind(*definition, state, moment.time, engine_.store());
  if (is_idle_tick) return;
  report.previous_timestamp = TimestampBeforeRefresh(node, state, moment.time, engine_.store());

  const bool keeps_columns = HasFields(*node.table, definition->fields);
  const Object table = keeps_columns ? *node.table : WithFields(*node.table, definition->fields);
  {
    const RefreshHistory::Executing executing(history_, report, moment);
    report.outcome = Refresh(table, *definition, moment, run, report.remote_query_id);
  }
  history_.Append(report, moment, transaction);
  if (keeps_columns) {
    moment.refreshed[table.id] = transaction.Commit();
    return;
  }
  moment.refreshed[table.id] = EditCatalog(run, [&](CatalogEdit& edit) { edit.Put(table); });
  auto catalog = std::make_shared<Catalog>(*moment.catalog);
  catalog->Put(std::make_shared<const Object>(table));
  moment.catalog = std::move(catalog);
}

void Refresher::RecordFailure(const RefreshReport& report, const DataTimestamp& moment,
                              StatementRun& run) {
  Transaction& transaction = run.transaction();
  transaction.RollBackTo(0);
  history_.Append(report, moment, transaction);
  RefreshState state = ReadState(report.table->id, transaction);
  const bool counts = report.trigger == RefreshTrigger::kScheduled && !report.failed_upstream &&
                      state.failures.Add(*report.error, engine_.clock().Now());
  if (!report.failed_upstream && report.error->state() != SqlState::kCanceled) {
    // Ticks may be milliseconds apart, so a repeated failure is logged only when it counts.
    if (counts || state.error != report.error->message()) {
      LogWarning(Concat("the refresh of ", run.catalog().QualifiedName(*report.table),
                        " failed: ", report.error->message()));
    }
    state.error = report.error->message();
  }
  WriteState(report.table->id, state, transaction);
  if (!counts || state.failures.count < kFailuresToSuspend) {
    transaction.Commit();
    return;
  }
  LogError(Concat("dynamic table ", run.catalog().QualifiedName(*report.table),
                  " was suspended, after too many failures in a row"));
  Object suspended = *report.table;
  auto& details = suspended.Edit<DynamicTableDetails>();
  details.Suspend(SuspendReason::kFailures, engine_.clock().Now());
  details.awaits_names = BindNode(report.table, run.catalog(), engine_).error.has_value();
  EditCatalog(run, [&](CatalogEdit& edit) { edit.Put(suspended); });
}

}  // namespace freshet
