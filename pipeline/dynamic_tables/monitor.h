#pragma once

#include <vector>

#include "pipeline/dynamic_tables/refresher.h"

namespace freshet {

// DYNAMIC_TABLES and DYNAMIC_TABLE_GRAPH_HISTORY.
class Monitor {
 public:
  Monitor(Background& background, Refresher& refresher);

  // Notes a table's new version, in the commit that stores it. `before` is null for a new table.
  void RecordVersion(Object& table, const Object* before, const Catalog& catalog,
                     Transaction& transaction);

 private:
  std::vector<Row> ListTables(const HistoryArguments& arguments, StatementRun& run) const;
  NamedValues TableRow(const Graph& graph, const Graph::Node& node, StatementRun& run) const;
  std::vector<Row> ListVersions(const HistoryArguments& arguments, StatementRun& run) const;

  Background& background_;
  Refresher& refresher_;
  History versions_;
};

}  // namespace freshet
