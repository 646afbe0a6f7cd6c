#pragma once

#include <optional>

#include "session/result.h"
#include "types/json_text.h"
#include "types/time_zone.h"

namespace freshet::snowflake {

// A type as the drivers know it.
struct ColumnType {
  explicit ColumnType(Type type);

  const char* name = "text";
  std::optional<int> precision;
  std::optional<int> scale;
  std::optional<int64_t> length;
  std::optional<int64_t> byte_length;
};

// The `rowtype` of a result.
Json DescribeColumns(const Fields& columns);

// Whether its values go as text, though Freshet holds them otherwise.
bool IsSentAsText(Type type);
// Requires: such a value, and not NULL.
void AppendAsText(const Vector& values, size_t row, const TimeZone& zone, std::string& out);

// Drivers take an offset from UTC with this added, so that it is never negative.
inline constexpr int kOffsetBiasMinutes = 1440;

}  // namespace freshet::snowflake
