// The privileges, and the kinds of object that take each.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/object.h"

namespace freshet {

// As SQL spells it, in upper case.
using Privilege = std::string_view;

namespace privilege {

// Any one will do, as for describing an object.
inline constexpr Privilege kAny;
inline constexpr Privilege kOwnership = "OWNERSHIP";

inline constexpr Privilege kApply = "APPLY";
inline constexpr Privilege kDelete = "DELETE";
inline constexpr Privilege kEvolveSchema = "EVOLVE SCHEMA";
inline constexpr Privilege kCreateIcebergTable = "CREATE ICEBERG TABLE";
inline constexpr Privilege kInsert = "INSERT";
inline constexpr Privilege kModify = "MODIFY";
inline constexpr Privilege kMonitor = "MONITOR";
inline constexpr Privilege kOperate = "OPERATE";
inline constexpr Privilege kRead = "READ";
inline constexpr Privilege kReferences = "REFERENCES";
inline constexpr Privilege kSelect = "SELECT";
inline constexpr Privilege kTruncate = "TRUNCATE";
inline constexpr Privilege kUpdate = "UPDATE";
inline constexpr Privilege kUsage = "USAGE";
inline constexpr Privilege kWrite = "WRITE";

// These are on the account.
inline constexpr Privilege kApplyTag = "APPLY TAG";
inline constexpr Privilege kExecuteAlert = "EXECUTE ALERT";
inline constexpr Privilege kExecuteTask = "EXECUTE TASK";
inline constexpr Privilege kManageGrants = "MANAGE GRANTS";
inline constexpr Privilege kMonitorExecution = "MONITOR EXECUTION";
inline constexpr Privilege kMonitorUsage = "MONITOR USAGE";
inline constexpr Privilege kServerAccess = "SERVER ACCESS";
// SQL grants this one ON DATABASE SNOWFLAKE, which is no object of the catalog.
inline constexpr Privilege kImported = "IMPORTED PRIVILEGES";

// CREATE TABLE and its kin, which are on the object that would hold the new one.
std::string Create(ObjectKind kind);
// The account's APPLY MASKING POLICY or APPLY ROW ACCESS POLICY.
std::string Apply(ObjectKind policy_kind);

}  // namespace privilege

// Those that can be granted on such an object, besides OWNERSHIP.
std::vector<std::string> PrivilegesOn(ObjectKind kind);

// kAccount, kDatabase or kSchema. Requires: the kind is not the account.
ObjectKind ContainerKindOf(ObjectKind kind);

}  // namespace freshet
