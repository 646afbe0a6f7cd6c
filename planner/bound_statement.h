// What the binder makes of a query or of DML.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/object.h"
#include "planner/plan.h"

namespace freshet {

// A plan, and the name under which SQL sees each of its columns.
struct BoundQuery {
  PlanPtr plan;
  std::vector<std::string> names;
};

// What to do with a row of a BoundWrite's plan. Its expressions read that row.
struct WriteClause {
  enum class Action : uint8_t { kInsert, kUpdate, kDelete };

  Action action = Action::kInsert;
  ObjectPtr table;
  ExprPtr condition;  // Null for always.
  // Unless deleting, the whole new row: one for each of the table's StoredColumns(), of exactly
  // its type. The executor enforces NOT NULL.
  std::vector<ExprPtr> values;
  // The table's CHECK constraints, over the positions in `values`, each with its text.
  std::vector<std::pair<ExprPtr, std::string>> checks;
  bool hides_values = false;  // The session may not see the old row, so no error prints the new.
};

// INSERT, UPDATE, DELETE and MERGE alike: each row of a plan takes clauses that write.
struct BoundWrite {
  std::string verb;  // "INSERT", "UPDATE", "DELETE" or "MERGE".
  PlanPtr plan;
  std::vector<WriteClause> clauses;
  bool first_clause_only = true;  // False for INSERT ALL.
  bool overwrite = false;         // Every table that is written is emptied first.
  // If a clause updates or deletes: the target row's AddressColumn() and RowIdColumn(), which are
  // NULL in a row without a match. Several rows may name one target row.
  ExprPtr address;
  ExprPtr row_id;
  PlanPtr source;  // The part of `plan` that is an INSERT's query or a MERGE's USING. May be null.
};

}  // namespace freshet
