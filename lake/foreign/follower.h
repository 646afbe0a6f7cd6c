#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "lake/foreign/foreign_rows.h"
#include "lake/foreign/snapshot_listing.h"
#include "loading/files/allowed_hosts.h"
#include "pipeline/runtime/background.h"
#include "pipeline/runtime/catalog_follower.h"

namespace freshet {

// Moves foreign tables to their latest snapshots: on request, and under AUTO_REFRESH at each
// interval of their catalog. Safe to call from any thread.
class SnapshotFollower {
 public:
  // All three must outlive it.
  SnapshotFollower(Background& background, const ForeignRows& rows, const AllowedHosts& allowed)
      : background_(background), rows_(rows), allowed_(allowed) {}

  // Writes the table's new list of files in the statement's transaction, and gives the table the
  // snapshot's columns. `path` is a metadata file's, for a catalog that is only an object store.
  void Follow(Object& table, const std::optional<std::string>& path, StatementRun& run) const;

  // The same for a table that exists. It takes the locks, and commits.
  void Refresh(ObjectId table, const std::optional<std::string>& path, StatementRun& run);
  // As AUTO_REFRESH does it. Returns false if the table has none.
  bool RefreshByItself(ObjectId table);

  void OnCatalogChange();
  // Why its last automatic refresh failed.
  std::optional<std::string> FaultOf(ObjectId table) const;

 private:
  MetadataFile Find(const Object& table, const std::optional<std::string>& path,
                    const Volume& volume, StatementRun& run) const;
  void Poll(ObjectId table);

  Background& background_;
  const ForeignRows& rows_;
  const AllowedHosts& allowed_;
  CatalogFollower changes_{{ObjectKind::kTable}};
  mutable std::mutex mutex_;
  std::map<ObjectId, std::string> faults_;
};

}  // namespace freshet
