#pragma once

#include "catalog/catalog.h"
#include "session/handlers.h"

namespace freshet {

// The columns with which SHOW starts for an object of a schema: created_on, name, database_name and
// schema_name. Both functions append `more`.
Fields ShowFields(const Fields& more);
Row ShowRow(const Object& object, const Catalog& catalog, const Row& more);

}  // namespace freshet
