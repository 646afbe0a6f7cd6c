"""Iceberg tables and external tables as inputs of a step on Trino."""

import subprocess

import iceberg_python
from warehouse_test import WarehouseTest

WRITE_TYPES = """
import sys, pyarrow as a, pyarrow.parquet
types = {"i": a.int32(), "l": a.int64(), "ms": a.timestamp("ms"), "us": a.timestamp("us", "UTC")}
columns = {name: a.array([-1234567, 2**31 - 1, None], to) for name, to in types.items()}
columns["f"] = a.array([0.1, -2.5, None], a.float32())
columns |= {"d": [0.1, 1e300, None], "b": [True, False, None]}
pyarrow.parquet.write_table(a.table(columns), sys.argv[1])
"""


class Inputs(WarehouseTest):
    def copies(self):
        return list(self.volume.glob("freshet_work/copy_*"))

    def test_a_managed_table_is_read_as_it_is_published(self):
        self.sql(
            """CREATE ICEBERG TABLE m ("Key" LONG, v INT)
              CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'v';
            INSERT INTO m VALUES (9223372036854775807, 1), (9223372036854775807, 2), (1, 3)"""
        )
        query = 'SELECT "Key" + 1 AS next, SUM(v) AS total FROM m GROUP BY 1'
        self.sql(
            f"""CREATE DYNAMIC ICEBERG TABLE heavy TARGET_LAG = DOWNSTREAM WAREHOUSE = big
            CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'v' AS {query}"""
        )
        self.sql("DELETE FROM m WHERE v = 2")
        self.refresh("heavy")
        self.assert_equals_query("heavy", query)
        self.assertEqual(self.copies(), [])

    def test_a_foreign_table_is_read_at_its_pinned_snapshot(self):
        own = self.trino.add_own_catalog(self.volume / "theirs")
        self.trino.run(f"CREATE SCHEMA {own}.s")
        self.trino.run(
            f"CREATE TABLE {own}.s.f WITH (partitioning = ARRAY['k']) AS"
            " SELECT * FROM (VALUES (1, REAL '0.1'), (1, 2), (2, 3)) t (k, v)"
        )
        self.trino.run(f"DELETE FROM {own}.s.f WHERE v = 2")

        def latest_metadata():
            return max(self.volume.glob("theirs/**/*.metadata.json")).relative_to(self.volume)

        self.sql(
            f"""CREATE CATALOG INTEGRATION files CATALOG_SOURCE = OBJECT_STORE
              TABLE_FORMAT = ICEBERG ENABLED = TRUE;
            CREATE ICEBERG TABLE f CATALOG = 'files' EXTERNAL_VOLUME = 'v'
              METADATA_FILE_PATH = '{latest_metadata()}'"""
        )
        self.trino.run(f"INSERT INTO {own}.s.f VALUES (3, 4)")
        query = "SELECT k, MAX(v) AS most FROM f GROUP BY k"
        self.define("heavy", query)
        self.assertEqual(len(self.sql("SELECT * FROM heavy")), 2)
        self.sql(f"ALTER ICEBERG TABLE f REFRESH '{latest_metadata()}'")
        self.refresh("heavy")
        self.assertEqual(len(self.sql("SELECT * FROM heavy")), 3)
        self.assert_equals_query("heavy", query)
        self.assertEqual(self.copies(), [])

    def make_external_table(self, folder):
        self.sql(f"CREATE STAGE s URL = 'file://{folder}/' FILE_FORMAT = (TYPE = PARQUET)")
        self.unload("north", """SELECT 1.25 "Amount", 'a' "name", '2030-01-01'::DATE "day" """)
        self.unload("south", """SELECT 2.75 "Amount", 'b' "name", 7 "other" """)
        self.sql(
            """CREATE EXTERNAL TABLE e (region TEXT AS (SPLIT_PART(METADATA$FILENAME, '/', 1)),
              amount NUMBER(9,1) AS (VALUE:Amount::NUMBER(9,1)), name TEXT AS (VALUE:name::TEXT),
              day DATE AS (VALUE:day::DATE), missing INT AS (VALUE:missing::INT),
              shown TEXT AS (VALUE:Amount::TEXT), wrong_case INT AS (VALUE:amount::INT))
            PARTITION BY (region) LOCATION = @s AUTO_REFRESH = FALSE
            FILE_FORMAT = (TYPE = PARQUET)"""
        )

    def unload(self, folder, query):
        self.sql(f"COPY INTO @s/{folder}/ FROM ({query}) HEADER = TRUE")

    def check_external(self, query, passes_files):
        self.define("heavy", query)
        self.assert_equals_query("heavy", query)
        [query_id] = self.last_refresh("heavy", "remote_query_id")
        self.assertEqual('"$path"' in self.sent_text(query_id), passes_files, query)

    def test_parquet_files_in_the_volume_stay_where_they_are(self):
        self.make_external_table("lake/files")
        self.check_external("SELECT region, shown FROM e", passes_files=False)
        self.check_external("SELECT region, wrong_case FROM e", passes_files=False)
        self.check_external("SELECT region, COUNT(*) AS n FROM e GROUP BY 1", passes_files=True)
        query = "SELECT region, amount, name, day, missing FROM e"
        self.check_external(query, passes_files=True)
        self.unload("west", 'SELECT 3.25 AS "Amount"')
        self.sql("ALTER EXTERNAL TABLE e REFRESH")
        self.refresh("heavy")
        self.assertEqual(len(self.sql("SELECT * FROM heavy")), 3)
        self.assert_equals_query("heavy", query)
        self.await_scratch_tables(1)
        self.assertEqual(len(list(self.volume.glob("files/*/*.parquet"))), 3)

    def test_the_types_of_another_writer_are_read_alike(self):
        (self.volume / "files").mkdir(parents=True)
        write = [iceberg_python.interpreter(), "-c", WRITE_TYPES, self.volume / "files/a.parquet"]
        subprocess.run(write, check=True)
        columns = {"i": "INT", "l": "NUMBER(30,2)", "f": "FLOAT", "d": "FLOAT", "b": "BOOLEAN"}
        columns |= {"ms": "TIMESTAMP_NTZ", "us": "TIMESTAMP_LTZ"}
        defined = ", ".join(f"{name} {to} AS (VALUE:{name}::{to})" for name, to in columns.items())
        self.sql(
            f"""CREATE STAGE s URL = 'file://lake/files/';
            CREATE EXTERNAL TABLE e ({defined}) LOCATION = @s FILE_FORMAT = (TYPE = PARQUET)"""
        )
        query = f"SELECT metadata$filename AS name, {', '.join(columns)} FROM e"
        self.check_external(query, passes_files=True)

    def test_files_elsewhere_are_copied(self):
        self.make_external_table("elsewhere")
        self.check_external("SELECT region, amount, name FROM e", passes_files=False)
