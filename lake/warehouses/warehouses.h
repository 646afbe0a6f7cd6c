// Warehouses that stand for another engine. See README.md.
#pragma once

#include "lake/warehouses/exchange.h"
#include "loading/files/allowed_hosts.h"

namespace freshet {

// What the services name, and the hosts, must outlive the engine's sessions.
void RegisterWarehouses(Engine& engine, const WarehouseServices& services,
                        const AllowedHosts& allowed);

}  // namespace freshet
