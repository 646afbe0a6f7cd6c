#include "pipeline/dynamic_tables/stage_writer.h"

#include <mutex>
#include <utility>

#include "executor/row_claims.h"
#include "executor/row_holder.h"
#include "executor/spill.h"
#include "planner/conditions.h"
#include "storage/transaction.h"

namespace freshet {
namespace {

// About what an id takes in the hash table of a join.
constexpr size_t kBytesPerLostId = 64;

// The ids of the rows to delete. Those beyond one operator's share of memory wait in a file.
class LostIds {
 public:
  explicit LostIds(Execution& execution)
      : execution_(execution), file_({TypeId::kRowId}, execution) {}

  void Add(const Vector& ids) {
    if (held_rows_ * kBytesPerLostId > execution_.memory().budget().share() / 2) {
      std::vector<SpillFile::Piece>& pieces = spilled_.emplace_back();
      for (const Batch& batch : std::exchange(held_, {})) pieces.push_back(file_.Write(batch));
      held_rows_ = 0;
    }
    held_.push_back({{ids.Flatten()}, ids.size()});
    held_rows_ += ids.size();
  }

  // Visits them in parts that fit.
  void ForEachPart(const std::function<void(std::vector<Batch>)>& visit) {
    if (!held_.empty()) visit(std::move(held_));
    for (const std::vector<SpillFile::Piece>& pieces : spilled_) {
      std::vector<Batch> part;
      for (const SpillFile::Piece piece : pieces) part.push_back(file_.Read(piece));
      visit(std::move(part));
    }
  }

 private:
  Execution& execution_;
  SpillFile file_;
  std::vector<Batch> held_;
  size_t held_rows_ = 0;
  std::vector<std::vector<SpillFile::Piece>> spilled_;
};

// Returns how many it found. Finding them is not reading an input.
int64_t DeleteById(ObjectId table, LostIds& ids, ColumnPool& pool, Execution& execution,
                   Transaction& transaction) {
  const PlanColumn wanted = pool.Add("lost id", TypeId::kRowId);
  const PlanColumn id = pool.Add("row id", TypeId::kRowId);
  const PlanColumn address = pool.Add("address", AddressColumn().type);
  const PlanPtr stored = MakePlan(
      op::Scan{table, "stored rows", {}, {RowIdColumn(), AddressColumn()}}, {}, {id, address});
  const int64_t scanned = execution.scanned_rows();
  MemoryBudget::Account memory(execution.memory().budget());
  RowClaims found(memory);
  ids.ForEachPart([&](std::vector<Batch> part) {
    const size_t held_bytes = execution.memory().bytes();
    const PlanPtr rows =
        MakeJoin(JoinKind::kSemi, stored, MakeRows("lost", std::move(part), {wanted}),
                 MakeSameKeys({id.ref()}, {wanted.ref()}));
    found.ClaimAll(MakeSelect(rows, {address}), execution);
    execution.memory().Release(execution.memory().bytes() - held_bytes);
  });
  execution.scanned_rows() = scanned;
  transaction.Delete(table, found.Rows());
  return found.count();
}

}  // namespace

StageChanges WriteStage(const StageTable& table, const Difference& difference, bool keeps_changes,
                        ColumnPool& columns, Execution& execution, Transaction& transaction) {
  StageChanges changes;
  if (IsEmpty(*difference.lost) && IsEmpty(*difference.gained)) return changes;
  std::vector<TableWriter> writers;
  while (writers.size() < execution.width()) {
    writers.emplace_back(transaction.store(), table.id, table.columns);
  }
  std::mutex mutex;
  RowHolder holder;
  LostIds lost_ids(execution);
  const SourcePtr net = execution.Open(execution.Optimize(MakeNet(difference, columns)));
  execution.Drain(*net, [&](Batch batch, size_t /*morsel*/, size_t worker) {
    const bool is_gained = IsGained(batch);
    const std::vector<Vector>& all = batch.columns;
    if (is_gained) {
      writers[worker].Put({{all.begin() + 1, all.end() - 2}, batch.size}, all.front(), all.back());
    }
    const std::lock_guard lock(mutex);
    (is_gained ? changes.gained_count : changes.lost_count) += static_cast<int64_t>(batch.size);
    if (!is_gained) lost_ids.Add(all.front());
    if (!keeps_changes) return;
    execution.memory().Charge(holder.Take(batch));
    (is_gained ? changes.gained : changes.lost).push_back(std::move(batch));
  });
  if (changes.lost_count > 0 &&
      DeleteById(table.id, lost_ids, columns, execution, transaction) != changes.lost_count) {
    throw SqlError(kLostRowMissing, "a row that the change removes was not stored");
  }
  transaction.Adopt(writers, execution.OnAllCores());
  return changes;
}

}  // namespace freshet
