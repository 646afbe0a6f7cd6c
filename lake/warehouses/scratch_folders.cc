#include "lake/warehouses/scratch_folders.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "functions/scalar/generation.h"
#include "pipeline/dynamic_tables/state.h"
#include "storage/bytes.h"
#include "types/log.h"
#include "types/strings.h"

namespace freshet {
namespace {

// An empty record for each volume that has had scratch tables.
constexpr Text kUsedVolumePrefix = "scratch volume/";

std::set<std::string> ResultsOfDynamicTables(Store& store) {
  const Transaction transaction(store);
  std::set<std::string> names;
  for (const ObjectPtr& table :
       CatalogOf(*transaction.snapshot())->All(ObjectKind::kDynamicTable)) {
    names.insert(ReadState(table->id, transaction).remote_result);
  }
  return names;
}

std::string WithOnlyDigits(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c < '0' || c > '9'; }, '_');
  return text;
}

}  // namespace

ScratchFolders::ScratchFolders(Background& background, const std::string& identity)
    : background_(background), folder_name_("freshet_work/scratch_" + WithOnlyDigits(identity)) {}

ScratchFolders::Hold ScratchFolders::HoldNew(ObjectId volume) {
  Transaction transaction(background_.engine().store());
  if (const std::string key = Concat(kUsedVolumePrefix, KeyPart(volume));
      !transaction.GetRecord(key)) {
    transaction.PutRecord(key, "");
    transaction.Commit();
  }
  const std::lock_guard lock(mutex_);
  const auto entry = held_.insert(RandomUuid()).first;
  return {&*entry, [this, entry, volume](const std::string* /*name*/) {
            {
              const std::lock_guard ending(mutex_);
              held_.erase(entry);
            }
            ArmSweep(volume, 0);
          }};
}

std::string ScratchFolders::FolderIn(const Volume& volume) const {
  return volume.url() + folder_name_;
}

std::string ScratchFolders::LocationOf(const std::string& name, const Volume& volume) const {
  return Concat(FolderIn(volume), "/", name);
}

void ScratchFolders::ArmFirstSweeps() {
  const Transaction transaction(background_.engine().store());
  for (const auto& [key, nothing] : transaction.GetRecords(kUsedVolumePrefix)) {
    ArmSweep(ReadKeyPart(key, kUsedVolumePrefix.size()), 0);
  }
}

void ScratchFolders::ArmSweep(ObjectId volume, Micros delay) {
  const auto sweep = [this, volume](Micros /*due*/) {
    try {
      if (!Sweep(volume)) return;
    } catch (const SqlError& error) {
      if (background_.is_stopping()) return;
      LogWarning("could not remove a warehouse's scratch tables: " + error.message());
    }
    ArmSweep(volume, kHour);
  };
  background_.scheduler().Arm({JobName::Kind::kSweepPublications, volume},
                              background_.Now() + delay, sweep);
}

// The order matters. A table that is listed was held before that, and one that is no longer held
// has had its commit, if it ever has one.
bool ScratchFolders::Sweep(ObjectId volume_id) {
  Engine& engine = background_.engine();
  const ObjectPtr object = engine.catalogs().Latest()->Find(volume_id);
  if (!object) return false;
  JobSession session(background_);
  const Volume volume(*object, engine, [&] { session->CheckCanceled(); });
  const std::string folder = FolderIn(volume);
  std::map<std::string, std::vector<std::string>> tables;
  for (std::string& url : volume.List(folder)) {
    const size_t start = folder.size() + 1;
    tables[url.substr(start, url.find('/', start) - start)].push_back(std::move(url));
  }
  std::set<std::string> needed;
  {
    const std::lock_guard lock(mutex_);
    // A write that was given up leaves empty folders, which no listing shows.
    if (held_.empty()) volume.Tidy(folder);
    needed = held_;
  }
  needed.merge(ResultsOfDynamicTables(engine.store()));
  for (const auto& [name, urls] : tables) {
    if (needed.contains(name)) continue;
    for (const std::string& url : urls) volume.Remove(url);
    volume.Tidy(LocationOf(name, volume));
  }
  return !tables.empty();
}

}  // namespace freshet
