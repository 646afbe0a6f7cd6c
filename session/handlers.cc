#include "session/handlers.h"

#include "types/value_text.h"

namespace freshet {

const Handler& Handlers::For(const ast::Statement& statement) const {
  const auto found = by_type_.find(typeid(statement));
  if (found != by_type_.end()) return found->second;
  throw Unsupported("the statement " + QuotedValue(statement.text));
}

const KindHooks& Handlers::Kind(ObjectKind kind) const {
  static const KindHooks kNone;
  const auto found = kinds_.find(kind);
  return found == kinds_.end() ? kNone : found->second;
}

}  // namespace freshet
