// The parts of RegisterLoading(), a file each.
#pragma once

#include "session/handlers.h"

namespace freshet {

void RegisterStages(Handlers& handlers);
void RegisterNamedFormats(Handlers& handlers);
void RegisterList(Handlers& handlers);
void RegisterCopyInto(Handlers& handlers);
void RegisterCopyFromClient(Handlers& handlers);

}  // namespace freshet
