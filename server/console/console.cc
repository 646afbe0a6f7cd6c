#include "server/console/console.h"

#include "server/console/own_session.h"
#include "server/console/page_files.h"
#include "session/engine.h"
#include "types/json.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr const char* kPolicy =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'";

// Each gives: at (epoch milliseconds), state, duration_sec, lag_sec, detail and error, newest
// first. A task's consecutive skips are one row, which also has their count and first_at.
constexpr const char* kRunsOfTask = R"(
  WITH runs AS (
    SELECT DATE_PART(epoch_millisecond, scheduled_time) AS at, state,
      DATEDIFF(microsecond, query_start_time, completed_time) / 1e6 AS duration_sec,
      DATEDIFF(microsecond, scheduled_time, completed_time) / 1e6 AS lag_sec,
      scheduled_from || COALESCE(' query ' || remote_query_id, '') AS detail,
      error_message AS error,
      COUNT_IF(state <> 'SKIPPED')
        OVER (ORDER BY scheduled_time, attempt_number ROWS UNBOUNDED PRECEDING) AS stretch
    FROM TABLE(information_schema.task_history(database_name => $1, schema_name => $2,
      task_name => $3, result_limit => 10000)))
  SELECT MAX(at) AS at, state, MAX(duration_sec) AS duration_sec, MAX(lag_sec) AS lag_sec,
    MAX(detail) AS detail, MAX(error) AS error, COUNT(*) AS count, MIN(at) AS first_at
  FROM runs GROUP BY stretch, state ORDER BY stretch DESC, state = 'SKIPPED' DESC LIMIT 100)";
constexpr const char* kLastFailure = R"(
  SELECT DATE_PART(epoch_millisecond, scheduled_time) AS at, error_message AS error
  FROM TABLE(information_schema.task_history(database_name => $1, schema_name => $2,
    task_name => $3, error_only => TRUE, result_limit => 1)))";
// Of the most runs that one call gives before the time $4: the last success, and where to go on.
constexpr const char* kLastSuccessBefore = R"(
  SELECT MAX(IFF(state = 'SUCCEEDED', DATE_PART(epoch_millisecond, scheduled_time), NULL)) AS at,
    IFF(COUNT(*) = 10000, DATEADD(microsecond, -1, MIN(scheduled_time))::STRING, NULL) AS earlier
  FROM TABLE(information_schema.task_history(database_name => $1, schema_name => $2,
    task_name => $3, result_limit => 10000, scheduled_time_range_end => $4::TIMESTAMP_LTZ)))";
// The page adds the target to how long after its deadline a refresh ended.
constexpr const char* kRunsOfDynamicTable = R"(
  SELECT DATE_PART(epoch_millisecond, refresh_start_time) AS at, state,
    DATEDIFF(microsecond, refresh_start_time, refresh_end_time) / 1e6 AS duration_sec,
    DATEDIFF(microsecond, data_timestamp, refresh_end_time) / 1e6 AS lag_sec,
    DATEDIFF(microsecond, completion_target, refresh_end_time) / 1e6 AS overdue_sec,
    CONCAT(COALESCE(refresh_action || ' +' || statistics:numInsertedRows
      || ' -' || statistics:numDeletedRows, ''), COALESCE(' query ' || remote_query_id, '')) AS detail,
    state_message AS error
  FROM TABLE(information_schema.dynamic_table_refresh_history(name => $1,
    data_timestamp_start => DATEADD(day, -7, CURRENT_TIMESTAMP())))
  ORDER BY 1 DESC)";
constexpr const char* kRunsOfPipe = R"(
  SELECT DATE_PART(epoch_millisecond, last_load_time) AS at, UPPER(status) AS state,
    DATEDIFF(microsecond, pipe_received_time, last_load_time) / 1e6 AS lag_sec,
    file_name || ', ' || row_count || ' rows' AS detail, first_error_message AS error
  FROM TABLE(information_schema.copy_history(pipe_name => $1))
  ORDER BY 1 DESC LIMIT 100)";

constexpr const char* kMetrics = R"(
  SELECT metric_name, ref_arguments, schedule, schedule_status
  FROM TABLE(information_schema.data_metric_function_references(ref_entity_name => $1,
    ref_entity_domain => 'table')))";
// The latest value of each metric, in a row for each of its expectations.
constexpr const char* kMeasurements = R"(
  SELECT r.metric_name, r.argument_names, r.value,
    DATE_PART(epoch_millisecond, r.measurement_time) AS at,
    e.expectation_name, e.expectation_expression, e.expectation_violated
  FROM snowflake.local.data_quality_monitoring_results r
  LEFT JOIN snowflake.local.data_quality_monitoring_expectation_status e
    USING (table_id, metric_database, metric_schema, metric_name, argument_names, measurement_time)
  WHERE r.table_id = $1::INT
  QUALIFY RANK() OVER (PARTITION BY r.metric_name, r.argument_names
    ORDER BY r.measurement_time DESC) = 1)";

constexpr const char* kSessions = R"(
  SELECT pid, usename AS user_name, backend_type, state, LEFT(query, 2000) AS text,
    DATEDIFF(millisecond, IFF(state = 'active', query_start, state_change), CURRENT_TIMESTAMP())
      / 1e3 AS duration_sec
  FROM pg_catalog.pg_stat_activity WHERE state <> 'idle' ORDER BY pid)";
constexpr const char* kEndedStatements = R"(
  SELECT query_id, session_id AS pid, user_name, LEFT(query_text, 2000) AS text,
    DATE_PART(epoch_millisecond, start_time) AS at, total_elapsed_time / 1e3 AS duration_sec,
    error_message AS error
  FROM TABLE(information_schema.query_history()) WHERE end_time IS NOT NULL)";

// An object whose members are the results of queries, each an array with an object for each row.
class Answer {
 public:
  Answer(Engine& engine, const Object& user) : session_(engine, user) { json_.BeginObject(); }

  OwnSession& session() { return session_; }

  void Add(const char* key, const std::string& sql, const std::vector<std::string>& texts = {}) {
    AddTable(key, session_.Query(sql, texts));
  }

  void AddTable(const char* key, const OwnSession::Table& table) {
    json_.AddKey(key);
    json_.BeginArray();
    for (const Row& row : table.rows) {
      json_.BeginObject();
      for (size_t i = 0; i < row.size(); ++i) {
        json_.AddKey(table.columns[i].name);
        json_.AddValue(Vector::Constant(row[i], 1), 0);
      }
      json_.EndObject();
    }
    json_.EndArray();
  }

  // For a part without which the rest is still of use. Its error takes its place.
  void TryAdd(const char* key, const std::string& sql, const std::vector<std::string>& texts = {}) {
    try {
      Add(key, sql, texts);
    } catch (const SqlError& error) {
      AddText(key, error.message());
    }
  }

  void AddText(const char* key, std::string_view text) {
    json_.AddKey(key);
    json_.AddString(text);
  }

  WebReply Finish() {
    json_.EndObject();
    WebReply reply{.content_type = "application/json", .headers = {{"Cache-Control", "no-store"}}};
    AppendJson(json_.Finish(), TimeZone(), reply.body);
    return reply;
  }

 private:
  OwnSession session_;
  VariantBuilder json_;
};

WebReply AnswerPipeline(Engine& engine, bool is_paused, Answer answer) {
  // Why no step can run, whatever its own state.
  if (engine.store().WhyUnwritable()) {
    answer.AddText("standstill", "The server cannot write, so no step can run. See its log.");
  } else if (is_paused) {
    answer.AddText("standstill", "The server was started with --paused, so no step runs.");
  }
  answer.Add(
      "objects",
      "SELECT * EXCLUDE last_change_at, DATEDIFF(millisecond, last_change_at, "
      "CURRENT_TIMESTAMP()) / 1e3 AS since_change_sec FROM information_schema.pipeline_objects");
  answer.Add("edges", "SELECT * FROM information_schema.pipeline_edges");
  answer.Add("problems", "SELECT * FROM information_schema.pipeline_problems");
  answer.Add("progress", "SELECT * FROM information_schema.pipeline_progress");
  return answer.Finish();
}

// The claims on each lock, in the order of its queue.
OwnSession::Table ListLocks(Engine& engine, const Resolver& resolver) {
  OwnSession::Table table{.columns = {{"object", TypeId::kText},
                                      {"kind", Type::Integer()},
                                      {"pid", Type::Integer()},
                                      {"shared", TypeId::kBoolean},
                                      {"granted", TypeId::kBoolean}}};
  for (const LockManager::Listed& lock : engine.store().locks().List()) {
    const ObjectPtr object = resolver.catalog().Find(lock.object);
    if (!object || !resolver.Sees(*object)) continue;
    table.rows.push_back({Value::String(resolver.catalog().QualifiedName(*object)),
                          Value::Integer(static_cast<int64_t>(lock.kind)),
                          Value::Integer(lock.session), Value::Boolean(lock.shared),
                          Value::Boolean(lock.granted)});
  }
  return table;
}

WebReply AnswerStatements(Engine& engine, Answer answer) {
  answer.Add("sessions", kSessions);
  answer.AddTable("locks", ListLocks(engine, answer.session().resolver()));
  answer.Add("ended", kEndedStatements);
  return answer.Finish();
}

// Null if there is none.
ObjectPtr FindObject(const WebRequest& request, const Resolver& resolver) {
  const std::string kind = ToLower(request.Parameter("kind"));
  const std::string name = request.Parameter("name");
  for (const ObjectKind each :
       {ObjectKind::kStage, ObjectKind::kPipe, ObjectKind::kTable, ObjectKind::kView,
        ObjectKind::kStream, ObjectKind::kTask, ObjectKind::kDynamicTable,
        ObjectKind::kExternalTable, ObjectKind::kSource}) {
    if (ast::KindName(each) != kind) continue;
    for (const ObjectPtr& object : resolver.All(each)) {
      if (resolver.catalog().QualifiedName(*object) == name) return object;
    }
  }
  return nullptr;
}

void AddRunsOfTask(std::vector<std::string> path, Answer& answer) {
  answer.TryAdd("runs", kRunsOfTask, path);
  answer.TryAdd("last_failure", kLastFailure, path);
  path.emplace_back("9999-01-01");
  try {
    OwnSession::Table found = answer.session().Query(kLastSuccessBefore, path);
    while (found.rows.at(0).at(0).is_null() && !found.rows.at(0).at(1).is_null()) {
      path.back() = found.rows.at(0).at(1).Get<Text>();
      found = answer.session().Query(kLastSuccessBefore, path);
    }
    answer.AddTable("last_success", found);
  } catch (const SqlError& error) {
    answer.AddText("last_success", error.message());
  }
}

WebReply AnswerObject(const Object& object, const Catalog& catalog, Answer answer) {
  const std::string name = catalog.QualifiedName(object);
  answer.TryAdd("definition", "SELECT GET_DDL($1, $2) AS text",
                {std::string(ast::KindName(object.kind)), name});
  if (object.kind == ObjectKind::kTask) AddRunsOfTask(catalog.PathOf(object), answer);
  if (object.kind == ObjectKind::kPipe) answer.TryAdd("runs", kRunsOfPipe, {name});
  if (object.kind == ObjectKind::kDynamicTable) {
    answer.TryAdd("runs", kRunsOfDynamicTable, {name});
    answer.TryAdd("plan", Concat("EXPLAIN ALTER DYNAMIC TABLE ", name, " REFRESH"));
  }
  const std::string schema = catalog.QualifiedName(*catalog.Find(object.parent));
  if (object.kind == ObjectKind::kSource) {
    answer.TryAdd("sources", Concat("SHOW SOURCES IN SCHEMA ", schema));
  }
  if (object.iceberg) answer.TryAdd("iceberg", Concat("SHOW ICEBERG TABLES IN SCHEMA ", schema));
  if (!object.metrics.empty()) {
    answer.TryAdd("metrics", kMetrics, {name});
    answer.TryAdd("measurements", kMeasurements, {Concat(object.id)});
  }
  return answer.Finish();
}

}  // namespace

WebReply AnswerConsole(const WebRequest& request, const Object& user, Engine& engine,
                       bool is_paused) {
  if (request.path == "/api/pipeline") return AnswerPipeline(engine, is_paused, {engine, user});
  if (request.path == "/api/statements") return AnswerStatements(engine, {engine, user});
  if (request.path == "/api/object") {
    const OwnSession finder(engine, user);
    const Resolver resolver = finder.resolver();
    const ObjectPtr object = FindObject(request, resolver);
    if (!object) return {404, "there is no such object\n"};
    return AnswerObject(*object, resolver.catalog(), {engine, user});
  }
  for (const PageFile& file : PageFiles()) {
    if (file.path != request.path) continue;
    return {200,
            std::string(file.bytes),
            Concat(file.content_type, "; charset=utf-8"),
            {{"Content-Security-Policy", kPolicy}, {"Cache-Control", "no-cache"}}};
  }
  return {404, "there is no such page\n"};
}

}  // namespace freshet
