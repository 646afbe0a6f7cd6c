#include "storage/table_writer.h"

#include <algorithm>

#include "storage/store.h"
#include "types/string_bytes.h"

namespace freshet {
namespace {

// So much is quicker to write as a file than through the log, whose bytes are written again twice.
constexpr size_t kLeastFileBytes = size_t{1} << 20;

}  // namespace

TableWriter::TableWriter(Store& store, ObjectId table, const std::vector<StoredColumn>& columns)
    : store_(&store), table_(table), pending_(types_) {
  std::vector<StoredColumn> all = columns;
  all.insert(all.end(), {RowIdColumn(), IsUpdateColumn()});
  for (const StoredColumn& column : all) {
    ids_.push_back(column.id);
    types_.push_back(column.type);
  }
  pending_ = BatchBuilder(types_);
}

void TableWriter::Insert(const Batch& rows) {
  // The number is the id's high half, so that min and max prune look-ups by id.
  const int64_t first = store_->NewRowIds(rows.size);
  const auto count = static_cast<int64_t>(rows.size);
  Vector ids = Vector::Allocate(TypeId::kRowId, rows.size);
  for (int64_t row = 0; row < count; ++row) {
    ids.mutable_data<Int128>()[row] = MakeInt128(first + row, 0);
  }
  new_id_ranges_.emplace_back(first, first + count);
  Put(rows, ids, Vector::Constant(Value::Boolean(false), rows.size));
}

void TableWriter::Put(Batch rows, const Vector& ids, const Vector& is_update) {
  rows.columns.insert(rows.columns.end(), {ids, is_update});
  for (size_t begin = 0; begin < rows.size;) {
    const size_t most = std::min({rows.size - begin, kPartitionRows - pending_.size(), kBatchRows});
    const size_t count = RowsWithin(rows.Slice(begin, most), kPartitionBytes);
    const bool was_small = pending_.size() < kTailRows;
    pending_.Append(rows.Slice(begin, count));
    // Room for a whole partition spares copying the rows at each doubling.
    if (was_small && pending_.size() >= kTailRows) {
      pending_.Reserve(
          std::min(kPartitionRows, pending_.size() * kPartitionBytes / pending_.bytes()));
    }
    begin += count;
    if (pending_.size() < kPartitionRows && pending_.bytes() < kPartitionBytes) continue;
    const size_t sealed_rows = pending_.size();
    Seal();
    pending_.Reserve(sealed_rows);
  }
}

void TableWriter::Finish(std::span<TableWriter> writers, const ForEachTask& for_each) {
  std::vector<TableWriter*> large;
  for (size_t i = 0; i < writers.size(); ++i) {
    TableWriter& writer = writers[i];
    for (TableWriter& later : writers.subspan(i + 1)) writer.TakeRestIfItFits(later);
    if (writer.pending_.size() >= kTailRows || writer.pending_.bytes() >= kLeastFileBytes) {
      large.push_back(&writer);
    }
  }
  if (large.size() == 1) return large[0]->Seal(for_each);
  for_each(large.size(), [&](size_t index) { large[index]->Seal(); });
}

void TableWriter::TakeRestIfItFits(TableWriter& other) {
  if (other.table_ != table_ || pending_.size() == 0 || other.pending_.size() == 0 ||
      pending_.size() + other.pending_.size() > kPartitionRows ||
      pending_.bytes() + other.pending_.bytes() > kPartitionBytes) {
    return;
  }
  pending_.Append(std::exchange(other.pending_, BatchBuilder(types_)).View());
}

void TableWriter::Seal(const ForEachTask& for_each) {
  const PartitionId id = store_->NewId();
  const StoredRows rows{ids_, pending_.View()};
  files_.push_back({id, std::make_shared<SealedSegment>(store_->disk(), id, rows, for_each)});
  pending_ = BatchBuilder(types_);
}

}  // namespace freshet
