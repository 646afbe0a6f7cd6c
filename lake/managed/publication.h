#pragma once

// What has been published of one table. It is one record, and to commit it is to publish: a file
// that no committed record names is an orphan, whatever became of its writer.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/object.h"
#include "lake/iceberg/manifests.h"
#include "storage/transaction.h"

namespace freshet {

// A data file, and the files that delete from it.
struct PublishedFile {
  iceberg::ContentFile data;
  std::vector<iceberg::ContentFile> deletes;

  int64_t live_rows() const;

  static void Tags(const auto& tag) {
    tag("data", &PublishedFile::data);
    tag("deletes", &PublishedFile::deletes);
  }
};

struct PublishedSnapshot {
  int64_t id = 0;
  std::optional<int64_t> parent;
  int64_t sequence = 0;
  Micros time = 0;
  int64_t schema_id = 0;
  std::string manifest_list;
  std::string summary;  // As JSON.
  // The files that it is the last to name, by their paths under the table's location.
  std::vector<std::string> retired;

  static void Tags(const auto& tag) {
    tag("id", &PublishedSnapshot::id);
    tag("parent", &PublishedSnapshot::parent);
    tag("sequence", &PublishedSnapshot::sequence);
    tag("time", &PublishedSnapshot::time);
    tag("schema_id", &PublishedSnapshot::schema_id);
    tag("manifest_list", &PublishedSnapshot::manifest_list);
    tag("summary", &PublishedSnapshot::summary);
    tag("retired", &PublishedSnapshot::retired);
  }
};

struct Publication {
  ObjectId table = 0;
  ObjectId volume = 0;
  bool is_copy = false;  // Made for a warehouse, of a table that need not be an Iceberg table.
  // The data folder that writes there. A copy of the folder has this record too, and must not.
  std::string writer;
  std::string uuid;
  std::string location;  // A URL, without a slash at its end.
  // A hidden table: under each published row's id, its file's number and its position there. It
  // also owns the pin of `version`.
  ObjectId row_map = 0;
  Version version = 0;

  int64_t revision = 0;  // Of the metadata file.
  std::string metadata_url;
  Micros updated_on = 0;
  std::map<int64_t, iceberg::Schema> schemas;  // The last is the current one.
  int32_t last_column_id = 0;
  std::vector<PublishedSnapshot> snapshots;  // Oldest first. None until the first has committed.
  std::map<int64_t, PublishedFile> files;    // Of the last snapshot, by number.
  int64_t last_file_number = 0;

  std::vector<int32_t>
      cut_columns;  // Of a copy: those of which some time has lost its nanoseconds.
  // Set once another has taken its place. Its files go when their readers have had time to finish.
  std::optional<Micros> abandoned_on;

  const iceberg::Schema& schema() const { return schemas.rbegin()->second; }
  std::string key() const;
  std::string PathOf(const std::string& url) const { return url.substr(location.size() + 1); }

  static void Tags(const auto& tag) {
    tag("table", &Publication::table);
    tag("volume", &Publication::volume);
    tag("is_copy", &Publication::is_copy);
    tag("writer", &Publication::writer);
    tag("uuid", &Publication::uuid);
    tag("location", &Publication::location);
    tag("row_map", &Publication::row_map);
    tag("version", &Publication::version);
    tag("revision", &Publication::revision);
    tag("metadata_url", &Publication::metadata_url);
    tag("updated_on", &Publication::updated_on);
    tag("schemas", &Publication::schemas);
    tag("last_column_id", &Publication::last_column_id);
    tag("snapshots", &Publication::snapshots);
    tag("files", &Publication::files);
    tag("last_file_number", &Publication::last_file_number);
    tag("cut_columns", &Publication::cut_columns);
    tag("abandoned_on", &Publication::abandoned_on);
  }
};

// The table's own, or its copy on a volume.
std::optional<Publication> ReadPublication(ObjectId table, std::optional<ObjectId> copy_volume,
                                           const Transaction& transaction);
std::vector<Publication> AllPublications(const Transaction& transaction);
void WritePublication(const Publication& publication, Transaction& transaction);
// With its map and its pin. The files stay.
void ErasePublication(const Publication& publication, Transaction& transaction);

// What is published of a table's columns, whose ids are the field ids. Throws 0A000 for one that
// Iceberg cannot hold. A copy leaves those out, calls each c<id>, and has no `long`.
iceberg::Schema PublishedSchema(const Object& table, bool is_copy);

// The text of its metadata file. The mapping, which is flat, is for files without field ids.
std::string MetadataText(const Publication& publication, const iceberg::NameMapping& mapping = {});

}  // namespace freshet
