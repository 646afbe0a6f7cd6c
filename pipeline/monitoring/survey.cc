#include "pipeline/monitoring/survey.h"

#include "pipeline/dynamic_tables/refresher.h"
#include "pipeline/dynamic_tables/state.h"
#include "pipeline/pipes/pipe.h"
#include "pipeline/sources/sources.h"
#include "pipeline/streams/offset.h"
#include "pipeline/streams/staleness.h"
#include "pipeline/streams/streams.h"
#include "pipeline/tasks/footprint.h"
#include "planner/outside_tables.h"

namespace freshet {
namespace {

std::optional<Micros> BacklogOfPipe(const Object& pipe, Transaction& transaction) {
  std::optional<Micros> oldest;
  for (const auto& [key, found] : QueueOf(pipe, transaction)) oldest = Earlier(oldest, found);
  return oldest;
}

std::optional<Micros> BacklogOfTask(const Survey::Node& task, const Survey& survey) {
  std::optional<Micros> oldest;
  if (task.root == task.object->id) oldest = ReadCarried(task.root, survey.transaction);
  if (!task.consumed.empty()) return oldest;
  for (const ObjectId driver : task.drivers) {
    for (const ObjectId table : survey.lineage.BasesOf(driver)) {
      if (task.writes.contains(table) || !IsRelation(survey.lineage[table].object->kind)) continue;
      oldest = Earlier(oldest, OldestUnread(*task.object, table, survey.transaction));
    }
  }
  return oldest;
}

std::optional<Micros> BacklogOfDynamicTable(const Object& table, const Survey& survey) {
  const RefreshState state = ReadState(table.id, survey.transaction);
  if (state.inputs.empty() && (!state.data_timestamp || state.fingerprint == kHistoryExpired)) {
    return state.data_timestamp.value_or(table.created_on);
  }
  std::optional<Micros> oldest;
  // Replacing what it reads is a change too.
  const Graph::Node& node = *survey.dynamic_tables->Find(table.id);
  const bool is_redefined = node.definition && node.definition->fingerprint != state.fingerprint;
  if (is_redefined && state.fingerprint != kWasCloned) oldest = node.bound_since;
  const Version through = survey.transaction.snapshot()->version;
  for (const auto& [input, after] : state.inputs) {
    oldest = Earlier(oldest, survey.transaction.store().OldestChange(input, after, through));
  }
  return oldest;
}

int64_t CountRows(ObjectId table, RowSet rows, const Survey& survey) {
  const Transaction& transaction = survey.transaction;
  const Store& store = transaction.store();
  const Version oldest = rows.kind == RowSet::Kind::kAsOf ? rows.through : rows.after;
  if (oldest < store.HistoryStart(table)) return 0;
  if (const ObjectPtr object = survey.catalog().Find(table); object && IsForeignIceberg(*object)) {
    const Handlers& handlers = survey.surveyor.background.engine().handlers();
    return handlers.outside_tables->EstimateRows(table, rows, transaction);
  }
  const std::vector<StoredColumn> no_columns;
  int64_t count = 0;
  for (const PartitionScan& scan : transaction.Scan(table, rows)) {
    Generator<Batch> batches = scan.Read(no_columns);
    while (const std::optional<Batch> batch = batches.Next()) {
      count += static_cast<int64_t>(batch->size);
    }
  }
  return count;
}

// As a stream lists them: an update is two.
int64_t CountChanges(ObjectId table, Version after, const Survey& survey) {
  const Transaction& transaction = survey.transaction;
  if (!transaction.store().ChangedSince(table, after)) return 0;
  const Version through = transaction.snapshot()->version;
  return CountRows(table, {RowSet::Kind::kLost, after, through}, survey) +
         CountRows(table, {RowSet::Kind::kGained, after, through}, survey);
}

int64_t PendingInStream(const Object& stream, const Survey& survey) {
  const Transaction& transaction = survey.transaction;
  const StreamOffset offset = ReadOffset(stream, transaction);
  if (offset.is_expired) return 0;
  const RowSet inserted{RowSet::Kind::kInserted, offset.version, transaction.snapshot()->version};
  int64_t count = 0;
  for (const ObjectId table : TablesOfStream(stream)) {
    if (offset.shows_initial_rows) {
      count += CountRows(table, RowSet::AsOf(offset.version), survey);
    }
    count += IsAppendOnly(stream) ? CountRows(table, inserted, survey)
                                  : CountChanges(table, offset.version, survey);
  }
  return count;
}

}  // namespace

std::shared_ptr<const Lineage> Surveyor::LineageOf(const CatalogPtr& catalog) {
  const std::lock_guard lock(mutex_);
  if (!lineage_ || lineage_->catalog() != catalog) {
    lineage_ = std::make_shared<Lineage>(catalog, footprints_.In(*catalog), background.Now());
  }
  return lineage_;
}

Survey::Survey(Surveyor& own_surveyor, Transaction& own_transaction)
    : surveyor(own_surveyor),
      transaction(own_transaction),
      now(surveyor.background.Now()),
      lineage(surveyor.LineageOf(CatalogOf(*transaction.snapshot()))->WithRuns(transaction)),
      dynamic_tables(surveyor.refresher.GraphOf(lineage.catalog())) {}

std::optional<Micros> Survey::Backlog(const Node& node) const {
  const Object& object = *node.object;
  if (object.kind == ObjectKind::kPipe) return BacklogOfPipe(object, transaction);
  if (object.kind == ObjectKind::kSource)
    return surveyor.sources.StatusOf(object, transaction).behind_since;
  if (object.kind == ObjectKind::kTask) return BacklogOfTask(node, *this);
  if (object.kind == ObjectKind::kDynamicTable) return BacklogOfDynamicTable(object, *this);
  if (object.kind != ObjectKind::kStream) return std::nullopt;
  return OldestPending(object, transaction.snapshot()->version, transaction);
}

std::optional<int64_t> Survey::PendingCount(const Node& node) const {
  const Object& object = *node.object;
  if (object.kind == ObjectKind::kPipe) return std::ssize(QueueOf(object, transaction));
  if (object.kind == ObjectKind::kStream) return PendingInStream(object, *this);
  if (object.kind != ObjectKind::kDynamicTable) return std::nullopt;
  int64_t count = 0;
  for (const auto& [input, after] : ReadState(object.id, transaction).inputs) {
    count += CountChanges(input, after, *this);
  }
  return count;
}

bool Survey::CountsHiddenRows(const Node& node) const {
  std::set<ObjectId> seen;
  for (std::vector<ObjectId> open(node.sources.begin(), node.sources.end()); !open.empty();) {
    const Node& source = lineage[open.back()];
    open.pop_back();
    const Object& object = *source.object;
    if (object.access.row_policy || object.access.is_secure) return true;
    if (object.kind != ObjectKind::kView || !seen.insert(object.id).second) continue;
    open.insert(open.end(), source.sources.begin(), source.sources.end());
  }
  return false;
}

}  // namespace freshet
