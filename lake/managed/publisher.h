#pragma once

// Publishes tables as Iceberg.
//
// 1. A publication's location is committed before anything is written there, and is never used by
//    another. So every file that a crash leaves can be found, and is known to be ours.
// 2. Files are written and synced first, under new names. Then one commit has the publication, its
//    map and its pin.
// 3. A file is removed only after the commit that stops naming it.
// 4. Only the data folder that chose a location writes or removes there.

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "lake/managed/publication.h"
#include "pipeline/runtime/background.h"

namespace freshet {

// Safe to call from any thread. The work on one table takes turns.
class Publisher {
 public:
  using CheckCanceled = std::function<void()>;

  explicit Publisher(Background& background);

  // It names the data folder, and differs for a backup or any other copy of that.
  const std::string& writer() const { return writer_; }

  // Brings a managed table up to date. Nothing if it is gone.
  std::optional<Publication> Publish(ObjectId table, const CheckCanceled& check_canceled);

  // Gives a publication on the volume whose last snapshot is the table at a version: its own if
  // that is possible, and otherwise a hidden copy. Its files stay for at least an hour. Requires:
  // `table` has the columns of that version, and a snapshot of the caller holds it.
  Publication PublishAt(const Object& table, Version version, ObjectId volume,
                        const CheckCanceled& check_canceled);

  // Removes the publications that are no longer needed, with their files: those of tables that
  // cannot be undropped, abandoned ones, and copies that have not been used for a week or whose
  // table has gained a policy. Returns whether some others may come to that.
  bool Sweep();

  // When a managed table's oldest snapshot expires, which takes a call of Publish().
  static std::optional<Micros> NextExpiryOf(const Publication& publication, const Catalog& catalog);

 private:
  class Turn;

  bool IsNeeded(const Publication& publication, const Transaction& transaction) const;
  void Remove(const Publication& publication);

  Background& background_;
  const std::string writer_;
  const Micros started_on_;
  mutable std::mutex mutex_;
  std::set<std::string> tidy_locations_;   // Those that are known to have no orphan.
  std::map<std::string, Micros> used_on_;  // By the key of a copy.
};

}  // namespace freshet
