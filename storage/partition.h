#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "storage/segment.h"

namespace freshet {

// Places of rows in a partition.
using Positions = std::vector<uint16_t>;
using PositionSet = std::bitset<kPartitionRows>;

// The version of deleting a row in the transaction that made it: no one ever saw such a row.
inline constexpr Version kNeverVisible = 0;

// Which commits deleted which rows of a partition. A copy is cheap, and later deletes leave it
// alone.
class Deletes {
 public:
  struct Entry {
    ~Entry();

    Version version = 0;
    Positions positions;
    mutable std::shared_ptr<const Entry> earlier;
  };

  // Requires: versions do not fall, and no row is deleted twice.
  void Add(Version version, Positions positions);

  size_t count() const { return count_; }
  size_t CountThrough(Version version) const;
  Version last_version() const { return newest_ ? newest_->version : 0; }
  // The rows that are dead at a version. Null for none.
  std::shared_ptr<const PositionSet> Through(Version version) const;
  // The entries after a version, oldest first. They live as long as this object.
  std::vector<const Entry*> After(Version version) const;

 private:
  std::shared_ptr<const Entry> newest_;
  std::shared_ptr<const PositionSet> all_;
  size_t count_ = 0;
};

// Up to 65,536 rows of a table, each with the versions that created and deleted it.
struct Partition {
  PartitionId id = 0;
  SegmentPtr segment;
  // The range of its rows' creating versions. If the segment has no version column, they are equal.
  Version first_created = 0;
  Version last_created = 0;
  Deletes deletes;

  size_t live_rows() const { return segment->rows() - deletes.count(); }
  StoredColumn version_column() const {
    return {kVersionColumn, Type::Integer(), Value::Integer(first_created)};
  }
};

// The values of AddressColumn().
constexpr int64_t MakeAddress(PartitionId partition, uint32_t position) {
  return partition << 16 | position;
}
constexpr PartitionId PartitionOf(int64_t address) { return address >> 16; }
constexpr uint16_t PositionOf(int64_t address) { return static_cast<uint16_t>(address); }

}  // namespace freshet
