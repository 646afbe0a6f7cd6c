#include "session/statements/register.h"

namespace freshet {

void RegisterCoreStatements(Engine& engine) {
  RegisterQueries(engine);
  RegisterDml(engine);
  RegisterExplain(engine);
  RegisterTransactionControl(engine);
  RegisterSet(engine);
  RegisterObjectStatements(engine);
  RegisterTables(engine);
  RegisterViews(engine);
  RegisterShow(engine);
  RegisterSessionFunctions(engine);
}

}  // namespace freshet
