// The binding of each kind of query. A result has exactly its visible columns, under new ids. It
// may still read columns of the queries around it; whoever joins it to them resolves that.
#pragma once

#include <list>
#include <vector>

#include "planner/binder/query_context.h"
#include "planner/binder/scope.h"

namespace freshet {

// bind_query.cc
BoundQuery BindQueryIn(const ast::Query& query, const QueryContext& context);

// bind_select.cc. `query` gives the ORDER BY and LIMIT.
BoundQuery BindSelect(const ast::Select& select, const ast::Query& query,
                      const QueryContext& context);
// Applies the query's ORDER BY and LIMIT to its bound body.
BoundQuery BindOrderAndLimit(const BoundQuery& body, const ast::Query& query,
                             const QueryContext& context);

// bind_values.cc
BoundQuery BindValues(const ast::Values& values, const QueryContext& context);
// The rows of an INSERT, in which DEFAULT stands for the column's default. A column has its
// target's type, or one that casts to it as each of its values would.
BoundQuery BindInsertedValues(const ast::Values& values, const Object& table,
                              const std::vector<size_t>& targets, const QueryContext& context);

// bind_set_operation.cc
BoundQuery BindSetOperation(const ast::SetOperation& operation, const QueryContext& context);
// Its column types are the common types of the operands'.
BoundQuery MakeUnionAll(const std::vector<BoundQuery>& operands, ColumnPool& pool);
PlanPtr CastColumns(const PlanPtr& plan, const std::vector<Type>& types, ColumnPool& pool);
PlanPtr MakeDistinct(const PlanPtr& plan, ColumnPool& pool);

// bind_with.cc. The tables of a WITH clause, and the context in which they are visible.
class WithScope {
 public:
  WithScope(const ast::With& with, const QueryContext& outside);
  WithScope(const WithScope&) = delete;
  WithScope& operator=(const WithScope&) = delete;

  const QueryContext& context() const { return context_; }

 private:
  std::list<CommonTable> tables_;
  QueryContext context_;
};

}  // namespace freshet
