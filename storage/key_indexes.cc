#include "storage/key_indexes.h"

#include <chrono>
#include <vector>

#include "types/error.h"
#include "types/log.h"

namespace freshet {
namespace {

// Writing takes a core and the disk, so it waits for a pause without look-ups, though not for long.
constexpr std::chrono::milliseconds kPauseBeforeWriting{200};
constexpr int kMostPauses = 25;

}  // namespace

KeyIndexes::KeyIndexes(size_t capacity_bytes, std::unique_ptr<IndexFiles> files,
                       std::function<bool(size_t)> has_room)
    : capacity_bytes_(capacity_bytes),
      files_(std::move(files)),
      has_room_(std::move(has_room)),
      writer_([this] { WriteInBackground(); }) {}

KeyIndexes::~KeyIndexes() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  writer_.join();
}

std::optional<Selection> KeyIndexes::Find(const Partition& partition, const IndexKey& key,
                                          std::span<const uint64_t> hashes, size_t most) {
  const auto& segment = static_cast<const SealedSegment&>(*partition.segment);
  const Name name(segment.file(), key.fingerprint);
  Parts parts = Recall(name);
  if (!parts.index) {
    parts.stored = {segment.file(), DigestOf(key, segment), key.outlasts_run};
    parts.index = KeyIndex::Read(files_->OpenToRead(parts.stored), segment.rows());
    if (!parts.index) parts = Build(partition, key, parts.stored);
    Keep(name, parts);
  }
  const std::vector<uint64_t> passed = parts.index->Passing(hashes);
  if (!parts.entries && !passed.empty()) {
    parts.entries = ReadEntries(name, parts, passed);
    if (!parts.entries) Keep(name, parts = Build(partition, key, parts.stored));
  }
  return parts.index->Find(passed, parts.entries, most);
}

bool KeyIndexes::Holds(const SealedSegment& segment, const IndexKey& key) {
  const std::lock_guard lock(mutex_);
  return held_.contains({segment.file(), key.fingerprint});
}

void KeyIndexes::Delete(PartitionId file) {
  const std::lock_guard writing(writing_mutex_);
  files_->Delete(file);
  const std::lock_guard lock(mutex_);
  std::erase_if(unwritten_, [file](const Parts& parts) { return parts.stored.file == file; });
  auto held = held_.lower_bound({file, ""});
  while (held != held_.end() && held->first.first == file) held = Drop(held);
}

KeyIndexes::Parts KeyIndexes::Recall(const Name& name) {
  const std::lock_guard lock(mutex_);
  was_used_ = true;
  const auto found = held_.find(name);
  if (found == held_.end()) return {};
  const Held& held = found->second;
  all_.splice(all_.begin(), all_, held.among_all);
  if (held.parts.entries) whole_.splice(whole_.begin(), whole_, held.among_whole);
  return held.parts;
}

KeyIndexes::Parts KeyIndexes::Build(const Partition& partition, const IndexKey& key,
                                    const IndexFiles::Name& stored) {
  Parts parts{.stored = stored};
  parts.index = std::make_shared<const KeyIndex>(*partition.segment, key, parts.entries);
  // After a crash, the id of a partition that was not committed may go to other rows.
  if (partition.first_created == 0) return parts;
  std::unique_lock lock(mutex_);
  // Where memory is short, the entries may have to leave it at once.
  if (bytes_ + parts.index->bytes() + parts.index->entry_bytes() > capacity_bytes_ / 2) {
    lock.unlock();
    Write(parts);
  } else {
    if (unwritten_.empty()) changed_.notify_one();
    unwritten_.push_back(parts);
  }
  return parts;
}

void KeyIndexes::Write(const Parts& parts) {
  try {
    if (!has_room_(parts.index->bytes() + parts.index->entry_bytes())) return;
    parts.index->Write(parts.entries, files_->OpenToWrite(parts.stored));
  } catch (...) {
    LogWarning("could not store a look-up index: " + CurrentError().message());
  }
}

void KeyIndexes::WriteInBackground() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_ || !unwritten_.empty()) {
    changed_.wait(lock, [this] { return is_stopping_ || !unwritten_.empty(); });
    for (int pause = 0; pause < kMostPauses && (std::exchange(was_used_, false) || pause == 0);
         ++pause) {
      changed_.wait_for(lock, kPauseBeforeWriting, [this] { return is_stopping_; });
    }
    while (!unwritten_.empty()) {
      lock.unlock();
      const std::lock_guard writing(writing_mutex_);
      lock.lock();
      if (unwritten_.empty()) break;
      const Parts parts = std::move(unwritten_.front());
      unwritten_.pop_front();
      lock.unlock();
      Write(parts);
      lock.lock();
    }
  }
}

// They come back only into free memory. If they pushed others out, a table whose indexes do not
// fit would be read whole for each look-up.
KeyIndex::Entries KeyIndexes::ReadEntries(const Name& name, const Parts& parts,
                                          std::span<const uint64_t> hashes) {
  std::unique_lock lock(mutex_);
  const bool fit = bytes_ + parts.index->entry_bytes() <= capacity_bytes_;
  lock.unlock();
  const IndexFile file = files_->OpenToRead(parts.stored);
  if (!fit) return parts.index->ReadEntries(file, hashes);
  KeyIndex::Entries entries = parts.index->ReadEntries(file);
  if (entries) Keep(name, {parts.index, entries, parts.stored});
  return entries;
}

void KeyIndexes::Keep(const Name& name, const Parts& parts) {
  const std::lock_guard lock(mutex_);
  if (const auto earlier = held_.find(name); earlier != held_.end()) Drop(earlier);
  auto& [kept_name, held] = *held_.emplace(name, Held{parts}).first;
  held.among_all = all_.insert(all_.begin(), &kept_name);
  bytes_ += parts.index->bytes();
  if (parts.entries) {
    held.among_whole = whole_.insert(whole_.begin(), &kept_name);
    bytes_ += parts.index->entry_bytes();
  }
  while (bytes_ > capacity_bytes_ && !whole_.empty()) DropEntries(held_.at(*whole_.back()));
  while (bytes_ > capacity_bytes_) Drop(held_.find(*all_.back()));
}

void KeyIndexes::DropEntries(Held& held) {
  if (!std::exchange(held.parts.entries, nullptr)) return;
  whole_.erase(held.among_whole);
  bytes_ -= held.parts.index->entry_bytes();
}

KeyIndexes::HeldByName::iterator KeyIndexes::Drop(HeldByName::iterator held) {
  DropEntries(held->second);
  all_.erase(held->second.among_all);
  bytes_ -= held->second.parts.index->bytes();
  return held_.erase(held);
}

}  // namespace freshet
