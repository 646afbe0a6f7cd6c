#pragma once

#include <memory>
#include <vector>

#include "functions/eval_context.h"
#include "lake/foreign/file_list.h"
#include "planner/outside_tables.h"

namespace freshet {

// Some rows of a list of files.
struct FileScanRequest {
  FileListPtr list;
  // If there is one, only the rows that it does not have. Only files that differ are then opened.
  FileListPtr except;
  std::vector<StoredColumn> columns;  // By field id. They may include the row id.
  std::vector<ValueRange> ranges;
  // Set if the list is no longer the latest, so that a missing file is expired history.
  bool is_of_past = false;
};

// Opens no file until a split is read. The splits must not outlive the context.
std::vector<Split> ScanFiles(FileScanRequest request, Volume volume, const EvalContext& context);

// About how many rows one list has that another has not.
int64_t EstimateDifference(const FileList& list, const FileList& except);

}  // namespace freshet
