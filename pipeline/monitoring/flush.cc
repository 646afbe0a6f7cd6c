// SYSTEM$FLUSH runs nothing itself. It hastens the steps that are behind, waits for them, and looks
// again. A change keeps its origin as it travels, so those that began after the call are told
// apart, and a pipeline that is never at rest can still be flushed.
#include <thread>

#include "functions/arguments.h"
#include "loading/stages/directory.h"
#include "pipeline/dynamic_tables/options.h"
#include "pipeline/dynamic_tables/refresh.h"
#include "pipeline/dynamic_tables/state.h"
#include "pipeline/dynamic_tables/ticker.h"
#include "pipeline/monitoring/flush_scope.h"
#include "pipeline/monitoring/monitoring.h"
#include "pipeline/monitoring/survey.h"
#include "pipeline/pipes/ingestion.h"
#include "pipeline/pipes/pipe.h"
#include "pipeline/sources/sources.h"
#include "pipeline/streams/offset.h"
#include "pipeline/tasks/dispatcher.h"
#include "pipeline/tasks/task.h"
#include "session/statement_run.h"
#include "types/cancel_scope.h"
#include "types/strings.h"

namespace freshet {
namespace {

using Node = Survey::Node;

constexpr const char* kFlushName = "system$flush";
constexpr double kDefaultSeconds = 60;
constexpr std::chrono::microseconds kLookPeriod(500);

class Flush {
 public:
  Flush(Surveyor& surveyor, Dispatcher& dispatcher, Session& session, FlushScope scope,
        double seconds)
      : surveyor_(surveyor),
        background_(surveyor.background),
        dispatcher_(dispatcher),
        session_(session),
        scope_(std::move(scope)),
        seconds_(seconds) {}

  void Run() {
    using Kind = JobName::Kind;
    for (const Kind kind : {Kind::kSurveyTasks, Kind::kSurveyDynamicTables, Kind::kSurveyPipes,
                            Kind::kSurveySources}) {
      Await("a change of the catalog", [&] { return !background_.scheduler().IsDue({kind}); });
    }
    const Extension::Flush flush{[this](ObjectId id) { return scope_.Has(id); },
                                 [this](const Object& step) { CheckPatience(LabelOf(step)); }};
    for (const auto& extension : background_.extensions()) extension->BringIn(flush);
    FlushSources();
    FlushPipes();
    horizon_ = background_.Now();
    for (Round round = Look(); !round.behind.empty();) {
      for (const ObjectPtr& step : round.behind) Hasten(*step);
      for (const ObjectPtr& step : round.behind) {
        Await(LabelOf(*step), [&] { return !IsBusy(*step) || !IsStillBehind(step->id); });
      }
      const Round next = Look();
      for (const auto& [step, error] : next.failures) {
        if (round.IsBehind(step)) throw error;
      }
      // What is left does not want to run: a task's WHEN is false, or its body does not consume.
      if (next.positions == round.positions && next.behind == round.behind) break;
      round = next;
    }
    CheckNoneGaveUp();
    for (const auto& extension : background_.extensions()) extension->SendOut(flush);
  }

 private:
  struct Round {
    bool IsBehind(ObjectId step) const {
      return std::ranges::any_of(behind, [&](const ObjectPtr& each) { return each->id == step; });
    }

    std::vector<ObjectPtr>
        behind;  // Triggered roots, and dynamic tables that refresh by themselves.
    std::vector<std::pair<ObjectId, SqlError>> failures;  // Of those.
    std::vector<Version> positions;                       // Of the streams, to tell progress.
  };

  std::string LabelOf(const Object& step) const {
    const CatalogPtr catalog = background_.engine().catalogs().Latest();
    const ObjectPtr latest = catalog->Find(step.id);
    if (!latest) return step.Label();
    return Concat(ast::KindName(step.kind), " ", catalog->QualifiedName(*latest));
  }

  void CheckPatience(std::string_view step) const {
    CancelScope::Check();
    if (std::chrono::steady_clock::now() - began_ <= std::chrono::duration<double>(seconds_)) {
      return;
    }
    throw SqlError(SqlState::kCanceled,
                   Concat("SYSTEM$FLUSH gave up after ", seconds_, " seconds, waiting for ", step));
  }

  void Await(std::string_view step, const std::function<bool()>& is_done) const {
    if (background_.engine().clock().is_manual()) {
      return background_.scheduler().Advance(background_.Now(), [&] { CheckPatience(step); });
    }
    for (auto pause = kLookPeriod; !is_done(); pause = std::min(2 * pause, 32 * kLookPeriod)) {
      CheckPatience(step);
      std::this_thread::sleep_for(pause);
    }
  }

  void FlushSources() const {
    for (const ObjectPtr& source :
         background_.engine().catalogs().Latest()->All(ObjectKind::kSource)) {
      if (source->As<SourceDetails>().is_suspended || !scope_.Has(source->id)) continue;
      const std::function<bool()> has_arrived =
          surveyor_.sources.StartFlush(*source, [&] { CheckPatience(LabelOf(*source)); });
      do {
        Await(LabelOf(*source), has_arrived);
      } while (!has_arrived());
    }
  }

  void Serve(const Object& owner) const {
    const int64_t ticket = surveyor_.ingestion.Request(owner.id);
    Await(LabelOf(owner), [&] { return surveyor_.ingestion.HasServed(owner.id, ticket); });
  }

  void FlushPipes() const {
    const CatalogPtr catalog = background_.engine().catalogs().Latest();
    std::vector<ObjectPtr> pipes = catalog->All(ObjectKind::kPipe);
    std::erase_if(pipes,
                  [&](const ObjectPtr& pipe) { return IsPaused(*pipe) || !scope_.Has(pipe->id); });
    // The files of which a folder has told are taken first, so that a listing finds them known.
    for (const bool lists_all : {false, true}) {
      surveyor_.ingestion.watcher().CatchUp(lists_all);
      for (const ObjectPtr& pipe : pipes) Serve(*pipe);
    }
    for (const ObjectKind kind : {ObjectKind::kStage, ObjectKind::kExternalTable}) {
      for (const ObjectPtr& owner : catalog->All(kind, kEverySession)) {
        if (scope_.Has(owner->id) && RefreshesListingItself(*owner)) Serve(*owner);
      }
    }
    for (const ObjectPtr& pipe : pipes) Drain(*pipe, *catalog);
  }

  void Drain(const Object& pipe, const Catalog& catalog) const {
    if (const std::optional<Micros> settled = surveyor_.ingestion.SettlesAt(pipe.id)) {
      Await(LabelOf(pipe), [&] { return background_.Now() >= *settled; });
      Serve(pipe);
    }
    const Micros horizon = background_.Now();
    const auto waiting = [&] {
      Transaction transaction(background_.engine().store());
      return std::ranges::count_if(QueueOf(pipe, transaction),
                                   [&](const auto& file) { return file.second <= horizon; });
    };
    // A file that is still being written stays in the queue.
    for (int64_t before = INT64_MAX, left = waiting(); left > 0 && left < before;) {
      Serve(pipe);
      before = std::exchange(left, waiting());
    }
    const std::optional<SqlError> fault = surveyor_.ingestion.FaultOf(pipe.id);
    if (!Text(ExecutionStateOf(pipe, fault, catalog)).starts_with("STALLED")) return;
    throw SqlError(fault->state(), Concat(LabelOf(pipe), " is stalled: ", fault->message()));
  }

  bool HasOldBacklog(const Node& node, const Survey& survey) const {
    const std::optional<Micros> origin = survey.Backlog(node);
    return origin && *origin <= horizon_;
  }

  bool IsTaskBehind(const Node& root, const Survey& survey) const {
    return IsTriggered(*root.object) && HasOldInput(root, survey);
  }

  bool HasOldInput(const Node& root, const Survey& survey) const {
    const auto is_old_stream = [&](ObjectId id) {
      const Node& source = survey.lineage[id];
      return source.object->kind == ObjectKind::kStream && HasOldBacklog(source, survey);
    };
    return HasOldBacklog(root, survey) || std::ranges::any_of(root.drivers, is_old_stream);
  }

  bool IsTableBehind(const Node& node, const Survey& survey) const {
    const Graph::Node& table = *survey.dynamic_tables->Find(node.object->id);
    if (!table.lag) return false;
    const RefreshState state = ReadState(node.object->id, survey.transaction);
    if (HasOldBacklog(node, survey) || state.error || !table.definition) return true;
    // Its definition, or the clock that it reads, may have moved on too.
    const bool is_due =
        state.data_timestamp < horizon_ || state.fingerprint != table.definition->fingerprint;
    return is_due && IsBehind(*table.definition, state, horizon_, survey.transaction.store());
  }

  Round Look() const {
    Transaction transaction(background_.engine().store());
    const Survey survey(surveyor_, transaction);
    Round round;
    for (const auto& [id, node] : survey.lineage.nodes()) {
      if (!scope_.Has(id)) continue;
      const Object& object = *node.object;
      std::optional<std::string> failure = node.failure;
      if (object.kind == ObjectKind::kStream) {
        const StreamOffset offset = ReadOffset(object, transaction);
        round.positions.push_back(offset.shows_initial_rows ? 0 : offset.version);
      } else if (object.kind == ObjectKind::kDynamicTable && IsTableBehind(node, survey)) {
        round.behind.push_back(node.object);
        const RefreshState state = ReadState(id, transaction);
        for (const auto& [input, version] : state.inputs) round.positions.push_back(version);
        failure = state.error;
      } else if (object.kind == ObjectKind::kTask && IsTaskBehind(node, survey)) {
        round.behind.push_back(node.object);
      }
      if (!failure) continue;
      const SqlError error(SqlState::kWrongState, Concat(LabelOf(object), " failed: ", *failure));
      round.failures.emplace_back(node.root != 0 ? node.root : id, error);
    }
    std::erase_if(round.failures, [&](const auto& each) { return !round.IsBehind(each.first); });
    return round;
  }

  // A step that has suspended itself no longer counts as behind, but its changes have not passed.
  void CheckNoneGaveUp() const {
    Transaction transaction(background_.engine().store());
    const Survey survey(surveyor_, transaction);
    for (const auto& [id, node] : survey.lineage.nodes()) {
      const Object& step = *node.object;
      const bool is_task = step.kind == ObjectKind::kTask;
      if (!scope_.Has(id) || (!is_task && step.kind != ObjectKind::kDynamicTable)) continue;
      if (is_task && (IsStarted(step) || step.As<TaskDetails>().schedule)) continue;
      const std::optional<SuspendReason> reason = is_task
                                                      ? step.As<TaskDetails>().last_suspended_reason
                                                      : step.As<DynamicTableDetails>().suspended;
      if (reason != SuspendReason::kFailures) continue;
      if (!(is_task ? HasOldInput(node, survey) : HasOldBacklog(node, survey))) continue;
      throw SqlError(SqlState::kWrongState,
                     LabelOf(step) + " failed too often in a row, and is suspended")
          .Hint("information_schema.pipeline_problems has the cause and the remedy.");
    }
  }

  bool IsStillBehind(ObjectId step) const { return Look().IsBehind(step); }

  void Hasten(const Object& step) const {
    CheckPatience(LabelOf(step));
    step.kind == ObjectKind::kTask ? dispatcher_.Hasten(step.id) : surveyor_.ticker.Hasten(step.id);
  }

  bool IsBusy(const Object& step) const {
    if (step.kind == ObjectKind::kTask) return dispatcher_.IsBusy(step.id);
    return background_.scheduler().IsDue({JobName::Kind::kRefresh, step.id});
  }

  Surveyor& surveyor_;
  Background& background_;
  Dispatcher& dispatcher_;
  Session& session_;
  const FlushScope scope_;
  const double seconds_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Micros horizon_ = 0;  // Changes that began later are not waited for.
};

void CheckMayFlush(Background& background, Session& session) {
  if (session.block().status() != TransactionStatus::kIdle) {
    throw SqlError(SqlState::kActiveTransaction, "SYSTEM$FLUSH cannot run inside a transaction");
  }
  if (background.IsJob(session)) {
    throw SqlError(SqlState::kWrongState, "a task cannot wait for the pipeline that it is part of");
  }
  if (background.scheduler().is_stopped()) {
    throw SqlError(SqlState::kWrongState, "nothing can be flushed: the server is paused");
  }
}

struct FlushArguments {
  std::optional<std::string> name;
  double seconds = kDefaultSeconds;
};

// Either may be left out. No name reads as a number.
FlushArguments ReadFlushArguments(const CallSite& call) {
  RequireArguments(call, 0, 2);
  FlushArguments read;
  if (call.arguments.empty()) return read;
  const Value first = ConstantArgument(call, call.arguments[0], TypeId::kText, "name or time-out");
  if (call.arguments.size() == 2 || !ParseFloat(first.Get<Text>())) read.name = first.Get<Text>();
  if (call.arguments.size() == 2 || !read.name) {
    read.seconds =
        ConstantArgument(call, call.arguments.back(), TypeId::kFloat, "time-out").Get<double>();
  }
  if (!(read.seconds > 0)) throw InvalidArgument("the time-out of SYSTEM$FLUSH must be above 0");
  return read;
}

}  // namespace

void RegisterFlush(Surveyor& surveyor, Dispatcher& dispatcher) {
  surveyor.background.engine().functions().AddScalar(kFlushName, [&](const CallSite& call) {
    const auto arguments = ReadFlushArguments(call);
    // It waits once the statement has ended, so that it holds no snapshot or lock meanwhile.
    const auto kernel = [&surveyor, &dispatcher, arguments](const KernelCall& rows) {
      StatementRun& run = StatementRun::Of(rows.context);
      run.resolver().RequireAccountAdmin("flush the pipeline");
      CheckMayFlush(surveyor.background, run.session());
      if (rows.context.Advance(&surveyor, 1) == 0) {
        const FlushScope scope =
            arguments.name ? FlushScope(*arguments.name, Survey(surveyor, run.transaction()), run)
                           : FlushScope();
        run.context().Afterwards(
            [&surveyor, &dispatcher, &session = run.session(), scope, seconds = arguments.seconds] {
              session.EndRequest();
              Flush(surveyor, dispatcher, session, scope, seconds).Run();
            });
      }
      return Vector::Constant(Value::Boolean(true), rows.rows);
    };
    return MakeCall({kFlushName, "", Volatility::kVolatile, /*is_strict=*/false, kernel},
                    TypeId::kBoolean, {});
  });
}

}  // namespace freshet
