#include "server/layers.h"

#include "lake/lake.h"
#include "loading/loading.h"
#include "server/access/users.h"
#include "server/account_usage/account_usage.h"
#include "server/postgres/catalog/pg_catalog.h"
#include "server/postgres/copy/client_copy.h"
#include "server/snowflake/attached_driver.h"
#include "session/engine.h"
#include "statements/register.h"

namespace freshet {

Layers AddAllLayers(Engine& engine, const PipelineOptions& options) {
  RegisterCoreStatements(engine);
  RegisterUsers(engine);
  RegisterLoading(engine);
  RegisterCopyFromClient(engine.handlers());
  RegisterCopyToClient(engine.handlers());
  auto pipeline = std::make_unique<Pipeline>(engine, options);
  Lake& lake = Lake::AddTo(pipeline->background(), options.allowed_hosts);
  RegisterPostgresCatalogs(engine);
  RegisterObjectViews(engine);
  RegisterAccessViews(engine);
  RegisterTagReferences(engine);
  RegisterCreditViews(engine);
  snowflake::RegisterAttachedDrivers(engine);
  engine.DropTemporaryObjects(kEverySession);
  return {std::move(pipeline), lake};
}

}  // namespace freshet
