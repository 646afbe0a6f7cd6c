#include "parser/ast/expressions.h"

namespace freshet::ast {

ExprPtr MakeExpr(Expr::Node node, size_t offset) {
  return std::make_shared<const Expr>(Expr{std::move(node), offset});
}

}  // namespace freshet::ast
