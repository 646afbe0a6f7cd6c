"""Freshet reads what pyiceberg writes, and follows its snapshots."""

import datetime
import json
import random
import unittest
import uuid
from decimal import Decimal

from foreign_test import ForeignTest

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import transforms, types
from pyiceberg.manifest import DataFileContent, ManifestContent
from pyiceberg.manifest import ManifestEntry, ManifestEntryStatus, ManifestWriterV2
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update.snapshot import _FastAppendFiles
from pyiceberg.typedef import Record

ORDERS = pa.schema([("id", pa.int32()), ("region", pa.string()), ("amount", pa.int64())])


def orders(ids, schema=ORDERS):
    return pa.table([list(ids), [f"r{n % 3}" for n in ids], [n % 7 for n in ids]], schema=schema)


class DeletesWriter(ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES


class AddDeletes(_FastAppendFiles):
    """pyiceberg itself writes no delete files."""

    def _manifests(self):
        metadata = self._transaction.table_metadata
        output = self.new_manifest_output()
        spec, schema = metadata.spec(), metadata.schema()
        with DeletesWriter(spec, schema, output, self._snapshot_id, "null") as w:
            for file in self._added_data_files:
                w.add(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, data_file=file))
        return [w.to_manifest_file(), *self._existing_manifests()]


class FollowingTest(ForeignTest):
    def follow(self):
        self.sql(
            """CREATE STREAM net ON TABLE t; CREATE STREAM added ON TABLE t INSERT_ONLY = TRUE;
            CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL
              AS SELECT region, SUM(amount) AS total, MAX(id) AS last FROM t GROUP BY region;
            CREATE DYNAMIC TABLE pairs TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL
              AS SELECT a.id, b.amount FROM t a LEFT JOIN t b ON b.id = a.id + 1;
            CREATE TABLE replica AS SELECT id, region, amount FROM t"""
        )

    def refresh_all(self):
        """Gives the action of each dynamic table's refresh."""
        self.refresh()
        self.sql("ALTER DYNAMIC TABLE totals, pairs REFRESH")
        for name in "totals", "pairs":
            self.assert_rows(f"SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('{name}')", [(0,)])
        return self.last_actions()

    def last_actions(self):
        history = self.sql(
            """SELECT refresh_action FROM TABLE(information_schema.dynamic_table_refresh_history())
            QUALIFY RANK() OVER (ORDER BY data_timestamp DESC) = 1"""
        )
        self.sql("SELECT SYSTEM$ADVANCE_CLOCK('1 second')")
        return {action for [action] in history}

    def consume(self):
        self.sql(
            """MERGE INTO replica r USING (SELECT * FROM net
              QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY metadata$action DESC) = 1) n
            ON r.id = n.id WHEN MATCHED AND n.metadata$action = 'DELETE' THEN DELETE
            WHEN MATCHED THEN UPDATE SET amount = n.amount
            WHEN NOT MATCHED THEN INSERT VALUES (n.id, n.region, n.amount)"""
        )

    def written_rows(self):
        return [tuple(row.values()) for row in self.table.scan().to_arrow().to_pylist()]

    def change(self, choices, last_id):
        action = choices.choice(["append", "append", "delete", "update", "compact", "partition"])
        schema = self.table.schema().as_arrow()
        if action == "delete":
            self.table.delete(f"amount = {choices.randrange(7)} and id < {last_id // 2}")
        elif action == "update":
            changed = orders(range(last_id - 5, last_id), schema)
            self.table.overwrite(
                changed.set_column(2, schema.field(2), [[choices.randrange(99)] * 5]),
                f"id >= {last_id - 5}",
            )
        elif action == "compact":
            self.table.overwrite(self.table.scan().to_arrow().sort_by("amount"))
        elif action == "partition" and len(self.table.spec().fields) < 2:
            with self.table.update_spec() as spec:
                spec.add_identity("amount" if self.table.spec().fields else "region")
        self.table.append(orders(range(last_id, last_id + 10), schema))

    def test_random_changes(self):
        self.create(ORDERS)
        self.table.append(orders(range(10)))
        self.refresh()
        self.follow()
        self.last_actions()
        choices = random.Random(5)
        for last_id in range(10, 210, 10):
            self.change(choices, last_id)
            if last_id == 200:
                self.table.update_schema().update_column("id", types.LongType()).commit()
            elif choices.random() < 0.3:
                continue
            self.assertEqual(self.refresh_all(), {"INCREMENTAL"})
            self.consume()
            for name in "t", "replica":
                self.assert_rows(f"SELECT * FROM {name}", self.written_rows())

    def test_a_compaction_nets_to_nothing(self):
        self.create(ORDERS)
        for _ in range(2):
            self.table.append(orders(range(50)))
        self.refresh()
        self.follow()
        self.sql("CREATE STREAM of_pairs ON DYNAMIC TABLE pairs")
        self.table.overwrite(self.table.scan().to_arrow().sort_by("amount"))
        self.refresh_all()
        self.assert_rows("SELECT id FROM net UNION ALL SELECT id FROM of_pairs", [])
        self.table.delete("id = 7")
        self.refresh_all()
        self.assert_rows("SELECT id, metadata$action FROM net", [(7, "DELETE")] * 2)

    def test_insert_only_gives_each_append(self):
        self.create(ORDERS)
        self.follow()
        self.table.append(orders([1, 2]))
        self.table.delete("id = 1")
        self.refresh()
        self.table.append(orders([3]))
        self.refresh()
        self.assert_rows("SELECT id FROM added", [(1,), (2,), (3,)])
        self.assert_rows("SELECT id FROM net", [(2,), (3,)])

    def test_a_refresh_after_an_append_opens_only_the_new_files(self):
        self.create(ORDERS)
        self.table.append(orders(range(1000)))
        self.refresh()
        self.follow()
        self.sql("DROP DYNAMIC TABLE pairs; SELECT SYSTEM$ADVANCE_CLOCK('1 second')")
        old = self.data_files() | set(self.lake.rglob("*.avro"))
        self.table.append(orders([1000, 1001]))
        for path in old:
            path.unlink()
        self.refresh()
        self.sql("ALTER DYNAMIC TABLE totals REFRESH")
        self.assertEqual(self.last_actions(), {"INCREMENTAL"})
        self.assert_rows("SELECT MAX(last) FROM totals", [(1001,)])
        self.assert_rows("SELECT id FROM net", [(1000,), (1001,)])
        self.assertRegex(self.error_of("SELECT * FROM t"), "58P01 file .* does not exist")

    def test_an_expired_snapshot(self):
        self.create(ORDERS)
        self.table.append(orders(range(9)))
        self.refresh()
        self.follow()
        self.last_actions()
        first = self.table.current_snapshot().snapshot_id
        self.table.delete("id = 3")
        self.table.maintenance.expire_snapshots().by_id(first).commit()
        self.assertEqual(self.refresh_all(), {"REINITIALIZE"})
        self.assertRegex(self.error_of("SELECT * FROM net"), "stale: the Iceberg snapshot")

    def test_a_cloned_schema_follows_by_itself(self):
        self.create(ORDERS, "AUTO_REFRESH = TRUE")
        self.table.append(orders([1]))
        self.refresh()
        self.follow()
        self.sql("CREATE SCHEMA twin CLONE public; ALTER ICEBERG TABLE public.t UNSET AUTO_REFRESH")
        self.table.append(orders([2]))
        self.table.update_schema().add_column("note", types.StringType()).commit()
        self.sql("SELECT SYSTEM$ADVANCE_CLOCK('1 minute'); ALTER DYNAMIC TABLE twin.totals REFRESH")
        for stream in "twin.net", "twin.added":
            self.assert_rows(f"SELECT id, note FROM {stream}", [(2, None)])
        self.assert_rows("SELECT last FROM twin.totals", [(1,), (2,)])
        self.assert_rows("SELECT id FROM public.t", [(1,)])

    def test_a_mask_follows_a_renamed_column(self):
        self.create(ORDERS)
        self.table.append(orders([1]))
        self.sql(
            """CREATE MASKING POLICY stars AS (s STRING) RETURNS STRING -> '***';
            ALTER ICEBERG TABLE t MODIFY COLUMN region SET MASKING POLICY stars"""
        )
        self.table.update_schema().rename_column("region", "area").commit()
        self.refresh()
        self.assert_rows("SELECT id, area FROM t", [(1, "***")])

    def test_auto_refresh_and_a_replaced_table(self):
        self.create(ORDERS, "AUTO_REFRESH = TRUE")
        self.table.append(orders([1]))
        self.sql("SELECT SYSTEM$ADVANCE_CLOCK('29 seconds')")
        self.assert_rows("SELECT id FROM t", [])
        self.sql("SELECT SYSTEM$ADVANCE_CLOCK('1 second')")
        self.table.append(orders([2]))
        self.assert_rows("SELECT id FROM t", [(1,)])
        self.sql("SELECT SYSTEM$FLUSH()")
        self.assert_rows("SELECT id FROM t", [(1,), (2,)])

        url = self.table.metadata_location
        self.catalog.drop_table("a.b.t")
        self.assertRegex(self.error_of("ALTER ICEBERG TABLE t REFRESH"), "42P01 .* 404")
        self.catalog.create_table("a.b.t", ORDERS)
        self.sql("SELECT SYSTEM$ADVANCE_CLOCK('1 minute')")
        problems = "SELECT problem, detail, hint FROM information_schema.pipeline_problems"
        [(problem, detail, hint)] = self.sql(problems)
        self.assertRegex(f"{problem} {detail}", "ICEBERG_REFRESH_FAILING .*another UUID")
        self.assert_rows("SELECT id FROM t", [(1,), (2,)])
        self.catalog.drop_table("a.b.t")
        self.catalog.register_table("a.b.t", url)
        self.sql(hint.partition(": ")[2])
        self.assertEqual(self.sql(problems), [])

    def add_deletes(self, content, columns, ids, **more):
        file = self.write_file(columns, ids, content=content, partition=Record(), **more)
        with self.table.transaction() as transaction:
            with AddDeletes(Operation.OVERWRITE, transaction, self.table.io) as snapshot:
                snapshot.append_data_file(file)

    def test_delete_files(self):
        self.create(ORDERS)
        self.table.append(pa.table([[1, 2, 3, 4], ["a", None, "a", "b"], [1] * 4], schema=ORDERS))
        [first] = self.data_files()
        self.refresh()
        self.follow()
        self.add_deletes(
            DataFileContent.EQUALITY_DELETES,
            {"region": pa.array([None, "b"])},
            [2],
            equality_ids=[2],
        )
        self.table.append(pa.table([[5], ["b"], [1]], schema=ORDERS))
        self.refresh_all()
        self.assert_rows("SELECT id FROM t", [(1,), (3,), (5,)])
        self.consume()
        positions = {"file_path": pa.array([first.as_uri()] * 2), "pos": pa.array([1, 2])}
        self.add_deletes(DataFileContent.POSITION_DELETES, positions, [2147483546, 2147483545])
        self.refresh_all()
        self.assert_rows("SELECT id, metadata$action FROM net", [(3, "DELETE")])
        self.assert_rows("SELECT id FROM t", [(1,), (5,)])


class ReadingTest(ForeignTest):
    def test_types(self):
        moment = datetime.datetime(1969, 12, 31, 23, 59, 59, 999999)
        columns = {
            "Flag": (pa.bool_(), True, "t"),
            "small": (pa.int32(), -5, "-5"),
            "large": (pa.int64(), 2**63 - 1, str(2**63 - 1)),
            "single": (pa.float32(), 0.5, "0.5"),
            "Unit Price": (pa.decimal128(20, 3), Decimal("-1.250"), "-1.250"),
            "day": (pa.date32(), moment.date(), "1969-12-31"),
            "at": (pa.time64("us"), moment.time(), "23:59:59.999999"),
            "wall": (pa.timestamp("us"), moment, "1969-12-31 23:59:59.999999"),
            "instant": (pa.timestamp("us", "UTC"), moment, "1969-12-31 23:59:59.999999+00"),
            "key": (pa.uuid(), uuid.UUID(int=10).bytes, str(uuid.UUID(int=10))),
            "raw": (pa.binary(2), b"\xff\x00", "\\xff00"),
            "list": (pa.list_(pa.int32()), [1, None], "[1,null]"),
            "map": (pa.map_(pa.string(), pa.int32()), {"k": 1}, '{"k":1}'),
        }
        schema = pa.schema([(name, kind) for name, (kind, _, _) in columns.items()])
        self.create(schema, properties={"format-version": "1"})
        self.table.append(pa.table([[v, None] for _, v, _ in columns.values()], schema=schema))
        self.refresh()
        texts = [text for _, _, text in columns.values()]
        self.assert_rows("SELECT * FROM t", [texts, [None] * len(texts)])
        self.assert_rows('SELECT flag FROM t WHERE "Unit Price" < 0', [("t",)])

    def test_columns_go_by_id(self):
        point = pa.struct([("x", pa.int32()), ("y", pa.int32())])
        schema = pa.schema([("a", pa.int32()), ("b", pa.string()), ("p", pa.list_(point))])
        self.create(schema)
        self.table.append(pa.table([[1], ["old"], [[{"x": 1, "y": 2}]]], schema=schema))
        self.refresh()
        self.sql("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT SUM(p[0]:z) AS z FROM t")
        with self.table.update_schema() as update:
            update.rename_column("a", "renamed").delete_column("b")
            update.rename_column("p.element.x", "z").delete_column("p.element.y")
            update.add_column(("p", "element", "w"), types.LongType())
        self.table.update_schema().add_column("b", types.StringType()).commit()
        self.refresh()
        [(renamed, nested, b)] = self.sql("SELECT renamed, p, b FROM t")
        self.assertEqual((renamed, json.loads(nested), b), ("1", [{"z": 1, "w": None}], None))
        self.sql("ALTER DYNAMIC TABLE d REFRESH")
        self.assert_rows("SELECT z FROM d", [(1,)])

    def test_files_without_ids_follow_the_name_mapping(self):
        self.create(ORDERS)
        pq.write_table(orders([1, 2]), self.lake / "plain.parquet")
        self.table.add_files([(self.lake / "plain.parquet").as_uri()])
        self.table.update_schema().rename_column("region", "area").commit()
        self.refresh()
        self.assert_rows("SELECT id, area FROM t", [(1, "r1"), (2, "r2")])

    def test_filters_skip_files_by_partition(self):
        schema = pa.schema([("n", pa.int64()), ("s", pa.string()), ("at", pa.timestamp("us"))])
        times = [datetime.datetime(1968 + n, 12, 31, 23, 30) for n in range(0, 24, 3)]
        rows = pa.table([range(-40, 40, 10), [f"key {n}" for n in range(8)], times], schema=schema)
        for column, transform, condition in [
            ("s", transforms.IdentityTransform(), "s = 'key 5'"),
            ("s", transforms.BucketTransform(1000), "s = 'key 5'"),
            ("n", transforms.BucketTransform(1000), "n IN (10)"),
            ("n", transforms.TruncateTransform(10), "n BETWEEN 10 AND 19"),
            ("at", transforms.YearTransform(), "at >= '1983-12-31' AND at < '1984-06-01'"),
            ("at", transforms.MonthTransform(), "at = '1983-12-31 23:30'"),
            ("at", transforms.DayTransform(), "at = '1983-12-31 23:30'"),
            ("at", transforms.HourTransform(), "at = '1983-12-31 23:30'"),
        ]:
            self.create(schema)
            with self.table.update_spec() as spec:
                spec.add_field(column, transform, "part")
            partition_of = transform.transform(self.table.schema().find_type(column))
            with self.table.transaction() as change, change.update_snapshot().fast_append() as add:
                for row in rows.to_batches(1):
                    value = row[column].cast(pa.string() if column == "s" else pa.int64())[0]
                    partition = Record(partition_of(value.as_py()))
                    columns = dict(zip(row.column_names, row.columns))
                    add.append_data_file(self.write_file(columns, [1, 2, 3], partition=partition))
            self.assert_reads_only_ten(condition)
            self.catalog.drop_table("a.b.t")
            self.data_files().pop().unlink()
            self.sql("DROP ICEBERG TABLE t")

    def test_filters_and_joins_skip_files_by_bounds(self):
        self.create(pa.schema([("n", pa.int64())]))
        for n in range(-40, 40, 10):
            self.table.append(pa.table({"n": [n]}))
        self.sql("CREATE TABLE wanted AS SELECT 10::INT AS n")
        self.assert_reads_only_ten("n > 0 AND n < 20")
        self.assert_rows("SELECT n FROM t JOIN wanted USING (n)", [(10,)])

    def assert_reads_only_ten(self, condition):
        self.refresh()
        self.assert_rows(f"SELECT COUNT(*) FROM t WHERE NOT ({condition})", [(7,)])
        for path in self.data_files():
            if pq.read_table(path)["n"].to_pylist() != [10]:
                path.unlink()
        self.assert_rows(f"SELECT n FROM t WHERE {condition}", [(10,)])

    def test_nan_is_not_skipped(self):
        schema = pa.schema([("f", pa.float64())])
        self.create(schema)
        self.table.append(pa.table([[1.0, float("nan")]], schema=schema))
        self.refresh()
        self.assert_rows("SELECT f FROM t WHERE f > 5", [("NaN",)])


if __name__ == "__main__":
    unittest.main()
