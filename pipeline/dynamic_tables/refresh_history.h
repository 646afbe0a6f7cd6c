#pragma once

#include <optional>
#include <string>

#include "pipeline/dynamic_tables/refresh.h"
#include "pipeline/history.h"

namespace freshet {

enum class RefreshTrigger : uint8_t { kCreation, kScheduled, kManual };

// What became of one table's refresh.
struct RefreshReport {
  ObjectPtr table;
  RefreshTrigger trigger = RefreshTrigger::kManual;
  Micros started = 0;
  std::optional<Micros> previous_timestamp;
  RefreshOutcome outcome;
  std::optional<SqlError> error;
  bool failed_upstream = false;
};

// DYNAMIC_TABLE_REFRESH_HISTORY, and the rows behind it.
class RefreshHistory {
 public:
  explicit RefreshHistory(Background& background);

  void Append(const RefreshReport& report, const DataTimestamp& moment, Transaction& transaction);

 private:
  std::vector<Row> List(const HistoryArguments& arguments, StatementRun& run) const;

  Background& background_;
  History rows_;
};

}  // namespace freshet
