// Trino's protocol: a POST of the statement, and then a GET of each `nextUri` until there is none.
#pragma once

#include <string>

#include "lake/warehouses/engine_address.h"
#include "lake/warehouses/query_engine.h"

namespace freshet::trino {

// Waits until the statement has ended, and ignores its rows. It connects only to the endpoint,
// whatever the answers name.
//
// A cluster that cannot be reached is 58030, and one that refuses the login 28000. A guard and a
// bad value keep their own SQLSTATE, and any other failure is 38000.
void RunStatement(const EngineAddress& address, const std::string& sql, const EngineWait& wait);

}  // namespace freshet::trino
