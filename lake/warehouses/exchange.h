// The tables through which rows go to an engine and come back. The engine finds them in the REST
// catalog, under names that last only as long as they are held.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lake/managed/publishing_jobs.h"
#include "lake/rest/work_tables.h"
#include "lake/warehouses/query_engine.h"
#include "lake/warehouses/scratch_folders.h"
#include "types/generator.h"

namespace freshet {

class StatementRun;

// What all warehouses share.
struct WarehouseServices {
  Publisher& publisher;
  PublishingJobs& publishing;
  WorkTables& work_tables;
  ScratchFolders& scratch;
};

struct HeldTable {
  EngineTable table;
  WorkTables::Lease lease;
  ScratchFolders::Hold folder;  // Null unless it is a new scratch table.
};

// For one statement, and one warehouse's volume.
class Exchange {
 public:
  Exchange(const WarehouseServices& services, ObjectId volume, StatementRun& run);

  const Volume& volume() const { return volume_; }

  // A table at a version, with at least these columns. Nothing if it cannot be published exactly.
  std::optional<HeldTable> Publish(const Object& table, const std::vector<StoredColumn>& columns,
                                   Version version);
  // A scratch table of these rows. `name` is for the error about a time with nanoseconds.
  HeldTable Copy(const std::string& name, const std::vector<StoredColumn>& columns,
                 Generator<Batch> rows);
  // A scratch table of files that are in the volume already. With a mapping, they have no field
  // ids.
  HeldTable Gather(const iceberg::Schema& schema, std::vector<iceberg::ContentFile> files,
                   const iceberg::NameMapping& mapping);

  // A scratch table that the engine may create.
  HeldTable Expect();
  // The rows that the engine has written there. Throws 38000 if they are not of these types.
  PlanPtr Read(const HeldTable& created, const PlanColumns& columns, ColumnPool& pool);
  // Lets FindKept() find it under its folder's name, also after a restart.
  void Keep(const HeldTable& created);
  std::optional<HeldTable> FindKept(const std::string& name);

 private:
  HeldTable Lend(ServedTable served, const iceberg::Schema& schema);
  HeldTable Describe(ScratchFolders::Hold folder, const iceberg::Schema& schema,
                     std::vector<iceberg::ContentFile> files, const iceberg::NameMapping& mapping);
  ServedTable CreatedTable(const HeldTable& created) const;
  std::string KeptUrl(const std::string& name) const;

  const WarehouseServices& services_;
  ObjectId volume_id_;
  StatementRun& run_;
  Volume volume_;
};

}  // namespace freshet
