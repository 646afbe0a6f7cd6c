#pragma once

#include <functional>
#include <vector>

#include "lake/managed/publication.h"
#include "lake/volumes/volume.h"
#include "planner/plan.h"

namespace freshet {

class StatementRun;

// Writes the files of one snapshot, changes the publication to match, and changes its map in the
// statement's transaction. Until the caller commits both, none of it counts. Each object writes one
// snapshot, and its arguments must outlive it.
class SnapshotWriter {
 public:
  // `table` has the columns of the version that is published.
  SnapshotWriter(Publication& publication, const Object& table, const Volume& volume,
                 StatementRun& run, const std::function<void()>& check_canceled);

  // Publishes what the table lost and gained between the publication's version and this one, which
  // may be the earlier. Requires: each column's type widens from the published one.
  void MoveTo(Version version);

  // Rewrites the files that are small or much deleted. Returns false if there are none.
  bool Compact();

 private:
  // Returns whether the files that are there lack values of a new column.
  bool TakeSchema();
  PlanPtr ScanOfMap();
  PlanPtr ScanOfTable(RowSet rows);
  void DeleteRows(RowSet lost);
  void DeletePositions(int64_t number, std::vector<int64_t> positions);
  void RemoveFile(int64_t number);
  // The plan has the published columns, and then the row id.
  void AddRows(const PlanPtr& rows);
  void NoteCutTimes(const Batch& rows);
  iceberg::ContentFile Added(iceberg::ContentFile file);
  void Finish(const char* operation);
  std::string NewUrl(const char* ending) const;

  Publication& publication_;
  const Object& table_;
  const Volume& volume_;
  StatementRun& run_;
  const std::function<void()>& check_canceled_;
  ColumnPool columns_;
  PublishedSnapshot snapshot_;
  std::vector<iceberg::ContentFile> removed_;
  bool has_lost_rows_ = false;
  bool has_gained_rows_ = false;
};

}  // namespace freshet
