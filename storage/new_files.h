#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <span>
#include <vector>

namespace freshet {

// The files of partitions that are written, but not yet ingested. Each is synced on a thread of its
// own, so that its writer can go on to the next rows. Safe to call from any thread.
class NewFiles {
 public:
  using Ingestion = std::function<void(const std::vector<int64_t>& files)>;

  // If the disk has fallen behind, the caller runs `sync` itself.
  void Add(int64_t file, std::function<void()> sync);
  // Waits until those of the files that are new are synced, and has them ingested together. If
  // either step throws, so does this, and they stay new.
  void Ingest(std::span<const int64_t> files, const Ingestion& ingest);
  // Returns once no sync of the file is running.
  void Forget(int64_t file);

 private:
  using Syncs = std::map<int64_t, std::shared_future<void>>;

  Syncs Among(std::span<const int64_t> files);

  std::atomic<int> running_syncs_ = 0;
  std::mutex ingesting_;  // Keeps two threads from ingesting one file.
  std::mutex mutex_;      // Guards the syncs.
  Syncs syncs_;
};

}  // namespace freshet
