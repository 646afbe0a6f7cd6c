#include "pipeline/dynamic_tables/refresh.h"

#include <algorithm>
#include <utility>

#include "executor/execution.h"
#include "executor/plan_fetcher.h"
#include "pipeline/dynamic_tables/options.h"
#include "pipeline/dynamic_tables/remote_refresh.h"
#include "pipeline/dynamic_tables/stage_writer.h"
#include "planner/changes/changes.h"
#include "session/activity.h"
#include "session/engine.h"
#include "session/statement_run.h"

namespace freshet {
namespace {

// One pass over the stages of a definition.
class Pass {
 public:
  Pass(const Object& table, const Definition& definition, const RefreshState& from,
       const RefreshState& to, StatementRun& run)
      : table_(table),
        definition_(definition),
        from_(from),
        to_(to),
        run_(run),
        columns_(definition.columns) {}

  // Computes each stage whole. The hidden tables are new, and the result's rows that stay are left
  // alone.
  void Recompute(RefreshOutcome& outcome) {
    for (size_t stage = 0; stage < stages().size(); ++stage) {
      const PlanPtr rows =
          ReplaceScans(stages()[stage], [this](const PlanPtr& scan) { return After(scan); });
      const std::optional<FrozenRegion> region = RegionOf(stage);
      Write(stage,
            region ? RecomputeOutside(*region, rows, Stored(stage), columns_)
                   : Difference{Stored(stage), rows},
            /*keeps_changes=*/false, outcome);
    }
  }

  // Returns false if it gives up, as DifferenceOfStage() may.
  bool FollowChanges(size_t most_redone_rows, RefreshOutcome& outcome) {
    PlanFetcher fetcher(run_.execution());
    ChangeContext context{columns_, [this](const PlanPtr& scan) { return ChangesOfScan(scan); },
                          [this](const ExprPtr& expr, bool later) {
                            return definition_.AtMoment(expr,
                                                        *(later ? to_ : from_).data_timestamp);
                          },
                          &fetcher, most_redone_rows};
    for (size_t stage = 0; stage < stages().size(); ++stage) {
      const bool is_read_later = stage + 1 < stages().size();
      const std::optional<FrozenRegion> region = RegionOf(stage);
      const std::optional<Difference> difference =
          region ? DifferenceOutside(*region, stages()[stage], Stored(stage), context)
                 : DifferenceOfStage(stages()[stage], Stored(stage), context);
      if (!difference) return false;
      Write(stage, *difference, is_read_later, outcome);
    }
    outcome.changed_inputs = std::move(changed_inputs_);
    return true;
  }

 private:
  const std::vector<PlanPtr>& stages() const { return definition_.plan.stages; }

  // The first refresh fills the region too, unless a backfill has.
  std::optional<FrozenRegion> RegionOf(size_t stage) const {
    const bool holds = definition_.frozen &&
                       (from_.data_timestamp || table_.As<DynamicTableDetails>().backfill_from);
    if (!holds || stage + 1 < stages().size()) return std::nullopt;
    return FrozenRegion{definition_.frozen, run_.transaction().snapshot()->version};
  }

  StageTable TableOf(size_t stage) const {
    if (stage + 1 == stages().size()) return {table_.id, table_.StoredColumns()};
    return {to_.hidden_tables[stage], StateColumns(*stages()[stage])};
  }

  PlanPtr Stored(size_t stage) const {
    const StageTable table = TableOf(stage);
    return ScanOfStage(*stages()[stage], table.id, table.columns);
  }

  void Write(size_t stage, const Difference& difference, bool keeps_changes,
             RefreshOutcome& outcome) {
    const StageChanges& changes = written_.emplace_back(WriteStage(
        TableOf(stage), difference, keeps_changes, columns_, run_.execution(), run_.transaction()));
    outcome.inserted_rows = changes.gained_count;
    outcome.deleted_rows = changes.lost_count;
  }

  PlanPtr After(const PlanPtr& scan) const {
    const ObjectId table = scan->As<op::Scan>()->table;
    return table < 0 ? Stored(StageOf(table)) : Rescan(scan, RowSet::AsOf(to_.inputs.at(table)));
  }

  Changes ChangesOfScan(const PlanPtr& scan) {
    const ObjectId table = scan->As<op::Scan>()->table;
    const bool is_hidden = table < 0;
    const Version version =
        is_hidden ? run_.transaction().snapshot()->version : from_.inputs.at(table);
    const StageChanges changes = is_hidden ? written_[StageOf(table)] : NetChangesOf(scan);
    const auto rows = [&](const char* name, const std::vector<Batch>& batches) {
      return batches.empty() ? MakeEmpty(scan->columns) : MakeRows(name, batches, scan->columns);
    };
    return ChangesOfTable(Rescan(After(scan), RowSet::AsOf(version)), After(scan),
                          rows("lost", changes.lost), rows("gained", changes.gained), columns_);
  }

  // Netting first spares the work for rows of which only an unused column changed, and gives the
  // optimiser the real sizes.
  StageChanges NetChangesOf(const PlanPtr& scan) {
    const ObjectId table = scan->As<op::Scan>()->table;
    const Version after = from_.inputs.at(table);
    const Version through = to_.inputs.at(table);
    StageChanges changes;
    if (!run_.engine().store().ChangedSince(table, after)) return changes;
    const PlanPtr net = MakeNet({Rescan(scan, {RowSet::Kind::kLost, after, through}),
                                 Rescan(scan, {RowSet::Kind::kGained, after, through})},
                                columns_);
    RefreshOutcome::Counts counts;
    for (Batch& batch : run_.execution().Materialize(*run_.execution().Open(net))) {
      (IsGained(batch) ? counts.inserted_rows : counts.deleted_rows) +=
          static_cast<int64_t>(batch.size);
      (IsGained(batch) ? changes.gained : changes.lost).push_back(std::move(batch));
    }
    changed_inputs_[table] = counts;
    return changes;
  }

  const Object& table_;
  const Definition& definition_;
  const RefreshState& from_;
  const RefreshState& to_;
  StatementRun& run_;
  ColumnPool columns_;
  std::vector<StageChanges> written_;  // By stage.
  std::map<ObjectId, std::optional<RefreshOutcome::Counts>> changed_inputs_;
};

// Returns false, having written nothing, if the changes lead to redoing more than
// `most_redone_rows`. So it does if a value in the change could not be computed, a lost row was not
// there, or the changes outgrew memory. Each of those may be gone in a recompute.
bool TryIncrementally(Pass pass, size_t most_redone_rows, StatementRun& run,
                      RefreshOutcome& outcome) {
  const size_t mark = run.transaction().Mark();
  MemoryBudget::Account& memory = run.execution().memory();
  const size_t held_bytes = memory.bytes();
  try {
    if (pass.FollowChanges(most_redone_rows, outcome)) {
      outcome.action = "INCREMENTAL";
      return true;
    }
    outcome = {"FULL", "the changes reached most of the rows of a window"};
  } catch (const SqlError& error) {
    const bool is_out_of_step = error.state() == kLostRowMissing || error.state() == kHistoryGone;
    if (!error.IsDataError() && !is_out_of_step && error.state() != SqlState::kOutOfMemory) throw;
    outcome = {is_out_of_step ? "REINITIALIZE" : "FULL",
               "the changes could not be applied: " + error.message()};
  }
  run.transaction().RollBackTo(mark);
  run.execution().shared_results().clear();
  memory.Release(memory.bytes() - held_bytes);
  return false;
}

int64_t MostRows(ObjectId table, RowSet rows, const Transaction& transaction) {
  int64_t total = 0;
  for (const PartitionScan& scan : transaction.Scan(table, rows)) {
    total += static_cast<int64_t>(scan.MostRows());
  }
  return total;
}

int64_t RowsOfInputs(const RefreshState& state, const Transaction& transaction) {
  int64_t rows = 0;
  for (const auto& [input, version] : state.inputs) {
    rows += MostRows(input, RowSet::AsOf(version), transaction);
  }
  return rows;
}

InputRows ChangeOfInputs(const RefreshState& from, const RefreshState& to,
                         const Transaction& transaction) {
  InputRows rows{.present = RowsOfInputs(to, transaction)};
  for (const auto& [input, through] : to.inputs) {
    rows.lost +=
        MostRows(input, {RowSet::Kind::kLost, from.inputs.at(input), through}, transaction);
  }
  rows.gained = rows.present - RowsOfInputs(from, transaction) + rows.lost;
  return rows;
}

// What the recompute is called, if one is needed.
std::optional<RefreshOutcome> NeededRecompute(const Object& table, const Definition& definition,
                                              const RefreshState& state) {
  if (!IsIncremental(table)) return RefreshOutcome{"FULL"};
  if (definition.obstacle) return RefreshOutcome{"FULL", definition.obstacle->reason};
  if (!state.data_timestamp) return RefreshOutcome{"INCREMENTAL"};
  if (state.fingerprint == kWasCloned || state.fingerprint == kHistoryExpired) {
    return RefreshOutcome{"REINITIALIZE", state.fingerprint};
  }
  if (state.fingerprint != definition.fingerprint) {
    return RefreshOutcome{"REINITIALIZE",
                          "the definition, or an object that it reads, has changed"};
  }
  return std::nullopt;
}

// The same if one is cheaper.
std::optional<RefreshOutcome> CheaperRecompute(const InputRows& rows, const RefreshCosts& costs) {
  if (rows.lost + rows.gained > std::max(rows.present, kLeastRowsToChoose)) {
    return RefreshOutcome{"FULL", "most of the input rows had changed"};
  }
  if (!costs.IsRecomputeCheaper(rows)) return std::nullopt;
  return RefreshOutcome{"FULL", "so many input rows had changed that recomputing was cheaper"};
}

// Follows the changes or recomputes, and notes in `to` what that cost.
RefreshOutcome BringUpToDate(const Object& table, const Definition& definition,
                             const RefreshState& from, RefreshState& to, StatementRun& run) {
  Transaction& transaction = run.transaction();
  Execution& execution = run.execution();
  std::optional<RefreshOutcome> recompute = NeededRecompute(table, definition, from);
  const bool chooses =
      !recompute && table.As<DynamicTableDetails>().refresh_mode != RefreshMode::kIncremental;
  InputRows rows;
  if (recompute) rows.present = RowsOfInputs(to, transaction);
  if (chooses) {
    rows = ChangeOfInputs(from, to, transaction);
    recompute = CheaperRecompute(rows, from.costs);
  }
  const Activity::Work progress(
      run.session(), {"REFRESH", table.id, recompute ? std::optional(rows.present) : std::nullopt},
      execution.scanned_rows());
  RefreshOutcome outcome = recompute.value_or(RefreshOutcome());
  const int64_t start_nanos = execution.CpuNanos();
  const size_t most_redone_rows =
      chooses ? std::max(2 * rows.present / 3, kLeastRowsToChoose) : kAnyRows;
  if (!recompute &&
      TryIncrementally({table, definition, from, to, run}, most_redone_rows, run, outcome)) {
    to.costs.NoteIncremental(rows, execution.CpuNanos() - start_nanos);
    return outcome;
  }
  const int64_t recompute_start_nanos = execution.CpuNanos();
  to.hidden_tables.resize(definition.plan.stages.size() - 1);
  for (ObjectId& hidden : to.hidden_tables) hidden = transaction.store().NewId();
  Pass(table, definition, from, to, run).Recompute(outcome);
  to.costs.NoteRecompute(rows, execution.CpuNanos() - recompute_start_nanos);
  // An attempt that was given up cost the recompute too.
  if (!recompute) to.costs.NoteIncremental(rows, execution.CpuNanos() - start_nanos);
  return outcome;
}

}  // namespace

Version DataTimestamp::VersionOf(ObjectId table) const {
  const auto found = refreshed.find(table);
  return found == refreshed.end() ? snapshot->version : found->second;
}

bool IsBehind(const Definition& definition, const RefreshState& state, Micros time,
              const Store& store) {
  if (!state.data_timestamp || state.fingerprint != definition.fingerprint) return true;
  const auto has_changed = [&](const auto& input) {
    return store.ChangedSince(input.first, input.second);
  };
  return std::ranges::any_of(state.inputs, has_changed) ||
         definition.ClockDiffers(*state.data_timestamp, time);
}

RefreshOutcome Refresh(const Object& table, const Definition& definition,
                       const DataTimestamp& moment, StatementRun& run,
                       std::optional<std::string>& remote_query_id) {
  Transaction& transaction = run.transaction();
  const RefreshState from = ReadState(table.id, transaction);
  RefreshState to{moment.time, definition.fingerprint, {}, from.hidden_tables};
  for (const ObjectId input : definition.scanned) to.inputs[input] = moment.VersionOf(input);
  if (from.fingerprint == to.fingerprint) {
    to.costs = from.costs;
    to.remote_result = from.remote_result;
  }
  RefreshOutcome outcome{"NO_DATA"};
  if (IsBehind(definition, from, moment.time, transaction.store())) {
    for (const ObjectId hidden : from.hidden_tables) {
      transaction.Lock({hidden, LockRequest::Kind::kWrite}, {});
    }
    run.context().SetMoment(moment.time, definition.time_settings);
    run.UseCatalog(moment.catalog);
    outcome = definition.remote ? RefreshRemotely(table, definition, from, to, run, remote_query_id)
                                : BringUpToDate(table, definition, from, to, run);
    for (const auto& [input, version] : from.inputs) {
      if (transaction.store().ChangedSince(input, version)) {
        outcome.changed_inputs.try_emplace(input);
      }
      if (!to.inputs.contains(input)) continue;
      transaction.NoteOrigin(transaction.store().OldestChange(input, version, to.inputs.at(input)));
    }
    if (from.fingerprint == kHistoryExpired) transaction.NoteOrigin(from.data_timestamp);
    outcome.scanned_rows = run.execution().scanned_rows();
  }
  const auto hides_rows = [](const auto& read) {
    return read.first->access.is_secure || read.first->access.row_policy;
  };
  if (std::ranges::any_of(definition.reads, hides_rows)) {
    outcome.scanned_rows.reset();
    outcome.changed_inputs.clear();
  }
  WriteState(table.id, to, transaction);
  return outcome;
}

}  // namespace freshet
