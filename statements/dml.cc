#include "statements/dml.h"

#include "catalog/fed_tables.h"
#include "parser/ast/dml.h"
#include "session/engine.h"
#include "session/prepare.h"
#include "session/session.h"
#include "session/statement_run.h"
#include "statements/register.h"
#include "statements/remote_writes.h"
#include "storage/bytes.h"
#include "types/strings.h"

namespace freshet {
namespace {

// It has a count for each kind of clause that the statement has.
Result ResultOf(const BoundWrite& write, const WriteCounts& rows) {
  const auto has = [&](WriteClause::Action action) {
    return std::ranges::count(write.clauses, action, &WriteClause::action) > 0;
  };
  ChangedRows changed;
  if (has(WriteClause::Action::kInsert)) changed.inserted = rows.inserted;
  if (has(WriteClause::Action::kUpdate)) changed.updated = rows.updated;
  if (has(WriteClause::Action::kDelete)) changed.deleted = rows.deleted;
  if (write.verb == "UPDATE") changed.multi_joined = rows.multi_joined;
  return {{write.verb, changed}};
}

BoundStatement BindWriteStatement(const ast::Statement& statement, Binding& binding) {
  BoundWrite write = BindWrite(statement, binding);
  PlanPtr input = InputOf(write);
  return {.plan = std::move(input), .write = std::move(write)};
}

// What is sent to a warehouse has the values of one run, so no plan is kept.
Result WriteWithRemoteSource(const ast::Statement& statement, StatementRun& run) {
  const auto& as_written = run.parameters().as_written;
  std::optional<OneWrite> bound;
  run.locks().BindAndTake([&](Binding& binding) {
    bound.emplace(BindWrite(as_written ? as_written() : statement, binding), binding, run);
    return LocksFor(bound->write());
  });
  return ResultOf(bound->write(), bound->Execute(run));
}

Result WriteRows(const ast::Statement& statement, StatementRun& run) {
  if (run.session().client().RemoteWarehouse()) return WriteWithRemoteSource(statement, run);
  std::shared_ptr<const Prepared> prepared;
  run.locks().BindAndTake([&](Binding& binding) {
    prepared = Prepare(statement, BindWriteStatement, binding, run);
    return LocksFor(prepared->bound().write);
  });
  const BoundWrite& write = prepared->bound().write;
  return ResultOf(write, ExecuteWrite(write, run, prepared->PlanFor(run)));
}

std::optional<Fields> InferWriteParameters(const ast::Statement& statement, StatementRun& run) {
  Binding binding = run.NewBinding();
  BindWrite(statement, binding);
  return std::nullopt;
}

Result Truncate(const ast::Truncate& statement, StatementRun& run) {
  std::vector<ObjectId> tables;
  run.locks().BindAndTake([&](Binding& binding) {
    std::vector<LockRequest> locks;
    tables.clear();
    for (const ast::ObjectName& name : statement.tables) {
      if (statement.if_exists && !run.resolver().Find(ObjectKind::kTable, name, binding.scope)) {
        continue;
      }
      const ObjectPtr table =
          run.resolver().Get(ObjectKind::kTable, name, binding.scope, privilege::kAny);
      if (table->kind != ObjectKind::kTable) {
        throw SqlError(SqlState::kWrongObjectType, "cannot truncate " + table->Label())
            .At(name.offset());
      }
      run.resolver().RequireEmptying(*table, privilege::kTruncate);
      RefuseIfFed(*table, "truncate");
      RefuseIfForeign(*table, "truncate");
      tables.push_back(table->id);
      locks.insert(locks.end(), {SharedLock(*table), WriteLock(*table)});
      locks.push_back({table->id, LockRequest::Kind::kLoad, /*shared=*/false, table->name});
    }
    return locks;
  });
  for (const ObjectId table : tables) {
    run.transaction().DeleteAll(table);
    run.transaction().DeleteRecords(LoadMarkPrefix(table));
  }
  return Result::Done("TRUNCATE TABLE");
}

}  // namespace

std::string LoadMarkPrefix(ObjectId table) { return "loaded/" + KeyPart(table); }

std::vector<LockRequest> LocksFor(const BoundWrite& write) {
  std::vector<LockRequest> locks;
  for (const WriteClause& clause : write.clauses) {
    locks.push_back(SharedLock(*clause.table));
    if (write.verb != "INSERT" || write.overwrite) locks.push_back(WriteLock(*clause.table));
  }
  return locks;
}

WriteCounts ExecuteWrite(const BoundWrite& write, StatementRun& run, PlanPtr plan) {
  if (write.clauses.empty()) return {};
  const bool fails_on_duplicate = run.session().settings().IsParameterTrue(
      write.verb == "MERGE" ? "error_on_nondeterministic_merge"
                            : "error_on_nondeterministic_update");
  if (!plan) plan = run.execution().Optimize(InputOf(write));
  return RunWrite(write, plan, fails_on_duplicate ? OnDuplicate::kFail : OnDuplicate::kApplyOne,
                  run.execution(), run.transaction());
}

void RegisterDml(Engine& engine) {
  Handlers& handlers = engine.handlers();
  handlers.Add<ast::Insert>({Effect::kWrites, WriteRows, InferWriteParameters},
                            Access::kByResolver);
  handlers.Add<ast::MultiInsert>({Effect::kWrites, WriteRows, InferWriteParameters},
                                 Access::kByResolver);
  handlers.Add<ast::Update>({Effect::kWrites, WriteRows, InferWriteParameters},
                            Access::kByResolver);
  handlers.Add<ast::Delete>({Effect::kWrites, WriteRows, InferWriteParameters},
                            Access::kByResolver);
  handlers.Add<ast::Merge>({Effect::kWrites, WriteRows, InferWriteParameters}, Access::kByResolver);
  handlers.Add<ast::Truncate>({Effect::kWrites, Truncate}, Access::kByResolver);
}

}  // namespace freshet
