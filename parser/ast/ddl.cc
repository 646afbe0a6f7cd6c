#include "parser/ast/ddl.h"

namespace freshet::ast {

std::vector<ObjectKind> StoredKinds() {
  std::vector<ObjectKind> kinds;
  for (int number = 0; number < static_cast<int>(ObjectKind::kColumn); ++number) {
    kinds.push_back(static_cast<ObjectKind>(number));
  }
  return kinds;
}

std::string_view KindName(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::kDatabase:
      return "database";
    case ObjectKind::kSchema:
      return "schema";
    case ObjectKind::kTable:
      return "table";
    case ObjectKind::kView:
      return "view";
    case ObjectKind::kSequence:
      return "sequence";
    case ObjectKind::kStream:
      return "stream";
    case ObjectKind::kTask:
      return "task";
    case ObjectKind::kDynamicTable:
      return "dynamic table";
    case ObjectKind::kExternalTable:
      return "external table";
    case ObjectKind::kTag:
      return "tag";
    case ObjectKind::kDataMetric:
      return "data metric function";
    case ObjectKind::kSecret:
      return "secret";
    case ObjectKind::kConnection:
      return "connection";
    case ObjectKind::kSource:
      return "source";
    case ObjectKind::kExternalVolume:
      return "external volume";
    case ObjectKind::kStage:
      return "stage";
    case ObjectKind::kFileFormat:
      return "file format";
    case ObjectKind::kPipe:
      return "pipe";
    case ObjectKind::kAlert:
      return "alert";
    case ObjectKind::kProcedure:
      return "procedure";
    case ObjectKind::kIntegration:
      return "integration";
    case ObjectKind::kWarehouse:
      return "warehouse";
    case ObjectKind::kResourceMonitor:
      return "resource monitor";
    case ObjectKind::kRole:
      return "role";
    case ObjectKind::kUser:
      return "user";
    case ObjectKind::kAccount:
      return "account";
    case ObjectKind::kColumn:
      return "column";
    case ObjectKind::kUserFunction:
    case ObjectKind::kFunction:
      return "function";
    case ObjectKind::kMaskingPolicy:
      return "masking policy";
    case ObjectKind::kRowAccessPolicy:
      return "row access policy";
    case ObjectKind::kParameter:
      return "parameter";
    case ObjectKind::kVariable:
      return "variable";
  }
  FRESHET_UNREACHABLE();
}

}  // namespace freshet::ast
