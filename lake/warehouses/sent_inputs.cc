#include "lake/warehouses/sent_inputs.h"

#include <algorithm>
#include <utility>

#include "executor/result_cursor.h"
#include "lake/warehouses/external_files.h"
#include "planner/changes/changes.h"
#include "session/statement_run.h"

namespace freshet {
namespace {

// For each input, a scan of all the columns that any of its scans reads.
std::map<ObjectId, op::Scan> WidestScans(const PlanPtr& plan) {
  std::map<ObjectId, op::Scan> scans;
  ForEachNode(plan, [&](const PlanPtr& node) {
    const auto* scan = node->As<op::Scan>();
    if (scan == nullptr) return;
    std::vector<StoredColumn>& all = scans.try_emplace(scan->table, *scan).first->second.stored;
    for (const StoredColumn& column : scan->stored) {
      if (std::ranges::count(all, column.id, &StoredColumn::id) == 0) all.push_back(column);
    }
  });
  return scans;
}

// The rows that the scan stands for, with its columns.
PlanPtr LocalRowsOf(const op::Scan& scan, const SentPlan& sent, const RemoteRequest& request) {
  PlanColumns columns;
  PlanPtr rows;
  if (scan.table > 0) {
    for (const StoredColumn& column : scan.stored) {
      columns.push_back({static_cast<ColumnId>(columns.size()), column.type});
    }
    rows = MakePlan(scan, {}, columns);
  } else {
    rows = sent.computed.at(IndexOfComputed(scan.table)).rows;
    for (const StoredColumn& column : scan.stored)
      columns.push_back(rows->columns.at(column.id - 1));
    rows = MakeSelect(rows, columns);
  }
  if (!request.version_of) return rows;
  return ReplaceScans(rows, [&](const PlanPtr& each) {
    return Rescan(each, RowSet::AsOf(request.version_of(each->As<op::Scan>()->table)));
  });
}

Generator<Batch> BatchesOf(PlanPtr plan, Execution& execution) {
  ResultCursor cursor(execution.Open(execution.Optimize(plan)), execution);
  while (std::optional<Batch> batch = cursor.Next()) co_yield std::move(*batch);
}

}  // namespace

SentInputs::SentInputs(const SentPlan& sent, const RemoteRequest& request, Exchange& exchange,
                       StatementRun& run)
    : sent_(sent), request_(request), exchange_(exchange), run_(run) {
  for (const auto& [id, scan] : WidestScans(sent.plan)) tables_[id] = Provide(scan);
}

HeldTable SentInputs::Provide(const op::Scan& scan) {
  const Transaction& transaction = run_.transaction();
  const ObjectPtr table = scan.table > 0 ? run_.catalog().Find(scan.table)
                                         : sent_.computed.at(IndexOfComputed(scan.table)).relation;
  if (scan.table > 0 && table->session == 0 && !transaction.HasWritten(scan.table)) {
    const Version version =
        request_.version_of ? request_.version_of(scan.table) : transaction.snapshot()->version;
    if (auto published = exchange_.Publish(*table, scan.stored, version))
      return *std::move(published);
  }
  const PlanPtr rows = LocalRowsOf(scan, sent_, request_);
  if (table && table->kind == ObjectKind::kExternalTable) {
    if (std::optional<PassedFiles> passed =
            TryPassFiles(table, rows, scan.stored, exchange_, run_)) {
      if (passed->values) values_of_files_.push_back(*std::move(passed->values));
      return std::move(passed->files);
    }
  }
  return exchange_.Copy(table ? table->Label() : scan.name, scan.stored,
                        BatchesOf(rows, run_.execution()));
}

}  // namespace freshet
