// An external table of Parquet, passed to an engine as its list of files.
#pragma once

#include <optional>
#include <vector>

#include "lake/warehouses/exchange.h"

namespace freshet {

struct PassedFiles {
  HeldTable files;
  std::optional<HeldTable> values;  // Of each file, if the query reads partition columns.
};

// `rows` is the table's plan with just the columns that are read, and `columns` has their ids.
//
// Gives nothing, so that the rows are copied instead, unless the files lie in the exchange's volume
// and the engine is certain to read them as Freshet does: each column comes from the file's name,
// or is `VALUE:name::type` and has that type in every file.
std::optional<PassedFiles> TryPassFiles(const ObjectPtr& table, const PlanPtr& rows,
                                        const std::vector<StoredColumn>& columns,
                                        Exchange& exchange, StatementRun& run);

}  // namespace freshet
