#pragma once

#include <memory>
#include <string>
#include <vector>

#include "loading/files/file_store.h"
#include "session/statement_run.h"

namespace freshet {

// What `@stage/path` or a quoted URL stands for.
struct Location {
  std::unique_ptr<FileStore> store;
  std::string prefix;  // Of the files' keys. It need not end where a folder's name does.
  ObjectPtr stage;     // Null for a URL.

  // The files that start with the prefix and, if there is a PATTERN, whose whole key matches it.
  std::vector<StoredFile> List(const ast::Option* pattern) const;
};

Location ResolveLocation(const ast::StageLocation& location, const StatementRun& run);

// The options of the stage's FILE_FORMAT, if it has one.
ast::Options StageFormatOptions(const Object& stage, const StatementRun& run);

}  // namespace freshet
