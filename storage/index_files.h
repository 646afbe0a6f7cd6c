#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "storage/disk.h"

namespace freshet {

// An open index file. A failure is never an error, since the index can be built again.
class IndexFile {
 public:
  explicit IndexFile(int descriptor) : descriptor_(descriptor) {}
  ~IndexFile();
  IndexFile(const IndexFile&) = delete;
  IndexFile& operator=(const IndexFile&) = delete;

  // Both return whether they moved all the bytes.
  bool Read(size_t offset, std::span<std::byte> bytes) const;
  bool Write(size_t offset, std::span<const std::byte> bytes) const;

 private:
  int descriptor_;  // Negative if it could not be opened.
};

// The folder of look-up indexes. Nothing in it is synced, so a reader must check what it reads.
// Safe to call from any thread.
//
// Hashes may differ from one build of the server to the next, so a file's name starts with a stamp
// of the program. If they may differ from one run to the next, the stamp is that of the run.
class IndexFiles {
 public:
  struct Name {
    PartitionId file = 0;
    uint64_t digest = 0;  // Of the key and of the partition's description.
    bool outlasts_run = false;
  };

  // Deletes all but the files that this program wrote for these partitions.
  IndexFiles(std::filesystem::path folder, std::vector<PartitionId> partitions);

  IndexFile OpenToRead(const Name& name) const;
  // A partition with too many indexes loses its oldest.
  IndexFile OpenToWrite(const Name& name);
  void Delete(PartitionId file);

 private:
  std::string PathOf(const Name& name) const;

  std::filesystem::path folder_;
  std::string program_stamp_;
  std::string run_stamp_;
  std::mutex mutex_;
  std::map<PartitionId, std::deque<std::string>> paths_;  // Oldest first.
};

}  // namespace freshet
