#include "session/statements/query.h"

#include <utility>

#include "executor/result_cursor.h"
#include "session/engine.h"
#include "session/statement_run.h"
#include "session/statements/register.h"

namespace freshet {
namespace {

Generator<Batch> Stream(std::unique_ptr<ResultCursor> cursor) {
  while (std::optional<Batch> batch = cursor->Next()) co_yield std::move(*batch);
}

Generator<Batch> Start(const PlanPtr& plan, StatementRun& run) {
  Execution& execution = run.execution();
  return Stream(
      std::make_unique<ResultCursor>(execution.Open(execution.Optimize(plan)), execution));
}

BoundQuery Bind(const ast::QueryStatement& statement, StatementRun& run) {
  Binding binding = run.NewBinding();
  return BindQuery(*statement.query, binding);
}

}  // namespace

Fields FieldsOf(const BoundQuery& query) {
  Fields fields;
  for (size_t i = 0; i < query.names.size(); ++i) {
    fields.push_back({query.names[i], query.plan->columns[i].type});
  }
  return fields;
}

std::vector<Row> FetchRows(const PlanPtr& plan, StatementRun& run) {
  std::vector<Row> rows;
  Generator<Batch> batches = Start(plan, run);
  while (const std::optional<Batch> batch = batches.Next()) {
    for (size_t row = 0; row < batch->size; ++row) rows.push_back(batch->GetRow(row));
  }
  return rows;
}

void RegisterQueries(Engine& engine) {
  engine.handlers().Add<ast::QueryStatement>({
      .run =
          [](const ast::QueryStatement& statement, StatementRun& run) {
            const BoundQuery query = Bind(statement, run);
            return Result{"", FieldsOf(query), Start(query.plan, run)};
          },
      .describe = [](const ast::QueryStatement& statement,
                     StatementRun& run) { return FieldsOf(Bind(statement, run)); },
  });
}

}  // namespace freshet
