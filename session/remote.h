// What dynamic tables and tasks know of the warehouses that run a query on another engine. A later
// layer provides them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "planner/plan.h"

namespace freshet {

struct Binding;
class StatementRun;

struct RemoteRequest {
  // For a refresh, the version at which to read each table. Without it, they are read as the
  // statement sees them, and no later run can compare with the result.
  std::function<Version(ObjectId table)> version_of;
  // The name of an earlier result of the same query, to compare with. May be empty.
  std::string last_result;
  // Hears the engine's id of the query as soon as it has one.
  std::function<void(const std::string& id)> note_query_id;
};

struct RemoteResult {
  std::string name;
  PlanPtr rows;  // With the columns of the query.
  // Those columns and a weight: how many more rows have such values than the last result had. Null
  // if there was no last result, or it is gone.
  PlanPtr difference;
  // The result is deleted once this is let go, unless a dynamic table's committed state names it.
  std::shared_ptr<const void> hold;
};

// A query that a warehouse can run. Immutable.
class RemoteQuery {
 public:
  virtual ~RemoteQuery() = default;

  virtual ObjectId warehouse() const = 0;
  // What would be sent, line by line.
  virtual std::vector<std::string> Explain(StatementRun& run) const = 0;
  // Waits for the engine, and writes nothing in the statement's transaction. `columns` is the pool
  // with which the query was bound, or a copy.
  virtual RemoteResult Run(const RemoteRequest& request, ColumnPool& columns,
                           StatementRun& run) const = 0;
};
using RemoteQueryPtr = std::shared_ptr<const RemoteQuery>;

class RemoteWarehouses {
 public:
  virtual ~RemoteWarehouses() = default;

  // Whether the value of a WAREHOUSE option names one. If so, the session must have USAGE on it.
  virtual bool Has(const std::string& name, const StatementRun& run) const = 0;
  // Throws 0A000, naming what cannot be sent, and 42704 if there is no such warehouse any more.
  // With `keeps_order`, the rows come back in the order that the query gives them, if it gives one.
  // Requires: the plan is just as the binder made it.
  virtual RemoteQueryPtr Prepare(const std::string& name, const PlanPtr& query, bool keeps_order,
                                 Binding& binding) const = 0;
};

}  // namespace freshet
