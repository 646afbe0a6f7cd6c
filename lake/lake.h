#pragma once

#include <mutex>

#include "lake/foreign/follower.h"
#include "lake/foreign/foreign_rows.h"
#include "lake/managed/publishing_jobs.h"
#include "lake/rest/rest_catalog.h"
#include "lake/warehouses/scratch_folders.h"

namespace freshet {

// Iceberg tables and warehouses, and their background work. See README.md.
class Lake final : public Extension {
 public:
  // Registers its statements and functions, after those of the pipeline, which then owns it.
  static Lake& AddTo(Background& background, AllowedHosts allowed_hosts);

  Lake(Background& background, AllowedHosts allowed_hosts);

  const RestCatalog& catalog() const { return catalog_; }

  void OnCatalogChange() override;
  void BringIn(const Flush& flush) override;
  void SendOut(const Flush& flush) override;
  std::optional<Problem> ProblemOf(const Object& object, const Catalog& catalog) const override;

 private:
  Background& background_;
  const AllowedHosts allowed_hosts_;
  const std::shared_ptr<ForeignRows> foreign_rows_;
  SnapshotFollower follower_;
  Publisher publisher_;
  PublishingJobs publishing_;
  WorkTables work_tables_;
  RestCatalog catalog_;
  ScratchFolders scratch_;
  std::once_flag has_started_;
};

}  // namespace freshet
