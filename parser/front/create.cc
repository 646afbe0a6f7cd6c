// The head that every CREATE shares, and the kinds whose rest is short.
#include "absl/strings/str_replace.h"
#include "parser/front/columns.h"
#include "parser/front/front.h"
#include "parser/front/object_clauses.h"
#include "parser/front/object_kinds.h"
#include "parser/grammar/grammar.h"
#include "parser/lowering/table_clauses.h"
#include "parser/parser.h"
#include "types/strings.h"

namespace freshet {
namespace {

using ast::ObjectKind;

ast::CreateMode ReadModifiers(Cursor& cursor) {
  ast::CreateMode mode;
  mode.or_replace = cursor.Accept("or replace");
  mode.or_alter = !mode.or_replace && cursor.Accept("or alter");
  while (true) {
    if (cursor.AcceptAny({"temporary", "temp", "volatile"})) {
      mode.temporary = true;
    } else if (cursor.Accept("transient")) {
      mode.transient = true;
    } else if (cursor.Accept("secure")) {
      mode.secure = true;
    } else if (!cursor.AcceptAny({"local", "global", "scoped", "unlogged"})) {
      return mode;
    }
  }
}

NewStatement ReadCreateIndex(Cursor& cursor) {
  const bool is_unique = cursor.Is("unique");
  auto index = std::make_shared<ast::NoEffect>();
  index->tag = "CREATE INDEX";
  if (is_unique) {
    index->warning = "no index was made, and uniqueness is not enforced";
  } else {
    index->notice = "Freshet needs no index, and made none";
  }
  cursor.ReadRest();
  return index;
}

NewStatement ReadClone(Cursor& cursor, ast::Create head) {
  auto clone = Extend<ast::CreateClone>(std::move(head));
  clone->source = cursor.ReadObjectName();
  clone->point = TryReadTimePoint(cursor, ReaderWithin(kMaxNestingDepth));
  clone->skips_forgotten_tables = cursor.Accept("ignore tables with insufficient data retention");
  cursor.Accept("ignore hybrid tables");
  ReadObjectOptions(cursor, clone->kind, clone->options);
  return clone;
}

// A recursive view is a view of a recursive WITH that has its name.
ast::StoredQuery AsRecursion(const ast::CreateView& view, const ParseOptions& options) {
  const auto spelling = [](const ast::Identifier& name) {
    return Concat("\"", absl::StrReplaceAll(name.text, {{"\"", "\"\""}}), "\"");
  };
  std::string columns;
  for (const ast::ColumnDefinition& column : view.columns)
    columns += Concat(columns.empty() ? " (" : ", ", spelling(column.name));
  const std::string name = spelling(view.name.last());
  const std::string text = Concat("WITH RECURSIVE ", name, columns, columns.empty() ? "" : ")",
                                  " AS (", view.query.text, ") SELECT * FROM ", name);
  return {text, ParseQuery(text, options)};
}

NewStatement ReadCreateView(Cursor& cursor, ast::Create head, bool is_recursive) {
  auto view = Extend<ast::CreateView>(std::move(head));
  ReadObjectOptions(cursor, view->kind, view->options);
  view->columns = ReadResultColumns(cursor);
  AddMasksOf(view->columns, view->options);
  ReadObjectOptions(cursor, view->kind, view->options);
  cursor.Expect("as");
  view->query = ReadStoredQuery(cursor.ReadRest());
  if (is_recursive) view->query = AsRecursion(*view, cursor.statement().options);
  return view;
}

}  // namespace

NewStatement ReadCreate(Cursor& cursor) {
  ast::Create head;
  head.mode = ReadModifiers(cursor);
  if (cursor.IsAny({"index", "unique index"})) return ReadCreateIndex(cursor);
  if (NewStatement skipped = TrySkipDatabaseRole(cursor, "CREATE")) return skipped;
  const bool is_recursive = cursor.Is("recursive view") && cursor.Accept("recursive");
  head.mode.iceberg = cursor.IsAny({"iceberg table", "dynamic iceberg table"});
  head.kind = ReadKind(cursor);
  if (cursor.Is("if not exists") && (head.mode.or_replace || head.mode.or_alter)) {
    throw SqlError(SqlState::kSyntaxError, "IF NOT EXISTS cannot go with OR REPLACE or OR ALTER")
        .At(cursor.offset());
  }
  head.mode.if_not_exists = cursor.Accept("if not exists");
  head.name = cursor.ReadObjectName();
  // Snowpark writes it after the name.
  if (!head.mode.or_replace && !head.mode.or_alter && cursor.Accept("if not exists")) {
    head.mode.if_not_exists = true;
  }

  if (cursor.Accept("clone")) return ReadClone(cursor, std::move(head));
  if (ast::IsRoutine(head.kind)) return ReadCreateRoutine(cursor, std::move(head));
  if (ast::IsPolicy(head.kind)) return ReadCreatePolicy(cursor, std::move(head));
  if (head.kind == ObjectKind::kDataMetric) return ReadCreateDataMetric(cursor, std::move(head));
  if (head.kind == ObjectKind::kAlert) return ReadCreateAlert(cursor, std::move(head));
  if (head.kind == ObjectKind::kTable) return ReadCreateTable(cursor, std::move(head));
  if (head.kind == ObjectKind::kView) return ReadCreateView(cursor, std::move(head), is_recursive);
  if (head.kind == ObjectKind::kPipe) return ReadCreatePipe(cursor, std::move(head));
  if (head.kind == ObjectKind::kSecret) return ReadCreateSecret(cursor, std::move(head));
  if (head.kind == ObjectKind::kConnection) return ReadCreateConnection(cursor, std::move(head));
  if (head.kind == ObjectKind::kSource) return ReadCreateSource(cursor, std::move(head));
  if (head.kind == ObjectKind::kStream) return ReadCreateStream(cursor, std::move(head));
  if (head.kind == ObjectKind::kTask) return ReadCreateTask(cursor, std::move(head));
  if (head.kind == ObjectKind::kExternalTable) {
    return ReadCreateExternalTable(cursor, std::move(head));
  }
  if (head.kind == ObjectKind::kDynamicTable) {
    return ReadCreateDynamicTable(cursor, std::move(head));
  }
  if (cursor.IsAny({"from share", "from listing"})) {
    throw Unsupported("a database from a share or a listing").At(cursor.offset());
  }
  auto object = Extend<ast::CreateObject>(std::move(head));
  ReadObjectOptions(cursor, object->kind, object->options);
  return object;
}

}  // namespace freshet
