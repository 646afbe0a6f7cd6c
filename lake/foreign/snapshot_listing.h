#pragma once

#include <string>
#include <vector>

#include "functions/eval_context.h"
#include "lake/foreign/file_list.h"
#include "lake/iceberg/metadata.h"

namespace freshet {

struct MetadataFile {
  std::string url;
  iceberg::Metadata metadata;
};

// The JSON, unpacked if it is compressed.
std::string ReadMetadataText(const std::string& url, const Volume& volume);
MetadataFile ReadMetadataFile(const std::string& url, const Volume& volume);

struct SnapshotListing {
  FileListPtr list;
  std::vector<ListedFile> appended;  // By the `append` snapshots since the list before.
};

// Lists the files of the metadata's current snapshot. It reads only the manifests that `before`,
// which may be empty, does not have. Files that stay keep their row ids, and with `is_followed`
// so do the rows that were only rewritten. Throws 54000 for over a million files.
SnapshotListing ListSnapshot(const MetadataFile& file, const FileListPtr& before, ListHead head,
                             bool is_followed, const Volume& volume, const EvalContext& context);

}  // namespace freshet
