#pragma once

#include "planner/binder/binder.h"

namespace freshet {

// Which changes to list.
struct ChangeInterval {
  enum class Mode : uint8_t {
    kNet,
    kAppendOnly,
    kInitialRows,  // All the rows at `after`, as inserts.
  };

  Mode mode = Mode::kNet;
  Version after = 0;
  Version through = 0;
};

// The present rows of a table, dynamic table or view. Throws 0A000 for a view whose changes cannot
// be told without stored state.
BoundQuery BindChangeSource(const ObjectPtr& source, Binding& binding);

// The source's columns and the three of METADATA$. `rows` is from BindChangeSource().
BoundQuery ChangeQuery(const Object& source, const BoundQuery& rows, ChangeInterval interval,
                       Binding& binding);

}  // namespace freshet
