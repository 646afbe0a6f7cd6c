// The records that let a graph of tasks go on after a crash. Each belongs to a root.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "pipeline/failure_count.h"
#include "storage/row_set.h"

namespace freshet {

class Transaction;

// The numbers are stored.
enum class RunState : uint8_t { kExecuting = 0, kSucceeded = 1, kSkipped = 2, kFailed = 3 };

// One attempt at running a graph.
struct GraphRun {
  std::string group_id;
  Micros scheduled_time = 0;
  std::string scheduled_from;
  int64_t attempt = 1;
  std::map<ObjectId, RunState> tasks;  // Those that have begun.
};

// Only the root's job writes this.
struct Progress {
  Micros last_moment = INT64_MIN;  // No moment of the schedule up to here will run again.
  Micros resumed_on = INT64_MIN;   // The RESUME since which the failures were counted.
  FailureCount failures;
  std::optional<GraphRun> run;  // Present until the graph has ended.
};

Progress ReadProgress(ObjectId root, const Transaction& transaction);
void WriteProgress(ObjectId root, const Progress& progress, Transaction& transaction);

// When an EXECUTE TASK that has not begun was given. Writing it needs the root's write lock.
std::optional<Micros> ReadRequest(ObjectId root, const Transaction& transaction);
void WriteRequest(ObjectId root, std::optional<Micros> time, Transaction& transaction);

void DeleteProgress(ObjectId root, Transaction& transaction);

}  // namespace freshet
