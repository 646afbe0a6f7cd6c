// Statements about objects of every kind, and the CREATE and ALTER of the core ones. Clauses that
// never have an effect (RELY, ORDER) are left out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "parser/ast/queries.h"

namespace freshet::ast {

enum class ObjectKind : uint8_t {
  kDatabase,
  kSchema,
  kTable,
  kView,
  kSequence,
  kStream,
  kTask,
  kDynamicTable,
  kStage,
  kFileFormat,
  kPipe,
  kAlert,
  kProcedure,
  kUserFunction,
  kIntegration,
  kWarehouse,
  kResourceMonitor,
  kRole,
  kUser,
  kExternalTable,
  kTag,
  kDataMetric,
  kMaskingPolicy,
  kRowAccessPolicy,
  kSecret,
  kConnection,
  kSource,
  kExternalVolume,
  kAccount,  // Only holds parameters and grants.
  // The rest appear only in SHOW, and kColumn in COMMENT ON.
  kColumn,
  kFunction,  // Built in.
  kParameter,
  kVariable,
};

// In lower case, for a message: "dynamic table".
std::string_view KindName(ObjectKind kind);

// Those of which the catalog holds objects.
std::vector<ObjectKind> StoredKinds();
inline bool IsPolicy(ObjectKind kind) {
  return kind == ObjectKind::kMaskingPolicy || kind == ObjectKind::kRowAccessPolicy;
}
// Procedures and user functions overload, so their names end in their argument types: `f(number)`.
inline bool IsRoutine(ObjectKind kind) {
  return kind == ObjectKind::kProcedure || kind == ObjectKind::kUserFunction;
}

// At most one of the first three is set.
struct CreateMode {
  bool or_replace = false;
  bool or_alter = false;
  bool if_not_exists = false;
  bool temporary = false;
  bool transient = false;
  bool secure = false;
  bool iceberg = false;
};

struct Create : Statement {
  ObjectKind kind = ObjectKind::kTable;
  CreateMode mode;
  ObjectName name;
  Options options;  // CLUSTER BY (a, b) is the option "cluster_by" with the string "(a, b)".
};

// CREATE of an object that is just a name and options: a database, schema, sequence, stage, file
// format, warehouse, resource monitor, role or user. However they were written, a sequence's
// options are "start" and "increment". The last four kinds keep only what has the form of an
// option.
struct CreateObject : Create {};

// CREATE kind name CLONE source.
struct CreateClone : Create {
  ObjectName source;
  std::optional<TimePoint> point;
  bool skips_forgotten_tables = false;  // IGNORE TABLES WITH INSUFFICIENT DATA RETENTION
};

struct Identity {
  int64_t start = 1;
  int64_t increment = 1;
};

struct Constraint {
  enum class Kind : uint8_t { kPrimaryKey, kUnique, kForeignKey, kCheck };

  Kind kind = Kind::kPrimaryKey;
  std::optional<Identifier> name;
  std::vector<Identifier> columns;
  ObjectName referenced_table;
  std::vector<Identifier> referenced_columns;
  std::optional<StoredExpr> check;
  size_t offset = 0;
};

struct ColumnDefinition {
  Identifier name;
  std::optional<TypeName> type;  // Missing only where a query or `computed` gives it.
  bool not_null = false;
  std::optional<StoredExpr> default_value;
  std::optional<Identity> identity;
  std::optional<StoredExpr> computed;  // A virtual column.
  std::optional<std::string> comment;
  Options tags;              // As among the options of an object: see kTagOption.
  bool is_inferred = false;  // Its type comes from a template.
  Options masks;             // Likewise: see access.h.
};

struct CreateTable : Create {
  std::vector<ColumnDefinition> columns;
  std::vector<Constraint> constraints;  // Those written on a column too.
  QueryPtr query;                       // AS query; may be null.
  ObjectName like;                      // May be empty.
};

// CREATE ICEBERG TABLE without columns or a query: another catalog has the table.
struct CreateForeignTable : Create {};

// Also CREATE MATERIALIZED VIEW.
struct CreateView : Create {
  std::vector<ColumnDefinition> columns;
  StoredQuery query;
};

struct Drop : Statement {
  ObjectKind kind = ObjectKind::kTable;
  bool if_exists = false;
  std::vector<ObjectName> names;
  bool cascades = false;
};

struct Undrop : Statement {
  ObjectKind kind = ObjectKind::kTable;
  ObjectName name;
};

// The forms of ALTER that all kinds of object share. On a warehouse, resource monitor, role or
// user, any other form is a NoEffect.
struct Alter : Statement {
  enum class Action : uint8_t { kRename, kSwap, kSet, kUnset, kSuspend, kResume, kRefresh };

  ObjectKind kind = ObjectKind::kTable;
  bool if_exists = false;
  ObjectName name;                     // Empty for the account, and for the session's own user.
  std::vector<ObjectName> more_names;  // In ALTER DYNAMIC TABLE a, b REFRESH.
  Action action = Action::kSet;
  ObjectName other;                // For kRename and kSwap.
  Options options;                 // For kSet, which CLUSTER BY is too.
  std::vector<std::string> unset;  // For kUnset, which DROP CLUSTERING KEY is too. Lower case.
};

struct AddColumn {
  ColumnDefinition column;
  bool if_not_exists = false;
};
struct DropColumn {
  Identifier column;
  bool if_exists = false;
};
struct RenameColumn {
  Identifier column;
  Identifier new_name;
};
struct SetColumnNotNull {
  Identifier column;
  bool not_null = true;
};
struct SetColumnType {
  Identifier column;
  TypeName type;
};
struct SetColumnDefault {
  Identifier column;
  std::optional<StoredExpr> value;  // Missing for DROP DEFAULT.
};
struct SetColumnComment {
  Identifier column;
  std::optional<std::string> comment;  // Missing for UNSET COMMENT.
};
struct AddConstraint {
  Constraint constraint;
};
// By name, or else by kind and, unless it is the primary key, by columns.
struct DropConstraint {
  std::optional<Identifier> name;
  bool if_exists = false;
  Constraint::Kind kind = Constraint::Kind::kPrimaryKey;
  std::vector<Identifier> columns;
};

// The forms of ALTER TABLE that change columns and constraints.
struct AlterTable : Statement {
  using Action = std::variant<AddColumn, DropColumn, RenameColumn, SetColumnNotNull, SetColumnType,
                              SetColumnDefault, SetColumnComment, AddConstraint, DropConstraint>;

  bool if_exists = false;
  ObjectName name;
  std::vector<Action> actions;
};

struct Show : Statement {
  // kUnnamed is `IN name`, which is a schema or, for columns, a table. Only parameters are shown
  // in a user or a task.
  enum class Scope : uint8_t {
    kDefault,
    kAccount,
    kDatabase,
    kSchema,
    kTable,
    kUnnamed,
    kUser,
    kTask
  };

  ObjectKind kind = ObjectKind::kTable;
  std::string category;     // As in SHOW STORAGE INTEGRATIONS or ICEBERG TABLES. Empty for all.
  bool with_views = false;  // SHOW OBJECTS, whose kind is that of tables.
  std::optional<Constraint::Kind> keys;  // SHOW PRIMARY KEYS or UNIQUE KEYS, of tables too.
  bool lists_indexes = false;            // SHOW INDEXES, likewise.
  bool terse = false;
  bool history = false;  // Lists the dropped ones too.
  std::optional<std::string> like;
  Scope scope = Scope::kDefault;
  ObjectName scope_name;  // Empty for the current database or schema.
  std::optional<std::string> starts_with;
  bool root_only = false;
  std::optional<int64_t> limit;
  std::optional<std::string> from;
};

struct Describe : Statement {
  ObjectKind kind = ObjectKind::kTable;
  ObjectName name;
};

struct CommentOn : Statement {
  ObjectKind kind = ObjectKind::kTable;
  bool if_exists = false;
  ObjectName name;                     // For a column, its name is the last part.
  std::optional<std::string> comment;  // Missing for IS NULL.
};

}  // namespace freshet::ast
