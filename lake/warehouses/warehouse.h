// WAREHOUSE objects of the type TRINO. Their options lie among those that every warehouse records.
#pragma once

#include <chrono>

#include "catalog/object.h"
#include "lake/warehouses/engine_address.h"
#include "loading/files/allowed_hosts.h"

namespace freshet {

class Engine;

bool IsRemoteWarehouse(const Object& warehouse);

// These three require that it is one.
EngineAddress AddressOfWarehouse(const Object& warehouse);
ObjectId VolumeOfWarehouse(const Object& warehouse);
// How long one query may take there.
std::chrono::seconds TimeoutOfWarehouse(const Object& warehouse);

// The options, their checks, DESCRIBE and GET_DDL.
void RegisterWarehouseOptions(Engine& engine, AllowedHosts allowed);

}  // namespace freshet
