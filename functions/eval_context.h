#pragma once

#include <string>

#include "types/clock.h"

namespace freshet {

class TimeZone;

// What a kernel may know of the statement that runs it. Safe to call from any thread.
class EvalContext {
 public:
  virtual ~EvalContext() = default;

  // Fixed for the statement.
  virtual Micros now() const = 0;
  virtual const TimeZone& time_zone() const = 0;
  // Throws 57014 if the statement should stop.
  virtual void CheckCanceled() const = 0;
};

}  // namespace freshet
