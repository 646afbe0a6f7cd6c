#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "pipeline/tasks/task_history.h"

namespace freshet {

class GraphRunner;

// Decides when task graphs run. Each root has one job, so its runs never overlap. The job is armed
// for the schedule's next moment, by EXECUTE TASK, and by commits to the tables of the streams that
// a triggered task watches. Safe to call from any thread.
class Dispatcher {
 public:
  explicit Dispatcher(Background& background) : background_(background), history_(background) {}

  void OnCommit(const std::vector<ObjectId>& tables);
  // Also for start-up.
  void OnCatalogChange();
  // Has the root's job look for work.
  void Wake(ObjectId root, Micros when);

 private:
  // What is known of a triggered task.
  struct Watch {
    ObjectPtr task;
    std::vector<ObjectId> tables;
    bool has_news = true;  // Since its last run began.
    std::optional<Micros> last_run;
    int runs_at_that_instant = 0;
  };

  void Survey();
  std::vector<ObjectId> WatchedTables(const Object& task, const Catalog& catalog);
  void Drive(ObjectId root);
  void RunWhatIsDue(const ObjectPtr& root, const CatalogPtr& catalog);
  void CheckTrigger(const Object& root, const Catalog& catalog, GraphRunner& runner);
  // The earliest time for another triggered run. Requires: the mutex.
  static Micros EarliestRun(const Watch& watch);

  Background& background_;
  TaskHistory history_;
  std::mutex mutex_;
  std::set<ObjectPtr> roots_;  // As of the last survey.
  std::map<ObjectId, Watch> watches_;
  std::multimap<ObjectId, ObjectId> watchers_;  // By table.
};

}  // namespace freshet
