"""Each of `pipeline_problems` ends when its hint is followed, and no row is lost or doubled."""

import re
from contextlib import closing

from harness import CLOCK_START, ROOT, await_true
from live_test import LiveTest
from postgres import Postgres

# Those that files in tests/sql and tests/lake follow.
FOLLOWED_ELSEWHERE = {"ICEBERG_PUBLISH_FAILING", "ICEBERG_REFRESH_FAILING"}
SQL_OF_HINT = re.compile(r"(?:^|: )((?:ALTER|CREATE|DROP|EXECUTE|SELECT|create) .*)", re.DOTALL)
COPYING = "INSERT INTO copied SELECT n FROM s"


class HintTest(LiveTest):
    def setUp(self):
        self.start("--manual-clock", CLOCK_START, "--allow-host", "127.0.0.1")
        self.sql("CREATE TABLE copied (n INT)")

    def advance(self, length):
        self.sql(f"SELECT SYSTEM$ADVANCE_CLOCK('{length}')")

    def hints(self, problem):
        query = f"SELECT hint FROM information_schema.pipeline_problems WHERE problem = '{problem}'"
        return [hint for [hint] in self.sql(query)]

    def follow(self, problem, before="", after="", wait="1 minute"):
        """Pastes the hint's SQL, if it has any. `before` and `after` do what its words say."""
        [hint] = self.hints(problem)
        pasted = SQL_OF_HINT.search(hint)
        for step in before, pasted and pasted[1], after:
            if step:
                step() if callable(step) else self.sql(step)
        self.advance(wait)
        self.assertEqual(self.hints(problem), [], hint)

    def assert_copied(self, *numbers):
        self.assertEqual(self.sql("SELECT n FROM copied ORDER BY n"), [(str(n),) for n in numbers])

    def add_task(self, name="copy", body=COPYING, options="SCHEDULE = '1 minute'"):
        self.sql(f"CREATE TASK {name} {options} AS {body}; ALTER TASK {name} RESUME")


class Coverage(HintTest):
    def test_every_problem_is_followed(self):
        sources = [*ROOT.glob("pipeline/monitoring/*problems.cc"), ROOT / "lake/lake.cc"]
        pattern = r'(?:node|stream|table|\.id|Kind::k\w+|\?|:),? +"([A-Z]+(?:_[A-Z]+)+)"'
        raised = {code for path in sources for code in re.findall(pattern, path.read_text())}
        own = (ROOT / "tests/server/test_hints.py").read_text()
        self.assertEqual(raised, {*re.findall(r'follow\(\s*"(\w+)"', own), *FOLLOWED_ELSEWHERE})


class Streams(HintTest):
    def setUp(self):
        super().setUp()
        self.sql("CREATE STREAM s ON TABLE t APPEND_ONLY = TRUE; INSERT INTO t VALUES (1)")

    def test_stale(self):
        self.sql("CREATE OR REPLACE TABLE t (n INT)")
        self.follow("STREAM_STALE")
        self.sql("INSERT INTO t VALUES (2)")
        self.sql("DELETE FROM t")
        self.sql(COPYING)
        self.assert_copied(2)
        self.sql("DROP TABLE t")
        self.follow("STREAM_STALE")

    def test_unconsumed(self):
        self.sql(f"CREATE TASK copy SCHEDULE = '1 minute' AS {COPYING}")
        self.follow("STREAM_UNCONSUMED")
        self.assert_copied(1)
        self.sql("DROP TASK copy; INSERT INTO t VALUES (2)")
        self.follow("STREAM_UNCONSUMED")

    def test_nearly_stale(self):
        self.sql("ALTER TABLE t SET MAX_DATA_EXTENSION_TIME_IN_DAYS = 4")
        self.sql(f"CREATE TASK copy SCHEDULE = '1 minute' AS {COPYING}")
        self.advance("90 hours")
        self.follow("STREAM_NEARLY_STALE")
        self.assert_copied(1)

    def test_pins_disk(self):
        self.advance("15 days")
        self.follow("STREAM_PINS_DISK")

    def test_shared(self):
        self.add_task("first")
        self.add_task("second")
        redefined = f"ALTER TASK second SUSPEND; ALTER TASK second MODIFY AS {COPYING}_2"
        self.follow("STREAM_SHARED", after=f"{redefined}; ALTER TASK second RESUME")
        self.assert_copied(1, 1)

    def test_left_behind(self):
        self.sql("CREATE TABLE fresh (n INT); ALTER TABLE t SWAP WITH fresh")
        self.follow("STREAM_LEFT_BEHIND", before=COPYING)
        self.sql("INSERT INTO t VALUES (2)")
        self.sql(COPYING)
        self.assert_copied(1, 2)


class Tasks(HintTest):
    def test_failing(self):
        self.sql("CREATE TASK root AS INSERT INTO copied VALUES (1); INSERT INTO t VALUES (0)")
        self.add_task("child", "INSERT INTO copied SELECT 10 / n FROM t", "AFTER root")
        schedule = "ALTER TASK root SET SCHEDULE = '1 day'; ALTER TASK root RESUME"
        self.follow("TASK_NEVER_RUNS", before=schedule)
        self.sql("EXECUTE TASK root")
        self.advance("1 second")
        self.follow("TASK_FAILING", before="UPDATE t SET n = 5")
        self.assert_copied(1, 2)
        self.sql("ALTER TASK root SUSPEND")
        self.follow("TASK_NEVER_RUNS")

    def test_suspended_by_its_failures(self):
        self.sql("CREATE STREAM s ON TABLE t; INSERT INTO t VALUES (0)")
        self.add_task(body="INSERT INTO copied SELECT 10 / n FROM s")
        self.advance("1 hour")
        self.follow("TASK_FAILING", before="UPDATE t SET n = 5")
        self.assert_copied(2)

    def test_a_clone_that_writes_to_its_source(self):
        body = "INSERT INTO freshet.public.copied VALUES (1)"
        self.add_task(body=body, options="SCHEDULE = '1 day'")
        self.sql("CREATE SCHEMA twin CLONE public")
        mended = "ALTER TASK twin.copy MODIFY AS INSERT INTO copied VALUES (1)"
        self.follow("CLONE_WRITES_TO_SOURCE", mended)


class DynamicTables(HintTest):
    def create(self, query):
        self.sql(f"CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS {query}")

    def test_failing(self):
        self.create("SELECT 10 / n AS n FROM t")
        for wait in "1 minute", "1 hour":
            self.sql("INSERT INTO t VALUES (0)")
            self.advance(wait)
            self.follow("REFRESH_FAILING", before="UPDATE t SET n = 5")
        self.assertEqual(self.sql("SELECT COUNT(*) FROM d"), [("2",)])

    def test_suspended(self):
        self.create("SELECT n FROM t")
        self.sql("ALTER DYNAMIC TABLE d SUSPEND; INSERT INTO t VALUES (1)")
        self.follow("REFRESH_SUSPENDED")

    def test_lag_missed(self):
        self.create("SELECT 10 / n AS n FROM t")
        self.sql("INSERT INTO t VALUES (0)")
        self.advance("2 minutes")
        self.follow("LAG_MISSED", wait="1 second")

    def test_full_refresh(self):
        query = "SELECT n, RANDOM() AS r FROM t"
        self.create(query)
        options = "TARGET_LAG = '1 minute' REFRESH_MODE = FULL"
        self.follow("FULL_REFRESH", f"CREATE OR REPLACE DYNAMIC TABLE d {options} AS {query}")


class Metrics(HintTest):
    def setUp(self):
        super().setUp()
        self.sql(
            """ALTER TABLE t SET DATA_METRIC_SCHEDULE = 'TRIGGER_ON_CHANGES';
            CREATE DATA METRIC FUNCTION share(rows_of TABLE(c INT)) RETURNS INT
              AS 'SELECT 100 / MIN(c) FROM rows_of';
            ALTER TABLE t ADD DATA METRIC FUNCTION share ON (n) EXPECTATION small (VALUE < 50)"""
        )

    def test_both(self):
        self.sql("INSERT INTO t VALUES (1)")
        self.advance("1 second")
        self.follow("EXPECTATION_FAILED", "UPDATE t SET n = 10")
        self.sql("UPDATE t SET n = 0")
        self.advance("1 second")
        self.follow("METRIC_FAILING", "ALTER TABLE t DROP DATA METRIC FUNCTION share ON (n)")


class Pipes(HintTest):
    def create(self, options=""):
        self.sql("CREATE STAGE inbox URL = 'file://inbox/'")
        self.sql(f"CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO copied FROM @inbox {options}")

    def deliver(self, name, text):
        path = self.server.stage_root / "inbox" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        self.advance("1 minute")

    def test_paused(self):
        self.create()
        self.sql("ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE")
        self.deliver("a.csv", "1\n")
        self.follow("PIPE_PAUSED")
        self.assert_copied(1)

    def test_stalled(self):
        self.create()
        self.deliver("a.csv", "1\n")
        self.sql("DROP STAGE inbox")
        self.follow("PIPE_STALLED", before="CREATE STAGE inbox URL = 'file://inbox/'")
        self.deliver("b.csv", "2\n")
        self.assert_copied(1, 2)

    def test_a_failed_file(self):
        self.create()
        self.deliver("a.csv", "1\nx\n")
        self.follow("FILE_FAILED", after=lambda: self.deliver("a.csv", "1\n2\n"))
        self.assert_copied(1, 2)

    def test_rejected_rows(self):
        self.create("ON_ERROR = CONTINUE")
        self.deliver("a.csv", "1\nx\n")
        self.follow("ROWS_REJECTED", after=lambda: self.deliver("b.csv", "2\n"), wait="1 day")
        self.assert_copied(1, 2)

    def test_an_ignored_file(self):
        self.create()
        self.deliver("a.csv", "1\n")
        self.deliver("a.csv", "1\n2\n")
        self.follow("FILE_IGNORED", lambda: self.deliver("b.csv", "2\n"), wait="1 day")
        self.assert_copied(1, 2)

    def test_a_doubtful_file(self):
        self.sql("CREATE OR REPLACE TABLE copied (name STRING, city STRING)")
        self.create()
        self.deliver("a.csv", "name,city\na,b\n")
        history = "SELECT * FROM TABLE(information_schema.copy_history(table_name => 'copied'))"
        self.follow(
            "FILE_DOUBTFUL",
            lambda: self.assertRegex(str(self.sql(history)), "SKIP_HEADER"),
            wait="1 day",
        )


class Sources(HintTest):
    def setUp(self):
        super().setUp()
        self.postgres = self.enterContext(Postgres("wal_level=logical", "fsync=off"))
        self.upstream(
            """CREATE TABLE items (id INT PRIMARY KEY, name TEXT); INSERT INTO items VALUES (1);
            CREATE ROLE follower LOGIN SUPERUSER; CREATE PUBLICATION everything FOR ALL TABLES"""
        )
        self.sql(
            f"""CREATE CONNECTION c TO POSTGRES (HOST '127.0.0.1', PORT {self.postgres.port},
              DATABASE 'freshet', USER 'follower');
            CREATE SOURCE shop FROM POSTGRES CONNECTION c (PUBLICATION 'everything')
              FOR ALL TABLES"""
        )
        self.advance("1 minute")

    def upstream(self, sql):
        with closing(self.postgres.connect()) as session:
            session.run(sql)

    def change(self, sql, number):
        self.upstream(f"{sql}; INSERT INTO items VALUES ({number})")
        self.advance("1 minute")

    def test_all(self):
        self.change("ALTER TABLE items ADD COLUMN note TEXT", 2)
        self.follow("SOURCE_NEW_COLUMN")
        self.change("ALTER TABLE items DROP COLUMN name", 3)
        self.follow("SOURCE_TABLE_STOPPED")
        self.sql("ALTER SOURCE shop SUSPEND")
        self.follow("SOURCE_KEEPS_WAL")

        self.sql("ALTER SOURCE shop SUSPEND")
        self.change("ALTER ROLE follower NOLOGIN", 4)
        self.sql("ALTER SOURCE shop RESUME")
        self.advance("1 second")
        self.follow("SOURCE_STALLED", lambda: self.upstream("ALTER ROLE follower LOGIN"))

        self.sql("ALTER SOURCE shop SUSPEND")
        self.advance("1 second")
        await_true(self.drop_slot, "the slot to be free")
        self.upstream("INSERT INTO items VALUES (5)")
        self.sql("ALTER SOURCE shop RESUME")
        self.advance("1 second")
        self.follow("SOURCE_STOPPED")
        self.assertEqual(self.sql("SELECT SUM(id), COUNT(*) FROM items"), [("15", "5")])

    def drop_slot(self):
        with closing(self.postgres.connect()) as session:
            free = "FROM pg_replication_slots WHERE NOT active"
            return session.run(f"SELECT pg_drop_replication_slot(slot_name) {free}").rows
