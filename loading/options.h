// Reading and keeping the options of stages, file formats and COPY.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

namespace freshet {

// A string with \\, \t, \n, \r, \", \042, \x22 and \u0022 decoded, whatever
// standard_conforming_strings says. Any other backslash stays, so that '\N' and '.*\.csv' mean what
// they seem to.
std::string DecodedText(const ast::Option& option);
// The same of each string in a list. One string needs no parentheses.
std::vector<std::string> DecodedList(const ast::Option& option);
// The options inside the parentheses of `NAME = (...)`.
const ast::Options& NestedOptions(const ast::Option& option);

// The name that an option holds, quoted or not. `kind` is for the error: "a file format".
ast::ObjectName NameIn(const ast::Option& option, std::string_view kind);
bool FlagIn(const ast::Options& options, std::string_view name, bool by_default = false);
// The value in upper case. Throws InvalidValue() unless it is one of the choices.
std::string ChoiceIn(const ast::Option& option, const std::vector<std::string>& choices);
// The same, as the enumerator with that choice's position.
template <typename Enum>
Enum EnumIn(const ast::Option& option, std::span<const char* const> choices) {
  const std::string choice = ChoiceIn(option, {choices.begin(), choices.end()});
  return static_cast<Enum>(std::ranges::find(choices, choice) - choices.begin());
}
// Throws UnknownOption() for any other.
void AllowOnly(const ast::Options& options, std::initializer_list<std::string_view> names,
               std::string_view owner);

// 22023: "option NAME takes <expected>, not <value>".
SqlError InvalidValue(const ast::Option& option, std::string_view expected);
// 42601: "<owner> has no option NAME".
SqlError UnknownOption(const ast::Option& option, std::string_view owner);
// 0A000, naming the option and its value.
SqlError UnsupportedValue(const ast::Option& option);

// The details of a stage, file format, integration, external table or volume. They are options as
// written, since COPY takes the same ones, and the two lists are merged before they are read.
struct OptionDetails {
  TextByName sql;       // Each value, as SQL that reads the same in any session.
  ast::Options parsed;  // Their positions point into no statement.

  void Complete();

  static bool Describes(ObjectKind kind) {
    return kind == ObjectKind::kStage || kind == ObjectKind::kFileFormat ||
           kind == ObjectKind::kIntegration || kind == ObjectKind::kExternalTable ||
           kind == ObjectKind::kExternalVolume;
  }
  static void Tags(const auto& tag) { tag("sql", &OptionDetails::sql); }
};

// As SQL that reads the same in any session.
std::string ToSql(const ast::OptionValue& value);
void KeepOption(const ast::Option& option, Object& object);
// The `unset_option` hook of such an object.
void ForgetOption(const std::string& name, Object& object);
const ast::Options& KeptOptions(const Object& object);
// Requires: if it has the option, that is a word or a string.
std::optional<std::string> KeptText(const Object& object, std::string_view name);
bool HasKept(const Object& object, std::string_view name);
// The `ddl` hook of such an object. It leaves out CREDENTIALS.
std::string DdlOfOptions(const Object& object, const std::string& name, const Catalog& catalog);

}  // namespace freshet
