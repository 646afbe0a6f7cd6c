// The forms of ALTER TABLE that change columns and constraints. None of them rewrites a row.
#include <algorithm>
#include <variant>

#include "session/engine.h"
#include "session/object_guards.h"
#include "session/objects.h"
#include "statements/register.h"
#include "statements/tables/table_draft.h"
#include "statements/tables/tables.h"
#include "types/strings.h"

namespace freshet {
namespace {

// Applies one action to a draft.
class Alteration {
 public:
  Alteration(TableDraft& draft, StatementRun& run)
      : draft_(draft), table_(draft.table()), run_(run) {}

  void operator()(const ast::AddColumn& add) const {
    if (add.if_not_exists && table_.FindColumn(add.column.name)) {
      return Skip("column", add.column.name, "already exists");
    }
    draft_.AddDefinedColumn(add.column);
  }

  void operator()(const ast::DropColumn& drop) const {
    if (drop.if_exists && !table_.FindColumn(drop.column)) {
      return Skip("column", drop.column, "does not exist");
    }
    const StoredColumnId id = ColumnNamed(table_, drop.column).stored.id;
    std::erase_if(table_.columns, [id](const Column& column) { return column.stored.id == id; });
    std::erase_if(table_.constraints,
                  [id](const Constraint& key) { return std::ranges::count(key.columns, id) > 0; });
  }

  void operator()(const ast::RenameColumn& rename) const {
    Column& column = ColumnNamed(table_, rename.column);
    CheckColumnNameIsFree(rename.new_name.text, table_);
    column.name = rename.new_name.text;
    column.is_quoted = rename.new_name.quoted;
  }

  void operator()(const ast::SetColumnNotNull& set) const {
    ColumnNamed(table_, set.column).not_null = set.not_null;
  }

  void operator()(const ast::SetColumnType& set) const {
    Column& column = ColumnNamed(table_, set.column);
    column.stored.type = ColumnTypeIn(table_, ResolveColumnType(set.column, set.type, run_));
    column.structure = set.type.structure;
  }

  void operator()(const ast::SetColumnDefault& set) const {
    Column& column = ColumnNamed(table_, set.column);
    if (set.value) return draft_.SetDefault(column, *set.value);
    column.default_value = {};
    column.identity_sequence = 0;
  }

  void operator()(const ast::SetColumnComment& set) const {
    ColumnNamed(table_, set.column).comment = set.comment;
  }

  void operator()(const ast::AddConstraint& add) const { draft_.AddConstraint(add.constraint); }

  void operator()(const ast::DropConstraint& drop) const {
    const auto is_dropped = [&](const Constraint& each) { return Matches(drop, each); };
    if (std::erase_if(table_.constraints, is_dropped) > 0) return;
    if (drop.if_exists && drop.name) return Skip("constraint", *drop.name, "does not exist");
    throw SqlError(SqlState::kUndefinedObject,
                   Concat(table_.Label(), " has no ",
                          drop.name ? "constraint " + Quoted(drop.name->text) : "such constraint"));
  }

 private:
  bool Matches(const ast::DropConstraint& drop, const Constraint& constraint) const {
    if (drop.name) {
      return constraint.name == drop.name->text || constraint.name == OtherSpelling(*drop.name);
    }
    std::vector<StoredColumnId> ids;
    for (const ast::Identifier& name : drop.columns) {
      ids.push_back(ColumnNamed(table_, name).stored.id);
    }
    return constraint.kind == drop.kind && (ids.empty() || ids == constraint.columns);
  }

  void Skip(const char* kind, const ast::Identifier& name, const char* reason) const {
    run_.Notify(Severity::kNotice, Concat(kind, " ", Quoted(name.text), " ", reason, ", skipping"));
  }

  TableDraft& draft_;
  Object& table_;
  StatementRun& run_;
};

// Its query decides all else about its columns.
Result CommentOnDynamicTable(const ast::AlterTable& statement, StatementRun& run) {
  const auto set_comments = [&](Object& table) {
    for (const ast::AlterTable::Action& action : statement.actions) {
      const auto* set = std::get_if<ast::SetColumnComment>(&action);
      if (set == nullptr) {
        throw SqlError(SqlState::kWrongObjectType, Concat("only the comments of the columns of ",
                                                          table.Label(), " can be altered"));
      }
      ColumnNamed(table, set->column).comment = set->comment;
    }
  };
  const ObjectPtr table =
      LockObject(ObjectKind::kDynamicTable, statement.name, statement.if_exists, run);
  if (table) AlterObject(table->id, set_comments, run, Alters::kState);
  return Result::Done("ALTER DYNAMIC TABLE");
}

Result AlterTable(const ast::AlterTable& statement, StatementRun& run) {
  const ObjectPtr named = run.resolver().Find(ObjectKind::kTable, statement.name, DdlScope(run));
  if (named && named->kind == ObjectKind::kDynamicTable)
    return CommentOnDynamicTable(statement, run);
  const ObjectPtr before = LockObject(ObjectKind::kTable, statement.name, statement.if_exists, run);
  if (!before) return Result::Done("ALTER TABLE");
  const auto is_comment = [](const ast::AlterTable::Action& action) {
    return std::holds_alternative<ast::SetColumnComment>(action);
  };
  if (!std::ranges::all_of(statement.actions, is_comment)) {
    RefuseIfForeign(*before, "change the columns of");
  }
  Object table = *before;
  TableDraft draft(table, run);
  for (const ast::AlterTable::Action& action : statement.actions) {
    std::visit(Alteration(draft, run), action);
  }
  draft.CheckExpressions();
  draft.AdoptRowsOf(*before);
  EditCatalog(run, [&](CatalogEdit& edit) {
    StoreObject(table, before.get(), edit, run);
    draft.StoreSequences(edit);
    for (const ast::AlterTable::Action& action : statement.actions) {
      const auto* add = std::get_if<ast::AddColumn>(&action);
      if (add == nullptr) continue;
      for (const ast::PolicyChange& mask : PoliciesIn(add->column.masks))
        ChangePolicy(mask, table.id, edit, run);
    }
  });
  return Result::Done("ALTER TABLE");
}

}  // namespace

void RegisterAlterTable(Engine& engine) {
  engine.handlers().Add<ast::AlterTable>({Effect::kDefines, AlterTable}, Access::kByResolver);
}

}  // namespace freshet
