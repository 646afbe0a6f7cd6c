#include "loading/loading.h"

#include "loading/statements.h"
#include "parser/ast/loading.h"
#include "session/engine.h"

namespace freshet {
namespace {

template <typename Statement>
void Refuse(Handlers& handlers, std::string_view feature) {
  handlers.Add<Statement>({.run = [feature](const Statement&, StatementRun&) -> Result {
    throw Unsupported(feature);
  }});
}

}  // namespace

void RegisterLoading(Engine& engine) {
  Handlers& handlers = engine.handlers();
  RegisterStages(handlers);
  RegisterNamedFormats(handlers);
  RegisterList(handlers);
  RegisterCopyInto(handlers);
  RegisterCopyFromClient(handlers);
  Refuse<ast::RemoveFiles>(handlers, "REMOVE");
  Refuse<ast::CopyIntoStage>(handlers, "COPY INTO a stage");
  Refuse<ast::CopyToClient>(handlers, "COPY TO STDOUT");
}

}  // namespace freshet
