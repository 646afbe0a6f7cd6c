#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/segment.h"

namespace freshet {

class IndexFile;

// What to index a partition's rows by: columns, or expressions that storage need not understand.
struct IndexKey {
  std::string fingerprint;  // Equal fingerprints give equal hashes.
  // Whether they do so after a restart too, when libraries or time zones may have changed.
  bool outlasts_run = false;
  std::vector<StoredColumn> columns;
  // Hashes each row's key, given `columns`. May throw a data error.
  std::function<std::vector<uint64_t>(const Batch&)> hash;
};

// Finds the rows of one sealed partition by the hash of their key. As immutable as the partition,
// it needs no upkeep and serves any snapshot.
//
// This object is a quarter of the index: a Bloom filter that turns away all but one in a hundred
// of the keys that are not there. The rest is its entries, which are sorted into buckets by the
// hash's high bits. They can stay in a file, from which a key needs only one small block.
class KeyIndex {
 public:
  // All the blocks, each of these words:
  //   where each of its buckets starts, and the last ends | for each row: fingerprint, position
  using Entries = std::shared_ptr<const uint32_t[]>;

  // Builds both parts.
  KeyIndex(const Segment& segment, const IndexKey& key, Entries& entries);
  // Null if the file is missing or damaged.
  static std::unique_ptr<KeyIndex> Read(const IndexFile& file, size_t rows);
  void Write(const Entries& entries, const IndexFile& file) const;

  // Those of the hashes that pass the filter.
  std::vector<uint64_t> Passing(std::span<const uint64_t> hashes) const;
  // Both give null if the file is missing or damaged. The second's result serves only these hashes.
  Entries ReadEntries(const IndexFile& file) const;
  Entries ReadEntries(const IndexFile& file, std::span<const uint64_t> hashes) const;
  // The rows that may have one of the keys, ascending. Nothing if they are more than `most`.
  std::optional<Selection> Find(std::span<const uint64_t> hashes, const Entries& entries,
                                size_t most) const;

  size_t bytes() const;
  size_t entry_bytes() const { return blocks_.back().start * sizeof(uint32_t); }

 private:
  struct Block {
    uint32_t start = 0;  // In words.
    uint32_t checksum = 0;
  };

  explicit KeyIndex(size_t rows);
  size_t BucketOf(uint64_t hash) const;
  Entries Fill(std::span<const uint64_t> hashes);
  Entries ReadBlocks(const IndexFile& file, const std::vector<bool>& is_wanted) const;
  uint32_t ChecksumOf(size_t block, const uint32_t* entries) const;
  uint64_t OwnChecksum() const;

  std::vector<uint64_t> filter_;
  std::vector<Block> blocks_;  // And one more, whose start is the end.
  Selection unhashed_;         // Rows whose key could not be computed. They are always candidates.
};

// A name for the key's index of this segment, which no other key or content shares.
uint64_t DigestOf(const IndexKey& key, const SealedSegment& segment);

}  // namespace freshet
