#include "session/statements/register.h"

namespace freshet {

void RegisterSessionFunctions(Engine& /*engine*/) {}

}  // namespace freshet
