#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "types/clock.h"

namespace freshet {

// The rules that relate instants to wall times in some place. Immutable and cheap to copy.
class TimeZone {
 public:
  TimeZone() = default;  // UTC.

  // Takes a name from the tz database, an offset such as +02:00, or a POSIX zone such as GMT-2,
  // whose sign is the reverse. Throws 22023 for anything else.
  static TimeZone Named(std::string_view name);

  const std::string& name() const;

  // How far wall time is ahead of UTC at an instant.
  Micros OffsetAt(Micros instant) const;
  Micros ToWall(Micros instant) const { return instant + OffsetAt(instant); }
  // A wall time that a change of offset skips or repeats is read with the earlier offset.
  Micros ToInstant(Micros wall) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;  // Null for UTC.
};

}  // namespace freshet
