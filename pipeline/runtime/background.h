#pragma once

#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/runtime/commit_feed.h"
#include "pipeline/runtime/extension.h"
#include "pipeline/runtime/scheduler.h"
#include "session/engine.h"
#include "session/session.h"

namespace freshet {

// What the parts of the pipeline share: the engine, the scheduler, the feeds of commits, and the
// sessions of their jobs.
class Background {
 public:
  explicit Background(Engine& engine) : engine_(engine), scheduler_(engine.clock()) {}

  Engine& engine() const { return engine_; }
  Scheduler& scheduler() { return scheduler_; }
  Micros Now() const { return engine_.clock().Now(); }

  // For start-up. The feed lives as long as this object.
  CommitFeed& AddCommitFeed(CommitFeed::Listener listener) {
    return feeds_.emplace_back(std::move(listener));
  }
  void AnnounceCommit(const std::vector<ObjectId>& tables) const;

  // For start-up.
  void Extend(std::unique_ptr<Extension> extension) { extensions_.push_back(std::move(extension)); }
  const std::vector<std::unique_ptr<Extension>>& extensions() const { return extensions_; }

  // Ends the statements of all jobs, and starts no other.
  void RequestStop();
  bool is_stopping() const;
  bool IsJob(Session& session) const;

  // The runs, refreshes or loaded files of one object since the server started.
  struct Tally {
    int64_t runs = 0;
    int64_t failures = 0;
    Micros run_time = 0;  // Of the latest one that was timed.
  };
  // One that had nothing to do is not timed.
  void Count(ObjectId object, bool has_failed, std::optional<Micros> began = std::nullopt);
  Tally TallyOf(ObjectId object) const;

 private:
  friend class JobSession;

  Engine& engine_;
  std::list<CommitFeed> feeds_;
  std::vector<std::unique_ptr<Extension>> extensions_;
  mutable std::mutex mutex_;
  std::set<Session*> sessions_;
  std::map<ObjectId, Tally> tallies_;
  bool is_stopping_ = false;
  Scheduler scheduler_;
};

// A fresh session for one job, which stopping the server ends. It starts as the user `system`,
// unchecked.
class JobSession {
 public:
  // Without a client, it has one that ignores notices.
  explicit JobSession(Background& background, Client* client = nullptr);
  ~JobSession();
  JobSession(const JobSession&) = delete;
  JobSession& operator=(const JobSession&) = delete;

  // From now on it runs as the object's owning role. `is_checked` overrides the object's trust.
  void ActAs(const Object& object, bool is_checked = false);

  // Lists it in pg_stat_activity, as working for the object on a statement.
  void List(const char* type, const Object& object, const Catalog& catalog, std::string statement);

  Session& operator*() { return session_; }
  Session* operator->() { return &session_; }

 private:
  Background& background_;
  Client client_;
  Session session_;
};

}  // namespace freshet
