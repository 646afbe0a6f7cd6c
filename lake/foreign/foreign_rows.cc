#include "lake/foreign/foreign_rows.h"

#include <algorithm>

#include "catalog/catalog_edit.h"
#include "lake/foreign/file_scan.h"

namespace freshet {

std::pair<FileListPtr, FileListPtr> ForeignRows::ListsOf(ObjectId table, RowSet rows,
                                                         const Transaction& transaction) const {
  const auto at = [&](Version version) {
    return lists_.Read(table, RowSet::AsOf(version), transaction);
  };
  switch (rows.kind) {
    case RowSet::Kind::kCurrent:
    case RowSet::Kind::kAsOf:
      return {lists_.Read(table, rows, transaction), nullptr};
    case RowSet::Kind::kLost:
      return {at(rows.after), at(rows.through)};
    case RowSet::Kind::kGained:
      return {at(rows.through), at(rows.after)};
    case RowSet::Kind::kInserted:
      break;
  }
  FilesByManifest appended = {
      {"", FileLists::ReadAppended(table, rows.after, rows.through, transaction)}};
  return {std::make_shared<const FileList>(at(rows.through)->head(), std::move(appended)), nullptr};
}

int64_t ForeignRows::EstimateRows(ObjectId table, RowSet rows,
                                  const Transaction& transaction) const {
  const auto [list, except] = ListsOf(table, rows, transaction);
  return except ? EstimateDifference(*list, *except) : list->rows();
}

bool ForeignRows::HasExpired(ObjectId table, Version version,
                             const Transaction& transaction) const {
  if (version < transaction.store().HistoryStart(table)) return true;
  const ListHead then = FileLists::HeadOf(table, RowSet::AsOf(version), transaction);
  const ListHead now = FileLists::HeadOf(table, {}, transaction);
  if (then.serial == 0) return false;
  return then.serial < now.first_traceable ||
         (then.snapshot && !std::ranges::binary_search(now.unexpired_snapshots, *then.snapshot));
}

std::vector<Split> ForeignRows::Open(ObjectId table, RowSet rows,
                                     const std::vector<StoredColumn>& columns,
                                     const std::vector<ValueRange>& ranges,
                                     const Transaction& transaction, EvalContext& context) const {
  const bool is_current = rows.kind == RowSet::Kind::kCurrent;
  if (!is_current && HasExpired(table, rows.kind == RowSet::Kind::kAsOf ? rows.through : rows.after,
                                transaction)) {
    throw SqlError(kHistoryGone, "the Iceberg snapshot of that moment has expired");
  }
  auto [list, except] = ListsOf(table, rows, transaction);
  if (list->data_files().empty()) return {};
  const bool is_of_past =
      !is_current && (rows.kind == RowSet::Kind::kInserted ||
                      list->head().serial != FileLists::HeadOf(table, {}, transaction).serial);
  Volume volume(list->head().volume, *CatalogOf(*transaction.snapshot()), engine_,
                [&context] { context.CheckCanceled(); });
  return ScanFiles({std::move(list), std::move(except), columns, ranges, is_of_past},
                   std::move(volume), context);
}

}  // namespace freshet
