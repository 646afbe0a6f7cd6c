#pragma once

namespace freshet {

class Dispatcher;
class Engine;

// CREATE, ALTER, EXECUTE and SHOW of tasks.
void RegisterTasks(Engine& engine, Dispatcher& dispatcher);

}  // namespace freshet
