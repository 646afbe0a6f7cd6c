// Walks the registries of statements, kinds and table functions as a user without grants. Each
// object that it must not see has "hidden" in its name, and each value or definition "secret".
#include <unistd.h>

#include <catch2/catch.hpp>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_replace.h"
#include "catalog/catalog_edit.h"
#include "pipeline/sources/source.h"
#include "server/layers.h"
#include "server/postgres/catalog/definitions.h"
#include "session/activity.h"
#include "session/engine.h"
#include "session/session.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

// One object of each kind, named hidden_<kind>.
constexpr const char* kHiddenObjects = R"sql(
  CREATE DATABASE hidden_database; CREATE SCHEMA freshet.hidden_schema; USE SCHEMA freshet.public;
  CREATE TABLE hidden_table (secret_column STRING PRIMARY KEY) COMMENT = 'secret';
  CREATE TABLE hidden_dropped (secret_column INT); DROP TABLE hidden_dropped;
  CREATE VIEW hidden_view AS SELECT 'secret' AS v FROM hidden_table;
  CREATE SEQUENCE hidden_sequence;
  CREATE STREAM hidden_stream ON TABLE hidden_table;
  CREATE STAGE hidden_stage DIRECTORY = (ENABLE = TRUE);
  COPY INTO @hidden_stage FROM (SELECT 'secret'); COPY INTO @~ FROM (SELECT 'secret');
  COPY INTO hidden_table FROM @hidden_stage;
  CREATE FILE FORMAT hidden_file_format TYPE = CSV NULL_IF = ('secret');
  CREATE EXTERNAL TABLE hidden_external_table LOCATION = @hidden_stage FILE_FORMAT = (TYPE = CSV);
  CREATE PIPE hidden_pipe AS COPY INTO hidden_table FROM @hidden_stage;
  CREATE TASK hidden_task SCHEDULE = '1 hour' AS SELECT 'secret'; ALTER TASK hidden_task RESUME;
  CREATE ALERT hidden_alert SCHEDULE = '1 hour' IF (EXISTS (SELECT 'secret')) THEN SELECT 1;
  EXECUTE TASK hidden_task AWAIT; EXECUTE ALERT hidden_alert;
  CREATE DYNAMIC TABLE hidden_dynamic_table TARGET_LAG = '1 hour' AS SELECT * FROM hidden_table;
  CREATE PROCEDURE hidden_procedure() RETURNS STRING AS $$ BEGIN RETURN 'secret'; END $$;
  CREATE FUNCTION hidden_function() RETURNS STRING AS $$ 'secret' $$;
  CREATE NOTIFICATION INTEGRATION hidden_integration TYPE = EMAIL ENABLED = TRUE;
  CALL SYSTEM$SEND_EMAIL('hidden_integration', 'a@example.com', 'secret', 'secret');
  CREATE EXTERNAL VOLUME hidden_external_volume STORAGE_LOCATIONS =
    ((NAME = 'secret' STORAGE_PROVIDER = 'S3COMPAT' STORAGE_BASE_URL = 's3compat://secret/'
      STORAGE_ENDPOINT = 'http://127.0.0.1:1'));
  CREATE CATALOG INTEGRATION hidden_catalog CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG;
  CREATE SECRET hidden_secret AS 'secret';
  CREATE CONNECTION hidden_connection TO POSTGRES (HOST '127.0.0.1', USER 'secret');
  CREATE WAREHOUSE hidden_warehouse; CREATE RESOURCE MONITOR hidden_resource_monitor;
  CREATE USER hidden_user EMAIL = 'secret'; CREATE USER visitor; CREATE ROLE listed;
  CREATE TAG hidden_tag; ALTER TABLE hidden_table SET TAG hidden_tag = 'secret';
  CREATE DATA METRIC FUNCTION hidden_data_metric_function(t TABLE(c STRING)) RETURNS INT
    AS 'SELECT COUNT(*) FROM t';
  ALTER TABLE hidden_table ADD DATA METRIC FUNCTION hidden_data_metric_function ON (secret_column);
  CREATE MASKING POLICY hidden_masking_policy AS (v STRING) RETURNS STRING -> 'secret';
  CREATE ROW ACCESS POLICY hidden_row_access_policy AS (v STRING) RETURNS BOOLEAN -> v = 'secret';
  ALTER VIEW hidden_view MODIFY COLUMN v SET MASKING POLICY hidden_masking_policy;
  GRANT SELECT ON TABLE hidden_table TO ROLE listed;
  GRANT SELECT ON FUTURE TABLES IN SCHEMA hidden_schema TO ROLE listed;
)sql";

// At least one of each statement that reaches objects.
constexpr const char* kAttempts[] = {
    "SELECT * FROM hidden_table AT (OFFSET => 0)",
    "SELECT hidden_function(), hidden_sequence.NEXTVAL",
    "SELECT $1 FROM @hidden_stage",
    "SELECT $1 FROM @~",
    "SELECT SYSTEM$PIPE_STATUS('hidden_pipe')",
    "SELECT SYSTEM$STREAM_HAS_DATA('hidden_stream')",
    "SELECT SYSTEM$GET_TAG('hidden_tag', 'hidden_table', 'table')",
    "SELECT SYSTEM$STREAM_WAIT('hidden_stream', 0)",
    "SELECT * FROM hidden_stream FOR UPDATE",
    "SELECT 'hidden_table'::regclass",
    "SELECT 1 ->> SELECT * FROM hidden_table",
    "INSERT INTO hidden_table VALUES ('x')",
    "INSERT ALL INTO hidden_table SELECT 'x'",
    "UPDATE hidden_table SET c = 1",
    "DELETE FROM hidden_table",
    "MERGE INTO hidden_table USING (SELECT 1) ON TRUE WHEN MATCHED THEN DELETE",
    "TRUNCATE hidden_table",
    "EXPLAIN SELECT * FROM hidden_view",
    "EXPLAIN ALTER DYNAMIC TABLE hidden_dynamic_table REFRESH",
    "DECLARE c CURSOR WITH HOLD FOR SELECT * FROM hidden_table",
    "PREPARE p AS SELECT * FROM hidden_table",
    "EXECUTE p",
    "SET v = (SELECT MAX($1) FROM hidden_table)",
    "SET (v, w) = (SELECT 1, MAX($1) FROM hidden_table)",
    "USE SCHEMA hidden_schema",
    "USE SECONDARY ROLES listed",
    "BEGIN RETURN (SELECT MAX($1) FROM hidden_table); END",
    "EXECUTE IMMEDIATE 'SELECT * FROM hidden_table'",
    "EXECUTE IMMEDIATE FROM @hidden_stage/a.sql",
    "CALL hidden_procedure()",
    "EXECUTE TASK hidden_task",
    "ALTER TASK hidden_task MODIFY AS SELECT 1",
    "ALTER TABLE hidden_table ADD COLUMN n INT",
    "ALTER TABLE hidden_table UNSET TAG hidden_tag",
    "ALTER TABLE hidden_table SET DATA_METRIC_SCHEDULE = '5 MINUTE'",
    "ALTER VIEW hidden_view MODIFY COLUMN v UNSET MASKING POLICY",
    "UNDROP TABLE hidden_dropped",
    "CREATE SCHEMA own",
    "CREATE TEMPORARY TABLE own LIKE hidden_table",
    "CREATE TEMPORARY TABLE own CLONE hidden_table",
    "CREATE TEMPORARY TABLE own USING TEMPLATE (SELECT ARRAY_AGG($1) FROM hidden_table)",
    "CREATE VIEW own AS SELECT * FROM hidden_table",
    "CREATE STREAM own ON TABLE hidden_table",
    "CREATE TASK own AFTER hidden_task AS SELECT 1",
    "CREATE PIPE own AS COPY INTO hidden_table FROM @hidden_stage",
    "CREATE DYNAMIC TABLE own TARGET_LAG = '1 hour' AS SELECT * FROM hidden_table",
    "CREATE EXTERNAL TABLE own LOCATION = @hidden_stage FILE_FORMAT = (TYPE = CSV)",
    "CREATE ICEBERG TABLE own CATALOG = hidden_catalog METADATA_FILE_PATH = 'a'",
    "SELECT SYSTEM$VERIFY_EXTERNAL_VOLUME('hidden_external_volume')",
    "SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('hidden_table')",
    "CREATE FUNCTION own() RETURNS STRING AS 'hidden_function()'",
    "CREATE DATA METRIC FUNCTION own(t TABLE(c INT)) RETURNS INT AS 'SELECT 1'",
    "CREATE MASKING POLICY own AS (v STRING) RETURNS STRING -> hidden_function()",
    "CREATE SOURCE own FROM POSTGRES CONNECTION hidden_connection (PUBLICATION 'p') FOR ALL TABLES",
    "ALTER SOURCE hidden_source RESYNC",
    "ALTER SECRET hidden_secret AS 'x'",
    "COPY INTO hidden_table FROM @~",
    "COPY INTO @~ FROM hidden_table",
    "COPY hidden_table FROM STDIN",
    "COPY hidden_table TO STDOUT",
    "LIST @hidden_stage",
    "REMOVE @hidden_stage",
    "PUT 'file://a' @hidden_stage",
    "GET @hidden_stage 'file://a'",
    "SHOW OBJECTS IN ACCOUNT",
    "SHOW COLUMNS IN ACCOUNT",
    "SHOW PRIMARY KEYS IN ACCOUNT",
    "SHOW TABLES HISTORY",
    "SHOW PARAMETERS IN TASK hidden_task",
    "SHOW LOCKS IN ACCOUNT",
    "SHOW GRANTS TO ROLE listed",
    "SHOW GRANTS OF ROLE accountadmin",
    "SHOW FUTURE GRANTS TO ROLE listed",
};

// Of the table functions that need any. The others are called without.
const std::map<std::string, std::string>& TableFunctionArguments() {
  static const std::map<std::string, std::string> kByName = {
      {"copy_history", "TABLE_NAME => 'hidden_table'"},
      {"directory", "@hidden_stage"},
      {"get_object_references", "'freshet', 'public', 'hidden_view'"},
      {"infer_schema", "LOCATION => '@hidden_stage', FILE_FORMAT => 'hidden_file_format'"},
      {"tag_references", "'hidden_table', 'table'"},
      {"tag_references_all_columns", "'hidden_table', 'table'"},
      {"task_dependents", "TASK_NAME => 'hidden_task'"},
      {"to_query", "'SELECT * FROM hidden_table'"},
      {"validate", "hidden_table, JOB_ID => '_last'"},
      {"validate_pipe_load", "PIPE_NAME => 'hidden_pipe'"}};
  return kByName;
}

class Visit {
 public:
  explicit Visit(Engine& engine) : engine_(engine) {}

  // It may fail, but only as it would if nothing were there, and it may show nothing.
  void Try(const std::string& sql) {
    INFO(sql);
    const CatalogPtr before = engine_.catalogs().Latest();
    const std::string answer = ToLower(AnswerTo(sql));
    const std::string unknown = ToLower(AnswerTo(absl::StrReplaceAll(sql, {{"hidden", "absent"}})));
    if (ToLower(sql).find("secret") == std::string::npos)
      CHECK_THAT(answer, !Catch::Contains("secret"));
    CHECK_THAT(answer, !Catch::StartsWith("xx000") && !Catch::StartsWith("42601") &&
                           !Catch::StartsWith("22023"));
    CHECK_THAT(unknown, !Catch::Contains("hidden"));
    if (sql.find("hidden") != std::string::npos) {
      CHECK(absl::StrReplaceAll(answer, {{"hidden", "absent"}}) == unknown);
    }
    CHECK(engine_.catalogs().Latest()->ChangesSince(*before).empty());
  }

  bool HasTried(std::type_index statement) const { return tried_.contains(statement); }

 private:
  std::string AnswerTo(const std::string& sql) {
    Client client;
    Session session(engine_, client);
    session.LogIn(*UserNamed({"visitor"}, *engine_.catalogs().Latest()));
    std::string text;
    try {
      const ast::StatementPtr statement = session.Parse(sql).statements.at(0);
      const ast::Statement& parsed = *statement;
      tried_.insert(typeid(parsed));
      Result result = session.Execute(parsed);
      while (const std::optional<Batch> batch = result.rows.Next()) {
        for (size_t row = 0; row < batch->size; ++row) {
          for (const Value& value : batch->GetRow(row)) {
            text += value.is_null() ? " " : ValueToText(value, TimeZone()) + " ";
          }
        }
      }
    } catch (const SqlError& error) {
      text = Concat(error.state().code, error.message(), error.detail(), error.hint());
    }
    return text;
  }

  Engine& engine_;
  std::set<std::type_index> tried_;
};

void TryEachKind(const Catalog& catalog, Visit& visit) {
  for (const ObjectKind kind : ast::StoredKinds()) {
    // Everyone may list the roles.
    if (kind == ObjectKind::kAccount || kind == ObjectKind::kRole) continue;
    const std::string words(ast::KindName(kind));
    const std::string name = "hidden_" + absl::StrReplaceAll(words, {{" ", "_"}});
    const auto is_hidden = [&](const ObjectPtr& object) { return object->BareName() == name; };
    INFO("the set-up needs " << name);
    CHECK(std::ranges::any_of(catalog.All(kind), is_hidden));

    const std::string named = Concat(words, " ", name, ast::IsRoutine(kind) ? "()" : "");
    const std::string plural = absl::StrReplaceAll(words + "s", {{"cys", "cies"}});
    for (const std::string& sql :
         {Concat("SHOW ", kind == ObjectKind::kUserFunction ? "user " : "", plural, " IN ACCOUNT"),
          "DESCRIBE " + named, "DROP " + named,
          "DROP " + absl::StrReplaceAll(named, {{" hidden", " IF EXISTS hidden"}}),
          Concat("ALTER ", named, " RENAME TO other"), Concat("ALTER ", named, " SUSPEND"),
          Concat("ALTER ", named, " REFRESH"), Concat("COMMENT ON ", named, " IS 'x'"),
          "SHOW GRANTS ON " + named, Concat("GRANT ALL ON ", named, " TO ROLE public"),
          Concat("GRANT OWNERSHIP ON ", named, " TO ROLE public")}) {
      visit.Try(sql);
    }
    if (IsRelation(kind)) visit.Try("SELECT * FROM " + name);
  }
}

void TryEachTableFunction(Engine& engine, Visit& visit) {
  const Handlers& handlers = engine.handlers();
  std::set<std::string> names;
  for (const auto& [name, bind] : handlers.bind_table_function) names.insert(name);
  for (const FunctionListing& function : engine.functions().List()) {
    if (function.kind == "table") names.insert(function.name);
  }
  for (const std::string& name : names) {
    INFO(name);
    CHECK(handlers.AccessOf(name) != Access::kUndeclared);
    if (handlers.AccessOf(name) == Access::kAnyone) continue;
    const auto given = TableFunctionArguments().find(name);
    const std::string arguments = given == TableFunctionArguments().end() ? "" : given->second;
    const bool is_view = name.find('.') != std::string::npos;
    visit.Try("SELECT * FROM " + (is_view ? name : Concat("TABLE(", name, "(", arguments, "))")));
  }
  for (const auto& [name, list] : handlers.live_views) {
    INFO(name);
    CHECK(handlers.AccessOf(name) != Access::kUndeclared);
  }
  for (const CatalogRelation& relation : SystemRelations()) {
    visit.Try(Concat("SELECT * FROM ", relation.space.name, ".", relation.object->name));
  }
}

// CREATE SOURCE would need an upstream.
void AddHiddenSource(Engine& engine) {
  Transaction transaction(engine.store());
  engine.EditCatalog(transaction, [&](CatalogEdit& edit) {
    Object source{.id = engine.store().NewId(),
                  .kind = ObjectKind::kSource,
                  .parent = edit.catalog().All(ObjectKind::kConnection).front()->parent,
                  .name = "hidden_source"};
    source.Edit<SourceDetails>() = {.publication = "secret", .is_suspended = true};
    edit.Put(std::move(source));
  });
}

TEST_CASE("a user without grants gets no row, name or definition") {
  const auto folder = std::filesystem::temp_directory_path() / Concat("freshet-grants-", getpid());
  const absl::Cleanup tidy = [&] { std::filesystem::remove_all(folder); };
  Engine engine({.data_folder = folder, .manual_clock = 0});
  const Layers layers = AddAllLayers(engine, {.allowed_hosts = {"127.0.0.1"}});
  layers.pipeline->Start();
  Client client;
  Session owner(engine, client);
  engine.activity().Add(owner, {"client backend"});
  const ParsedScript set_up = owner.Parse(kHiddenObjects);
  for (const ast::StatementPtr& statement : set_up.statements) {
    INFO(statement->text);
    for (Result result = owner.Execute(*statement); result.rows.Next();) {
    }
    owner.EndRequest();
  }

  AddHiddenSource(engine);

  Visit visit(engine);
  for (const char* sql : kAttempts) visit.Try(sql);
  TryEachKind(*engine.catalogs().Latest(), visit);
  TryEachTableFunction(engine, visit);
  for (const auto& [type, handler] : engine.handlers().statements()) {
    INFO(type.name() << " must declare its access, and have an attempt unless it is for anyone");
    CHECK((handler.access == Access::kAnyone ||
           (handler.access == Access::kByResolver && visit.HasTried(type))));
  }
}

}  // namespace
}  // namespace freshet
