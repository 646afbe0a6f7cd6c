// Statements that move files and rows in and out. Stages and file formats are created by the
// CreateObject of ddl.h.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parser/ast/queries.h"

namespace freshet::ast {

// LIST or LS, and REMOVE or RM. PATTERN is among the options.
struct ListFiles : Statement {
  StageLocation location;
  Options options;
};
struct RemoveFiles : Statement {
  StageLocation location;
  Options options;
};

// FILES, PATTERN and FILE_FORMAT are among the options.
struct CopyIntoTable : Statement {
  ObjectName table;
  std::vector<Identifier> columns;
  StageLocation location;  // The table's own stage if there is no FROM.
  // Null, or a Select whose only FROM item is a StageRef for `location`.
  QueryPtr transformation;
  Options options;
};

// COPY INTO a stage, from a query. A plain table arrives as SELECT * FROM it.
struct CopyIntoStage : Statement {
  StageLocation location;
  QueryPtr query;
  Options options;
};

// PostgreSQL's COPY. In either spelling the options arrive under the modern names: `CSV HEADER`
// is format = csv, header = true.
struct CopyFromClient : Statement {
  ObjectName table;
  std::vector<Identifier> columns;
  Options options;
};
struct CopyToClient : Statement {
  QueryPtr query;  // A plain table arrives as a SELECT of its columns.
  Options options;
};

}  // namespace freshet::ast
