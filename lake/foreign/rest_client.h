#pragma once

#include <functional>
#include <string>

#include "lake/foreign/snapshot_listing.h"
#include "lake/volumes/catalog_integrations.h"

namespace freshet {

// Asks a REST catalog for the present metadata of a table. Dots part the levels of a namespace.
// Throws 42P01 if it has no such table, 42501 if it refuses, and 58030 if it cannot be reached.
MetadataFile LoadFromCatalog(const RestCatalogAccess& catalog, const std::string& name_space,
                             const std::string& table, const AllowedHosts& allowed,
                             const std::function<void()>& check_canceled);

}  // namespace freshet
