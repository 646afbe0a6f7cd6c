#include "lake/warehouses/query_engine.h"

#include "types/error.h"
#include "types/strings.h"

namespace freshet {

SqlError CannotSend(std::string_view what) {
  return SqlError(SqlState::kFeatureNotSupported,
                  Concat(what, " cannot be sent to a warehouse on another engine"))
      .Hint("Move that part to a step of its own, which runs here.");
}

}  // namespace freshet
