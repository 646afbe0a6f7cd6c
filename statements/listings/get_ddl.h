// The pieces of CREATE statements that the `ddl` hooks of all kinds share.
#pragma once

#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "catalog/object.h"

namespace freshet {

// "create or replace transient table NAME".
std::string CreateHead(const Object& object, const std::string& name);
// " comment = '...'", or nothing.
std::string CommentClause(const Object& object);
std::string CommentClause(const Column& column);
// The catalog, the volume and their kin, likewise.
std::string IcebergClauses(const Object& table, const Catalog& catalog);
// These too start with a blank, and are empty without such a policy.
std::string MaskClause(const Column& column, const Object& relation, const Catalog& catalog);
std::string RowPolicyClause(const Object& relation, const Catalog& catalog);

}  // namespace freshet
