// A scan narrows its work in three steps. It skips partitions by min and max. It probes a sealed
// partition's index for the sharpest look-up, or else reads first the columns that have ranges. And
// it drops the rows whose keys are not wanted.
// A morsel is one partition, or many if look-ups leave few rows of each.
#include <algorithm>
#include <utility>

#include "executor/key_filter.h"
#include "executor/operators.h"
#include "executor/ordered_keys.h"
#include "executor/range_lookups.h"
#include "functions/evaluator.h"
#include "planner/conditions.h"
#include "planner/ranges.h"
#include "storage/key_indexes.h"
#include "storage/transaction.h"
#include "types/error.h"
#include "types/strings.h"

namespace freshet {
namespace {

// With more keys, or with more of a partition's rows than one in kLeastGain, a plain scan wins.
constexpr size_t kMostIndexedKeys = 8192;
constexpr size_t kLeastGain = 4;
constexpr size_t kMostOrderedKeys = 8 * kMostIndexedKeys;
constexpr size_t kManyPartitions = 32;
constexpr size_t kLeastColdPartitions = 3;

// The values of one column that are of use.
struct Range {
  StoredColumnId column = 0;
  std::optional<Vector> least;
  std::optional<Vector> most;
  bool includes_null = false;

  bool Excludes(const Segment& segment) const {
    const ColumnStats* stats = segment.StatsOf(column);
    if (stats == nullptr || (includes_null && stats->null_count > 0)) return false;
    if (stats->null_count == segment.rows()) return true;
    if (stats->min.is_null()) return false;
    return (least && CompareValues(Vector::Constant(stats->max, 1), 0, *least, 0) < 0) ||
           (most && CompareValues(Vector::Constant(stats->min, 1), 0, *most, 0) > 0);
  }
};

struct Lookup {
  std::vector<ExprPtr> key;  // By position in the scan.
  std::shared_ptr<const KeyTable> values;
  IndexKey index;
  std::optional<KeyFilter> filter;  // None if an operator above tests the same.
  // By the values of a stored column, if the table is clustered on it.
  std::optional<OrderedKeys> ordered;
  StoredColumnId ordered_by = 0;

  // The keys that the segment may hold.
  std::span<const uint64_t> HashesFor(const Segment& segment) const {
    const ColumnStats* stats = ordered ? segment.StatsOf(ordered_by) : nullptr;
    return stats != nullptr ? ordered->HashesWithin(*stats) : values->hashes();
  }
};

class ScanSource final : public Source {
 public:
  ScanSource(const Plan& plan, Execution& execution)
      : scan_(*plan.As<op::Scan>()),
        columns_(plan.columns),
        execution_(execution),
        partitions_(execution.transaction().Scan(scan_.table, scan_.rows)) {
    for (const PartitionScan& each : partitions_) table_rows_ += each.partition().live_rows();
  }

  // Uses a condition that a filter above will test.
  void Narrow(const Expr& condition) {
    if (condition.IsCallTo("is_null")) return SkipThoseWithoutNull(*condition.arguments[0]);
    if (auto ranges = RangesTestedBy(condition)) return Narrow(*condition.arguments[0], ranges);
    std::vector<Value> values;
    ExprPtr operand;
    if (const auto comparison = AsConstantComparison(condition)) {
      if (comparison->op != "=") return Bound(*comparison);
      operand = comparison->operand;
      values = {comparison->constant};
    } else if (condition.IsCallTo("in")) {
      operand = condition.arguments[0];
      for (const ExprPtr& item : std::span(condition.arguments).subspan(1)) {
        if (!item->constant.is_null()) values.push_back(item->constant);
      }
    }
    if (!operand || !ReadsColumns(*operand)) return;
    if (VolatilityOf(*operand) != Volatility::kImmutable) return;
    VectorBuilder listed(operand->type);
    for (const Value& value : values) listed.AppendValue(value);
    const Vector keys = CanonicalKey(listed.View());
    auto table = std::make_shared<KeyTable>(std::span(&operand->type, 1));
    table->Insert({&keys, 1}, HashKeys({&keys, 1}, keys.size()));
    Narrow({{operand}, table}, /*filters_rows=*/false);
  }

  void Narrow(const KeyLookup& wanted, bool filters_rows) {
    if (wanted.ranges) return Narrow(*wanted.key[0], wanted.ranges);
    if (wanted.values->size() == 0) return partitions_.clear();
    Lookup lookup{ByPosition(wanted.key, columns_), wanted.values};
    if (filters_rows) lookup.filter.emplace(wanted.values);
    for (size_t part = 0; part < lookup.key.size(); ++part) {
      if (lookup.key[part]->kind == Expr::Kind::kColumn) {
        Bound(lookup.key[part]->column, Summarize(wanted.values->keys().columns[part]));
        OrderIfClustered(part, lookup);
      }
    }
    lookup.index = IndexKeyOf(lookup.key);
    lookups_.push_back(std::move(lookup));
    std::ranges::stable_sort(lookups_, {}, [](const Lookup& each) { return each.values->size(); });
  }

  // Ends the narrowing. If each partition will give only a few rows, one morsel takes many.
  void CutMorsels() {
    size_t rows = 0;
    for (const PartitionScan& partition : partitions_) rows += partition.MostRows();
    const bool is_looked_up =
        !lookups_.empty() && std::ranges::all_of(partitions_, [this](const PartitionScan& each) {
          const Segment& segment = *each.partition().segment;
          return !segment.is_sealed() || IsSharp(lookups_[0], segment);
        });
    const bool is_lost = scan_.rows.kind == RowSet::Kind::kLost;
    const size_t keys = is_looked_up ? lookups_[0].values->size() : rows;
    // Each partition that gives a row costs several cache misses for each column.
    const bool is_scattered = std::min(keys, partitions_.size()) >= kManyPartitions;
    is_large_ = is_scattered || (rows >= kLargeRows && keys >= kLargeRows / 128) ||
                IsCold(is_looked_up, keys);
    const bool are_few_of_each = is_looked_up || (is_lost && rows < kLargeRows);
    if (is_large_ && !are_few_of_each) return;
    const size_t wanted = is_large_ ? 2 * execution_.width() : 1;
    partitions_per_morsel_ = std::max<size_t>((partitions_.size() + wanted - 1) / wanted, 1);
  }

  size_t morsels() const override {
    return (partitions_.size() + partitions_per_morsel_ - 1) / partitions_per_morsel_;
  }
  bool is_large() const override { return is_large_; }

  Generator<Batch> Read(size_t morsel) override {
    const size_t first = morsel * partitions_per_morsel_;
    const size_t count = std::min(partitions_per_morsel_, partitions_.size() - first);
    if (count == 1) return ReadPartition(partitions_[first]);
    return ReadTogether(std::span(partitions_).subspan(first, count));
  }

 private:
  // Whether even a few rows will be much work, since indexes must be built or pages read. One
  // partition stands for all.
  bool IsCold(bool is_looked_up, size_t rows) const {
    if (partitions_.size() < kLeastColdPartitions) return false;
    const Segment& middle = *partitions_[partitions_.size() / 2].partition().segment;
    if (!middle.is_sealed()) return false;
    const auto& file = static_cast<const SealedSegment&>(middle);
    KeyIndexes& indexes = execution_.transaction().store().disk().indexes();
    if (is_looked_up && !indexes.Holds(file, lookups_[0].index)) return true;
    const auto is_cached = [&](const StoredColumn& column) { return file.IsCached(column.id); };
    return rows >= 8 * partitions_.size() && !std::ranges::all_of(scan_.stored, is_cached);
  }

  // Joins small batches, since every operator above pays for each batch too.
  Generator<Batch> ReadTogether(std::span<const PartitionScan> partitions) {
    std::vector<Batch> held;
    size_t held_rows = 0;
    size_t held_bytes = 0;
    const size_t most_bytes = execution_.memory().budget().batch_bytes();
    const auto release = [&] {
      held_rows = held_bytes = 0;
      std::vector<Batch> all = std::exchange(held, {});
      if (all.size() == 1) return std::move(all[0]);
      // A copy lets go of the pages.
      return Concatenate(std::move(all), TypesOf(columns_), LongStrings::kCopy);
    };
    for (const PartitionScan& partition : partitions) {
      Generator<Batch> batches = ReadPartition(partition);
      while (std::optional<Batch> batch = batches.Next()) {
        const bool is_full = held_rows + batch->size > kBatchRows || held_bytes > most_bytes;
        if (is_full && !held.empty()) co_yield release();
        held_bytes += BytesOf(*batch);
        held_rows += batch->size;
        held.push_back(std::move(*batch));
      }
    }
    if (!held.empty()) co_yield release();
  }

  Generator<Batch> ReadPartition(const PartitionScan& partition) {
    std::vector<const Lookup*> filters;
    for (const Lookup& lookup : lookups_) {
      if (lookup.filter) filters.push_back(&lookup);
    }
    Generator<Batch> batches =
        partition.Read(scan_.stored, NamingTable([&] { return Candidates(partition, filters); }));
    while (std::optional<Batch> batch = NamingTable([&] { return batches.Next(); })) {
      execution_.context().CheckCanceled();
      std::erase_if(filters, [&](const Lookup* lookup) { return !DropUnwanted(*lookup, *batch); });
      execution_.scanned_rows() += static_cast<int64_t>(batch->size);
      if (batch->size > 0) co_yield std::move(*batch);
    }
  }

  // Storage knows no names, so its faults get the table's here.
  template <typename Reading>
  std::invoke_result_t<Reading> NamingTable(Reading read) const {
    try {
      return read();
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kDataCorrupted && error.state() != SqlState::kIoError) throw;
      throw SqlError(error.state(), Concat("table ", Quoted(scan_.name), ": ", error.message()))
          .Hint("If the disk is sound, the table is damaged: restore it from a backup.");
    }
  }

  void Skip(const Range& range) {
    if (!CanonicalKeysKeepOrder((range.least ? range.least : range.most)->type())) return;
    std::erase_if(partitions_, [&](const PartitionScan& scan) {
      return range.Excludes(*scan.partition().segment);
    });
  }

  const StoredColumn& StoredOf(const Expr& column) const {
    const auto found = std::ranges::find(columns_, column.column, &PlanColumn::id);
    return scan_.stored[found - columns_.begin()];
  }

  void Narrow(const Expr& operand, const std::shared_ptr<const OrdinalRanges>& ranges) {
    if (operand.kind != Expr::Kind::kColumn) return;
    const ColumnRanges& wanted = ranges_.emplace_back(ColumnRanges{StoredOf(operand), ranges});
    std::erase_if(partitions_, [&](const PartitionScan& scan) {
      return wanted.Excludes(*scan.partition().segment);
    });
  }

  void SkipThoseWithoutNull(const Expr& operand) {
    if (operand.kind != Expr::Kind::kColumn) return;
    const StoredColumnId id = StoredOf(operand).id;
    std::erase_if(partitions_, [id](const PartitionScan& scan) {
      return !scan.partition().segment->MayHoldNull(id);
    });
  }

  void Bound(const ConstantComparison& comparison) {
    const ExprPtr operand = ByPosition(comparison.operand, columns_);
    if (operand->kind != Expr::Kind::kColumn) return;
    Range range{scan_.stored[operand->column].id};
    (comparison.op.starts_with('<') ? range.most : range.least) =
        Vector::Constant(comparison.constant, 1);
    Skip(range);
  }

  void Bound(size_t position, const ColumnStats& keys) {
    if (keys.min.is_null()) return;
    Skip({scan_.stored[position].id, Vector::Constant(keys.min, 1), Vector::Constant(keys.max, 1),
          keys.null_count > 0});
  }

  // Two partitions stand for all.
  void OrderIfClustered(size_t part, Lookup& lookup) const {
    const size_t keys = lookup.values->size();
    if (lookup.ordered || partitions_.size() < 3 || keys < 2 || keys > kMostOrderedKeys) return;
    const StoredColumnId column = scan_.stored[lookup.key[part]->column].id;
    const ColumnStats* a = partitions_.front().partition().segment->StatsOf(column);
    const ColumnStats* b = partitions_[partitions_.size() / 2].partition().segment->StatsOf(column);
    if (a == nullptr || b == nullptr || a->min.is_null() || b->min.is_null()) return;
    const auto precedes = [](const ColumnStats& low, const ColumnStats& high) {
      return CompareValues(Vector::Constant(low.max, 1), 0, Vector::Constant(high.min, 1), 0) <= 0;
    };
    if (!precedes(*a, *b) && !precedes(*b, *a)) return;
    OrderedKeys ordered(*lookup.values, part);
    if (ordered.empty()) return;
    lookup.ordered = std::move(ordered);
    lookup.ordered_by = column;
  }

  IndexKey IndexKeyOf(const std::vector<ExprPtr>& key) const {
    IndexKey index;
    index.outlasts_run = std::ranges::all_of(key, [](const ExprPtr& part) {
      return part->kind == Expr::Kind::kColumn && !part->type.IsCollated();
    });
    if (!index.outlasts_run) {
      for (const auto& [name, value] : execution_.context().time_settings().values()) {
        index.fingerprint += Concat(name, "=", value, ";");
      }
    }
    PlanColumns read;
    for (const ExprPtr& part : key) {
      ForEachColumn(*part, [&](ColumnId position) {
        read.push_back({position});
        index.columns.push_back(scan_.stored[position]);
      });
      const auto name_of = [&](ColumnId position) {
        return Concat("#", scan_.stored[position].id, "/", scan_.stored[position].type.collation);
      };
      index.fingerprint += ";" + ExprToString(*part, name_of);
    }
    index.hash = [&context = execution_.context(), key = ByPosition(key, read)](const Batch& rows) {
      return HashKeys(CanonicalKeys(EvaluateAll(key, rows, context).columns), rows.size);
    };
    return index;
  }

  // Whether the keys can be expected to match only a small share of the rows.
  bool IsSharp(const Lookup& lookup, const Segment& segment) const {
    const size_t keys = lookup.HashesFor(segment).size();
    // Each id is in one partition, and the filters of the others turn it away for less than a row
    // costs. Refreshes come again, so an index of ids always repays its building.
    const bool is_by_id = lookup.key.size() == 1 && lookup.key[0]->type.id == TypeId::kRowId;
    if (is_by_id && !lookup.ordered && 2 * kLeastGain * keys <= table_rows_) {
      return keys <= kLeastGain * segment.rows();
    }
    if (keys > kMostIndexedKeys) return false;
    double most_distinct = 1;
    for (const StoredColumn& column : lookup.index.columns) {
      const ColumnStats* stats = segment.StatsOf(column.id);
      if (stats == nullptr) return false;
      most_distinct *= static_cast<double>(stats->most_distinct);
    }
    return static_cast<double>(2 * kLeastGain * keys) <= most_distinct;
  }

  // Takes the look-up that it answers out of `filters`.
  std::optional<Selection> Candidates(const PartitionScan& scan,
                                      std::vector<const Lookup*>& filters) const {
    const Segment& segment = *scan.partition().segment;
    if (scan_.rows.kind == RowSet::Kind::kLost) return std::nullopt;
    if (!segment.is_sealed()) {
      std::optional<Selection> rows = RowsInRanges(segment, ranges_);
      return rows ? std::move(rows) : CandidatesInMemory(segment, filters);
    }
    for (const Lookup& lookup : lookups_) {
      if (!IsSharp(lookup, segment)) continue;
      const std::span<const uint64_t> hashes = lookup.HashesFor(segment);
      if (hashes.empty()) return Selection();
      KeyIndexes& indexes = execution_.transaction().store().disk().indexes();
      std::optional<Selection> rows =
          indexes.Find(scan.partition(), lookup.index, hashes, segment.rows() / kLeastGain);
      if (!rows) continue;
      std::erase(filters, &lookup);
      return rows;
    }
    return RowsInRanges(segment, ranges_);
  }

  // A tail has no index, but hashing its keys first spares reading the other columns of its rows.
  std::optional<Selection> CandidatesInMemory(const Segment& segment,
                                              std::vector<const Lookup*>& filters) const {
    if (filters.empty() || scan_.rows.kind != RowSet::Kind::kAsOf) return std::nullopt;
    const Lookup& lookup = *filters.front();
    Batch keys{.size = segment.rows()};
    for (const StoredColumn& column : lookup.index.columns) {
      keys.columns.push_back(segment.Open(column)->Read(0, keys.size));
    }
    try {
      Selection rows = lookup.filter->Candidates(lookup.index.hash(keys));
      filters.erase(filters.begin());
      return rows;
    } catch (const SqlError& error) {
      if (!error.IsDataError()) throw;
      return std::nullopt;
    }
  }

  // Returns whether it is worth doing for the next batch too.
  bool DropUnwanted(const Lookup& lookup, Batch& batch) const {
    if (batch.size == 0) return true;
    std::vector<Vector> keys;
    try {
      keys = CanonicalKeys(EvaluateAll(lookup.key, batch, execution_.context()).columns);
    } catch (const SqlError& error) {
      // The row at fault may be one that a filter above would have removed.
      if (!error.IsDataError()) throw;
      return true;
    }
    Selection wanted = lookup.filter->Candidates(HashKeys(keys, batch.size));
    const bool pays = 2 * wanted.size() < batch.size || batch.size < kBatchRows / 2;
    if (wanted.size() < batch.size) batch = batch.Select(std::move(wanted));
    return pays;
  }

  op::Scan scan_;
  PlanColumns columns_;
  Execution& execution_;
  std::vector<PartitionScan> partitions_;
  size_t table_rows_ = 0;
  std::vector<Lookup> lookups_;  // Fewest keys first.
  std::vector<ColumnRanges> ranges_;
  size_t partitions_per_morsel_ = 1;
  bool is_large_ = false;
};

}  // namespace

SourcePtr OpenOperator(const op::Scan& scan, const Opening& opening) {
  if (scan.outside != nullptr) return OpenOutside(scan, opening);
  auto source = std::make_unique<ScanSource>(*opening.plan, opening.execution);
  for (const ExprPtr& condition : opening.conditions) source->Narrow(*condition);
  for (const KeyLookup& lookup : opening.lookups) source->Narrow(lookup, /*filters_rows=*/true);
  source->CutMorsels();
  return source;
}

}  // namespace freshet
