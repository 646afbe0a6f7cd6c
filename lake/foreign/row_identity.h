#pragma once

#include <vector>

#include "functions/eval_context.h"
#include "lake/foreign/file_list.h"

namespace freshet {

// Iceberg's rows have no identity, but streams and dynamic tables need one. A new file's rows get
// new ids. This then gives each of them the id of an equal row in a file that the same refresh
// removes, if there is one, so that a compaction or a rewrite nets to the rows that really changed.
//
// It reads those files, and takes 32 bytes for each removed row. If that is too much memory, or a
// removed file is gone, the new ids stay: the changes are then larger, and still right.
void CarryRowIds(const FileListPtr& before, const ListedFiles& removed, const ListHead& head,
                 const std::vector<ListedFile*>& added, const Volume& volume,
                 const EvalContext& context);

}  // namespace freshet
