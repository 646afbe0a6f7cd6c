#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "lake/managed/publisher.h"
#include "pipeline/runtime/catalog_follower.h"

namespace freshet {

// Decides when managed tables are published: after a commit or a change of columns, at most once in
// ten seconds. Safe to call from any thread.
class PublishingJobs {
 public:
  // Both must outlive it.
  PublishingJobs(Background& background, Publisher& publisher);

  // At once, on the caller's thread. Nothing if the table is gone.
  std::optional<Publication> Publish(ObjectId table,
                                     const Publisher::CheckCanceled& check_canceled);

  void OnCatalogChange();
  // Has the publisher sweep in an hour, and from then on for as long as that may find something.
  void ArmSweep();

  // Why the last attempt failed.
  std::optional<std::string> FaultOf(ObjectId table) const;

 private:
  struct Pace {
    Micros earliest = INT64_MIN;
    Micros pause = 0;  // It grows with each failure.
    std::optional<std::string> fault;
  };

  // For that time, or as soon after as its pace allows.
  void Arm(ObjectId table, Micros due);
  void NoteFailure(ObjectId table, const SqlError& error);

  Background& background_;
  Publisher& publisher_;
  CatalogFollower changes_{{ObjectKind::kTable, ObjectKind::kDynamicTable}};
  CommitFeed& feed_;
  bool has_surveyed_ = false;
  mutable std::mutex mutex_;
  std::map<ObjectId, Pace> paces_;
};

}  // namespace freshet
