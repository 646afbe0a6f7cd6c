// CREATE TABLE.
#include "parser/front/columns.h"
#include "parser/front/front.h"
#include "parser/front/object_clauses.h"
#include "parser/grammar/grammar.h"
#include "types/strings.h"

namespace freshet {
namespace {

void ReadTableElements(Cursor list, ast::CreateTable& table) {
  if (list.Accept("like")) {
    table.like = list.ReadObjectName();
    return list.ExpectEnd();
  }
  if (list.AtEnd()) throw list.SyntaxError();
  for (const Cursor& item : list.Items()) {
    if (AtConstraint(item)) {
      table.constraints.push_back(ReadConstraint(item));
    } else {
      table.columns.push_back(ReadColumn(item, table.constraints));
    }
  }
}

void CheckColumnsHaveTypes(const ast::CreateTable& table) {
  for (const ast::ColumnDefinition& column : table.columns) {
    if (column.type || column.computed) continue;
    throw SqlError(SqlState::kSyntaxError,
                   Concat("column ", Quoted(column.name.text), " needs a type"))
        .At(column.name.offset);
  }
}

}  // namespace

NewStatement ReadCreateTable(Cursor& cursor, ast::Create head) {
  auto table = Extend<ast::CreateTable>(std::move(head));
  ReadObjectOptions(cursor, table->kind, table->options);
  if (cursor.Accept("like")) {
    table->like = cursor.ReadObjectName();
  } else if (cursor.Is("(")) {
    ReadTableElements(cursor.ReadGroup(), *table);
    AddMasksOf(table->columns, table->options);
  }
  ReadObjectOptions(cursor, table->kind, table->options);
  if (table->columns.empty() && table->like.empty() && cursor.Accept("using template")) {
    return ReadTableTemplate(cursor, *table);
  }
  if (!cursor.Accept("on commit preserve rows") && cursor.Is("on commit")) {
    throw Unsupported("ON COMMIT other than PRESERVE ROWS").At(cursor.offset());
  }
  if (!table->like.empty()) return table;
  if (cursor.Accept("as")) {
    table->query = ReadQuery(cursor.ReadRest());
    return table;
  }
  if (table->columns.empty() && table->mode.iceberg) return Extend<ast::CreateForeignTable>(*table);
  if (table->columns.empty()) throw cursor.SyntaxError();
  CheckColumnsHaveTypes(*table);
  return table;
}

}  // namespace freshet
