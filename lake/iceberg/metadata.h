#pragma once

// What an Iceberg table says of itself.
//
//   metadata file     the schemas, the partition specs and the snapshots
//     manifest list   one for each snapshot
//       manifest      a list of data files, or of delete files, with their bounds
//         data file   Parquet
//
// No file ever changes. A new state of the table is a new metadata file.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lake/iceberg/schema.h"

namespace freshet::iceberg {

struct PartitionField {
  int32_t source_id = 0;
  std::string transform;  // "identity", "day", "bucket[16]" and so on.
};
using PartitionSpec = std::vector<PartitionField>;

struct Snapshot {
  int64_t id = 0;
  std::optional<int64_t> parent;
  std::string operation;
  std::string manifest_list;
  bool claims_files = false;  // Its summary counts some.
};

struct Metadata {
  std::string uuid;
  Schema schema;
  std::vector<Schema> all_schemas;  // Oldest first.
  NameMapping name_mapping;
  std::map<int64_t, PartitionSpec> specs;
  std::map<int64_t, Snapshot> snapshots;
  std::optional<int64_t> current_snapshot;  // Among the snapshots. Missing for a new table.
};

// Of format version 1 or 2. Throws class 22 for damage, and 0A000 for what Freshet cannot read.
Metadata ParseMetadata(Variant json);

}  // namespace freshet::iceberg
