// INSERT, MERGE and CREATE TABLE AS in a task whose warehouse is another engine. Their query runs
// there, and the write here.
#pragma once

#include <string>

#include "executor/write.h"
#include "planner/bound_statement.h"
#include "session/remote.h"

namespace freshet {

class Engine;

// Whether a WAREHOUSE option names one. If so, the session must have USAGE on it.
bool NamesRemoteWarehouse(const ast::Option& option, const StatementRun& run);

// Null if the write has no query to send: its source reads no table, or only picks columns of one.
RemoteQueryPtr PrepareRemoteSource(const std::string& warehouse, const BoundWrite& write,
                                   Binding& binding, Engine& engine);

// A write that is bound for one run, in a session that may have such a warehouse.
class OneWrite {
 public:
  OneWrite(BoundWrite write, Binding& binding, StatementRun& run);

  const BoundWrite& write() const { return write_; }
  // Requires: its locks.
  WriteCounts Execute(StatementRun& run);

 private:
  BoundWrite write_;
  RemoteQueryPtr remote_;  // Null if all of it runs here.
  ColumnPool columns_;
};

}  // namespace freshet
