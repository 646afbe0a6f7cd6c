#include "pipeline/monitoring/problems.h"

#include "absl/strings/str_join.h"
#include "catalog/retention.h"
#include "pipeline/data_quality/measurer.h"
#include "pipeline/dynamic_tables/idle_ticks.h"
#include "pipeline/dynamic_tables/options.h"
#include "pipeline/dynamic_tables/state.h"
#include "pipeline/monitoring/pipe_problems.h"
#include "pipeline/runtime/duration.h"
#include "pipeline/sources/sources.h"
#include "pipeline/streams/staleness.h"
#include "pipeline/streams/streams.h"
#include "pipeline/tasks/progress.h"
#include "pipeline/tasks/task.h"
#include "session/objects.h"
#include "session/statement_run.h"
#include "statements/listings/get_ddl.h"
#include "types/strings.h"

namespace freshet {
namespace {

using Node = Survey::Node;

// In whole units, of the largest of which it has two.
std::string Roughly(Micros length) {
  for (const Micros unit : {kDay, kHour, kMinute, kSecond}) {
    if (length >= 2 * unit) return DurationText(length / unit * unit);
  }
  return DurationText(std::max(length / kMillisecond, Micros{1}) * kMillisecond);
}

// Before compression.
size_t PinnedBytes(const Object& stream, const Transaction& transaction) {
  const Version offset = ReadOffset(stream, transaction).version;
  const auto has_lost_rows = [&](const Partition& each) {
    return each.deletes.last_version() > offset;
  };
  size_t bytes = 0;
  for (const ObjectId id : TablesOfStream(stream)) {
    const std::shared_ptr<Table> table = transaction.store().FindTable(id);
    if (!table) continue;
    for (const Partition& partition : table->Partitions(has_lost_rows)) {
      const size_t kept = partition.deletes.count() - partition.deletes.CountThrough(offset);
      bytes += partition.segment->bytes() * kept / partition.segment->rows();
    }
  }
  return bytes;
}

class ProblemFinder {
 public:
  ProblemFinder(const Survey& survey, const StatementRun& run) : survey_(survey), run_(run) {
    for (const auto& [id, node] : survey.lineage.nodes()) {
      for (const ObjectId stream : node.consumed) consumers_[stream].push_back(&node);
      if (!node.writes.empty()) writers_.emplace(node.object->name, &node);
    }
  }

  void Check(const Node& node) {
    const ObjectKind kind = node.object->kind;
    if (kind == ObjectKind::kStream) CheckStream(node);
    if (kind == ObjectKind::kTask) CheckTask(node);
    if (kind == ObjectKind::kDynamicTable) CheckDynamicTable(node);
    if (kind == ObjectKind::kPipe) AddProblemsOfPipe(node, survey_, problems_);
    if (kind == ObjectKind::kPipe || kind == ObjectKind::kTask) CheckTwins(node);
    if (kind == ObjectKind::kSource) CheckSource(node);
    for (const auto& extension : survey_.surveyor.background.extensions()) {
      if (auto problem = extension->ProblemOf(*node.object, survey_.catalog()))
        problems_.push_back(*problem);
    }
    for (const QualityFault& fault : QualityFaultsOf(*node.object, survey_.transaction)) {
      Add(node, fault.is_error ? "METRIC_FAILING" : "EXPECTATION_FAILED", fault.detail,
          fault.is_error
              ? "Mend the function, or drop it from the table."
              : "Mend the rows, or change the expectation. The next measurement clears this.");
    }
  }

  std::vector<Problem> Take() { return std::move(problems_); }

 private:
  void Add(const Node& node, const char* code, std::string detail, std::string hint) {
    problems_.push_back({node.object->id, code, std::move(detail), std::move(hint)});
  }

  std::string StartingOf(const Node& task) const {
    const Node& stopped = survey_.lineage[task.stopped_by];
    if (CanStart(*stopped.object)) return Concat("ALTER TASK ", stopped.qualified_name, " RESUME");
    return Concat("Give task ", stopped.qualified_name, " a SCHEDULE or a WHEN, and resume it.");
  }

  // Of what now has the name that its table had. Null if nothing has.
  ObjectPtr NamesakeOfSource(const Object& stream) const {
    const auto& details = stream.As<StreamDetails>();
    const ObjectPtr source = SourceOf(stream, survey_.catalog());
    return survey_.catalog().FindIn(details.source_schema,
                                    source ? source->kind : ObjectKind::kTable,
                                    {details.source_name, /*quoted=*/true});
  }

  std::string RecreationOf(const Node& stream, const ObjectPtr& source) const {
    if (!source || !run_.resolver().Sees(*source))
      return "Bring its table back, or: DROP STREAM " + stream.qualified_name;
    Object moved = *stream.object;
    moved.Edit<StreamDetails>().source = source->id;
    return HooksOf(ObjectKind::kStream, run_).ddl(moved, stream.qualified_name, survey_.catalog());
  }

  void CheckStream(const Node& node) {
    const Object& stream = *node.object;
    if (const std::optional<std::string> reason = WhyStale(stream, run_)) {
      const ObjectPtr source = SourceOf(stream, survey_.catalog());
      return Add(node, "STREAM_STALE", *reason,
                 RecreationOf(node, source ? source : NamesakeOfSource(stream)));
    }
    const std::vector<const Node*>& consumers = consumers_[stream.id];
    const auto runs = [](const Node* task) { return task->stopped_by == 0; };
    const bool is_consumed = std::ranges::any_of(consumers, runs);
    const std::string remedy = is_consumed || consumers.empty()
                                   ? "Consume it in a task, or: DROP STREAM " + node.qualified_name
                                   : StartingOf(*consumers.front());

    CheckAge(node, is_consumed ? "Run its task more often, or mend it if it fails." : remedy);
    if (const int64_t pending = is_consumed ? 0 : *survey_.PendingCount(node); pending > 0) {
      std::string rows = Concat(pending, pending == 1 ? " row waits" : " rows wait");
      if (survey_.CountsHiddenRows(node)) rows = "changes wait";
      Add(node, "STREAM_UNCONSUMED", rows + ", and no task that runs by itself consumes it",
          remedy);
    }
    CheckSharing(node, consumers);
    CheckLeftBehind(node);
  }

  void CheckLeftBehind(const Node& node) {
    const Catalog& catalog = survey_.catalog();
    const ObjectPtr source = SourceOf(*node.object, catalog);
    const ObjectPtr named = NamesakeOfSource(*node.object);
    if (!named || named->id == source->id || !run_.resolver().Sees(*source)) return;
    Add(node, "STREAM_LEFT_BEHIND",
        Concat("its table is now called ", catalog.QualifiedName(*source),
               ", so it misses the changes of ", catalog.QualifiedName(*named)),
        "Consume what it holds, and then: " + RecreationOf(node, named));
  }

  // A clone keeps its SQL, so a qualified name in it still means the table of the original.
  void CheckTwins(const Node& node) {
    const Object& copy = *node.object;
    const auto [begin, end] = writers_.equal_range(copy.name);
    for (auto each = begin; each != end; ++each) {
      const Node& twin = *each->second;
      if (twin.object->id >= copy.id || twin.object->definition.text != copy.definition.text)
        continue;
      for (const ObjectId id : node.writes) {
        const Node& table = survey_.lineage[id];
        if (!twin.writes.contains(id) || !run_.resolver().Sees(*table.object)) continue;
        if (Kinship(*table.object, *twin.object) <= Kinship(*table.object, copy)) continue;
        return Add(node, "CLONE_WRITES_TO_SOURCE",
                   Concat("it is a copy, and still writes to ", table.qualified_name),
                   "Define it again, and name its tables without the database and schema.");
      }
    }
  }

  // 2 in one schema, 1 in one database, and otherwise 0.
  int Kinship(const Object& a, const Object& b) const {
    if (a.parent == b.parent) return 2;
    const Catalog& catalog = survey_.catalog();
    return catalog.Find(a.parent)->parent == catalog.Find(b.parent)->parent ? 1 : 0;
  }

  // What makes the graph of a task that failed run again.
  std::string RerunOf(const Node& root) const {
    const Object& task = *root.object;
    const auto reason = task.As<TaskDetails>().last_suspended_reason;
    if (!IsStarted(task) && reason == SuspendReason::kFailures) return StartingOf(root);
    // A retry spares the tasks that succeeded, but is refused once the graph has changed.
    const Progress progress = ReadProgress(task.id, survey_.transaction);
    const std::vector<ObjectPtr> graph = GraphOf(root.object, survey_.catalog());
    const bool can_retry = graph.size() > 1 && progress.fingerprint == FingerprintOf(graph) &&
                           std::ranges::count(progress.retriable, progress.latest_group_id) > 0;
    return Concat("EXECUTE TASK ", root.qualified_name, can_retry ? " RETRY LAST" : "");
  }

  void CheckAge(const Node& node, const std::string& remedy) {
    const Object& stream = *node.object;
    const Catalog& catalog = survey_.catalog();
    if (const std::optional<Micros> life = LifeOf(stream, catalog)) {
      const Micros left = *StaleAfter(stream, catalog, survey_.transaction) - survey_.now;
      if (4 * left >= *life) return;
      return Add(node, "STREAM_NEARLY_STALE", "it goes stale in " + Roughly(left), remedy);
    }
    const Micros waited = survey_.now - survey_.Backlog(node).value_or(survey_.now);
    const auto has_waited_long = [&](ObjectId table) {
      return waited > ExtendedRetentionOf(*catalog.Find(table), catalog);
    };
    if (std::ranges::none_of(TablesOfStream(stream), has_waited_long)) return;
    Add(node, "STREAM_PINS_DISK",
        Concat("its changes have waited for ", Roughly(waited), ", and it keeps ",
               PinnedBytes(stream, survey_.transaction), " bytes of deleted rows on disk"),
        remedy);
  }

  void CheckSharing(const Node& stream, const std::vector<const Node*>& consumers) {
    std::vector<std::string> started;
    for (const Node* task : consumers) {
      if (IsStarted(*task->object)) started.push_back(task->qualified_name);
    }
    if (started.size() < 2) return;
    const Catalog& catalog = survey_.catalog();
    Object copy = *stream.object;
    for (int number = 2; catalog.FindIn(copy.parent, copy.kind, {copy.name, /*quoted=*/true});
         ++number) {
      copy.name = Concat(stream.object->name, "_", number);
    }
    Add(stream, "STREAM_SHARED",
        Concat("tasks ", absl::StrJoin(started, " and "), " consume it, so each misses rows"),
        Concat("Make task ", started.back(), " read a stream of its own, made with: CREATE STREAM ",
               catalog.QualifiedName(copy), " CLONE ", stream.qualified_name));
  }

  void CheckTask(const Node& node) {
    const Node& root = survey_.lineage[node.root];
    if (node.failure) {
      Add(node, "TASK_FAILING", *node.failure, "Mend the cause, and then: " + RerunOf(root));
    }
    if (&node != &root && IsStarted(*node.object) && !IsStarted(*root.object)) {
      Add(node, "TASK_NEVER_RUNS", Concat("its root, ", root.qualified_name, ", is suspended"),
          StartingOf(root));
    }
  }

  void CheckDynamicTable(const Node& node) {
    const Object& table = *node.object;
    const std::string alter = "ALTER DYNAMIC TABLE " + node.qualified_name;
    const Graph::Node& scheduled = *survey_.dynamic_tables->Find(table.id);
    const std::optional<std::string> error = scheduled.error
                                                 ? scheduled.error->message()
                                                 : ReadState(table.id, survey_.transaction).error;
    if (error) {
      Add(node, "REFRESH_FAILING", *error,
          Concat("Mend the cause, and then: ", alter,
                 table.As<DynamicTableDetails>().suspended ? " RESUME" : " REFRESH"));
    } else if (const auto oldest = table.As<DynamicTableDetails>().suspended ? survey_.Backlog(node)
                                                                             : std::nullopt) {
      Add(node, "REFRESH_SUSPENDED",
          "it is suspended, and changes have waited for " + Roughly(survey_.now - *oldest),
          alter + " RESUME");
    }
    const std::optional<Micros> target = OwnLag(table);
    const auto timestamp = DataTimestampOf(*survey_.dynamic_tables, scheduled, survey_.transaction,
                                           survey_.surveyor.background);
    const bool can_refresh = !scheduled.is_suspended && !scheduled.error;
    if (target && timestamp && can_refresh && survey_.now - *timestamp > *target) {
      Add(node, "LAG_MISSED",
          Concat("its lag is ", Roughly(survey_.now - *timestamp), ", over its target of ",
                 DurationText(*target)),
          Concat("See what fails or is slow in DYNAMIC_TABLE_REFRESH_HISTORY, or: ", alter,
                 " SET TARGET_LAG = ", SqlString(Roughly(2 * (survey_.now - *timestamp)))));
    }
    if (const std::optional<std::string> reason = table.As<DynamicTableDetails>().mode_reason) {
      Add(node, "FULL_REFRESH", *reason,
          "Make its query deterministic, or accept the cost by creating it with REFRESH_MODE = "
          "FULL.");
    }
  }

  void CheckSource(const Node& node) {
    constexpr int64_t kMuchWal = int64_t{1} << 30;
    const SourceStatus status =
        survey_.surveyor.sources.StatusOf(*node.object, survey_.transaction);
    const std::string alter = "ALTER SOURCE " + node.qualified_name;
    const std::string remedy = Concat("Mend the cause, and then: ", alter, " RESYNC");
    if (status.name == "STALLED") {
      Add(node, "SOURCE_STALLED", status.error,
          "Mend the cause. The source tries again by itself.");
    }
    if (status.name == "STOPPED") Add(node, "SOURCE_STOPPED", status.error, remedy);
    if (status.name == "SUSPENDED" && !status.state.slot.empty()) {
      Add(node, "SOURCE_KEEPS_WAL", "while it is suspended, the upstream keeps all of its WAL",
          Concat("Drop the source, or: ", alter, " RESUME"));
    } else if (status.retained_bytes > kMuchWal) {
      Add(node, "SOURCE_KEEPS_WAL",
          Concat("the upstream keeps ", *status.retained_bytes, " bytes of WAL for it"),
          "See whether it is behind, or whether a transaction upstream has been open for long.");
    }
    if (status.state.NeedsCopy(*node.object)) return;
    for (const UpstreamTable& original : node.object->As<SourceDetails>().tables) {
      const Node& table = survey_.lineage[original.local];
      if (!table.object->why_unreadable.empty()) {
        Add(table, "SOURCE_TABLE_STOPPED", table.object->why_unreadable, remedy);
      }
      const auto ignored = status.state.ignored_columns.find(original.local);
      if (ignored == status.state.ignored_columns.end() || ignored->second.empty()) continue;
      Add(table, "SOURCE_NEW_COLUMN",
          "it lacks what was added upstream: " + absl::StrJoin(ignored->second, ", "),
          alter + " RESYNC");
    }
  }

  const Survey& survey_;
  const StatementRun& run_;
  std::map<ObjectId, std::vector<const Node*>> consumers_;  // By stream.
  std::multimap<std::string, const Node*> writers_;         // By their bare names.
  std::vector<Problem> problems_;
};

}  // namespace

std::vector<Problem> FindProblems(const Survey& survey, const StatementRun& run) {
  ProblemFinder finder(survey, run);
  for (const auto& [id, node] : survey.lineage.nodes()) finder.Check(node);
  return finder.Take();
}

}  // namespace freshet
