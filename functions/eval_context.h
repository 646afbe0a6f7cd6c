#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "types/clock.h"

namespace freshet {

class TimeZone;

// What a kernel may know of the statement that runs it. Safe to call from any thread.
class EvalContext {
 public:
  EvalContext();
  virtual ~EvalContext() = default;

  // Fixed for the statement.
  virtual Micros now() const = 0;
  virtual const TimeZone& time_zone() const = 0;
  // Throws 57014 if the statement should stop.
  virtual void CheckCanceled() const = 0;

  // Adds to the statement's counter of that key, which starts at 0. Returns what it was before.
  int64_t Advance(const void* key, int64_t amount);

 private:
  struct Counters;
  std::shared_ptr<Counters> counters_;
};

}  // namespace freshet
