#pragma once

namespace freshet {

class Engine;
class Refresher;

// EXPLAIN ALTER DYNAMIC TABLE ... REFRESH, and SYSTEM$VERIFY_DYNAMIC_TABLE.
void RegisterInspection(Engine& engine, Refresher& refresher);

}  // namespace freshet
