"""Dynamic tables whose warehouse is Trino."""

import minio
from harness import SqlError, await_true
from warehouse_test import WarehouseTest

TOTALS = "SELECT k, SUM(v) AS total FROM t GROUP BY k"
COUNTS = "statistics:numInsertedRows::INT, statistics:numDeletedRows::INT"


class Refreshes(WarehouseTest):
    def setUp(self):
        super().setUp()
        self.sql("CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 1), (1, 2), (2, 5)")

    def take_changes(self):
        """Those that the stream `changes` has, which it then has no more."""
        self.sql("CREATE OR REPLACE TABLE taken AS SELECT metadata$action a, k, total FROM changes")
        return self.rows("SELECT * FROM taken")

    def test_a_step_moves_there_and_back(self):
        below = "SELECT total % 2 AS odd, COUNT(*) AS n FROM heavy GROUP BY 1"
        self.define("heavy", TOTALS, "here")
        self.define("below", below, "here")
        self.sql("CREATE STREAM changes ON DYNAMIC TABLE heavy")
        self.sql("ALTER DYNAMIC TABLE heavy SET WAREHOUSE = big")
        self.refresh("below")
        self.assertEqual(self.take_changes(), [])

        self.sql("UPDATE t SET v = 6 WHERE k = 2; INSERT INTO t VALUES (NULL, 7)")
        self.refresh("below")
        self.assertEqual(
            self.take_changes(), [("DELETE", "2", "5"), ("INSERT", "2", "6"), ("INSERT", None, "7")]
        )
        *facts, query_id = self.last_refresh(
            "heavy", f"refresh_action, remote_warehouse, {COUNTS}, remote_query_id"
        )
        self.assertEqual(facts, ["FULL", "big", "2", "1"])
        self.assertIn("sum(", self.sent_text(query_id))
        self.assertEqual(self.last_refresh("below", "refresh_action"), ("INCREMENTAL",))
        self.assert_equals_query("below", below)
        self.refresh("below")
        idle = self.last_refresh("heavy", "refresh_action, remote_query_id")
        self.assertEqual(idle, ("NO_DATA", None))
        self.await_scratch_tables(1)

        self.sql("ALTER DYNAMIC TABLE heavy SET WAREHOUSE = here")
        for expected in "REINITIALIZE", "INCREMENTAL":
            self.sql("INSERT INTO t VALUES (1, 1)")
            self.refresh("below")
            last = self.last_refresh("heavy", "refresh_action, remote_warehouse")
            self.assertEqual(last, (expected, None))
            self.assertEqual(self.last_refresh("below", "refresh_action"), ("INCREMENTAL",))
            self.assert_equals_query("heavy", TOTALS)
            self.assert_equals_query("below", below)

    def test_duplicates_nulls_and_zeros_are_counted(self):
        self.sql("CREATE TABLE u (n INT, f FLOAT)")
        self.define("copy", "SELECT f, NULL AS nothing FROM u")
        for change, counts in [
            ("INSERT INTO u SELECT SEQ4(), 0 FROM TABLE(GENERATOR(ROWCOUNT => 9000))", (9000, 0)),
            ("INSERT INTO u VALUES (-1, NULL), (-2, NULL), (-3, 'NaN')", (3, 0)),
            ("DELETE FROM u WHERE n > 2 OR n = -1", (0, 8998)),
            ("UPDATE u SET f = -f WHERE n = 0", (1, 1)),
            ("INSERT INTO u VALUES (5, 0), (6, 'NaN')", (2, 0)),
            ("UPDATE u SET n = n + 10", (0, 0)),
            ("DELETE FROM u", (0, 7)),
        ]:
            self.sql(change)
            self.refresh("copy")
            self.assertEqual(self.last_refresh("copy", COUNTS), tuple(map(str, counts)), change)
            self.assert_equals_query("copy", "SELECT f, NULL FROM u")

    def test_a_lost_or_damaged_last_result_is_done_without(self):
        self.define("heavy", TOTALS)
        for lost in "*/*", "data/*":
            self.await_scratch_tables(1)
            # Only files, since the server removes empty folders meanwhile.
            files = list(self.scratch_tables()[0].glob(lost))
            self.assertTrue(files)
            for file in files:
                file.unlink()
            self.sql("INSERT INTO t VALUES (2, 1)")
            self.refresh("heavy")
            self.assertEqual(self.last_refresh("heavy", COUNTS), ("1", "1"))
            self.assert_equals_query("heavy", TOTALS)

    def test_a_failure_changes_nothing_and_leaves_nothing(self):
        self.define("heavy", "SELECT 10 / v AS share FROM t")
        before = self.rows("SELECT * FROM heavy")
        self.sql("INSERT INTO t VALUES (3, 0)")
        self.assert_fails("22012", "ALTER DYNAMIC TABLE heavy REFRESH")
        state, query_id = self.last_refresh("heavy", "state, remote_query_id")
        self.assertEqual(state, "FAILED")
        self.assertIn(" / ", self.sent_text(query_id))
        self.assertEqual(self.rows("SELECT * FROM heavy"), before)
        self.await_scratch_tables(1)

    def test_a_timeout_cancels_the_query_there(self):
        self.sql("INSERT INTO t SELECT SEQ4(), SEQ4() FROM TABLE(GENERATOR(ROWCOUNT => 5000))")
        self.sql(
            """ALTER WAREHOUSE big SET STATEMENT_TIMEOUT_IN_SECONDS = 4;
            CREATE DYNAMIC TABLE slow TARGET_LAG = DOWNSTREAM WAREHOUSE = big
              INITIALIZE = ON_SCHEDULE AS SELECT SUM(a.v * b.v + c.v) AS n FROM t a, t b, t c"""
        )
        self.assert_fails("57014 .*timeout of warehouse", "ALTER DYNAMIC TABLE slow REFRESH")
        [query_id] = self.last_refresh("slow", "remote_query_id")
        ending = f"SELECT error_code FROM system.runtime.queries WHERE query_id = '{query_id}'"
        await_true(lambda: self.trino.run(ending) == [("USER_CANCELED",)], "the cancellation")

    def test_a_chain_of_steps_reads_one_moment_and_follows_new_columns(self):
        self.define("first", "SELECT * FROM t")
        joined = "SELECT a.*, b.v AS again FROM first a JOIN t b ON a.k = b.k AND a.v = b.v"
        self.define("second", joined)
        self.sql("ALTER TABLE t ADD COLUMN w TEXT DEFAULT 'w'; INSERT INTO t VALUES (3, 3, 'x')")
        self.refresh("second")
        self.assert_equals_query("second", "SELECT *, v FROM t")
        self.sql("CREATE DYNAMIC TABLE twin CLONE second; DELETE FROM t WHERE k = 1")
        self.refresh("twin")
        self.assert_equals_query("twin", "SELECT *, v FROM t")
        self.assertEqual(self.sql("SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('twin')"), [("0",)])

    def test_a_scheduled_refresh_runs_there(self):
        self.sql(f"CREATE DYNAMIC TABLE heavy TARGET_LAG = '1 second' WAREHOUSE = big AS {TOTALS}")
        self.sql("INSERT INTO t VALUES (9, 9)")
        await_true(lambda: self.rows("SELECT * FROM heavy") == self.rows(TOTALS), "the refresh")

    def test_nanoseconds_are_never_dropped(self):
        self.sql("CREATE TABLE u (n INT, at TIMESTAMP_NTZ, z TIMESTAMP_TZ, j VARIANT)")
        self.sql("INSERT INTO u (n, at) VALUES (1, '2030-01-01 00:00:00.000000001')")
        self.define("numbers", "SELECT n FROM u")
        with self.assertRaisesRegex(SqlError, "0A000 a time with nanoseconds"):
            self.define("times", "SELECT at FROM u")
        self.sql("UPDATE u SET at = at::TIMESTAMP_NTZ(6)")
        self.define("times", "SELECT at FROM u")
        self.assert_equals_query("times", "SELECT at FROM u")


class OnBuckets(WarehouseTest):
    def start(self):
        self.store = self.enterContext(minio.Minio())
        self.start_server()
        storage = f"""STORAGE_PROVIDER = 'S3COMPAT' STORAGE_ENDPOINT = '{self.store.endpoint}'
            STORAGE_BASE_URL = 's3compat://{minio.BUCKET}/lake/'
            CREDENTIALS = (AWS_KEY_ID = '{minio.KEY_ID}' AWS_SECRET_KEY = '{minio.SECRET_KEY}')"""
        self.add_warehouse(self.trino.url, storage, store=self.store)

    def test_a_volume_may_be_a_bucket(self):
        self.sql("CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 1), (1, 2), (2, 5)")
        self.define("heavy", TOTALS)
        self.sql("DELETE FROM t WHERE v = 2")
        self.refresh("heavy")
        self.assert_equals_query("heavy", TOTALS)

        def kept_results():
            listing = self.store.send("GET", "?list-type=2&prefix=lake%2Ffreshet_work%2Fscratch")
            return listing.count(b"table.metadata.json"), listing.count(b"/snap-")

        await_true(lambda: kept_results() == (1, 1), "the sweep")


class WithPasswords(WarehouseTest):
    def start(self):
        self.start_server(password="of-the-owner")
        self.sql("CREATE USER cluster PASSWORD = 'of-the-cluster'")
        self.add_warehouse(self.trino.url, token="cluster:of-the-cluster")

    def test_the_cluster_needs_no_privilege_on_any_table(self):
        self.sql(
            """CREATE DATABASE other; CREATE TABLE t AS SELECT 1 AS k, 2 AS v;
            CREATE DATABASE third; CREATE VIEW t AS SELECT * FROM other.public.t"""
        )
        self.define("heavy", TOTALS)
        self.assertEqual(self.sql("SELECT * FROM heavy"), [("1", "2")])
        self.assertEqual(self.trino.run(f"SHOW TABLES FROM {self.catalog}.freshet_work"), [])
        self.sql("ALTER USER cluster SET DISABLED = TRUE; INSERT INTO other.public.t VALUES (1, 1)")
        self.assert_fails("38000", "ALTER DYNAMIC TABLE heavy REFRESH")
