#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "loading/files/file_store.h"
#include "loading/formats/file_format.h"
#include "session/result.h"
#include "session/statement_run.h"

namespace freshet {

// The INSERT behind a load.
struct LoadTarget {
  ObjectPtr table;
  Fields columns;  // Those that fields fill, in order. The others take their defaults.
  BoundWrite write;
};

LoadTarget BindLoadTarget(const ast::ObjectName& table, const std::vector<ast::Identifier>& columns,
                          const FileFormat& format, Binding& binding);

struct LoadInput {
  std::string name;  // For messages.
  std::function<Pieces()> open;
};

enum class LoadThreads : uint8_t { kThisOne, kAll };

// Loads the inputs into the statement's transaction, sends warnings about them, and returns how
// many rows each had. It throws for the first bad record, and then has changed nothing. Requires:
// the table's shared lock.
std::vector<int64_t> LoadTable(const LoadTarget& target, const std::vector<LoadInput>& inputs,
                               const FileFormat& format, LoadThreads threads, StatementRun& run);

}  // namespace freshet
