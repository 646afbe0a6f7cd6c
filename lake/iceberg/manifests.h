#pragma once

// Manifests and manifest lists, to and from Avro.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lake/avro/avro.h"
#include "lake/iceberg/schema.h"

namespace freshet::iceberg {

// The numbers of these two are the format's.
enum class Content : uint8_t { kData, kPositionDeletes, kEqualityDeletes };
enum class Status : uint8_t { kExisting, kAdded, kDeleted };

// The columns of a file of position deletes.
inline constexpr int32_t kDeletedUrlId = 2'147'483'546;
inline constexpr int32_t kDeletedPositionId = 2'147'483'545;
const Schema& PositionDeletesSchema();

// Of one column of one file. Each may be unknown.
struct ColumnMetrics {
  std::optional<int64_t> nulls;
  std::optional<int64_t> nans;
  std::optional<std::string> lower;
  std::optional<std::string> upper;

  static void Tags(const auto& tag) {
    tag("nulls", &ColumnMetrics::nulls);
    tag("nans", &ColumnMetrics::nans);
    tag("lower", &ColumnMetrics::lower);
    tag("upper", &ColumnMetrics::upper);
  }
};

// A data file or a delete file.
struct ContentFile {
  Content content = Content::kData;
  std::string url;
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t snapshot = 0;  // That which added it.
  int64_t sequence = 0;  // A delete applies only to data that is no later.
  std::map<int32_t, ColumnMetrics> metrics;

  static void Tags(const auto& tag) {
    tag("content", &ContentFile::content);
    tag("url", &ContentFile::url);
    tag("rows", &ContentFile::rows);
    tag("bytes", &ContentFile::bytes);
    tag("snapshot", &ContentFile::snapshot);
    tag("sequence", &ContentFile::sequence);
    tag("metrics", &ContentFile::metrics);
  }
};

struct ManifestEntry {
  Status status = Status::kExisting;
  ContentFile file;
  // Freshet writes none of these.
  avro::Datum::Items partition;
  std::vector<int32_t> equality_ids;
};

// An item of a manifest list.
struct Manifest {
  std::string url;
  int64_t spec_id = 0;
  int64_t snapshot = 0;
  int64_t sequence = 0;
  std::optional<int64_t> live_files;
};

// These throw class 22 for damage, and 0A000 for a file that is not Parquet.
std::vector<Manifest> ReadManifestList(Text bytes);
// Only the entries that are not deleted. The bytes must outlive the result.
Generator<ManifestEntry> ReadManifest(Text bytes, Manifest manifest);

// Makes the manifests of one snapshot of a table without partitions, and then their list.
class ManifestWriter {
 public:
  ManifestWriter(Json schema, int64_t schema_id, int64_t snapshot, int64_t sequence);

  // Gives the manifest's bytes. Requires: there are entries, and either all or none are of data.
  std::string AddManifest(const std::string& url, const std::vector<ManifestEntry>& entries);
  std::string ListBytes() const;

 private:
  std::string schema_;
  int64_t schema_id_;
  int64_t snapshot_;
  int64_t sequence_;
  avro::Encoder list_;
  size_t manifests_ = 0;
};

}  // namespace freshet::iceberg
