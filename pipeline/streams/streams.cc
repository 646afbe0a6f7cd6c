#include "pipeline/streams/streams.h"

#include <algorithm>

#include "loading/external/external_rows.h"
#include "parser/ast/pipeline.h"
#include "pipeline/streams/change_query.h"
#include "pipeline/streams/past_moment.h"
#include "pipeline/streams/redefined_views.h"
#include "pipeline/streams/staleness.h"
#include "planner/binder/protection.h"
#include "planner/changes/changes.h"
#include "session/engine.h"
#include "session/objects.h"
#include "session/run_inputs.h"
#include "session/session.h"
#include "statements/tables/table_details.h"
#include "types/strings.h"

namespace freshet {
namespace {

std::vector<ObjectId> TablesOf(const BoundQuery& rows) {
  const std::set<ObjectId> tables = ScannedTables(rows.plan);
  return {tables.begin(), tables.end()};
}

// Making a stream or reading it takes the right to read its source.
void RequireSource(const Object& source, const Resolver& resolver) {
  const bool is_stage = source.kind == ObjectKind::kStage;
  if (is_stage && resolver.Allows(source, privilege::kUsage)) return;
  resolver.Require(source, is_stage ? privilege::kRead : privilege::kSelect);
}

BoundQuery BindSourceOfStream(const ObjectPtr& source, Binding& binding) {
  RequireSource(*source, binding.environment.resolver());
  return source->kind == ObjectKind::kExternalTable ? BindExternalRows(source, binding)
                                                    : BindChangeSource(source, binding);
}

void CheckMode(const StreamDetails& details, const Object& source) {
  const bool is_external = source.kind == ObjectKind::kExternalTable;
  if (details.insert_only == is_external || IsForeignIceberg(source)) return;
  if (!is_external) {
    throw Unsupported("INSERT_ONLY, which is for external tables and foreign Iceberg tables,");
  }
  throw SqlError(SqlState::kInvalidParameter,
                 Concat("a stream on ", source.Label(), " needs INSERT_ONLY = TRUE"));
}

ObjectPtr FindSource(const ast::CreateStream& statement, StatementRun& run) {
  ObjectPtr source = run.resolver().Get(statement.source_kind, statement.source,
                                        run.session().scope(), privilege::kAny);
  if (source->kind != ObjectKind::kStream) return source;
  throw SqlError(SqlState::kWrongObjectType, "cannot create a stream on " + source->Label())
      .At(statement.source.offset());
}

StreamOffset FirstOffset(const ast::CreateStream& statement, const Object& stream, Binding& binding,
                         StatementRun& run) {
  PastMoment start{run.transaction().snapshot()->version, run.now()};
  if (statement.point) {
    start = Resolve(*statement.point, binding, run);
    for (const ObjectId table : TablesOfStream(stream)) {
      RequirePast(*run.catalog().Find(table), start, run);
    }
  }
  return {start.version, start.time, stream.As<StreamDetails>().show_initial_rows};
}

// Every table keeps its changes anyway, so this only shows in SHOW TABLES.
void TurnOnTracking(const Object& stream, CatalogEdit& edit) {
  for (const ObjectId id : TablesOfStream(stream)) {
    const ObjectPtr table = edit.catalog().Find(id);
    if (!table || table->kind != ObjectKind::kTable ||
        table->As<TableDetails>().change_tracking == true) {
      continue;
    }
    Object tracked = *table;
    tracked.Edit<TableDetails>().change_tracking = true;
    edit.Put(std::move(tracked));
  }
}

// The view means what it did for as long as these objects stand under these names.
void NoteViewInputs(const ObjectPtr& view, Object& stream, StatementRun& run) {
  Binding binding = run.NewBinding();
  const BoundQuery rows = BindView(view, binding);
  if (IsAppendOnly(stream)) RequireOnlyGrows(*view, rows.plan);
  auto& details = stream.Edit<StreamDetails>();
  details.is_on_view = true;
  for (const ObjectPtr& input : binding.reads)
    details.view_inputs.push_back({input->id, input->name});
}

// Turning tracking on again must not revive them.
void ExpireStreamsIfUntracked(Object& table, const Object* /*before*/, CatalogEdit& edit,
                              StatementRun& /*run*/) {
  if (table.As<TableDetails>().change_tracking != false) return;
  for (const ObjectPtr& stream : edit.catalog().All(ObjectKind::kStream, kEverySession)) {
    if (std::ranges::count(TablesOfStream(*stream), table.id) == 0) continue;
    StreamOffset offset = ReadOffset(*stream, edit.transaction());
    offset.is_expired = true;
    WriteOffset(*stream, offset, edit.transaction());
  }
}

Result CreateStream(const ast::CreateStream& statement, StatementRun& run) {
  Creation creation(statement, run);
  if (creation.is_needless()) return creation.result();
  Object& stream = creation.object();
  const ObjectPtr source = FindSource(statement, run);
  Binding binding = run.NewBinding();
  CheckMode(stream.As<StreamDetails>(), *source);
  stream.session = source->session;
  stream.Edit<StreamDetails>().source = source->id;
  stream.Edit<StreamDetails>().tables = TablesOf(BindSourceOfStream(source, binding));
  if (source->kind == ObjectKind::kView) NoteViewInputs(source, stream, run);
  auto& details = stream.Edit<StreamDetails>();
  const StreamDetails* before =
      creation.altered() != nullptr ? &creation.altered()->As<StreamDetails>() : nullptr;
  details.source_schema = before != nullptr ? before->source_schema : source->parent;
  details.source_name = before != nullptr ? before->source_name : source->name;
  if (before != nullptr) return creation.Commit();
  WriteOffset(stream, FirstOffset(statement, stream, binding, run), run.transaction());
  return creation.Commit([&](CatalogEdit& edit) { TurnOnTracking(stream, edit); });
}

bool SetStreamOption(const ast::Option& option, Object& stream, StatementRun& /*run*/) {
  auto& details = stream.Edit<StreamDetails>();
  bool* const flag = option.name == "append_only"         ? &details.append_only
                     : option.name == "insert_only"       ? &details.insert_only
                     : option.name == "show_initial_rows" ? &details.show_initial_rows
                                                          : nullptr;
  if (flag != nullptr) *flag = option.AsBoolean();
  return flag != nullptr;
}

void CheckStoredStream(Object& stream, const Object* before, CatalogEdit& /*edit*/,
                       StatementRun& /*run*/) {
  if (before == nullptr || stream.As<StreamDetails>() == before->As<StreamDetails>()) return;
  throw SqlError(SqlState::kWrongState,
                 Concat("only the comment of ", stream.Label(), " can be changed"));
}

BoundQuery BindRowsUnder(const Object& stream, const ObjectPtr& source, Binding& binding) {
  if (!source) throw Stale(stream, "its base table was dropped or replaced");
  BoundQuery rows = BindSourceOfStream(source, binding);
  if (TablesOf(rows) == TablesOfStream(stream)) return rows;
  throw Stale(stream, "a table under its view was replaced");
}

BoundQuery BindStream(const ObjectPtr& stream, Binding& binding, StatementRun& run) {
  const StreamOffset offset = FreshOffsetOf(*stream, run);
  const ObjectPtr source = SourceOf(*stream, run.catalog());
  const BoundQuery rows = BindRowsUnder(*stream, source, binding);
  if (IsInputShadowed(*stream, run)) {
    throw Stale(*stream, "a name in its view now means another object");
  }
  ChangeInterval interval{.after = offset.version, .through = run.session().block().StreamEnd()};
  if (IsAppendOnly(*stream)) interval.mode = ChangeInterval::Mode::kAppendOnly;
  if (offset.shows_initial_rows) interval.mode = ChangeInterval::Mode::kInitialRows;
  if (const auto changes = ChangesOfRedefinedView(*stream, rows, interval, binding, run)) {
    return Protect(*source, *changes, binding);
  }
  return Protect(*source, ChangeQuery(*source, rows, interval, binding), binding);
}

// A run that is out of the ordinary goes through BindStream().
BoundQuery BindStreamWithSlots(const ObjectPtr& stream, Binding& binding, RunInputs& inputs) {
  inputs.Require([stream](StatementRun& run) {
    if (WhyStale(*stream, run) || IsInputShadowed(*stream, run)) return false;
    const StreamOffset offset = ReadOffset(*stream, run.transaction());
    return !offset.shows_initial_rows && offset.version < run.session().block().StreamEnd() &&
           !IsViewRedefined(*stream, offset.version, run.transaction());
  });
  ChangeInterval interval;
  interval.after = inputs.AddVersion(
      [stream](StatementRun& run) { return ReadOffset(*stream, run.transaction()).version; });
  interval.through =
      inputs.AddVersion([](StatementRun& run) { return run.session().block().StreamEnd(); });
  if (IsAppendOnly(*stream)) interval.mode = ChangeInterval::Mode::kAppendOnly;
  const ObjectPtr source = binding.environment.resolver().Find(stream->As<StreamDetails>().source);
  const BoundQuery rows = BindRowsUnder(*stream, source, binding);
  return Protect(*source, ChangeQuery(*source, rows, interval, binding), binding);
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
  run.transaction().NoteOrigin(OldestPending(stream, next, run.transaction()));
  WriteOffset(stream, StreamOffset{next, run.now()}, run.transaction());
}

// A clone of a stream alone has the same pending rows. One whose table is cloned too follows that
// copy, which has no past.
bool CloneStream(const Object& source, Object& copy, const Cloning& cloning) {
  Transaction& transaction = cloning.run.transaction();
  StreamOffset offset = ReadOffset(source, transaction);
  auto& details = copy.Edit<StreamDetails>();
  const ObjectPtr table = cloning.run.catalog().Find(details.source);
  const bool is_left_out = table && table->kind == ObjectKind::kExternalTable;
  if (is_left_out && cloning.copies.contains(details.source)) return false;
  std::vector<ObjectId>& tables = details.tables;
  for (ObjectId& table : tables) table = cloning.Follow(table);
  if (tables != TablesOfStream(source)) {
    offset = {transaction.snapshot()->version, cloning.run.now()};
  }
  std::ranges::sort(tables);
  for (ViewInput& input : details.view_inputs) input.id = cloning.Follow(input.id);
  if (cloning.copies.contains(details.source))
    details.source_schema = cloning.Follow(details.source_schema);
  details.source = cloning.Follow(details.source);
  copy.session = source.session;
  WriteOffset(copy, offset, transaction);
  if (const std::optional<Micros> renewed = ReadRenewal(source, transaction)) {
    WriteRenewal(copy, *renewed, transaction);
  }
  return true;
}

}  // namespace

const std::vector<ObjectId>& TablesOfStream(const Object& stream) {
  return stream.As<StreamDetails>().tables;
}

std::vector<ObjectId> InputsOfStream(const Object& stream) {
  const auto& details = stream.As<StreamDetails>();
  std::vector<ObjectId> inputs;
  for (const ViewInput& input : details.view_inputs) inputs.push_back(input.id);
  inputs.push_back(details.source);
  return inputs;
}

bool IsAppendOnly(const Object& stream) {
  const auto& details = stream.As<StreamDetails>();
  return details.append_only || details.insert_only;
}

void RegisterStreams(Engine& engine) {
  engine.handlers().Add<ast::CreateStream>({Effect::kDefines, CreateStream}, Access::kByResolver);
  KindHooks& hooks = engine.handlers().Kind(ObjectKind::kStream);
  hooks.set_option = SetStreamOption;
  hooks.unset_option = UnsetTagged<StreamDetails>;
  hooks.on_store = CheckStoredStream;
  hooks.on_drop = [](const Object& stream, CatalogEdit& edit) {
    WriteOffset(stream, std::nullopt, edit.transaction());
  };
  hooks.on_clone = CloneStream;
  hooks.bind = BindStream;
  hooks.bind_with_slots = BindStreamWithSlots;
  hooks.consume = Consume;
  engine.handlers().Kind(ObjectKind::kTable).on_store = ExpireStreamsIfUntracked;
  engine.handlers().Kind(ObjectKind::kView).on_store = FollowRedefinition;
  engine.handlers().Kind(ObjectKind::kUserFunction).on_store = FollowRedefinition;
  RegisterStreamListings(engine);
}

}  // namespace freshet
