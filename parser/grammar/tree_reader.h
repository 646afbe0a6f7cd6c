#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parser/ast/dml.h"
#include "parser/grammar/postgres_tree.h"
#include "parser/lowering/lowered_text.h"

namespace freshet {

// Builds our tree from PostgreSQL's tree of a lowered text. It puts the contents of the side
// tables back in their places, and removes every marker.
class TreeReader {
 public:
  TreeReader(LoweredText& text, int depth_limit) : text_(text), depth_left_(depth_limit) {}

  std::shared_ptr<ast::Statement> Statement(const PostgresNode& node);
  // Gives null for an absent node.
  ast::ExprPtr Expression(const PostgresNode& node);

 private:
  using Node = PostgresNode;

  // Counts one level of nesting for as long as it lives.
  class Descent {
   public:
    Descent(TreeReader& reader, size_t offset);
    ~Descent() { ++reader_.depth_left_; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;

   private:
    TreeReader& reader_;
  };

  // tree_reader.cc
  size_t Offset(const Node& node) const;
  SqlError Misplaced(const Node& node) const;
  // The index in a side table that a word such as "n12" stands for, if it has that letter.
  static std::optional<size_t> Index(char letter, const Node& word);
  // The last part of a dotted name in PostgreSQL's tree.
  static const Node& LastWord(const Node& list);
  // Whether the node is a column or a call with the marker for its name.
  static bool IsMarker(const Node& node, std::string_view marker);
  const ast::ObjectName& Name(const Node& word) const;
  ast::Identifier Identifier(const Node& word) const;
  std::vector<ast::Identifier> Identifiers(const Node& list) const;

  // read_expressions.cc
  std::vector<ast::ExprPtr> Expressions(const Node& list);
  ast::ExprPtr Logical(const Node& node);
  ast::ExprPtr Test(const Node& node);
  ast::ExprPtr Case(const Node& node);
  ast::ExprPtr Cast(const Node& node);
  ast::ExprPtr Subquery(const Node& node);

  // read_operators.cc
  ast::ExprPtr Operator(const Node& node);
  ast::ExprPtr Between(const Node& node);
  ast::ExprPtr Like(const Node& node, ast::Like::Kind kind);
  ast::ExprPtr ArrayComparison(const Node& node);

  // read_calls.cc
  ast::Call Call(const Node& node);
  ast::Window Window(const Node& node);
  std::vector<ast::OrderItem> OrderBy(const Node& list);

  // read_queries.cc
  ast::QueryPtr Query(const Node& node);
  ast::With With(const Node& node);
  ast::Select Select(const Node& node, ast::ExprPtr& top);
  ast::GroupItem GroupItem(const Node& node);
  ast::Values Values(const Node& rows);
  ast::SetOperation SetOperation(const Node& node);

  // read_from.cc
  std::vector<ast::FromItemPtr> FromItems(const Node& list);
  ast::FromItem FromItem(const Node& node);
  ast::FromItem Join(const Node& node);
  ast::FromItem ApplyClause(TableClause& clause, ast::FromItem input, size_t offset);
  TableClause* ClauseOf(const Node& join);

  // read_dml.cc
  ast::Target Target(const Node& relation) const;
  std::vector<ast::ObjectName> Columns(const Node& targets) const;
  std::vector<ast::Assignment> Assignments(const Node& targets);
  ast::MergeClause MergeClause(const Node& node);

  LoweredText& text_;
  int depth_left_;
};

// NOT around the expression, if `negated`.
ast::ExprPtr NegateIf(bool negated, ast::ExprPtr expr);

}  // namespace freshet
