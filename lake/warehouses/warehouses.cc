#include "lake/warehouses/warehouses.h"

#include <memory>

#include "lake/warehouses/remote_query.h"
#include "lake/warehouses/warehouse.h"
#include "session/engine.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {
namespace {

// The value of a WAREHOUSE option has lost its quotes, and a string keeps its case.
ObjectPtr FindRemoteWarehouse(const std::string& name, const Resolver& resolver) {
  for (const std::string& spelling : {name, ToLower(name)}) {
    if (ObjectPtr found = resolver.Find(ObjectKind::kWarehouse, {{{spelling}}}, {})) {
      return IsRemoteWarehouse(*found) ? found : nullptr;
    }
  }
  return nullptr;
}

ObjectPtr UseRemoteWarehouse(const std::string& name, const Resolver& resolver) {
  ObjectPtr warehouse = FindRemoteWarehouse(name, resolver);
  if (!warehouse) {
    throw SqlError(SqlState::kUndefinedObject,
                   Concat("warehouse ", Quoted(name), " of the type TRINO does not exist"))
        .Hint("Create it, grant USAGE on it, or SET WAREHOUSE to one that runs here.");
  }
  resolver.Require(*warehouse, privilege::kUsage);
  return warehouse;
}

class Warehouses final : public RemoteWarehouses {
 public:
  Warehouses(const WarehouseServices& services, const AllowedHosts& allowed)
      : services_(services), allowed_(allowed) {}

  // One that the session cannot see must not pass for an unknown name, which would run here.
  bool Has(const std::string& name, const StatementRun& run) const override {
    if (!FindRemoteWarehouse(name, Resolver(run.catalog()))) return false;
    UseRemoteWarehouse(name, run.resolver());
    return true;
  }

  RemoteQueryPtr Prepare(const std::string& name, const PlanPtr& query, bool keeps_order,
                         Binding& binding) const override {
    const ObjectPtr warehouse = UseRemoteWarehouse(name, binding.environment.resolver());
    return MakeRemoteQuery(warehouse, CutForSending(query, keeps_order, binding),
                           binding.environment.context(), services_, allowed_);
  }

 private:
  WarehouseServices services_;
  const AllowedHosts& allowed_;
};

}  // namespace

void RegisterWarehouses(Engine& engine, const WarehouseServices& services,
                        const AllowedHosts& allowed) {
  RegisterWarehouseOptions(engine, allowed);
  engine.handlers().warehouses = std::make_shared<Warehouses>(services, allowed);
}

}  // namespace freshet
