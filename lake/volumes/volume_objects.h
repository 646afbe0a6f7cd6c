#pragma once

#include "session/engine.h"

namespace freshet {

// EXTERNAL VOLUME objects, and SYSTEM$VERIFY_EXTERNAL_VOLUME.
void RegisterVolumes(Engine& engine);

// Throws 2BP01 if an Iceberg table has this volume or catalog integration.
void RefuseIfInUse(const Object& object, const Catalog& catalog, const Resolver& resolver);

}  // namespace freshet
