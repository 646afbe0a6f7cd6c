#include "storage/new_files.h"

#include <utility>

#include "absl/cleanup/cleanup.h"

namespace freshet {
namespace {

constexpr int kMostRunningSyncs = 8;

}  // namespace

void NewFiles::Add(int64_t file, std::function<void()> sync) {
  const bool is_behind = running_syncs_ >= kMostRunningSyncs;
  // The future outlasts the run, and must not keep what the function holds.
  const auto run = [this](std::function<void()> own) {
    ++running_syncs_;
    const absl::Cleanup count = [this] { --running_syncs_; };
    std::exchange(own, nullptr)();
  };
  std::shared_future<void> synced =
      std::async(is_behind ? std::launch::deferred : std::launch::async, run, std::move(sync));
  if (is_behind) synced.wait();
  const std::lock_guard lock(mutex_);
  syncs_.emplace(file, std::move(synced));
}

void NewFiles::Ingest(std::span<const int64_t> files, const Ingestion& ingest) {
  const Syncs awaited = Among(files);
  if (awaited.empty()) return;
  for (const auto& [file, synced] : awaited) synced.get();
  const std::lock_guard ingesting(ingesting_);
  std::vector<int64_t> still_new;
  for (const auto& [file, synced] : Among(files)) still_new.push_back(file);
  if (still_new.empty()) return;
  ingest(still_new);
  const std::lock_guard lock(mutex_);
  for (const int64_t file : still_new) syncs_.erase(file);
}

void NewFiles::Forget(int64_t file) {
  std::unique_lock lock(mutex_);
  const Syncs::node_type sync = syncs_.extract(file);
  lock.unlock();
  if (sync) sync.mapped().wait();
}

NewFiles::Syncs NewFiles::Among(std::span<const int64_t> files) {
  const std::lock_guard lock(mutex_);
  Syncs found;
  for (const int64_t file : files) {
    if (const auto sync = syncs_.find(file); sync != syncs_.end()) found.insert(*sync);
  }
  return found;
}

}  // namespace freshet
