#include "types/value_size.h"

#include "types/error.h"
#include "types/strings.h"

namespace freshet {

void FailValueTooLarge() {
  throw SqlError(SqlState::kLimitExceeded,
                 Concat("a value cannot be larger than ", kMaxValueBytes >> 20, " MB"));
}

}  // namespace freshet
