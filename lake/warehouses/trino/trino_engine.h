#pragma once

#include <memory>

#include "lake/warehouses/engine_address.h"
#include "lake/warehouses/query_engine.h"

namespace freshet {

// It writes its tables with CREATE TABLE AS, through the REST catalog.
std::unique_ptr<const QueryEngine> MakeTrinoEngine(EngineAddress address);

}  // namespace freshet
