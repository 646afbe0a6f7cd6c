#pragma once

// What a file's partition and metrics tell of its values, so that a scan can skip it.

#include <map>
#include <string>
#include <vector>

#include "lake/iceberg/manifests.h"
#include "lake/iceberg/metadata.h"
#include "planner/outside_tables.h"

namespace freshet {

// These two require an entry with a value for each field of the spec.
// The bounds as bytes, which take less memory than their values.
std::string BoundsOf(const iceberg::ManifestEntry& entry, const iceberg::PartitionSpec& spec,
                     const iceberg::Schema& schema);
// The values of its identity partitions, by field id.
std::map<int32_t, Value> ConstantsOf(const iceberg::ManifestEntry& entry,
                                     const iceberg::PartitionSpec& spec,
                                     const iceberg::Schema& schema);

// False only if none of the file's rows lies within all the ranges.
bool MayMatch(Text bounds, const std::vector<ValueRange>& ranges);

}  // namespace freshet
