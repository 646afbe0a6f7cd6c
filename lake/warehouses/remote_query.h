#pragma once

#include "lake/warehouses/exchange.h"
#include "lake/warehouses/sent_plan.h"
#include "loading/files/allowed_hosts.h"
#include "session/remote.h"

namespace freshet {

// Throws 0A000 if the warehouse's engine cannot run the plan with the constants of `context`. The
// services and the hosts must outlive the result.
RemoteQueryPtr MakeRemoteQuery(ObjectPtr warehouse, SentPlan sent, EvalContext& context,
                               const WarehouseServices& services, const AllowedHosts& allowed);

}  // namespace freshet
