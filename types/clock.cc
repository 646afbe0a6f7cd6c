#include "types/clock.h"

#include "absl/time/clock.h"

namespace freshet {

Micros Clock::Now() const {
  if (!is_manual_) AdvanceTo(absl::ToUnixMicros(absl::Now()));
  return latest_.load();
}

void Clock::AdvanceTo(Micros time) const {
  Micros seen = latest_.load();
  while (seen < time && !latest_.compare_exchange_weak(seen, time)) {
  }
}

}  // namespace freshet
