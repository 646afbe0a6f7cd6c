#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "storage/row_set.h"
#include "types/clock.h"

namespace freshet {

// Names a job. Those that fall due together run in this order under the manual clock.
struct JobName {
  enum class Kind : uint8_t {
    kSurveyTasks,
    kSurveyDynamicTables,
    kSurveyPipes,
    kSurveyMetrics,
    kSurveySources,
    kSurveyForeignTables,
    kSurveyPublications,
    kFollowSnapshot,
    kReplicate,
    kDropSlots,
    kIngest,
    kTaskRun,  // Before the next, so that a run follows its own dispatch.
    kTaskGraph,
    kRefresh,
    kMeasure,
    kPublish,
    kNotify,
    kPurgeHistory,
    kSweep,
    kSweepPublications,
  };

  Kind kind = Kind::kSurveyTasks;
  ObjectId object = 0;

  auto operator<=>(const JobName&) const = default;
};

// Owns all due times. Nothing polls: a job runs once for each time that it was armed, and two jobs
// of one name never overlap. Safe to call from any thread.
//
// On the real clock each job gets a thread, so a slow one delays no other. Each kind has up to 256
// threads of its own, so waiting tasks cannot starve a refresh. On the manual clock jobs run only
// inside Advance(), one at a time.
class Scheduler {
 public:
  using Job = std::function<void(Micros due)>;

  explicit Scheduler(const Clock& clock) : clock_(clock) {}
  ~Scheduler() { Stop(); }

  void Start();
  // No other job will start.
  void RequestStop();
  // Also waits for the running ones.
  void Stop();

  bool is_stopped() const;

  // If the job is armed already, the earlier moment stays.
  void Arm(JobName name, Micros due, Job job);
  void Disarm(JobName name);
  // Whether the job is running, or should be by now.
  bool IsDue(JobName name) const;

  // Steps the manual clock through each due moment up to `target`, and returns when all is quiet.
  // `check_canceled` may throw between two jobs.
  void Advance(Micros target, const std::function<void()>& check_canceled);
  // For start-up: adds to what Advance() calls before it looks for the next job, to hear of input.
  void BeforeEachStep(std::function<void(bool is_first)> call) {
    before_step_.push_back(std::move(call));
  }

 private:
  struct Armed {
    JobName name;
    Micros due = 0;
    Job job;
  };

  // The threads of one kind of job, and the jobs that wait for them.
  struct Workers {
    std::deque<Armed> ready;
    std::condition_variable has_ready;
    size_t idle = 0;
    std::vector<std::thread> threads;
  };

  // The earliest job that is not running already. Null if there is none.
  const Armed* Earliest() const;
  Armed Take(JobName name);
  void Run(const Armed& armed, std::unique_lock<std::mutex>& lock);
  void Loop();
  void Work(Workers& workers);

  const Clock& clock_;
  std::vector<std::function<void(bool)>> before_step_;
  std::mutex advance_mutex_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<JobName, Armed> armed_;
  std::set<std::pair<Micros, JobName>> by_due_;
  std::set<JobName> running_;
  bool is_stopping_ = false;
  std::thread loop_;
  std::map<JobName::Kind, Workers> workers_;
};

}  // namespace freshet
