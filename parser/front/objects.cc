// DROP, SHOW, DESCRIBE and COMMENT ON, which are the same for every kind of object.
#include "parser/ast/results.h"
#include "parser/ast/session.h"
#include "parser/front/front.h"
#include "parser/front/object_clauses.h"
#include "parser/front/object_kinds.h"
#include "parser/front/parse_whole.h"

namespace freshet {
namespace {

using ast::ObjectKind;
using Scope = ast::Show::Scope;

bool AtShowClause(const Cursor& cursor) {
  return cursor.AtEnd() || cursor.IsAny({"like", "starts with", "root only", "limit"});
}

void ReadScope(Cursor& cursor, ast::Show& show) {
  show.scope = Scope::kUnnamed;
  if (cursor.Accept("account")) {
    show.scope = Scope::kAccount;
    return;
  }
  if (cursor.Accept("database")) {
    show.scope = Scope::kDatabase;
  } else if (cursor.Accept("schema")) {
    show.scope = Scope::kSchema;
  } else if (cursor.AcceptAny({"table", "view"})) {
    show.scope = Scope::kTable;
  } else if (show.kind == ObjectKind::kParameter && cursor.IsAny({"user", "task"})) {
    show.scope = cursor.Next().Is("user") ? Scope::kUser : Scope::kTask;
  } else if (show.kind == ObjectKind::kParameter) {
    if (!cursor.Accept("session")) {
      throw Unsupported("SHOW PARAMETERS of this kind of object").At(cursor.offset());
    }
    show.scope = Scope::kDefault;
    return;
  }
  if (show.scope == Scope::kUnnamed || show.scope == Scope::kTask || !AtShowClause(cursor)) {
    show.scope_name = cursor.ReadObjectName();
  }
}

// Returns false, having read nothing, if no objects are named.
bool ReadShownKind(Cursor& cursor, ast::Show& show) {
  if (cursor.Accept("objects")) {
    show.with_views = true;
  } else if (cursor.Accept("indexes")) {
    show.lists_indexes = true;
  } else if (cursor.Accept("primary keys")) {
    show.keys = ast::Constraint::Kind::kPrimaryKey;
  } else if (cursor.Accept("imported keys")) {
    show.keys = ast::Constraint::Kind::kForeignKey;
  } else if (cursor.Accept("unique keys")) {
    show.keys = ast::Constraint::Kind::kUnique;
  } else if (cursor.Accept("iceberg tables")) {
    show.category = "iceberg";
  } else {
    if (cursor.IsAny(
            {"storage integrations", "notification integrations", "catalog integrations"})) {
      show.category = cursor.Peek().text;
    }
    const std::optional<ObjectKind> kind = TryReadPluralKind(cursor);
    if (!kind) return false;
    show.kind = *kind;
  }
  return true;
}

void ReadShowClause(Cursor& cursor, ast::Show& show) {
  if (cursor.Accept("like")) {
    show.like = cursor.ReadString();
  } else if (cursor.AcceptAny({"in", "for"})) {
    ReadScope(cursor, show);
  } else if (cursor.Accept("starts with")) {
    show.starts_with = cursor.ReadString();
  } else if (cursor.Accept("root only")) {
    show.root_only = true;
  } else if (cursor.Accept("limit")) {
    show.limit = cursor.ReadInteger();
    if (cursor.Accept("from")) show.from = cursor.ReadString();
  } else if (cursor.Accept("history")) {
    show.history = true;
  } else {
    throw cursor.SyntaxError();
  }
}

}  // namespace

NewStatement ReadDrop(Cursor& cursor) {
  if (cursor.Is("index")) return MakeNoEffect(cursor, "DROP INDEX", "Freshet has no indexes");
  if (NewStatement skipped = TrySkipDatabaseRole(cursor, "DROP")) return skipped;
  auto drop = std::make_shared<ast::Drop>();
  drop->kind = ReadKind(cursor);
  drop->if_exists = cursor.Accept("if exists");
  do {
    drop->names.push_back(ReadNameOf(drop->kind, cursor));
  } while (cursor.Accept(","));
  drop->cascades = cursor.Accept("cascade");
  if (!drop->cascades) cursor.Accept("restrict");
  return drop;
}

NewStatement ReadUndrop(Cursor& cursor) {
  auto undrop = std::make_shared<ast::Undrop>();
  undrop->kind = ReadKind(cursor);
  undrop->name = cursor.ReadObjectName();
  return undrop;
}

NewStatement ReadShow(Cursor& cursor) {
  if (cursor.IsAny({"transactions", "locks"})) {
    auto transactions = std::make_shared<ast::ShowTransactions>();
    transactions->lists_locks = cursor.Next().Is("locks");
    transactions->of_all_users = cursor.Accept("in account");
    return transactions;
  }
  if (cursor.IsAny({"grants", "future grants"})) return ReadShowGrants(cursor);
  auto show = std::make_shared<ast::Show>();
  show->terse = cursor.Accept("terse");
  if (!ReadShownKind(cursor, *show)) return ReadShowSetting(cursor);
  while (!cursor.AtEnd()) ReadShowClause(cursor, *show);
  return show;
}

NewStatement ReadDescribe(Cursor& cursor) {
  if (cursor.Is("result") && cursor.Peek(1).kind != TokenKind::kEnd) {
    auto result = std::make_shared<ast::DescribeResult>();
    cursor.Next();
    result->query_id = ReadStoredExpr(cursor.ReadRest()).expr;
    return result;
  }
  auto describe = std::make_shared<ast::Describe>();
  describe->kind = TryReadKind(cursor).value_or(ObjectKind::kTable);
  describe->name = ReadNameOf(describe->kind, cursor);
  cursor.Accept("type = columns");
  return describe;
}

NewStatement ReadCommentOn(Cursor& cursor) {
  auto comment = std::make_shared<ast::CommentOn>();
  comment->if_exists = cursor.Accept("if exists");
  cursor.Expect("on");
  comment->kind = cursor.Accept("column") ? ObjectKind::kColumn : ReadKind(cursor);
  comment->name = ReadNameOf(comment->kind, cursor);
  if (comment->kind == ObjectKind::kColumn && comment->name.parts.size() < 2) {
    throw cursor.SyntaxError().Hint("Write the column as table.column.");
  }
  cursor.Expect("is");
  if (!cursor.Accept("null")) comment->comment = cursor.ReadString();
  return comment;
}

}  // namespace freshet
