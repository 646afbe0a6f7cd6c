// The refresh of a dynamic table whose warehouse is another engine.
//
// The engine's rows have no lineage, so a change is applied by value. A row that stays keeps its
// id, whatever gave it that id, and so moving a table to a warehouse changes none of its rows.
#pragma once

#include <optional>
#include <string>

#include "pipeline/dynamic_tables/refresh.h"

namespace freshet {

// Brings the table's rows to the inputs of `to`, in the statement's transaction, and notes there
// which result they now equal.
RefreshOutcome RefreshRemotely(const Object& table, const Definition& definition,
                               const RefreshState& from, RefreshState& to, StatementRun& run,
                               std::optional<std::string>& remote_query_id);

}  // namespace freshet
