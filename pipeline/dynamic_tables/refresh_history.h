#pragma once

#include <optional>
#include <string>

#include "pipeline/dynamic_tables/refresh.h"
#include "pipeline/dynamic_tables/refresh_summaries.h"
#include "pipeline/runtime/history.h"

namespace freshet {

enum class RefreshTrigger : uint8_t { kCreation, kScheduled, kManual };

// What became of one table's refresh.
struct RefreshReport {
  ObjectPtr table;
  RefreshTrigger trigger = RefreshTrigger::kManual;
  Micros started = 0;
  std::optional<std::string> query_id;
  std::optional<Micros> previous_timestamp;
  ObjectPtr last_dependency;  // The upstream table that refreshed last. May be null.
  RefreshOutcome outcome;
  std::optional<SqlError> error;
  bool failed_upstream = false;
  std::optional<std::string> remote_query_id;
};

// DYNAMIC_TABLE_REFRESH_HISTORY, and the rows behind it.
class RefreshHistory {
 public:
  explicit RefreshHistory(Background& background);

  void Append(const RefreshReport& report, const DataTimestamp& moment, Transaction& transaction);

  // Lists a refresh as executing, for as long as this lives.
  class Executing {
   public:
    Executing(RefreshHistory& history, const RefreshReport& report, const DataTimestamp& moment);
    ~Executing();
    Executing(const Executing&) = delete;
    Executing& operator=(const Executing&) = delete;

   private:
    RefreshHistory& history_;
    ObjectId table_;
  };
  // NULL unless the table is being refreshed.
  Value ExecutingQueryId(ObjectId table) const;

  RefreshSummaries& summaries() { return summaries_; }

 private:
  std::vector<Row> List(const HistoryArguments& arguments, StatementRun& run) const;

  Background& background_;
  History rows_;
  RefreshSummaries summaries_;
  mutable std::mutex mutex_;
  std::map<ObjectId, NamedValues> executing_;
};

}  // namespace freshet
