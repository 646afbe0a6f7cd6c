#include "catalog/privileges.h"

#include <algorithm>

#include "types/strings.h"

namespace freshet {
namespace {

std::vector<Privilege> OwnPrivilegesOf(ObjectKind kind) {
  using namespace privilege;
  static const std::map<ObjectKind, std::vector<Privilege>> kByKind = {
      {ObjectKind::kAccount,
       {kApplyTag, kExecuteAlert, kExecuteTask, kImported, kManageGrants, kMonitorExecution,
        kMonitorUsage, kServerAccess}},
      {ObjectKind::kDatabase, {kUsage, kModify}},
      {ObjectKind::kSchema, {kUsage, kModify}},
      {ObjectKind::kTable,
       {kSelect, kInsert, kUpdate, kDelete, kTruncate, kReferences, kEvolveSchema}},
      {ObjectKind::kView, {kSelect, kReferences}},
      {ObjectKind::kExternalTable, {kSelect, kReferences}},
      {ObjectKind::kDynamicTable, {kSelect, kOperate}},
      {ObjectKind::kStream, {kSelect, kRead}},
      {ObjectKind::kTask, {kOperate}},
      {ObjectKind::kAlert, {kOperate}},
      {ObjectKind::kPipe, {kOperate}},
      {ObjectKind::kSource, {kOperate}},
      {ObjectKind::kStage, {kUsage, kRead, kWrite}},
      {ObjectKind::kMaskingPolicy, {kApply}},
      {ObjectKind::kRowAccessPolicy, {kApply}},
      {ObjectKind::kTag, {kApply, kRead}},
      {ObjectKind::kWarehouse, {kUsage, kModify, kOperate}},
      {ObjectKind::kResourceMonitor, {kModify}},
      {ObjectKind::kRole, {}},
      {ObjectKind::kUser, {}}};
  const auto found = kByKind.find(kind);
  return found == kByKind.end() ? std::vector{kUsage} : found->second;
}

}  // namespace

std::string privilege::Create(ObjectKind kind) { return "CREATE " + ToUpper(ast::KindName(kind)); }

std::string privilege::Apply(ObjectKind policy_kind) {
  return "APPLY " + ToUpper(ast::KindName(policy_kind));
}

std::vector<std::string> PrivilegesOn(ObjectKind kind) {
  std::vector<std::string> all;
  for (const Privilege own : OwnPrivilegesOf(kind)) all.emplace_back(own);
  if (kind != ObjectKind::kAccount) all.emplace_back(privilege::kMonitor);
  if (kind == ObjectKind::kSchema) all.emplace_back(privilege::kCreateIcebergTable);
  for (const ObjectKind held : ast::StoredKinds()) {
    if (held == ObjectKind::kAccount) continue;
    if (ContainerKindOf(held) == kind) all.push_back(privilege::Create(held));
    if (kind == ObjectKind::kAccount && ast::IsPolicy(held)) all.push_back(privilege::Apply(held));
  }
  return all;
}

ObjectKind ContainerKindOf(ObjectKind kind) {
  static constexpr ObjectKind kOfServer[] = {
      ObjectKind::kDatabase,      ObjectKind::kWarehouse, ObjectKind::kResourceMonitor,
      ObjectKind::kRole,          ObjectKind::kUser,      ObjectKind::kIntegration,
      ObjectKind::kExternalVolume};
  if (std::ranges::count(kOfServer, kind) > 0) return ObjectKind::kAccount;
  return kind == ObjectKind::kSchema ? ObjectKind::kDatabase : ObjectKind::kSchema;
}

}  // namespace freshet
