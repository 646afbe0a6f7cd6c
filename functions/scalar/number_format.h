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
//   X      a hexadecimal digit      B    first: a whole part of zero is blank
//   TM TM9 AUTO  all the digits that the number has
//   FM     first: no blanks         "text" and punctuation, before or after the number
class NumberFormat {
 public:
  // Throws 0A000 for any other element.
  NumberFormat(Text format, Dialect dialect);

  // Nothing if the format takes any scale.
  std::optional<int> scale() const;

  // A number with too many digits shows # for each.
  std::string Format(Decimal number) const;
  // The plain digits of a text in this format, if it is in it.
  std::optional<std::string> ToPlainText(Text text) const;

 private:
  void ScanElement(TextScanner& scanner);
  bool has_digits() const { return !whole_.empty() || has_point_ || is_minimal_; }
  std::string WholeDigits(Decimal number) const;
  std::string FormatWhole(Text digits) const;
  std::string FormatFraction(Text digits) const;

  Dialect dialect_;
  bool is_compact_ = false;
  bool is_minimal_ = false;
  bool blanks_zero_ = false;
  char hex_ten_ = 0;  // 'a' or 'A' if the digits are hexadecimal.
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
