#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>

#include "storage/index_files.h"
#include "storage/key_index.h"
#include "storage/partition.h"

namespace freshet {

// The look-up indexes of all partitions. Each is built on first use and written to a file. When
// memory runs short, entries leave it before any filter does, so a look-up then reads one block
// for each key that it finds. Safe to call from any thread.
class KeyIndexes {
 public:
  // `has_room` says whether the disk can spare so many bytes.
  KeyIndexes(size_t capacity_bytes, std::unique_ptr<IndexFiles> files,
             std::function<bool(size_t)> has_room);
  // Writes the files that are still due.
  ~KeyIndexes();

  // As KeyIndex::Find(). Requires: the partition is sealed.
  std::optional<Selection> Find(const Partition& partition, const IndexKey& key,
                                std::span<const uint64_t> hashes, size_t most);
  // Whether Find() would neither have to build the index nor to open its file first.
  bool Holds(const SealedSegment& segment, const IndexKey& key);
  void Delete(PartitionId file);

 private:
  using Name = std::pair<PartitionId, std::string>;  // The file, and the key's fingerprint.
  using Recency = std::list<const Name*>;            // Newest first.

  struct Parts {
    std::shared_ptr<const KeyIndex> index;
    KeyIndex::Entries entries;  // Null if they are only in the file.
    IndexFiles::Name stored;
  };
  struct Held {
    Parts parts;
    Recency::iterator among_all;
    Recency::iterator among_whole;  // Only if it has its entries.
  };
  using HeldByName = std::map<Name, Held>;

  Parts Recall(const Name& name);
  Parts Build(const Partition& partition, const IndexKey& key, const IndexFiles::Name& stored);
  // Null if the file is missing or damaged.
  KeyIndex::Entries ReadEntries(const Name& name, const Parts& parts,
                                std::span<const uint64_t> hashes);
  void Write(const Parts& parts);
  void WriteInBackground();
  void Keep(const Name& name, const Parts& parts);
  // These two require the lock.
  void DropEntries(Held& held);
  HeldByName::iterator Drop(HeldByName::iterator held);

  size_t capacity_bytes_;
  std::unique_ptr<IndexFiles> files_;
  std::function<bool(size_t)> has_room_;
  std::mutex writing_mutex_;  // Keeps a partition from being deleted while its index is written.
  std::mutex mutex_;          // Guards the rest.
  HeldByName held_;
  Recency all_;
  Recency whole_;
  size_t bytes_ = 0;
  std::deque<Parts> unwritten_;
  bool was_used_ = false;  // Since the writer last looked.
  bool is_stopping_ = false;
  std::condition_variable changed_;
  std::thread writer_;
};

}  // namespace freshet
