#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "pipeline/dynamic_tables/definition.h"
#include "pipeline/dynamic_tables/state.h"
#include "storage/store.h"

namespace freshet {

class StatementRun;

// The moment to which a graph of dynamic tables is brought.
struct DataTimestamp {
  Micros time = 0;
  SnapshotPtr snapshot;
  // The snapshot's, but with the columns that upstream refreshes have changed since.
  CatalogPtr catalog;
  // The commits of the dynamic tables that have reached this moment. The snapshot is too early for
  // those.
  std::map<ObjectId, Version> refreshed;

  Version VersionOf(ObjectId table) const;
};

struct RefreshOutcome {
  std::string action;         // NO_DATA, INCREMENTAL, FULL or REINITIALIZE.
  std::string reinit_reason;  // Why an incremental table was recomputed.
  int64_t inserted_rows = 0;
  int64_t deleted_rows = 0;
  std::optional<int64_t> scanned_rows = 0;  // Missing if it would count hidden rows.
  // The inputs that had changed. Only an incremental refresh counts their net changes.
  struct Counts {
    int64_t inserted_rows = 0;
    int64_t deleted_rows = 0;
  };
  std::map<ObjectId, std::optional<Counts>> changed_inputs;
};

// Whether a refresh at this time might change anything.
bool IsBehind(const Definition& definition, const RefreshState& state, Micros time,
              const Store& store);

// Brings the table's rows, hidden tables and state to the moment, in the statement's transaction.
// `table` has the definition's fields. Requires: its write lock, taken before the snapshot. If
// another engine runs the query, `remote_query_id` is set even though that fails.
RefreshOutcome Refresh(const Object& table, const Definition& definition,
                       const DataTimestamp& moment, StatementRun& run,
                       std::optional<std::string>& remote_query_id);

}  // namespace freshet
