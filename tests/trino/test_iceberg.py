"""Trino reads the tables that Freshet publishes, and Freshet those that Trino writes."""

import base64
import random
import subprocess
import unittest
from collections import Counter
from contextlib import closing

import iceberg_python
import minio
from harness import CLOCK_START, Server
from published_table import LOCAL_VOLUME, TYPES, PublishedTable, publish, s3_volume
from trino import Trino

# Appends a row to the table of one metadata file, and prints the new one.
APPEND_WITH_PYICEBERG = """
import sys, pyarrow
from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("own", uri="sqlite:///:memory:", warehouse=sys.argv[1])
catalog.create_namespace("s")
table = catalog.register_table("s.t", sys.argv[1])
table.append(pyarrow.Table.from_pylist([{"id": -1, "amount": 3}], table.schema().as_arrow()))
print(table.metadata_location)
"""


def value_of(kind, value):
    """From Trino's JSON."""
    if value is None or kind in ("BOOLEAN", "LONG"):
        return value
    if kind == "BINARY":
        return base64.b64decode(value)
    return TYPES[kind][1](value.replace(" UTC", "+00") if kind == "TIMESTAMP_LTZ" else value)


class IcebergTest(unittest.TestCase):
    def start(self, volume=LOCAL_VOLUME):
        self.trino = self.enterContext(Trino())
        flags = "--http-port", "0", "--manual-clock", CLOCK_START
        self.server = self.enterContext(Server(*flags))
        self.session = self.enterContext(closing(self.server.connect()))
        self.session.run(volume)

    def check_published(self, rounds, store=None):
        url = f"http://127.0.0.1:{self.server.http_port()}/iceberg"
        catalog = self.trino.add_rest_catalog(url, "freshet", store=store)
        model = PublishedTable(self.session, seed=4)
        for _ in range(rounds):
            model.change()
            publish(self.session, "t")
            read = self.trino.run(f"SELECT {', '.join(model.names())} FROM {catalog}.public.t")
            kinds = ["INT", *model.columns.values()]
            rows = [[*map(value_of, kinds, row)] for row in read]
            self.assertEqual(model.counted(rows), model.rows())
        # A filter goes by the bounds of files and row groups.
        condition = "id BETWEEN 40 AND 300"
        [(count,)] = self.trino.run(f"SELECT COUNT(*) FROM {catalog}.public.t WHERE {condition}")
        here = self.session.value(f"SELECT COUNT(*) FROM t WHERE {condition}")
        self.assertEqual(str(count), here)
        operations = self.trino.run(f'SELECT operation FROM {catalog}.public."t$snapshots"')
        self.assertEqual(self.trino.run(f"SHOW TABLES FROM {catalog}.public"), [("t",)])
        return {operation for (operation,) in operations}

    def test_trino_reads_a_published_table(self):
        self.start()
        self.assertLessEqual({"overwrite", "replace"}, self.check_published(rounds=20))

    def test_trino_reads_one_from_a_bucket(self):
        store = self.enterContext(minio.Minio())
        self.start(s3_volume(store.endpoint, minio.BUCKET, minio.KEY_ID, minio.SECRET_KEY))
        self.check_published(rounds=3, store=store)

    def latest_metadata(self):
        return max(self.folder.glob("s/*/metadata/*.metadata.json")).as_uri()

    def follow(self, url=None):
        """Gives the rows that the stream then has."""
        self.session.run(f"ALTER ICEBERG TABLE t REFRESH '{url or self.latest_metadata()}'")
        self.session.run("SELECT SYSTEM$ADVANCE_CLOCK('1 second'); ALTER DYNAMIC TABLE d REFRESH")
        self.assertEqual(self.session.value("SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('d')"), "0")
        consume = "INSERT INTO changes SELECT id, amount, IFF(metadata$action = 'INSERT', 1, -1)"
        count = self.session.run(f"{consume} FROM s").count
        replayed = "SELECT id, amount FROM changes GROUP BY ALL HAVING SUM(weight) <> 0"
        rows = (self.session.run(sql).rows for sql in (replayed, "SELECT id, amount FROM t"))
        self.assertEqual(*map(Counter, rows))
        return count

    def test_freshet_follows_a_table_that_trino_writes(self):
        self.start()
        self.folder = self.server.stage_root / "lake"
        self.folder.mkdir()
        catalog = self.trino.add_own_catalog(self.folder)
        table = f"{catalog}.s.t"
        self.trino.run(f"CREATE SCHEMA {catalog}.s")
        self.trino.run(
            f"CREATE TABLE {table} (id int, amount bigint, price decimal(20,2), day date)"
        )
        self.session.run(
            f"""CREATE CATALOG INTEGRATION c CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG;
            CREATE ICEBERG TABLE t CATALOG = c EXTERNAL_VOLUME = lake
              METADATA_FILE_PATH = '{self.latest_metadata()}';
            CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS
              SELECT id % 5 AS part, SUM(amount) AS total, MIN(id) AS first FROM t GROUP BY 1;
            CREATE STREAM s ON TABLE t; CREATE TABLE changes (id INT, amount INT, weight INT)"""
        )
        choices = random.Random(6)
        alterations = {
            2: "RENAME COLUMN price TO cost",
            3: "SET PROPERTIES partitioning = ARRAY['month(day)', 'bucket(id, 2)']",
            4: "ALTER COLUMN id SET DATA TYPE bigint",
        }
        for number in range(6):
            if number in alterations:
                self.trino.run(f"ALTER TABLE {table} {alterations[number]}")
            for change in (
                f"INSERT INTO {table} SELECT n, n % 9, n / 8.0, DATE '1969-12-01' + n % 70 * "
                "INTERVAL '1' DAY "
                f"FROM UNNEST(SEQUENCE({number * 50}, {number * 50 + 49})) AS s(n)",
                f"DELETE FROM {table} WHERE id % 13 = {choices.randrange(13)}",
                f"UPDATE {table} SET amount = amount + 1 WHERE id % 7 = {choices.randrange(7)}",
            ):
                self.trino.run(change)
                if choices.random() < 0.5:
                    self.follow()
            self.follow()
            if number % 2 == 1:
                before = self.latest_metadata()
                self.trino.run(f"ALTER TABLE {table} EXECUTE optimize")
                self.assertNotEqual(self.latest_metadata(), before)
                self.assertEqual(self.follow(), 0)
            for condition in "TRUE", "id = 77", "day < DATE '1970-01-01'":
                theirs = self.trino.run(f"SELECT * FROM {table} WHERE {condition}")
                ours = self.session.run(f"SELECT * FROM t WHERE {condition}").rows
                self.assertEqual(Counter(ours), Counter(tuple(map(str, row)) for row in theirs))

        self.trino.run(f"ALTER TABLE {table} SET PROPERTIES partitioning = ARRAY[]")
        python = iceberg_python.interpreter()
        command = [python, "-c", APPEND_WITH_PYICEBERG, self.latest_metadata()]
        appended = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
        self.assertEqual(self.follow(appended.stdout.strip()), 1)
        history = "TABLE(information_schema.dynamic_table_refresh_history(result_limit => 1000))"
        actions = self.session.run(f"SELECT DISTINCT refresh_action FROM {history}").rows
        self.assertLessEqual(set(actions), {("INCREMENTAL",), ("NO_DATA",)})
