// LIST: the files of a stage.
#include "absl/time/time.h"
#include "loading/files/checksum.h"
#include "loading/options.h"
#include "loading/stages.h"
#include "loading/statements.h"
#include "parser/ast/loading.h"

namespace freshet {
namespace {

Fields ListFields() {
  return {{"name", TypeId::kText},
          {"size", Type::Integer()},
          {"md5", TypeId::kText},
          {"last_modified", TypeId::kText}};
}

Result List(const ast::ListFiles& statement, StatementRun& run) {
  for (const ast::Option& option : statement.options) {
    if (option.name != "pattern") throw UnknownOption(option, "LIST");
  }
  const Location location = ResolveLocation(statement.location, run);
  std::vector<Row> rows;
  for (const StoredFile& file : location.List(ast::FindOption(statement.options, "pattern"))) {
    run.CheckCanceled();
    const std::string modified = absl::FormatTime(
        "%a, %d %b %Y %H:%M:%S GMT", absl::FromUnixNanos(file.modified_nanos), absl::UTCTimeZone());
    rows.push_back({Value::String(file.url), Value::Integer(file.size),
                    Value::String(Md5Of(location.store->Read(file))), Value::String(modified)});
  }
  return Result::Table(ListFields(), rows);
}

}  // namespace

void RegisterList(Handlers& handlers) {
  handlers.Add<ast::ListFiles>(
      {Effect::kReads, List, [](const ast::ListFiles&, StatementRun&) { return ListFields(); }});
}

}  // namespace freshet
