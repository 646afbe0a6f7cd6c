// What a warehouse needs of the engine that it stands for. Each engine has a folder of its own.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "planner/plan.h"
#include "types/error.h"
#include "types/time_settings.h"

namespace freshet {

// A table as the engine finds it in the REST catalog.
struct EngineTable {
  // A table of the same schema with a row for each file of this one, and more of its columns.
  struct FileValues {
    std::string name;
    std::string url_column;
  };

  std::string schema;  // Empty in a query that is only shown or tested.
  std::string name;    // It stands for one snapshot.
  std::map<StoredColumnId, std::string> columns;
  std::optional<FileValues> file_values;
  std::string location;   // Of a table that the engine is to create.
  bool is_empty = false;  // Then there is nothing to read, and the rest means nothing.
};

// A plan of sent_plan.h with its constants folded, and what gives it its meaning.
struct EngineQuery {
  PlanPtr plan;
  std::function<EngineTable(const op::Scan&)> table_of;
  TimeSettings settings;
};

// How a statement waits for the engine.
struct EngineWait {
  std::function<void()> check_canceled;  // If it throws, the engine's query is canceled.
  std::function<void(const std::string& id)> note_query_id;  // May be empty.
};

// The tables that it writes have one column for each of the plan's, in their order, of the types in
// which Iceberg holds them. Safe to call from any thread.
class QueryEngine {
 public:
  virtual ~QueryEngine() = default;

  // Throws 0A000 for what the engine might not compute as Freshet does.
  virtual std::string TextOf(const EngineQuery& query) const = 0;
  virtual void WriteResult(const EngineQuery& query, const EngineTable& target,
                           const EngineWait& wait) const = 0;
  // The values whose number of rows differs between two results, and then by how many it has grown.
  virtual void WriteDifference(const std::vector<Type>& types, const EngineTable& before,
                               const EngineTable& after, const EngineTable& target,
                               const EngineWait& wait) const = 0;
};

// The engine took a statement, and failed it for a reason of its own.
inline constexpr SqlState kEngineFailed{"38000"};

// 0A000.
SqlError CannotSend(std::string_view what);

}  // namespace freshet
