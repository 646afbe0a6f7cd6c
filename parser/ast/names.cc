#include "parser/ast/names.h"

namespace freshet::ast {

std::string ObjectName::ToString() const {
  std::string text;
  for (const Identifier& part : parts) {
    if (&part != &parts.front()) text += '.';
    text += part.text;
  }
  return text;
}

}  // namespace freshet::ast
