#include "pipeline/streams/streams.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "functions/arguments.h"
#include "functions/vectorize.h"
#include "parser/ast/pipeline.h"
#include "pipeline/properties.h"
#include "pipeline/streams/change_query.h"
#include "pipeline/streams/offset.h"
#include "planner/changes/changes.h"
#include "session/engine.h"
#include "session/objects.h"
#include "session/session.h"
#include "session/statements/show.h"
#include "types/strings.h"

namespace freshet {
namespace {

bool IsAppendOnly(const Object& stream) { return stream.Property("append_only") == "true"; }

ObjectPtr SourceOf(const Object& stream, const Catalog& catalog) {
  return catalog.Find(*NumberProperty(stream, "source"));
}

// A stream follows objects, not names: a new table of the old name is not its source.
bool IsStale(const Object& stream, const Catalog& catalog) {
  const auto is_gone = [&](ObjectId table) { return !catalog.Find(table); };
  return !SourceOf(stream, catalog) || std::ranges::any_of(TablesOfStream(stream), is_gone);
}

SqlError Stale(const Object& stream) {
  return SqlError(SqlState::kWrongState,
                  stream.Label() + " is stale: its base table was dropped or replaced")
      .Hint("Run CREATE OR REPLACE STREAM to start it anew.");
}

std::vector<ObjectId> TablesOf(const BoundQuery& rows) {
  const std::set<ObjectId> tables = ScannedTables(rows.plan);
  return {tables.begin(), tables.end()};
}

ObjectPtr FindSource(const ast::CreateStream& statement, StatementRun& run) {
  if (!IsRelation(statement.source_kind)) {
    throw Unsupported(Concat("a stream on a ", ast::KindName(statement.source_kind)));
  }
  if (statement.point) throw Unsupported("a stream that starts AT or BEFORE a past moment");
  ObjectPtr source =
      run.catalog().Get(statement.source_kind, statement.source, run.session().scope());
  if (source->kind != ObjectKind::kStream) return source;
  throw SqlError(SqlState::kWrongObjectType, "cannot create a stream on " + source->Label())
      .At(statement.source.offset());
}

Result CreateStream(const ast::CreateStream& statement, StatementRun& run) {
  Creation creation(statement, run);
  if (creation.is_needless()) return creation.result();
  Object& stream = creation.object();
  const ObjectPtr source = FindSource(statement, run);
  Binding binding = run.NewBinding();
  stream.session = source->session;
  stream.properties["source"] = Concat(source->id);
  SetIdsProperty(stream, "tables", TablesOf(BindChangeSource(source, binding)));
  if (creation.altered() != nullptr) return creation.Commit();
  const StreamOffset offset{run.transaction().snapshot()->version, run.now(),
                            stream.Property("show_initial_rows") == "true"};
  WriteOffset(stream, offset, run.transaction());
  return creation.Commit();
}

bool SetOption(const ast::Option& option, Object& stream, StatementRun& /*run*/) {
  if (option.name == "insert_only") {
    if (option.AsBoolean()) throw Unsupported("INSERT_ONLY, which is for external tables,");
    return true;
  }
  if (option.name != "append_only" && option.name != "show_initial_rows") return false;
  stream.properties.erase(option.name);
  if (option.AsBoolean()) stream.properties[option.name] = "true";
  return true;
}

void CheckAlter(Object& stream, const Object* before, CatalogEdit& /*edit*/,
                StatementRun& /*run*/) {
  if (before == nullptr || stream.properties == before->properties) return;
  throw SqlError(SqlState::kWrongState,
                 Concat("only the comment of ", stream.Label(), " can be changed"));
}

BoundQuery Bind(const ObjectPtr& stream, Binding& binding, StatementRun& run) {
  if (IsStale(*stream, run.catalog())) throw Stale(*stream);
  const ObjectPtr source = SourceOf(*stream, run.catalog());
  const BoundQuery rows = BindChangeSource(source, binding);
  if (TablesOf(rows) != TablesOfStream(*stream)) throw Stale(*stream);
  const StreamOffset offset = ReadOffset(*stream, run.transaction());
  ChangeInterval interval{.after = offset.version, .through = run.session().block().StreamEnd()};
  if (IsAppendOnly(*stream)) interval.mode = ChangeInterval::Mode::kAppendOnly;
  if (offset.shows_initial_rows) interval.mode = ChangeInterval::Mode::kInitialRows;
  return ChangeQuery(*source, rows, interval, binding);
}

void Consume(const Object& stream, StatementRun& run) {
  const StreamOffset read = ReadOffset(stream, run.transaction());
  TransactionBlock& block = run.session().block();
  if (block.is_repeatable_read() && read != ReadOffset(stream, Transaction(run.engine().store()))) {
    throw SqlError(
        SqlState::kSerializationFailure,
        Concat("could not serialize access: ", stream.Label(), " was consumed meanwhile"));
  }
  block.FixStreamEnd();
  const Version next =
      read.shows_initial_rows ? read.version : std::max(read.version, block.StreamEnd());
  WriteOffset(stream, StreamOffset{next, run.now()}, run.transaction());
}

bool HasData(const Object& stream, const StatementRun& run) {
  if (IsStale(stream, run.catalog())) throw Stale(stream);
  const Transaction& transaction = run.transaction();
  const StreamOffset offset = ReadOffset(stream, transaction);
  return std::ranges::any_of(TablesOfStream(stream), [&](ObjectId table) {
    if (transaction.store().ChangedSince(table, offset.version)) return true;
    return offset.shows_initial_rows &&
           !transaction.Scan(table, RowSet::AsOf(offset.version)).empty();
  });
}

ExprPtr BindHasData(const CallSite& call) {
  RequireArguments(call, 1, 1);
  const auto body = [](KernelScope& scope, Text name) {
    const StatementRun& run = StatementRun::Of(scope.call().context);
    return HasData(*GetNamed(ObjectKind::kStream, name, run), run);
  };
  return MakeRowCall({kStreamHasData, "", Volatility::kSession}, TypeId::kBoolean,
                     {AsText(call.arguments[0])}, body);
}

std::vector<Row> Show(const Object& stream, StatementRun& run) {
  const Catalog& catalog = run.catalog();
  const ObjectPtr source = SourceOf(stream, catalog);
  std::vector<std::string> tables;
  for (const ObjectId id : TablesOfStream(stream)) {
    if (const ObjectPtr table = catalog.Find(id)) tables.push_back(catalog.QualifiedName(*table));
  }
  const char* source_type = "Table";
  if (source && source->kind == ObjectKind::kView) source_type = "View";
  if (source && source->kind == ObjectKind::kDynamicTable) source_type = "Dynamic Table";
  return {
      ShowRow(stream, catalog,
              {Value::String(kOwner), StringOrNull(stream.comment),
               source ? Value::String(catalog.QualifiedName(*source)) : Value(),
               Value::String(source_type), Value::String(absl::StrJoin(tables, ", ")),
               Value::String("DELTA"), Value::String(IsStale(stream, catalog) ? "true" : "false"),
               Value::String(IsAppendOnly(stream) ? "APPEND_ONLY" : "DEFAULT"), Value(),
               Value::String("N/A"), Value::String("ROLE")})};
}

}  // namespace

std::vector<ObjectId> TablesOfStream(const Object& stream) { return IdsProperty(stream, "tables"); }

void RegisterStreams(Engine& engine) {
  engine.handlers().Add<ast::CreateStream>({Effect::kDefines, CreateStream});
  engine.functions().AddScalar(kStreamHasData, BindHasData);
  KindHooks& hooks = engine.handlers().Kind(ObjectKind::kStream);
  hooks.set_option = SetOption;
  hooks.on_store = CheckAlter;
  hooks.on_drop = [](const Object& stream, CatalogEdit& edit) {
    WriteOffset(stream, std::nullopt, edit.transaction());
  };
  hooks.bind = Bind;
  hooks.consume = Consume;
  hooks.show = {ShowFields({{"owner", Type::Name()},
                            {"comment", TypeId::kText},
                            {"table_name", Type::Name()},
                            {"source_type", TypeId::kText},
                            {"base_tables", Type::Name()},
                            {"type", TypeId::kText},
                            {"stale", TypeId::kText},
                            {"mode", TypeId::kText},
                            {"stale_after", TypeId::kTimestampLtz},
                            {"invalid_reason", TypeId::kText},
                            {"owner_role_type", TypeId::kText}}),
                Show};
}

}  // namespace freshet
