#include "planner/binder/queries.h"

namespace freshet {

BoundQuery BindQueryIn(const ast::Query& query, const QueryContext& context) {
  const NestingGuard guard(context.binding);
  const WithScope with(query.with, context);
  if (const auto* select = std::get_if<ast::Select>(&query.body)) {
    return BindSelect(*select, query, with.context());
  }
  try {
    const auto* values = std::get_if<ast::Values>(&query.body);
    const BoundQuery body =
        values != nullptr
            ? BindValues(*values, with.context())
            : BindSetOperation(std::get<ast::SetOperation>(query.body), with.context());
    return BindOrderAndLimit(body, query, with.context());
  } catch (SqlError& error) {
    error.At(query.offset);
    throw;
  }
}

}  // namespace freshet
