#include <algorithm>

#include "parser/grammar/tree_reader.h"

namespace freshet {
namespace {

// A clause without a condition takes every row of its kind, so it must be the last of them.
void CheckClausesAreReachable(const std::vector<ast::MergeClause>& clauses) {
  std::vector<ast::MergeClause::When> closed;
  for (const ast::MergeClause& clause : clauses) {
    if (std::ranges::find(closed, clause.when) != closed.end()) {
      throw SqlError(SqlState::kSyntaxError,
                     "unreachable WHEN clause after one of its kind without a condition");
    }
    if (clause.condition == nullptr) closed.push_back(clause.when);
  }
}

}  // namespace

std::shared_ptr<ast::Statement> TreeReader::Statement(const Node& node) {
  if (node.kind == "SelectStmt") {
    auto statement = std::make_shared<ast::QueryStatement>();
    statement->query = Query(node);
    return statement;
  }
  const auto start = [&]<typename Dml>(std::shared_ptr<Dml> dml) {
    dml->with = With(node["withClause"]);
    dml->target = Target(node["relation"]);
    return dml;
  };
  if (node.kind == "InsertStmt") {
    auto insert = start(std::make_shared<ast::Insert>());
    insert->overwrite = text_.overwrite;
    insert->columns = Columns(node["cols"]);
    if (node["selectStmt"]) insert->source = Query(node["selectStmt"]);
    return insert;
  }
  if (node.kind == "UpdateStmt") {
    auto update = start(std::make_shared<ast::Update>());
    update->assignments = Assignments(node["targetList"]);
    update->from = FromItems(node["fromClause"]);
    update->where = Expression(node["whereClause"]);
    return update;
  }
  if (node.kind == "DeleteStmt") {
    auto deletion = start(std::make_shared<ast::Delete>());
    deletion->from = FromItems(node["usingClause"]);
    deletion->where = Expression(node["whereClause"]);
    return deletion;
  }
  if (node.kind != "MergeStmt") throw Misplaced(node);
  auto merge = start(std::make_shared<ast::Merge>());
  merge->source = std::make_shared<const ast::FromItem>(FromItem(node["sourceRelation"]));
  merge->condition = Expression(node["joinCondition"]);
  for (const Node& clause : node["mergeWhenClauses"].children) {
    merge->clauses.push_back(MergeClause(clause));
  }
  CheckClausesAreReachable(merge->clauses);
  return merge;
}

ast::Target TreeReader::Target(const Node& relation) const {
  ast::Target target{Name(relation["relname"])};
  if (relation["alias"]) target.alias = Identifier(relation["alias"]["aliasname"]);
  return target;
}

std::vector<ast::ObjectName> TreeReader::Columns(const Node& targets) const {
  std::vector<ast::ObjectName> columns;
  for (const Node& target : targets.children) columns.push_back(Name(target["name"]));
  return columns;
}

std::vector<ast::Assignment> TreeReader::Assignments(const Node& targets) {
  std::vector<ast::Assignment> assignments;
  for (const Node& target : targets.children) {
    const Node* value = &target["val"];
    if (value->kind == "MultiAssignRef") {
      const std::vector<Node>& fields = (*value)["source"]["args"].children;
      if ((*value)["source"].kind != "RowExpr" ||
          std::ssize(fields) != (*value)["ncolumns"].number) {
        throw Unsupported("assigning several columns from anything but as many values")
            .At(Offset(target));
      }
      value = &fields[(*value)["colno"].number - 1];
    }
    assignments.push_back({Name(target["name"]), Expression(*value)});
  }
  return assignments;
}

ast::MergeClause TreeReader::MergeClause(const Node& node) {
  using When = ast::MergeClause::When;
  using Action = ast::MergeClause::Action;
  ast::MergeClause clause{.when = node["matched"] ? When::kMatched : When::kNotMatched};

  // NOT MATCHED BY SOURCE AND c arrives as MATCHED AND "$by_source" OR c.
  const Node& condition = node["condition"];
  const std::vector<Node>& terms = condition["args"].children;
  if (IsMarker(condition, "$by_source")) {
    clause.when = When::kNotMatchedBySource;
  } else if (condition.kind == "BoolExpr" && IsMarker(terms.front(), "$by_source")) {
    clause.when = When::kNotMatchedBySource;
    ast::Logical any{ast::Logical::Kind::kOr};
    for (size_t i = 1; i < terms.size(); ++i) any.operands.push_back(Expression(terms[i]));
    clause.condition = ast::MakeExpr(std::move(any), Offset(condition));
  } else {
    clause.condition = Expression(condition);
  }

  const std::string& command = node["commandType"].text;
  if (command == "CMD_DELETE") clause.action = Action::kDelete;
  if (command == "CMD_UPDATE") {
    clause.action = Action::kUpdate;
    clause.all_by_name = node["targetList"].children.front()["name"].text == "$by_name";
    if (clause.all_by_name) return clause;
    for (ast::Assignment& assignment : Assignments(node["targetList"])) {
      clause.columns.push_back(std::move(assignment.column));
      clause.values.push_back(std::move(assignment.value));
    }
  }
  if (command == "CMD_INSERT") {
    clause.action = Action::kInsert;
    clause.all_by_name = node["values"] && IsMarker(node["values"].children.front(), "$by_name");
    if (clause.all_by_name) return clause;
    clause.columns = Columns(node["targetList"]);
    clause.values = Expressions(node["values"]);
  }
  return clause;
}

}  // namespace freshet
