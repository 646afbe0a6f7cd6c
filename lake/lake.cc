#include "lake/lake.h"

#include "lake/table_statements.h"
#include "lake/volumes/catalog_integrations.h"
#include "lake/volumes/volume_objects.h"
#include "lake/warehouses/warehouses.h"

namespace freshet {

Lake& Lake::AddTo(Background& background, AllowedHosts allowed_hosts) {
  auto owned = std::make_unique<Lake>(background, std::move(allowed_hosts));
  Lake& lake = *owned;
  background.Extend(std::move(owned));
  return lake;
}

Lake::Lake(Background& background, AllowedHosts allowed_hosts)
    : background_(background),
      allowed_hosts_(std::move(allowed_hosts)),
      foreign_rows_(std::make_shared<ForeignRows>(background.engine())),
      follower_(background, *foreign_rows_, allowed_hosts_),
      publisher_(background),
      publishing_(background, publisher_),
      catalog_(background.engine(), publishing_, work_tables_),
      scratch_(background, publisher_.writer()) {
  Engine& engine = background.engine();
  engine.handlers().outside_tables = foreign_rows_;
  RegisterVolumes(engine);
  RegisterCatalogIntegrations(engine, allowed_hosts_);
  RegisterIcebergTables(engine, follower_);
  RegisterIcebergListings(engine, publishing_);
  RegisterWarehouses(engine, {publisher_, publishing_, work_tables_, scratch_}, allowed_hosts_);
}

void Lake::OnCatalogChange() {
  follower_.OnCatalogChange();
  publishing_.OnCatalogChange();
  std::call_once(has_started_, [this] { scratch_.ArmFirstSweeps(); });
}

void Lake::BringIn(const Flush& flush) {
  for (const ObjectPtr& table : background_.engine().catalogs().Latest()->All(ObjectKind::kTable)) {
    if (!IsForeignIceberg(*table) || !flush.covers(table->id)) continue;
    flush.check_patience(*table);
    follower_.RefreshByItself(table->id);
  }
}

void Lake::SendOut(const Flush& flush) {
  for (const ObjectKind kind : {ObjectKind::kTable, ObjectKind::kDynamicTable}) {
    for (const ObjectPtr& table : background_.engine().catalogs().Latest()->All(kind)) {
      if (!IsManagedIceberg(*table) || !flush.covers(table->id)) continue;
      publishing_.Publish(table->id, [&] { flush.check_patience(*table); });
    }
  }
}

std::optional<Problem> Lake::ProblemOf(const Object& object, const Catalog& catalog) const {
  if (!object.iceberg) return std::nullopt;
  const std::string name = catalog.QualifiedName(object);
  if (const std::optional<std::string> fault = publishing_.FaultOf(object.id)) {
    return Problem{object.id, "ICEBERG_PUBLISH_FAILING", *fault,
                   Concat("Mend the cause, and then: SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION(",
                          SqlString(name), ")")};
  }
  const std::optional<std::string> fault = follower_.FaultOf(object.id);
  if (!fault || !object.iceberg->auto_refresh) return std::nullopt;
  return Problem{object.id, "ICEBERG_REFRESH_FAILING", *fault,
                 Concat("Mend the cause, and then: ALTER ICEBERG TABLE ", name, " REFRESH")};
}

}  // namespace freshet
