#include "storage/partition.h"

#include <algorithm>
#include <utility>

namespace freshet {

// Unlinks in a loop, since a chain of destructors could overflow the stack.
Deletes::Entry::~Entry() {
  std::shared_ptr<const Entry> next = std::move(earlier);
  while (next && next.use_count() == 1) next = std::exchange(next->earlier, nullptr);
}

void Deletes::Add(Version version, Positions positions) {
  if (positions.empty()) return;
  auto all = all_ ? std::make_shared<PositionSet>(*all_) : std::make_shared<PositionSet>();
  for (const uint16_t position : positions) (*all)[position] = true;
  auto entry = std::make_shared<Entry>();
  count_ += positions.size();
  entry->version = version;
  entry->positions = std::move(positions);
  entry->earlier = std::move(newest_);
  newest_ = std::move(entry);
  all_ = std::move(all);
}

size_t Deletes::CountThrough(Version version) const {
  size_t count = count_;
  for (const Entry* entry : After(version)) count -= entry->positions.size();
  return count;
}

std::shared_ptr<const PositionSet> Deletes::Through(Version version) const {
  if (!newest_ || newest_->version <= version) return all_;
  auto dead = std::make_shared<PositionSet>(*all_);
  for (const Entry* entry : After(version)) {
    for (const uint16_t position : entry->positions) (*dead)[position] = false;
  }
  return dead;
}

std::vector<const Deletes::Entry*> Deletes::After(Version version) const {
  std::vector<const Entry*> entries;
  const Entry* entry = newest_.get();
  for (; entry != nullptr && entry->version > version; entry = entry->earlier.get()) {
    entries.push_back(entry);
  }
  std::ranges::reverse(entries);
  return entries;
}

}  // namespace freshet
