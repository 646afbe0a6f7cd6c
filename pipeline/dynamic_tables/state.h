#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/object.h"
#include "pipeline/dynamic_tables/refresh_costs.h"
#include "pipeline/runtime/failure_count.h"

namespace freshet {

class Transaction;

// Where a dynamic table stands. It commits with the rows that it describes.
struct RefreshState {
  std::optional<Micros> data_timestamp;  // Missing until the first refresh.
  std::string fingerprint;               // Of the definition that made the rows.
  std::map<ObjectId, Version> inputs;   // The version at which each table was read. Each is pinned.
  std::vector<ObjectId> hidden_tables;  // By stage.
  FailureCount failures;
  std::optional<std::string> error;  // Why its latest refresh failed, if it did.
  RefreshCosts costs;
  std::string remote_result;  // The result of another engine that its rows equal. May be empty.
};

// Fingerprints that match no definition, and say why the next refresh must start over.
inline constexpr const char* kWasCloned = "it was cloned";
inline constexpr const char* kHistoryExpired = "the change history of an input has expired";

RefreshState ReadState(ObjectId table, const Transaction& transaction);
// Also moves the pins, and drops the hidden tables that the previous state had and this one has
// not. A missing state removes everything. Requires: the table's write lock or its exclusive one.
void WriteState(ObjectId table, const std::optional<RefreshState>& state, Transaction& transaction);

}  // namespace freshet
