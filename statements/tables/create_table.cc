#include <utility>

#include "session/engine.h"
#include "session/objects.h"
#include "session/session.h"
#include "statements/register.h"
#include "statements/remote_writes.h"
#include "statements/tables/table_draft.h"
#include "statements/tables/tables.h"

namespace freshet {
namespace {

void AddConstraints(const ast::CreateTable& statement, TableDraft& draft) {
  for (const ast::Constraint& constraint : statement.constraints) {
    draft.AddConstraint(constraint);
    if (constraint.kind != ast::Constraint::Kind::kPrimaryKey) continue;
    for (const ast::Identifier& name : constraint.columns) {
      ColumnNamed(draft.table(), name).not_null = true;
    }
  }
  draft.CheckExpressions();
}

void DefineByColumns(const ast::CreateTable& statement, const Object* before, TableDraft& draft) {
  for (const ast::ColumnDefinition& column : statement.columns) draft.AddDefinedColumn(column);
  if (before != nullptr) draft.KeepColumnsOf(*before);
  AddConstraints(statement, draft);
  if (before != nullptr) draft.AdoptRowsOf(*before);
}

void DefineLike(const ast::ObjectName& name, TableDraft& draft, StatementRun& run) {
  const ObjectPtr other =
      run.resolver().Get(ObjectKind::kTable, name, run.session().scope(), privilege::kAny);
  if (other->kind == ObjectKind::kStream) {
    throw SqlError(SqlState::kWrongObjectType, "cannot make a table like " + other->Label())
        .At(name.offset());
  }
  draft.CopyFrom(*other);
  draft.table().access.masks = run.resolver().AccessOf(*other).masks;
  draft.table().access.row_policy = run.resolver().AccessOf(*other).row_policy;
  if (!draft.table().cluster_by) draft.table().cluster_by = other->cluster_by;
}

void DefineAndFill(const ast::CreateTable& statement, TableDraft& draft, StatementRun& run) {
  for (const ast::ColumnDefinition& column : statement.columns) {
    if (column.computed) throw Unsupported("a virtual column in CREATE TABLE AS");
    if (column.type) ResolveColumnType(column.name, *column.type, run);
  }
  Object& table = draft.table();
  std::optional<OneWrite> fill;
  run.locks().BindAndTake([&](Binding& binding) {
    table.columns.clear();
    table.constraints.clear();
    const BoundQuery source = BindQuery(*statement.query, binding);
    const BoundQuery query = AddColumnsOfQuery(source, statement.columns, table, binding);
    if (statement.columns.empty())
      MarkQuotedColumns(run.ToStored(statement.text), binding.reads, table);
    AddConstraints(statement, draft);
    BoundWrite write = BindInsertFrom(std::make_shared<const Object>(table), {}, query, binding);
    write.source = source.plan;
    fill.emplace(std::move(write), binding, run);
    return std::vector<LockRequest>();
  });
  for (size_t i = 0; i < statement.columns.size(); ++i) {
    draft.SetDefault(table.columns[i], statement.columns[i]);
  }
  run.session().client().NoteWrite({}, {table.id}, run.transaction());
  fill->Execute(run);
}

Result CreateTable(const ast::CreateTable& statement, StatementRun& run) {
  if (statement.mode.or_alter && (statement.query || !statement.like.empty())) {
    throw Unsupported("CREATE OR ALTER TABLE with AS or LIKE");
  }
  Creation creation(statement, run);
  if (creation.is_needless()) return creation.result();
  TableDraft draft(creation.object(), run);
  if (statement.query) {
    DefineAndFill(statement, draft, run);
  } else if (!statement.like.empty()) {
    DefineLike(statement.like, draft, run);
  } else {
    DefineByColumns(statement, creation.altered(), draft);
  }
  return creation.Commit([&](CatalogEdit& edit) { draft.StoreSequences(edit); });
}

}  // namespace

void RegisterCreateTable(Engine& engine) {
  engine.handlers().Add<ast::CreateTable>({Effect::kDefines, CreateTable}, Access::kByResolver);
}

}  // namespace freshet
