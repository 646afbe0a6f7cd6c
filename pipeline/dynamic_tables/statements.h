#pragma once

namespace freshet {

class Engine;
class Monitor;
class Refresher;
class Ticker;

// CREATE, ALTER, SHOW and reading of dynamic tables.
void RegisterDynamicTables(Engine& engine, Refresher& refresher, Ticker& ticker, Monitor& monitor);

}  // namespace freshet
