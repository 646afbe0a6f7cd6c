#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "pipeline/runtime/history.h"

namespace freshet {

class Store;

// Totals over the refreshes that succeeded and had a completion target.
struct Punctuality {
  int64_t count = 0;
  Micros overrun = 0;  // From the target to the end, which is negative for one that was early.
  Micros most_overrun = INT64_MIN;
  Micros overrun_of_late = 0;
  Micros duration = 0;  // From the data timestamp to the end.

  void Add(const Punctuality& more);
};

struct RefreshSummary {
  // Of the latest refresh.
  Value state;
  Value code;
  Value message;
  Punctuality punctuality;
};

// Sums up the history of refreshes by table and by hour. A call reads only the rows that have come
// since the last one, and those of an hour that it wants in part. Safe to call from any thread.
class RefreshSummaries {
 public:
  // Tables go by their qualified names.
  template <typename T>
  using ByTable = std::map<std::string, T, std::less<>>;

  RefreshSummaries(const History& rows, Store& store) : rows_(rows), store_(store) {}

  // Of each table's refreshes from the given data timestamp on. One without any is left out.
  ByTable<RefreshSummary> Since(ByTable<Micros> starts, Micros now);

 private:
  struct Hour {
    Micros earliest = INT64_MAX;  // Of its data timestamps.
    Punctuality punctuality;
  };
  struct Table {
    std::pair<Micros, Int128> latest_at = {INT64_MIN, 0};  // The data timestamp and the row id.
    RefreshSummary latest;
    std::map<Micros, Hour> hours;  // By their ends.
  };

  void CatchUp(const Transaction& transaction, Micros oldest);

  const History& rows_;
  Store& store_;
  std::mutex mutex_;  // Guards the rest.
  Version read_through_ = 0;
  ByTable<Table> tables_;
};

}  // namespace freshet
