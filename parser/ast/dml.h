// Statements that change rows. A column that they assign is an ObjectName, since it may be
// qualified by the target: `SET t.c = 1`.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "parser/ast/queries.h"

namespace freshet::ast {

struct Target {
  ObjectName name;
  std::optional<Identifier> alias;
};

struct Assignment {
  ObjectName column;
  ExprPtr value;
};

struct Insert : Statement {
  With with;
  Target target;
  bool overwrite = false;
  std::vector<ObjectName> columns;
  QueryPtr source;  // Null for DEFAULT VALUES.
};

// INSERT ALL and INSERT FIRST.
struct MultiInsert : Statement {
  struct Into {
    ObjectName table;
    std::vector<ObjectName> columns;
    std::vector<ExprPtr> values;  // Empty for all the source's columns.
  };
  struct Branch {
    ExprPtr condition;  // Null in an INSERT ALL without WHEN.
    std::vector<Into> targets;
  };

  bool overwrite = false;
  bool first_only = false;
  std::vector<Branch> branches;
  std::vector<Into> otherwise;
  QueryPtr source;
};

struct Update : Statement {
  With with;
  Target target;
  std::vector<Assignment> assignments;
  std::vector<FromItemPtr> from;
  ExprPtr where;
};

struct Delete : Statement {
  With with;
  Target target;
  std::vector<FromItemPtr> from;  // USING.
  ExprPtr where;
};

struct MergeClause {
  enum class When : uint8_t { kMatched, kNotMatched, kNotMatchedBySource };
  enum class Action : uint8_t { kUpdate, kDelete, kInsert, kNothing };

  When when = When::kMatched;
  ExprPtr condition;
  Action action = Action::kNothing;
  bool all_by_name = false;
  std::vector<ObjectName> columns;  // Empty in an INSERT without a column list.
  std::vector<ExprPtr> values;
};

struct Merge : Statement {
  With with;
  Target target;
  FromItemPtr source;
  ExprPtr condition;
  std::vector<MergeClause> clauses;
};

struct Truncate : Statement {
  std::vector<ObjectName> tables;
  bool if_exists = false;
};

}  // namespace freshet::ast
