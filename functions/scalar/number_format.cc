#include "functions/scalar/number_format.h"

#include <algorithm>

#include "types/error.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

size_t CountDigits(Text text) { return std::ranges::count_if(text, IsDigit); }

std::string Overflowed(std::string picture) {
  std::ranges::replace_if(picture, IsDigit, '#');
  return picture;
}

}  // namespace

NumberFormat::NumberFormat(Text format, Dialect dialect) : dialect_(dialect) {
  TextScanner scanner(format);
  while (!scanner.AtEnd()) ScanElement(scanner);
  if (!has_digits() || scale() > kMaxPrecision) {
    throw SqlError(SqlState::kInvalidParameter,
                   Concat("invalid number format ", QuotedValue(format)));
  }
}

void NumberFormat::ScanElement(TextScanner& scanner) {
  std::string& literals = has_digits() ? suffix_ : prefix_;
  const char next = scanner.Peek();
  if (suffix_.empty() && (scanner.Take('9') || scanner.Take('0'))) {
    (has_point_ ? fraction_ : whole_) += next;
  } else if (!has_point_ && (scanner.Take(',') || scanner.TakeWord("G"))) {
    whole_ += ',';
  } else if (!has_point_ && (scanner.Take('.') || scanner.TakeWord("D"))) {
    has_point_ = true;
  } else if (!has_digits() && scanner.Take('$')) {
    has_dollar_ = true;
  } else if (scanner.TakeWord("FM")) {
    is_compact_ = true;
  } else if (scanner.TakeWord("S") || scanner.TakeWord("MI")) {
    shows_plus_ = next == 'S' || next == 's';
    is_sign_last_ = has_digits();
  } else if (scanner.Take('"')) {
    literals += scanner.TakeWhile([](char c) { return c != '"'; });
    scanner.Take('"');
  } else if (IsLetter(next) || IsDigit(next)) {
    throw Unsupported(Concat("the number format element at ", QuotedValue(scanner.rest())));
  } else {
    literals += scanner.TakeWhile([](char) { return true; }, 1);
  }
}

// Fills the places from the right. The result has no leading blanks.
std::string NumberFormat::FormatWhole(Text digits) const {
  const size_t first_zero = std::min(whole_.find('0'), whole_.size());
  std::string reversed;
  for (size_t place = whole_.size(); place-- > 0 && (!digits.empty() || place >= first_zero);) {
    if (whole_[place] == ',' || digits.empty()) {
      reversed += whole_[place] == ',' ? ',' : '0';
    } else {
      reversed += digits.back();
      digits.remove_suffix(1);
    }
  }
  return {reversed.rbegin(), reversed.rend()};
}

std::string NumberFormat::FormatFraction(Text digits) const {
  std::string text(digits);
  text.resize(fraction_.size(), '0');
  if (dialect_ == Dialect::kPostgres && !is_compact_) return text;
  while (text.ends_with('0') && fraction_[text.size() - 1] == '9') text.pop_back();
  if (!is_compact_) text.resize(fraction_.size(), ' ');
  return text;
}

std::string NumberFormat::Format(Decimal number) const {
  if (number.scale > scale()) number = {Rescale(number, scale()).value(), scale()};
  const std::string plain = DecimalToText({Magnitude(number.unscaled), number.scale});
  Text whole_digits = Text(plain).substr(0, plain.find('.'));
  const bool hides_zero = whole_.empty() || (dialect_ == Dialect::kPostgres && has_point_);
  if (whole_digits == "0" && hides_zero) whole_digits = "";

  const bool fits = whole_digits.size() <= CountDigits(whole_);
  const std::string whole = fits ? FormatWhole(whole_digits) : Overflowed(whole_);
  const std::string fraction = fits
                                   ? FormatFraction(Text(plain).substr(plain.size() - number.scale))
                                   : Overflowed(fraction_);
  Text sign = is_compact_ ? "" : " ";
  if (number.unscaled < 0 || shows_plus_) sign = number.unscaled < 0 ? "-" : "+";
  const std::string blanks(is_compact_ ? 0 : whole_.size() - whole.size(), ' ');
  return Concat(prefix_, blanks, is_sign_last_ ? "" : sign, has_dollar_ ? "$" : "", whole,
                has_point_ ? "." : "", fraction, is_sign_last_ ? sign : "", suffix_);
}

std::optional<std::string> NumberFormat::ToPlainText(Text text) const {
  TextScanner scanner(TrimBlanks(text));
  if (!scanner.TakeWord(TrimBlanks(prefix_))) return std::nullopt;
  scanner.SkipBlanks();
  bool is_negative = !is_sign_last_ && scanner.TakeSign();
  if (has_dollar_) scanner.Take('$');
  const bool has_groups = whole_.find(',') != std::string::npos;
  std::string whole(
      scanner.TakeWhile([&](char c) { return IsDigit(c) || (has_groups && c == ','); }));
  std::erase(whole, ',');
  const Text fraction = has_point_ && scanner.Take('.') ? scanner.TakeDigits() : "";
  if (is_sign_last_) is_negative = scanner.TakeSign();
  if (TrimBlanks(scanner.rest()) != TrimBlanks(suffix_) || whole.size() > CountDigits(whole_) ||
      fraction.size() > fraction_.size()) {
    return std::nullopt;
  }
  return Concat(is_negative ? "-" : "", whole, ".", fraction);
}

}  // namespace freshet
