#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/details.h"
#include "catalog/iceberg_options.h"
#include "catalog/object_access.h"
#include "parser/ast/ddl.h"
#include "parser/parser.h"
#include "storage/row_set.h"
#include "types/clock.h"
#include "types/error.h"

namespace freshet {

using ast::ObjectKind;

// SQL text that an object keeps, with the settings under which it was written.
struct StoredSql {
  std::string text;
  Dialect dialect = Dialect::kSnowflake;
  bool standard_conforming_strings = true;
  NameCase name_case = NameCase::kLower;
  bool labels_by_text = false;

  bool empty() const { return text.empty(); }
  ParseOptions parse_options() const {
    return {.standard_conforming_strings = standard_conforming_strings,
            .labels_by_text = labels_by_text};
  }
};

// The value of each tag, by the tag's id. Those that have been dropped since count for nothing.
using TagValues = std::map<ObjectId, std::string>;

struct Column {
  std::string name;
  StoredColumn stored;
  bool not_null = false;
  StoredSql default_value;         // Empty for none.
  ObjectId identity_sequence = 0;  // The private sequence of an AUTOINCREMENT column.
  StoredSql computed;              // Set for a virtual column, which stores nothing.
  std::optional<std::string> comment;
  bool is_evolved = false;   // A load added it, and no CREATE has named it since.
  bool is_quoted = false;    // Its name was written in quotes.
  bool is_inferred = false;  // Its type was guessed from files, so a load may not round to it.
  TagValues tags;
  std::string
      structure;  // ARRAY(type) or one of its kin, as written: what is written is cast to it.

  Type type() const { return stored.type; }
  std::string TypeText() const { return structure.empty() ? type().ToString() : structure; }
};

struct Constraint {
  ast::Constraint::Kind kind = ast::Constraint::Kind::kPrimaryKey;
  std::string name;  // Empty if it was given none.
  std::vector<StoredColumnId> columns;
  std::string references;  // For a foreign key, as written: `table (columns)`.
  StoredSql check;
};

// Values by lower-case name.
using TextByName = std::map<std::string, std::string, std::less<>>;

// A data metric function that measures a table or a view.
struct MetricUse {
  std::string function;  // Its qualified name.
  std::vector<StoredColumnId> columns;
  std::vector<std::string> other_tables;  // The function's further arguments, as queries.
  TextByName expectations;                // Conditions on VALUE.
  bool is_suspended = false;

  bool operator==(const MetricUse&) const = default;
};

// Any named object. What only one kind has lies in `details`.
struct Object {
  ObjectId id = 0;  // Of a table or dynamic table, this also names its rows in storage.
  ObjectKind kind = ObjectKind::kTable;
  ObjectId parent = 0;  // Its schema; for a schema, its database; 0 for what the server holds.
  std::string name;
  bool is_quoted = false;  // Its name was written in quotes.
  int64_t session = 0;     // For a temporary object, the session that alone sees it.
  bool is_transient = false;
  Micros created_on = 0;
  Version created_after = 0;  // The latest commit of which it is known to be no part.
  std::optional<Micros> altered_on;
  std::optional<std::string> comment;
  std::vector<Column> columns;  // Of a view, as they were at its creation. A routine's parameters.
  StoredColumnId last_column_id = 0;
  std::vector<Constraint> constraints;
  StoredSql definition;  // The query of a view or dynamic table; the body of a task or routine.
  // Of a dynamic table, the condition of the rows that refreshes leave alone and that DML may
  // change. It is read as the definition is.
  std::optional<std::string> frozen_where;
  std::optional<std::string> cluster_by;  // As written, in its brackets.
  TextByName parameters;                  // Those that it sets itself.
  TagValues tags;
  std::vector<MetricUse> metrics;
  std::optional<std::string> metric_schedule;
  ObjectAccess access;  // Once the object is stored, only CatalogEdit::EditAccess() changes it.
  ObjectId fed_by = 0;  // Of a table: the source that alone changes its rows and columns.
  std::string why_unreadable;  // Set while those rows are not to be trusted.
  std::optional<IcebergOptions> iceberg;
  Details details;

  // Its details. Requires: the struct's Describes() holds for its kind.
  template <typename Struct>
  const Struct& As() const {
    FRESHET_CHECK(Struct::Describes(kind));
    return details.As<Struct>();
  }
  template <typename Struct>
  Struct& Edit() {
    FRESHET_CHECK(Struct::Describes(kind));
    return details.Edit<Struct>();
  }

  // The position of a column, by the rules for names.
  std::optional<size_t> FindColumn(const ast::Identifier& column) const;
  // Null if no column has the id.
  const Column* ColumnWithId(StoredColumnId column) const;
  // The columns that storage holds: all but the virtual ones.
  std::vector<StoredColumn> StoredColumns() const;
  // Its name, less the argument types with which that of a procedure or function ends.
  std::string BareName() const;
  // For a message: `dynamic table "name"`.
  std::string Label() const;
};
using ObjectPtr = std::shared_ptr<const Object>;

// What a name finds if nothing is stored under its exact text: an unquoted name in upper case, and
// a quoted all-upper name in lower case.
std::optional<std::string> OtherSpelling(const ast::Identifier& name);

// The name as SQL text, in quotes if it needs them.
std::string SqlName(std::string_view name);
// The text as a string literal.
std::string SqlString(std::string_view text);

}  // namespace freshet
