#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/disk.h"
#include "storage/page_cache.h"
#include "storage/pages.h"
#include "storage/row_set.h"

namespace freshet {

inline constexpr size_t kPartitionRows = 65'536;
inline constexpr size_t kPartitionBytes = size_t{16} << 20;
inline constexpr size_t kTailRows = 8'192;
inline constexpr size_t kTailBytes = size_t{4} << 20;

// Whether so many rows are too many for a tail, and deserve a file.
constexpr bool OutgrowsTail(size_t rows, size_t bytes) {
  return rows >= kTailRows || bytes >= kTailBytes;
}

// Storage's own columns: the commit that made a row, whether an update did, and in a partition of
// dead rows the commit that deleted it.
inline constexpr StoredColumnId kVersionColumn = -3;
inline constexpr StoredColumnId kIsUpdateColumn = -4;
inline constexpr StoredColumnId kDeletedColumn = -5;

inline StoredColumn DeletedColumn() { return {kDeletedColumn, Type::Integer()}; }
inline StoredColumn IsUpdateColumn() { return {kIsUpdateColumn, TypeId::kBoolean}; }

// Rows in memory, and the column to which each vector belongs.
struct StoredRows {
  std::vector<StoredColumnId> ids;
  Batch batch;

  std::vector<Type> types() const;
  size_t bytes() const;
  bool IsLarge() const { return OutgrowsTail(batch.size, bytes()); }

  std::string Encode() const;
  static StoredRows Decode(std::string_view bytes);
};

struct ColumnStats {
  Value min;  // Both are NULL if unknown.
  Value max;
  size_t null_count = 0;
  size_t most_distinct = 0;  // An upper bound.
};

// The rows of a partition. They never change, so any thread may read them.
class Segment {
 public:
  virtual ~Segment() = default;

  size_t rows() const { return rows_; }
  size_t bytes() const { return bytes_; }  // When decoded.
  const std::vector<StoredColumn>& columns() const { return columns_; }
  virtual bool is_sealed() const = 0;

  // Reads a column that these rows lack as its fill. The reader must not outlive this segment.
  std::unique_ptr<ColumnReader> Open(const StoredColumn& column) const;
  // Null if unknown.
  const ColumnStats* StatsOf(StoredColumnId id) const;
  bool MayHoldNull(StoredColumnId id) const;
  StoredRows ReadAll() const;

 protected:
  virtual std::unique_ptr<ColumnReader> OpenAt(size_t position, Type type) const = 0;
  virtual const ColumnStats* StatsAt(size_t position) const = 0;

  size_t rows_ = 0;
  size_t bytes_ = 0;
  std::vector<StoredColumn> columns_;
};
using SegmentPtr = std::shared_ptr<const Segment>;

SegmentPtr MakeMemorySegment(StoredRows rows, size_t bytes);
// All of a column that holds versions.
std::vector<Version> ReadVersions(const Segment& segment, const StoredColumn& column);

// Calls a task for each index below a count, perhaps on several threads, and returns when all end.
using ForEachTask = std::function<void(size_t count, const std::function<void(size_t)>& task)>;
void OneByOne(size_t count, const std::function<void(size_t)>& task);

// A segment in a file of its own, which is deleted when the segment is.
class SealedSegment final : public Segment {
 public:
  // Writes the file. The disk must ingest it before a commit names it.
  SealedSegment(Disk& disk, PartitionId id, const StoredRows& rows,
                const ForEachTask& for_each = OneByOne);
  // Opens the file that Describe() described.
  SealedSegment(Disk& disk, PartitionId id, ByteReader& description);
  ~SealedSegment() override;
  SealedSegment(const SealedSegment&) = delete;
  SealedSegment& operator=(const SealedSegment&) = delete;

  bool is_sealed() const override { return true; }
  // The id of the partition that it was written for. Those of clones have other ids.
  PartitionId file() const { return id_; }
  void Describe(ByteWriter& out) const;
  // Whether the column's last page is in the cache, or these rows lack the column.
  bool IsCached(StoredColumnId id) const;

 private:
  std::unique_ptr<ColumnReader> OpenAt(size_t position, Type type) const override;
  const ColumnStats* StatsAt(size_t position) const override { return &stats_[position]; }
  void JoinCache();

  Disk& disk_;
  PartitionId id_;
  std::vector<ColumnLayout> layouts_;
  std::vector<ColumnStats> stats_;
  std::vector<uint32_t> first_places_;  // In the cache, by column.
  mutable std::optional<PageCache::FilePages> cached_;
};

// The least and the greatest value, and the NULLs. Long strings and VARIANTs have no bounds.
ColumnStats Summarize(const Vector& values);

}  // namespace freshet
