#include "parser/ast/statement.h"

#include "absl/strings/numbers.h"
#include "types/strings.h"

namespace freshet::ast {
namespace {

SqlError InvalidValue(const Option& option, std::string_view expected) {
  return SqlError(SqlState::kInvalidParameter, Concat("option ", ToUpper(option.name), " takes ",
                                                      expected, ", not ", option.value.source))
      .At(option.value.offset);
}

}  // namespace

bool Option::AsBoolean() const {
  if (EqualsIgnoreCase(value.text, "true")) return true;
  if (EqualsIgnoreCase(value.text, "false")) return false;
  throw InvalidValue(*this, "TRUE or FALSE");
}

int64_t Option::AsInteger() const {
  int64_t number = 0;
  if (!absl::SimpleAtoi(value.text, &number)) throw InvalidValue(*this, "an integer");
  return number;
}

const std::string& Option::AsText() const {
  if (value.kind == OptionValue::Kind::kList || value.kind == OptionValue::Kind::kOptions) {
    throw InvalidValue(*this, "a single value");
  }
  return value.text;
}

const Option* FindOption(const Options& options, std::string_view name) {
  for (auto option = options.rbegin(); option != options.rend(); ++option) {
    if (option->name == name) return &*option;
  }
  return nullptr;
}

}  // namespace freshet::ast
