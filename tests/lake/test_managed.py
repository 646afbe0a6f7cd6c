"""pyiceberg reads, through the REST catalog, the rows that Freshet has."""

import random
import shutil
import threading
import time
import unittest
from contextlib import suppress
from pathlib import Path

from lake_test import LakeTest

import minio
from harness import ConnectionLost, Server
from published_table import PublishedTable, publish, s3_volume
from pyiceberg import exceptions
from pyiceberg.table import StaticTable


def files_named_by(table):
    """All that a retained snapshot needs, but for the metadata files."""
    urls = set()
    for snapshot in table.snapshots():
        urls.add(snapshot.manifest_list)
        for manifest in snapshot.manifests(table.io):
            urls.add(manifest.manifest_path)
            urls.update(e.data_file.file_path for e in manifest.fetch_manifest_entry(table.io))
    return urls


class ManagedTest(LakeTest):
    def assert_equal_rows(self, model, **properties):
        table = self.freshet_catalog(**properties).load_table("public.t")
        read = table.scan().to_arrow()
        self.assertEqual(sorted(read.column_names), sorted(model.names()))
        rows = zip(*(read[name].to_pylist() for name in model.names()))
        self.assertEqual(model.counted(rows), model.rows())
        return table

    def test_random_changes(self):
        self.start()
        model = PublishedTable(self.session, seed=1)
        for _ in range(30):
            model.change()
            publish(self.session, "t")
            table = self.assert_equal_rows(model)
        snapshots = table.snapshots()
        self.assertEqual([s.sequence_number for s in snapshots], [*range(1, len(snapshots) + 1)])
        operations = {snapshot.summary.operation.value for snapshot in snapshots}
        self.assertLessEqual({"append", "overwrite", "replace"}, operations)
        self.assertLess(int(snapshots[-1].summary["total-data-files"]), 20)

    def test_bounds_skip_only_files_without_a_match(self):
        self.start()
        self.sql("CREATE ICEBERG TABLE t (n INT, s TEXT, d DATE) EXTERNAL_VOLUME = 'lake'")
        for n in -300, 5, 128:
            self.sql(f"INSERT INTO t SELECT {n}, 'v{n}', '2020-01-01'::DATE + {n}")
            publish(self.session, "t")
        table = self.freshet_catalog().load_table("public.t")
        for condition in "n = 128", "n < 0", "s = 'v5'", "d > '2020-03-01'":
            scan = table.scan(row_filter=condition)
            self.assertEqual((len(scan.plan_files()), len(scan.to_arrow())), (1, 1), condition)

    def test_in_a_bucket(self):
        store = self.enterContext(minio.Minio())
        self.start(volume=s3_volume(store.endpoint, minio.BUCKET, minio.KEY_ID, minio.SECRET_KEY))
        keys = {"s3.access-key-id": minio.KEY_ID, "s3.secret-access-key": minio.SECRET_KEY}
        keys |= {"s3.endpoint": store.endpoint, "s3.region": "us-east-1"}
        model = PublishedTable(self.session, seed=2)
        for _ in range(6):
            model.change()
            url = publish(self.session, "t")
            self.assert_equal_rows(model, **keys)
        self.sql("CREATE CATALOG INTEGRATION c CATALOG_SOURCE=OBJECT_STORE TABLE_FORMAT=ICEBERG")
        self.sql(
            f"CREATE ICEBERG TABLE f CATALOG=c EXTERNAL_VOLUME=lake METADATA_FILE_PATH='{url}'"
        )
        self.assertEqual(*(self.sql(f"SELECT COUNT(*), SUM(id) FROM {name}") for name in "tf"))
        self.sql("DROP TABLE t; DROP TABLE f; SELECT SYSTEM$ADVANCE_CLOCK('2 days')")
        self.assertNotIn(b"<Key>", store.send("GET", "?list-type=2"))

    def test_kills_while_publishing(self):
        self.start()
        model = PublishedTable(self.session, seed=3)
        delays = random.Random(3)
        cut_off = 0
        for _ in range(14):
            model.change()
            before = set(self.lake.rglob("*"))
            cut_off += self.kill_after_new_files(before, delays.randint(1, 5))
            self.server.start()
            self.reconnect()
            model.session = self.session
            # What was committed before the kill can be read, and the rest follows.
            self.freshet_catalog().load_table("public.t").scan().to_arrow()
            publish(self.session, "t")
            self.assert_equal_rows(model)
        self.assertGreater(cut_off, 0)
        self.sql("SELECT SYSTEM$ADVANCE_CLOCK('2 days')")
        self.assert_no_orphans(self.assert_equal_rows(model))

    def assert_no_orphans(self, table):
        self.assertEqual(len(table.snapshots()), 1)
        for earlier in self.lake.rglob("*.metadata.json"):
            named = StaticTable.from_metadata(f"file://{earlier}").current_snapshot()
            self.assertEqual(named.snapshot_id, table.current_snapshot().snapshot_id)
        found = {f"file://{path}" for path in self.lake.rglob("*") if path.is_file()}
        others = {url for url in found if not url.endswith(".metadata.json")}
        self.assertEqual(others, files_named_by(table))

    def kill_after_new_files(self, before, count):
        """Returns whether the publication was still under way."""
        finished = threading.Event()

        def run():
            with suppress(ConnectionLost):
                publish(self.session, "t")
                finished.set()

        thread = threading.Thread(target=run)
        thread.start()
        while thread.is_alive() and len(set(self.lake.rglob("*")) - before) < count:
            time.sleep(0)
        self.server.kill()
        thread.join()
        return not finished.is_set()

    def test_a_restored_backup_leaves_the_old_files(self):
        self.start()
        self.sql("CREATE ICEBERG TABLE t EXTERNAL_VOLUME = 'lake' AS SELECT 1::INT AS n")
        publish(self.session, "t")
        self.server.kill()
        copy = shutil.copytree(self.server.data, self.server.folder / "copy")
        self.server.start()
        self.reconnect()
        self.sql("INSERT INTO t VALUES (2)")
        original = publish(self.session, "t")
        files = set(self.lake.rglob("*"))
        flags = "--manual-clock", "2030-01-01"
        with Server(*flags, data=copy, stage_root=self.server.stage_root) as restored:
            session = restored.connect()
            url = publish(session, "t")
            self.assertNotEqual(Path(url).parent, Path(original).parent)
            self.assertEqual(len(StaticTable.from_metadata(url).scan().to_arrow()), 1)
            session.run("DROP TABLE t; SELECT SYSTEM$ADVANCE_CLOCK('2 days')")
            session.close()
        self.assertEqual(set(self.lake.rglob("*")), files)

    def test_the_catalog_keeps_to_grants(self):
        self.start(environment={"FRESHET_PASSWORD": "owner-secret"})
        self.sql(
            """CREATE DATABASE "Sales Data"; CREATE SCHEMA hidden; CREATE SCHEMA open;
            CREATE ICEBERG TABLE granted EXTERNAL_VOLUME = 'lake' AS SELECT 1 AS n;
            CREATE ICEBERG TABLE only_written (n INT) EXTERNAL_VOLUME = 'lake';
            CREATE ICEBERG TABLE withheld (n INT) EXTERNAL_VOLUME = 'lake';
            CREATE TABLE plain (n INT);
            CREATE ROLE analyst;
            CREATE USER engine PASSWORD = 'engine-secret' DEFAULT_ROLE = analyst;
            GRANT ROLE analyst TO USER engine;
            GRANT USAGE ON DATABASE "Sales Data" TO ROLE analyst;
            GRANT USAGE ON SCHEMA open TO ROLE analyst;
            GRANT SELECT ON ICEBERG TABLE granted TO ROLE analyst;
            GRANT SELECT ON TABLE plain TO ROLE analyst;
            GRANT INSERT ON TABLE only_written TO ROLE analyst"""
        )
        for wrong in {}, {"token": "engine:wrong"}:
            with self.assertRaises(exceptions.UnauthorizedError):
                self.freshet_catalog(warehouse="Sales Data", **wrong)
        catalog = self.freshet_catalog(warehouse="Sales Data", token="engine:engine-secret")
        self.assertEqual(catalog.list_namespaces(), [("open",)])
        listed = [name for _, name in catalog.list_tables("open")]
        self.assertEqual(listed, ["granted", "only_written"])
        self.assertTrue(catalog.table_exists("OPEN.GRANTED"))
        self.assertFalse(catalog.namespace_exists("hidden"))
        table = catalog.load_table("open.granted")
        self.assertEqual(table.scan().to_arrow()["n"].to_pylist(), [1])
        for name in "open.withheld", "open.plain", "hidden.t":
            with self.assertRaises(exceptions.NoSuchTableError):
                catalog.load_table(name)
        for refused in (
            lambda: catalog.load_table("open.only_written"),
            lambda: catalog.drop_table("open.granted"),
            lambda: catalog.create_namespace("more"),
            lambda: table.transaction().set_properties(a="b").commit_transaction(),
        ):
            with self.assertRaises(exceptions.ForbiddenError):
                refused()


if __name__ == "__main__":
    unittest.main()
