"""Bad metadata gets an error that names the cause, and changes nothing."""

import gzip
import json
import random
import unittest
from pathlib import Path

from foreign_test import ForeignTest

import pyarrow as pa
from harness import SqlError

NUMBERS = pa.schema([("n", pa.int64()), ("s", pa.string())])


def path_of(url):
    return Path(url.removeprefix("file://"))


class BadMetadataTest(ForeignTest):
    def setUp(self):
        super().setUp()
        properties = {"write.avro.compression-codec": "null"}
        self.table = self.catalog.create_table("a.b.t", NUMBERS, properties=properties)
        self.table.append(pa.table([[1], ["a"]], schema=NUMBERS))
        self.first = self.table.metadata_location
        self.sql(
            "CREATE ICEBERG TABLE t CATALOG = 'files' EXTERNAL_VOLUME = 'lake' "
            f"METADATA_FILE_PATH = '{path_of(self.first).relative_to(self.lake)}'"
        )
        self.table.append(pa.table([[2], ["b"]], schema=NUMBERS))
        self.metadata = json.loads(path_of(self.table.metadata_location).read_text())
        snapshot = self.table.current_snapshot()
        self.manifest_list = path_of(snapshot.manifest_list)
        self.manifest = path_of(snapshot.manifests(self.table.io)[0].manifest_path)

    def refresh_to(self, content):
        (self.lake / "next.json").write_bytes(content)
        self.sql("ALTER ICEBERG TABLE t REFRESH 'next.json'")

    def assert_refused(self, content, pattern):
        with self.assertRaisesRegex(SqlError, pattern):
            self.refresh_to(content if isinstance(content, bytes) else json.dumps(content).encode())
        self.assert_rows("SELECT * FROM t", [(1, "a")])

    def test_metadata_files(self):
        good = self.metadata
        nanos = {"id": 1, "name": "n", "required": False, "type": "timestamp_ns"}
        outside = [{**s, "manifest-list": "file:///etc/passwd"} for s in good["snapshots"]]
        upwards = [{**s, "manifest-list": f"{self.lake}/../x.avro"} for s in good["snapshots"]]
        for content, pattern in [
            (b"", "22P04 .*next.json.*not JSON"),
            (json.dumps(good).encode()[:-20], "22P04 .*not JSON"),
            ([], '22P04 .*"format-version" is missing'),
            ({**good, "format-version": 3}, "0A000 Iceberg format version 3"),
            ({**good, "current-snapshot-id": 5}, "22P04 .*current snapshot"),
            ({**good, "current-schema-id": 5}, "22P04 .*no current schema"),
            ({**good, "snapshots": 1}, '22P04 .*"snapshots" is not a list'),
            ({**good, "partition-specs": []}, "22P04 .*partition spec"),
            ({**good, "schemas": [{"schema-id": 0, "fields": [nanos]}]}, "0A000 .*timestamp_ns"),
            ({**good, "table-uuid": "other"}, "55000 .*another UUID"),
            ({**good, "snapshots": outside}, "42501 .*lies outside"),
            ({**good, "snapshots": upwards}, "42501 .*lies outside"),
        ]:
            self.assert_refused(content, pattern)
        self.refresh_to(gzip.compress(json.dumps(good).encode()))
        self.assert_rows("SELECT * FROM t", [(1, "a"), (2, "b")])

    def test_manifests(self):
        good = self.manifest.read_bytes()
        header = good[: good.index(good[-16:]) + 16]
        for content, pattern in [
            (b"PAR1", "22P04 .*not an Avro file"),
            (good[:-30], "22P04 .*ends early"),
            (header, "22P04 .*fewer files"),
            (good.replace(b"\x0ePARQUET", b"\x0eORCFILE"), "0A000 .*ORCFILE"),
            (good.replace(b"/lake/", b"/lair/"), "42501 .*lies outside"),
        ]:
            self.manifest.write_bytes(content)
            self.assert_refused(self.metadata, pattern)
        self.manifest.unlink()
        self.assert_refused(self.metadata, "58P01 .*does not exist")

    def test_random_damage(self):
        choices = random.Random(7)
        refused = 0
        for path in [self.manifest, self.manifest_list] * 150:
            good = path.read_bytes()
            damaged = bytearray(good)
            # The records come last.
            first = choices.choice([0, good.index(good[-16:])])
            for _ in range(choices.randint(1, 3)):
                damaged[choices.randrange(first, len(good))] = choices.randrange(256)
            path.write_bytes(damaged)
            try:
                self.sql(f"ALTER ICEBERG TABLE t REFRESH '{self.table.metadata_location}'")
                self.sql("SELECT * FROM t WHERE n > 1 AND s > ''")
            except SqlError as error:
                self.assertNotRegex(error.sqlstate, "^XX", str(error))
                refused += 1
            path.write_bytes(good)
            self.sql(f"ALTER ICEBERG TABLE t REFRESH '{self.first}'")
        self.assertGreater(refused, 100)


if __name__ == "__main__":
    unittest.main()
