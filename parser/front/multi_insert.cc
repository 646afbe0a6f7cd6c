// INSERT ALL and INSERT FIRST.
#include "parser/ast/dml.h"
#include "parser/front/front.h"
#include "parser/grammar/grammar.h"
#include "parser/lowering/lowering.h"

namespace freshet {
namespace {

// INTO table [(columns)] [VALUES (values)], once or more.
std::vector<ast::MultiInsert::Into> ReadTargets(Cursor& cursor) {
  std::vector<ast::MultiInsert::Into> targets;
  cursor.Expect("into");
  do {
    ast::MultiInsert::Into& into = targets.emplace_back();
    into.table = cursor.ReadObjectName();
    if (cursor.Is("(") && !IsQuery(Cursor(cursor).ReadGroup())) {
      Cursor list = cursor.ReadGroup();
      into.columns = list.ReadObjectNames();
      list.ExpectEnd();
    }
    if (const Cursor start = cursor; cursor.Accept("values")) {
      cursor.ReadGroup();
      into.values = std::get<ast::Values>(ReadQuery(start.Until(cursor))->body).rows.front();
    }
  } while (cursor.Accept("into"));
  return targets;
}

}  // namespace

NewStatement ReadMultiInsert(Cursor& cursor) {
  auto insert = std::make_shared<ast::MultiInsert>();
  insert->overwrite = cursor.Accept("overwrite");
  insert->first_only = cursor.Next().Is("first");
  if (!insert->first_only && cursor.Is("into")) {
    insert->branches.push_back({.targets = ReadTargets(cursor)});
  } else {
    cursor.Expect("when");
    do {
      ast::ExprPtr condition = ReadExpression(cursor.ReadUntil({"then into"}));
      cursor.Expect("then");
      insert->branches.push_back({std::move(condition), ReadTargets(cursor)});
    } while (cursor.Accept("when"));
    if (cursor.Accept("else")) insert->otherwise = ReadTargets(cursor);
  }
  insert->source = ReadQuery(cursor.ReadRest());
  return insert;
}

}  // namespace freshet
