// Tasks whose warehouse is another engine, before they run.
#pragma once

#include "catalog/object.h"
#include "session/remote.h"

namespace freshet {

class Engine;

// Throws 0A000 if the task's body is one write whose query its warehouse cannot run. A body that
// does not bind yet, a block and a call are only tested as they run.
void CheckRemoteBody(const Object& task, StatementRun& run);

// EXPLAIN EXECUTE TASK, which shows what such a task sends.
void RegisterExplainOfTasks(Engine& engine);

}  // namespace freshet
