#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/runtime/background.h"
#include "pipeline/tasks/footprint.h"
#include "pipeline/tasks/progress.h"

namespace freshet {

// Whom a task's session works for: what its system functions read and write.
class TaskContext final : public Client {
 public:
  TaskContext(ObjectPtr own_task, ObjectPtr own_root, CatalogPtr definitions)
      : task(std::move(own_task)), root(std::move(own_root)), catalog(std::move(definitions)) {}

  // Throws 55000 if the session is not a task's.
  static TaskContext& Of(const Session& session, std::string_view function);

  // Safe to call from any thread.
  void SetReturnValue(std::optional<std::string> value);
  std::optional<std::string> return_value() const;

  void NoteTransaction(Transaction& transaction) override;
  void NoteWrite(const std::vector<ObjectPtr>& reads, const std::vector<ObjectId>& written,
                 Transaction& transaction) override;
  std::optional<std::string> RemoteWarehouse() const override;
  void NoteRemoteQuery(const std::string& id) override { remote_query_id = id; }

  const ObjectPtr task;
  const ObjectPtr root;
  const CatalogPtr catalog;
  GraphRun run;  // As it stood when the task began.
  std::optional<Progress::Success> last_success;
  std::optional<std::string> condition_query_id;  // Of an alert.
  std::optional<std::string> remote_query_id;     // The latest.
  OriginTracker* origins = nullptr;               // Null outside a run.

 private:
  mutable std::mutex mutex_;
  std::optional<std::string> return_value_;
};

// A fresh session that runs in a task's own schema, dialect and parameters, as its owning role.
class TaskSession : public JobSession {
 public:
  TaskSession(Background& background, TaskContext& context);

  // Throws 42501 unless the owning role may run the task, in this graph.
  void CheckMayRun();
  // Whether the task's WHEN holds, or the alert's query has a row. True if there is none.
  bool ConditionHolds();
  // Leaves the work of a plain statement uncommitted, in the session's transaction.
  void RunBody();

 private:
  TaskContext& context_;
};

// The streams that a task's WHEN asks about. None if it does not bind. `record` may be null.
std::vector<ObjectPtr> WatchedStreams(const ObjectPtr& task, const CatalogPtr& catalog,
                                      Background& background, Dependencies* record = nullptr);

}  // namespace freshet
