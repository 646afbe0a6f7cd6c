#pragma once

// What Iceberg adds to the statements about tables and dynamic tables. The arguments must outlive
// the engine's sessions.

#include "lake/foreign/follower.h"
#include "lake/managed/publishing_jobs.h"

namespace freshet {

// Their options, the CREATE of a foreign one, and ALTER ... REFRESH.
void RegisterIcebergTables(Engine& engine, SnapshotFollower& follower);

// SHOW ICEBERG TABLES, and SYSTEM$GET_ICEBERG_TABLE_INFORMATION.
void RegisterIcebergListings(Engine& engine, PublishingJobs& publishing);

}  // namespace freshet
