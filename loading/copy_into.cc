// COPY INTO a table: chooses a stage's files that the table has not loaded, and loads them.
#include <algorithm>

#include "loading/copy_options.h"
#include "loading/files/checksum.h"
#include "loading/files/compression.h"
#include "loading/load_marks.h"
#include "loading/named_formats.h"
#include "loading/options.h"
#include "loading/stages.h"
#include "loading/statements.h"
#include "loading/table_load.h"
#include "parser/ast/loading.h"
#include "session/session.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr size_t kStatusColumn = 1;

Fields ResultFields() {
  return {{"file", TypeId::kText},
          {"status", TypeId::kText},
          {"rows_parsed", Type::Integer()},
          {"rows_loaded", Type::Integer()},
          {"error_limit", Type::Integer()},
          {"errors_seen", Type::Integer()},
          {"first_error", TypeId::kText},
          {"first_error_line", Type::Integer()},
          {"first_error_character", Type::Integer()},
          {"first_error_column_name", TypeId::kText}};
}

Row LoadedRow(const StoredFile& file, int64_t rows) {
  Row row = {Value::String(file.url), Value::String("LOADED"), Value::Integer(rows),
             Value::Integer(rows),    Value::Integer(1),       Value::Integer(0)};
  row.resize(ResultFields().size());
  return row;
}

Result NoFilesResult(StatementRun& run) {
  const Value status = Value::String("Copy executed with 0 files processed.");
  const Fields fields = ResultFields();
  // The client of a prepared statement has been told the columns beforehand.
  const bool is_prepared = run.parameters().values.has_value();
  if (!is_prepared) return Result::Table({fields[kStatusColumn]}, {{status}});
  Row row(fields.size());
  row[kStatusColumn] = status;
  return Result::Table(fields, {row});
}

// The stage's COPY_OPTIONS, and then the statement's, which override them.
ast::Options OptionsOf(const ast::CopyIntoTable& statement, const Location& location) {
  ast::Options options;
  if (location.stage) {
    const ast::Options kept = KeptOptions(*location.stage);
    if (const ast::Option* defaults = ast::FindOption(kept, "copy_options")) {
      options = NestedOptions(*defaults);
    }
  }
  options.insert(options.end(), statement.options.begin(), statement.options.end());
  return options;
}

// A statement's FILE_FORMAT replaces the stage's whole.
FileFormat ChooseFormat(const ast::Options& options, const Location& location, StatementRun& run) {
  const ast::Option* given = ast::FindOption(options, "file_format");
  try {
    if (given != nullptr) {
      return FormatOf(ResolveFormat(*given, run.catalog(), run.session().scope()));
    }
    return FormatOf(location.stage ? StageFormatOptions(*location.stage, run) : ast::Options());
  } catch (SqlError& error) {
    const bool is_inline = given != nullptr && !given->value.options.empty() &&
                           ast::FindOption(given->value.options, "format_name") == nullptr;
    if (!is_inline) error.WithoutPosition();
    throw;
  }
}

std::vector<StoredFile> ChooseFiles(const ast::Options& options, const Location& location) {
  const ast::Option* names = ast::FindOption(options, "files");
  if (names == nullptr) return location.List(ast::FindOption(options, "pattern"));
  const std::string& prefix = location.prefix;
  std::vector<StoredFile> files;
  for (const std::string& name : DecodedList(*names)) {
    std::optional<StoredFile> file = location.store->Find(prefix + name);
    if (!file && !prefix.empty()) file = location.store->Find(Concat(prefix, "/", name));
    if (!file) {
      throw SqlError(SqlState::kUndefinedFile,
                     Concat("file ", Quoted(prefix + name), " does not exist"))
          .At(names->offset);
    }
    if (std::ranges::count(files, file->key, &StoredFile::key) == 0) files.push_back(*file);
  }
  return files;
}

Result LoadFiles(const std::vector<StoredFile>& files, const FileStore& store,
                 const LoadTarget& target, const FileFormat& format, LoadMarks& marks,
                 StatementRun& run) {
  std::vector<uint64_t> checksums(files.size());
  std::vector<LoadInput> inputs;
  for (size_t i = 0; i < files.size(); ++i) {
    const auto open = [&store, &file = files[i], &checksum = checksums[i]] {
      return RefuseCompressed(WithChecksum(store.Read(file), checksum), file.url);
    };
    inputs.push_back({files[i].url, open});
  }
  const std::vector<int64_t> counts = LoadTable(target, inputs, format, LoadThreads::kAll, run);
  std::vector<Row> rows;
  for (size_t i = 0; i < files.size(); ++i) {
    marks.Mark(files[i], checksums[i]);
    rows.push_back(LoadedRow(files[i], counts[i]));
  }
  return Result::Table(ResultFields(), rows);
}

Result CopyInto(const ast::CopyIntoTable& statement, StatementRun& run) {
  if (statement.transformation) {
    throw Unsupported("a transformation in COPY INTO").At(statement.transformation->offset);
  }
  CheckCopyOptions(statement.options);
  const Location location = ResolveLocation(statement.location, run);
  const ast::Options options = OptionsOf(statement, location);
  const FileFormat format = ChooseFormat(options, location, run);
  LoadTarget target;
  run.BindAndLock([&](Binding& binding) {
    target = BindLoadTarget(statement.table, statement.columns, format, binding);
    const Object& table = *target.table;
    return std::vector<LockRequest>{
        SharedLock(table), {table.id, LockRequest::Kind::kLoad, /*shared=*/false, table.name}};
  });

  LoadMarks marks(target.table->id, run.transaction());
  std::vector<StoredFile> files = ChooseFiles(options, location);
  if (const ast::Option* force = ast::FindOption(options, "force");
      force == nullptr || !force->AsBoolean()) {
    std::erase_if(files,
                  [&](const StoredFile& file) { return marks.IsLoaded(file, *location.store); });
  }
  if (files.empty()) return NoFilesResult(run);
  return LoadFiles(files, *location.store, target, format, marks, run);
}

}  // namespace

void RegisterCopyInto(Handlers& handlers) {
  handlers.Add<ast::CopyIntoTable>(
      {Effect::kWrites, CopyInto,
       [](const ast::CopyIntoTable&, StatementRun&) { return ResultFields(); }});
}

}  // namespace freshet
