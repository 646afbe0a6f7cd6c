#pragma once

#include <optional>
#include <string>

#include "loading/formats/file_format.h"
#include "types/datetime_format.h"
#include "types/time_zone.h"
#include "types/vector.h"

namespace freshet {

// Turns CSV fields into the values of one column. Safe to call from any thread.
class FieldConverter {
 public:
  FieldConverter(Field column, const FileFormat& format, TimeZone zone);

  // Gives NULL for a text that does not fit, and lowers `first_bad` to the first such row.
  Vector Convert(const Vector& texts, size_t& first_bad) const;
  // Says why a text does not fit.
  SqlError ErrorOf(Text text) const;

  // Whether the column has dates, and no format for them.
  bool guesses_date_format() const;

 private:
  Vector ParseByFormat(const Vector& texts) const;
  Vector DecodeBinaries(const Vector& texts) const;

  Field column_;
  TimeZone zone_;
  std::string format_text_;  // Empty unless the file format has one for the column's type.
  std::optional<DateTimeFormat> moment_format_;
};

// Signs that the dates in one column of a file, read without a format, were not read as meant.
class DateEvidence {
 public:
  void Add(const Vector& texts);
  void Add(const DateEvidence& other);

  // A warning, if there is cause for one.
  std::optional<std::string> Doubt() const;

 private:
  std::optional<std::string> ambiguous_;  // Such as 03/04/2030.
  bool is_settled_ = false;               // Another date can only be month first.
  std::optional<std::string> number_;     // Such as 20300304, or a spreadsheet's 47546.
};

}  // namespace freshet
