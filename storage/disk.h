// All that Freshet asks of RocksDB. One column family holds small keys, which commits write through
// the log. The other holds pages, a file for each partition, which are ingested and never
// compacted.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/pages.h"

namespace rocksdb {
class Env;
class Snapshot;
}  // namespace rocksdb

namespace freshet {

class Disk;
class KeyIndexes;
class PageCache;

using PartitionId = int64_t;

// Puts and deletes that take effect together, in order.
struct DiskBatch {
  struct Entry {
    std::string key;
    std::optional<std::string> value;  // Missing for a delete.
  };
  std::vector<Entry> entries;

  void Put(std::string key, std::string value) {
    entries.push_back({std::move(key), std::move(value)});
  }
  void Delete(std::string key) { entries.push_back({std::move(key), std::nullopt}); }
};

// The small keys at one moment; null is the present.
using DiskSnapshot = std::shared_ptr<const rocksdb::Snapshot>;
using KeyVisitor = std::function<void(std::string_view key, std::string_view value)>;

struct DiskOptions {
  bool syncs = true;                       // False for a folder that will be thrown away.
  size_t cache_bytes = size_t{512} << 20;  // For pages.
  size_t index_bytes = size_t{1} << 30;    // For the look-up indexes.
  // Below so much free space, only the commits that may free some are written.
  size_t reserve_bytes = size_t{64} << 20;
  rocksdb::Env* environment = nullptr;  // For tests that stand between RocksDB and its files.
  // Reads a folder of the previous format, and gives the writes that make it one of this format.
  // Without it, such a folder is refused.
  std::function<DiskBatch(Disk&)> migration;
};

// Safe to call from any thread. It must outlive the pages and snapshots that it hands out.
class Disk {
 public:
  Disk(const std::filesystem::path& folder, const DiskOptions& options);
  ~Disk();

  // Returns when the batch is durable.
  void Write(const DiskBatch& batch);
  // After a failed Write(): returns if the disk works again, and then that batch is gone for good.
  void ResumeWriting();

  DiskSnapshot TakeSnapshot();
  std::optional<std::string> Get(std::string_view key, const DiskSnapshot& snapshot = {});
  // Visits the keys that start with `prefix`, in order.
  void Scan(std::string_view prefix, const KeyVisitor& visit, const DiskSnapshot& snapshot = {});

  // Visits the keys in [first, end), in order, for as long as `visit` returns true.
  void ScanRange(std::string_view first, std::string_view end,
                 const std::function<bool(std::string_view key, std::string_view value)>& visit,
                 const DiskSnapshot& snapshot = {});
  // Deletes the keys in [first, end).
  void DeleteRange(std::string_view first, std::string_view end);

  // A partition's file is written, then ingested, then read, and at last deleted. It is synced in
  // the background, so Ingest() may be the one to report that the write failed. That passes over
  // files that are ingested already. The first ReadPage() calls it, if nothing else has.
  void WritePartition(PartitionId partition, std::span<const EncodedColumn> columns);
  void Ingest(std::span<const PartitionId> partitions);
  std::string ReadPage(PartitionId partition, uint32_t column, uint32_t number);
  // Never throws: a file that stays is an orphan, which the next start-up deletes.
  void DeletePartition(PartitionId partition);
  std::vector<PartitionId> ListPartitions();
  // For the readers of pages. ReadPage() itself always goes to the file.
  PageCache& page_cache();
  KeyIndexes& indexes();
  // Throws 53100 unless so many bytes fit. A write that fails would stop all later ones, so this
  // comes first. What may free space can use most of the reserve.
  void RequireRoom(size_t bytes, bool may_free_space = false) const;
  size_t FreeBytes() const;
  // Of the files that hold keys and pages.
  size_t UsedBytes() const;
  // The descriptor of a file without a name, which the caller closes.
  int OpenTemporaryFile() const;
  // Makes an empty folder a data folder that has every commit so far.
  void Checkpoint(const std::filesystem::path& folder);

  // For shutting down, when the last references to partitions go but their files must stay.
  void StopDeleting();

 private:
  void Migrate();

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
