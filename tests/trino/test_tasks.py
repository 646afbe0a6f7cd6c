"""Tasks whose warehouse is Trino."""

from harness import SqlError
from warehouse_test import WarehouseTest

MERGE = """MERGE INTO totals USING (
    SELECT k, SUM(IFF(metadata$action = 'INSERT', v, -v) * rate) AS more
    FROM changes JOIN rates USING (k) GROUP BY k) c
  ON totals.k = c.k WHEN MATCHED THEN UPDATE SET total = total + more
  WHEN NOT MATCHED THEN INSERT VALUES (c.k, more)"""


class Tasks(WarehouseTest):
    def setUp(self):
        super().setUp()
        self.sql(
            """CREATE TABLE t (k INT, v INT); CREATE STREAM changes ON TABLE t;
            CREATE TABLE rates AS SELECT * FROM (VALUES (1, 10), (2, 100)) r (k, rate);
            CREATE TABLE totals (k INT, total INT); INSERT INTO t VALUES (1, 1), (1, 2), (2, 5)"""
        )

    def run_task(self, body=None):
        """Gives the id of its last query on Trino."""
        if body:
            self.sql(f"CREATE OR REPLACE TASK step WAREHOUSE = big AS {body}")
        self.sql("EXECUTE TASK step AWAIT")
        history = "TABLE(INFORMATION_SCHEMA.TASK_HISTORY(TASK_NAME => 'step'))"
        return self.session.value(f"SELECT remote_query_id FROM {history} LIMIT 1")

    def test_a_merge_consumes_its_stream_once(self):
        expected = "SELECT k, SUM(v * rate) FROM t JOIN rates USING (k) GROUP BY k"
        self.assertIn("JOIN", self.sent_text(self.run_task(MERGE)))
        self.assert_equals_query("totals", expected)
        for change in "UPDATE t SET v = 7 WHERE v = 1", "SELECT 'nothing'":
            self.sql(change)
            self.assertIsNotNone(self.run_task())
            self.assert_equals_query("totals", expected)
        self.sql("ALTER TASK step SET WAREHOUSE = here; INSERT INTO t VALUES (2, 1)")
        self.assertIsNone(self.run_task())
        self.assert_equals_query("totals", expected)
        self.await_scratch_tables(0)

    def test_a_failed_query_leaves_the_stream(self):
        with self.assertRaisesRegex(SqlError, "22012"):
            self.run_task("INSERT INTO totals SELECT k, 1 / (v - 5) FROM changes")
        self.assertEqual(self.sql("SELECT COUNT(*) FROM changes"), [("3",)])
        self.assertEqual(self.sql("SELECT * FROM totals"), [])
        self.await_scratch_tables(0)

    def test_create_table_as_and_an_ordered_insert(self):
        self.assertIsNotNone(self.run_task("CREATE TABLE made AS SELECT COUNT(*) n FROM changes"))
        self.assertEqual(self.sql("SELECT * FROM made"), [("3",)])
        self.sql("CREATE TABLE ranked (place INT AUTOINCREMENT, v INT)")
        self.run_task("INSERT INTO ranked (v) SELECT v + 1 FROM t ORDER BY v % 5, k LIMIT 9")
        self.assertEqual(self.rows("SELECT * FROM ranked"), [("1", "6"), ("2", "2"), ("3", "3")])

    def test_a_block_sees_its_own_writes_variables_and_temporary_tables(self):
        self.run_task(
            """DECLARE factor INT DEFAULT 3; BEGIN
              CREATE TEMPORARY TABLE doubled AS SELECT k, v * 2 AS v FROM t;
              BEGIN TRANSACTION;
              UPDATE rates SET rate = 1;
              INSERT INTO totals SELECT k, SUM(v * rate * :factor)
                FROM doubled JOIN rates USING (k) GROUP BY k;
              COMMIT;
            END"""
        )
        self.assertEqual(self.rows("SELECT * FROM totals"), [("1", "18"), ("2", "30")])

    def test_the_past_is_read_as_it_was(self):
        self.sql("DELETE FROM t WHERE k = 1")
        before = self.session.value("SELECT LAST_QUERY_ID()")
        past = f"t BEFORE (STATEMENT => '{before}')"
        self.run_task(f"INSERT INTO totals SELECT COUNT(*), (SELECT SUM(v) FROM t) FROM {past}")
        self.assertEqual(self.sql("SELECT * FROM totals"), [("3", "5")])
