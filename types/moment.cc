#include "types/moment.h"

#include "types/time_zone.h"

namespace freshet {

Moment Moment::Load(TypeId type, Int128 stored, const TimeZone& zone) {
  const auto narrow = static_cast<int64_t>(stored);
  if (type == TypeId::kTimestampLtz) return At(narrow, zone);
  if (type == TypeId::kTimestampTz) {
    const Micros offset = narrow * kMinute;
    return {type, HighHalf(stored) + offset, offset};
  }
  return {type, type == TypeId::kDate ? narrow * kDay : narrow};
}

Moment Moment::At(Micros instant, const TimeZone& zone) {
  const Micros offset = zone.OffsetAt(instant);
  return {TypeId::kTimestampLtz, instant + offset, offset};
}

std::optional<Moment> Moment::SinceEpoch(Int128 micros) {
  if (!IsInCalendar(micros)) return std::nullopt;
  return Moment{TypeId::kTimestampTz, static_cast<Micros>(micros)};
}

std::optional<Moment> Moment::SinceEpochInAnyUnit(Int128 count) {
  constexpr Int128 kSecondsLimit = Int128{1000} * 365 * (kDay / kSecond);
  const Int128 size = count < 0 ? -count : count;
  if (size < kSecondsLimit) return SinceEpoch(count * kSecond);
  if (size < kSecondsLimit * 1000) return SinceEpoch(count * kMillisecond);
  if (size < kSecondsLimit * 1'000'000) return SinceEpoch(count);
  return SinceEpoch(count / 1000);
}

Int128 Moment::Store(TypeId target, const TimeZone& zone) const {
  if (target == TypeId::kDate) return days();
  if (target == TypeId::kTime) return time_of_day();
  if (target == TypeId::kTimestampNtz) return wall;
  const Moment zoned = IsZoned(type) ? *this : At(zone.ToInstant(wall), zone);
  if (target == TypeId::kTimestampLtz) return zoned.instant();
  return MakeInt128(zoned.instant(), zoned.offset / kMinute);
}

Moment Moment::WithWall(Micros new_wall) const {
  if (type == TypeId::kTimestampLtz) return {TypeId::kTimestampNtz, new_wall};
  return {type, new_wall, offset};
}

}  // namespace freshet
