#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "storage/locks.h"
#include "storage/partition.h"

namespace freshet {

class Store;
class Table;

// The background thread that seals tails, compacts partitions and frees what no one can read any
// more. It looks only at tables that commits point it to, so an idle store does nothing.
class Upkeep {
 public:
  explicit Upkeep(Store& store);

  // Notes that a table may need work. Safe to call from any thread.
  void Consider(ObjectId table);
  void AwaitIdle();
  void Stop();

 private:
  enum class Outcome : uint8_t { kDone, kTryLater };

  void Run();
  // Works on the tables. Returns those that must be tried again later.
  std::set<ObjectId> TendAll(const std::set<ObjectId>& tables);
  // Does one step. Its commit, if it makes one, has the table considered again.
  Outcome Tend(ObjectId id);
  void Compact(ObjectId id, const Table& table, std::vector<Partition> sources, Version horizon,
               LockManager::Owner& locks);
  void Seal(ObjectId id, Partition partition);
  // Seals the table with the most rows in memory, if all tables together have too many.
  void RelieveMemory();

  Store& store_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<ObjectId> due_;
  bool is_awaited_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace freshet
