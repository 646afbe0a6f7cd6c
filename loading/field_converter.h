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

  // Whether 03/04/2030 would be read month first, for want of a format.
  bool guesses_date_order() const;

 private:
  Vector ParseByFormat(const Vector& texts) const;
  Vector DecodeBinaries(const Vector& texts) const;

  Field column_;
  TimeZone zone_;
  std::string format_text_;  // Empty unless the file format has one for the column's type.
  std::optional<DateTimeFormat> moment_format_;
};

// What the dates in one column of a file say of the order of their day and month.
class DateOrderEvidence {
 public:
  void Add(const Vector& texts);
  void Add(const DateOrderEvidence& other);

  // A date that reads either way, unless another can only be month first.
  std::optional<std::string> Doubt() const { return is_settled_ ? std::nullopt : ambiguous_; }

 private:
  std::optional<std::string> ambiguous_;
  bool is_settled_ = false;
};

}  // namespace freshet
