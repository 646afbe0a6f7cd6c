#pragma once

// The files of a foreign table at one snapshot. They are stored as the table's own rows, one for
// its head and one for each manifest, so a version of the table names a snapshot.

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "lake/files/data_file_reader.h"
#include "lake/iceberg/manifests.h"
#include "storage/transaction.h"

namespace freshet {

struct ListedFile {
  iceberg::Content content = iceberg::Content::kData;
  std::string url;
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t sequence = 0;
  std::string partition;  // The same for files of one partition. Empty if the spec has no fields.
  std::map<int32_t, Value> constants;
  // Of data. From each position on, the rows have consecutive ids that start with this one.
  std::map<int64_t, int64_t> row_ids;
  std::string bounds;  // See file_bounds.h.
  // Of deletes.
  std::string only_url;  // Set if all positions are of this data file.
  iceberg::Schema equality_fields;

  FileToRead ToRead() const { return {url, bytes, rows, constants}; }

  static void Tags(const auto& tag) {
    tag("content", &ListedFile::content);
    tag("url", &ListedFile::url);
    tag("rows", &ListedFile::rows);
    tag("bytes", &ListedFile::bytes);
    tag("sequence", &ListedFile::sequence);
    tag("partition", &ListedFile::partition);
    tag("constants", &ListedFile::constants);
    tag("row_ids", &ListedFile::row_ids);
    tag("bounds", &ListedFile::bounds);
    tag("only_url", &ListedFile::only_url);
    tag("equality_fields", &ListedFile::equality_fields);
  }
};
using ListedFiles = std::vector<const ListedFile*>;

struct ListHead {
  int64_t serial = 0;  // Each list has its own, and a later one has a higher.
  ObjectId volume = 0;
  std::string uuid;
  std::string metadata_url;
  std::optional<int64_t> snapshot;
  std::vector<int64_t> unexpired_snapshots;
  int64_t first_traceable = 0;  // What was appended since a list with a lower serial is unknown.
  iceberg::Schema schema;
  iceberg::NameMapping name_mapping;
  int64_t next_row_id = 1;

  static void Tags(const auto& tag) {
    tag("serial", &ListHead::serial);
    tag("volume", &ListHead::volume);
    tag("uuid", &ListHead::uuid);
    tag("metadata_url", &ListHead::metadata_url);
    tag("snapshot", &ListHead::snapshot);
    tag("unexpired_snapshots", &ListHead::unexpired_snapshots);
    tag("first_traceable", &ListHead::first_traceable);
    tag("schema", &ListHead::schema);
    tag("name_mapping", &ListHead::name_mapping);
    tag("next_row_id", &ListHead::next_row_id);
  }
};

using FilesByManifest = std::map<std::string, std::vector<ListedFile>>;

// It never changes. Safe to call from any thread.
class FileList {
 public:
  FileList(ListHead head, FilesByManifest manifests);
  FileList(const FileList&) = delete;
  FileList& operator=(const FileList&) = delete;

  const ListHead& head() const { return head_; }
  const FilesByManifest& manifests() const { return manifests_; }
  const ListedFiles& data_files() const { return data_files_; }

  // The delete files that apply to a data file, in order of their URLs.
  ListedFiles DeletesOf(const ListedFile& data) const;
  // Its own entry for a data file of another list, if it still has those rows. Otherwise null.
  const ListedFile* Find(const ListedFile& data) const;
  // It counts no equality delete.
  int64_t rows() const { return rows_; }

 private:
  ListHead head_;
  FilesByManifest manifests_;
  ListedFiles data_files_;
  std::multimap<Text, const ListedFile*> data_by_url_;
  std::multimap<Text, const ListedFile*> deletes_by_url_;
  std::multimap<Text, const ListedFile*> deletes_by_partition_;
  int64_t rows_ = 0;
};
using FileListPtr = std::shared_ptr<const FileList>;

// Reads and writes the stored lists, and keeps the last few that were read. Safe to call from any
// thread.
class FileLists {
 public:
  // Of the present rows, or of those at a version. Before the table was made they are empty.
  static ListHead HeadOf(ObjectId table, RowSet rows, const Transaction& transaction);
  FileListPtr Read(ObjectId table, RowSet rows, const Transaction& transaction) const;

  // The files that snapshots of the kind `append` have added, in the refreshes of an interval.
  static std::vector<ListedFile> ReadAppended(ObjectId table, Version after, Version through,
                                              const Transaction& transaction);

  // Takes the place of the present list. Requires: the table's write lock.
  static void Write(ObjectId table, const FileList& list, const std::vector<ListedFile>& appended,
                    Transaction& transaction);

 private:
  mutable std::mutex mutex_;
  mutable std::deque<FileListPtr> recent_;
};

}  // namespace freshet
