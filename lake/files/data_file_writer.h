#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lake/iceberg/manifests.h"
#include "lake/volumes/volume.h"
#include "types/vector.h"

namespace freshet {

// Gives the next rows of a file, whose first columns are the schema's, or nothing at its end.
using NextRows = std::function<std::optional<Batch>(const iceberg::ContentFile& so_far)>;

// Writes one Parquet file with field ids, and gives its rows, size and metrics. A VARIANT is
// written as JSON, and a time is cut to microseconds. Throws 22003 for a `long` that is over 64
// bits.
iceberg::ContentFile WriteDataFile(const Volume& volume, const std::string& url,
                                   const iceberg::Schema& schema, const NextRows& next);

// Requires: the positions ascend.
iceberg::ContentFile WritePositionDeletes(const Volume& volume, const std::string& url,
                                          const std::string& data_url,
                                          const std::vector<int64_t>& positions);

}  // namespace freshet
