#pragma once

#include <optional>
#include <string>

#include "types/decimal.h"
#include "types/text_scanner.h"

namespace freshet {

// A format such as 'FM$9,990.00', with these elements:
//   9 0    a digit; a 9 is blank where it would be a leading zero, or in Snowflake a trailing one
//   , G    a group separator        . D    the decimal point        $    a dollar sign
//   S MI   the sign, first or last; MI is blank for plus. Without them it precedes the digits
//   FM     first: no blanks         "text" and punctuation, before or after the number
class NumberFormat {
 public:
  // Throws 0A000 for any other element.
  NumberFormat(Text format, Dialect dialect);

  int scale() const { return static_cast<int>(fraction_.size()); }

  // A number with too many digits shows # for each.
  std::string Format(Decimal number) const;
  // The plain digits of a text in this format, if it is in it.
  std::optional<std::string> ToPlainText(Text text) const;

 private:
  void ScanElement(TextScanner& scanner);
  bool has_digits() const { return !whole_.empty() || has_point_; }
  std::string FormatWhole(Text digits) const;
  std::string FormatFraction(Text digits) const;

  Dialect dialect_;
  bool is_compact_ = false;
  bool has_dollar_ = false;
  bool has_point_ = false;
  bool shows_plus_ = false;
  bool is_sign_last_ = false;
  std::string prefix_;
  std::string whole_;     // Of 9, 0 and commas.
  std::string fraction_;  // Of 9 and 0.
  std::string suffix_;
};

}  // namespace freshet
