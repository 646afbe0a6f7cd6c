"""A data folder that is damaged, or that has had a long life."""

import re
import subprocess
from contextlib import closing

from harness import CLOCK_START, ConnectionLost, await_true
from live_test import LiveTest


class Damage(LiveTest):
    def test_a_damaged_block_is_an_error_that_names_its_table(self):
        self.start()
        self.sql("CREATE TABLE digests AS SELECT MD5(i) AS d FROM generate_series(1, 50000) i")
        self.server.kill()
        file = max((self.server.data / "rocksdb").glob("*.sst"), key=lambda f: f.stat().st_size)
        contents = bytearray(file.read_bytes())
        contents[len(contents) // 2] ^= 1
        file.write_bytes(contents)
        self.server.start()
        self.reconnect()
        self.assertRegex(self.error_of("SELECT MAX(d) FROM digests"), '^XX001 table "digests"')
        self.sql("INSERT INTO t VALUES (1); DROP TABLE digests")


def ends_of_writes(log):
    block, header, last_parts = 32768, 7, (1, 4)
    ends, at = [], 0
    while any(log[at:at + header]):
        part = log[at + 6]
        at += header + int.from_bytes(log[at + 4:at + 6], "little")
        at += -at % block if -at % block < header else 0
        if part in last_parts:
            ends.append(at)
    return ends


class DamagedLog(LiveTest):
    def setUp(self):
        self.start()
        self.log = max((self.server.data / "rocksdb").glob("*.log"))
        for n in range(300):
            self.sql(f"INSERT INTO t VALUES ({n})")
        self.server.kill()
        self.intact = self.log.read_bytes()
        self.ends = ends_of_writes(self.intact)[-300:]

    def files(self):
        return {path: path.read_bytes() for path in self.server.data.rglob("*") if path.is_file()}

    def refusal_after_flipping(self, file, offset):
        intact = file.read_bytes()
        file.write_bytes(intact[:offset] + bytes([intact[offset] ^ 16]) + intact[offset + 1:])
        before = self.files()
        with self.assertRaises(ConnectionLost, msg=f"byte {offset}"):
            self.server.start()
        self.assertEqual(self.files(), before)
        file.write_bytes(intact)
        return self.server.log.read_text()

    def numbers_after_start(self):
        self.server.start()
        self.reconnect()
        return self.numbers()

    def test_a_flipped_bit_is_refused_in_any_part_of_any_commit(self):
        for start in (self.ends[100], self.ends[-3], self.ends[-2]):
            for offset in (0, 4, 5, 6, 30):
                self.assertIn("is damaged", self.refusal_after_flipping(self.log, start + offset))
        self.assertEqual(self.numbers_after_start(), list(range(300)))

    def test_so_it_is_in_a_last_commit_that_holds_many_zeros(self):
        self.numbers_after_start()
        self.sql("CREATE TABLE blobs (b BINARY)")
        log = max((self.server.data / "rocksdb").glob("*.log"))
        start = ends_of_writes(log.read_bytes())[-1]
        self.sql("INSERT INTO blobs SELECT TO_BINARY(REPEAT('00', 2000), 'HEX')")
        self.server.kill()
        for offset in (0, 30, 1000):
            self.assertIn("is damaged", self.refusal_after_flipping(log, start + offset))

    def test_the_hint_keeps_the_commits_before_the_damage(self):
        message = self.refusal_after_flipping(self.log, self.ends[99] + 30)
        self.assertIn("at least 200 of the latest commits", message)
        subprocess.run(re.search("run: (.*)", message).group(1), shell=True, check=True)
        self.assertEqual(self.numbers_after_start(), list(range(100)))

    def test_a_flipped_bit_in_the_manifest_is_refused(self):
        [manifest] = (self.server.data / "rocksdb").glob("MANIFEST-*")
        self.assertIn("Restore a backup", self.refusal_after_flipping(manifest, 5))

    def test_a_last_commit_that_is_cut_short_is_dropped(self):
        self.log.write_bytes(self.intact[:self.ends[-1] - 20])
        self.assertEqual(self.numbers_after_start(), list(range(299)))

    def test_so_is_one_that_ends_in_zeros(self):
        self.log.write_bytes(self.intact[:self.ends[-1] - 20] + bytes(1000))
        self.assertEqual(self.numbers_after_start(), list(range(299)))

    def test_so_is_one_whose_first_sector_is_missing(self):
        sector = 512
        kept = max(n for n in range(1, 300) if self.ends[n - 1] // sector < self.ends[n] // sector)
        start, end = self.ends[kept - 1:kept + 1]
        missing = sector - start % sector
        torn = self.intact[:start] + bytes(missing) + self.intact[start + missing:end]
        self.log.write_bytes(torn + bytes(1000))
        self.assertEqual(self.numbers_after_start(), list(range(kept)))

    def test_several_altered_bytes_in_the_last_commit_are_refused(self):
        at = self.ends[-1] - 30
        self.log.write_bytes(self.intact[:at] + b"damage" + self.intact[at + 6:])
        with self.assertRaises(ConnectionLost):
            self.server.start()


class Space(LiveTest):
    def retained_bytes(self):
        view = "information_schema.table_storage_metrics"
        return int(self.session.value(f"SELECT SUM(active_bytes + time_travel_bytes) FROM {view}"))

    def test_it_levels_off_under_steady_updates(self):
        self.start("--manual-clock", CLOCK_START)
        self.sql("INSERT INTO t SELECT * FROM generate_series(1, 50000)")
        self.sql("CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' AS SELECT n FROM t")
        at_first = self.retained_bytes()
        for _ in range(20):
            self.sql("UPDATE t SET n = n + 1")
            self.sql("SELECT SYSTEM$ADVANCE_CLOCK('1 day')")
        await_true(lambda: self.retained_bytes() < 4 * at_first, "the old rows to go")
        files = (self.server.data / "rocksdb").glob
        await_true(lambda: len(list(files("*.sst"))) <= 10, "their files to go")

    def test_an_idle_transaction_holds_back_only_what_it_can_read(self):
        self.start()
        self.sql("ALTER TABLE t SET DATA_RETENTION_TIME_IN_DAYS = 0")
        self.sql("INSERT INTO t SELECT * FROM generate_series(1, 50000)")
        self.sql("CREATE TABLE other AS SELECT 1 AS n; CREATE STREAM s ON TABLE other")
        self.sql("UPDATE other SET n = 2")
        at_first = self.retained_bytes()
        with closing(self.server.connect()) as plain, closing(self.server.connect()) as repeating:
            repeating.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
            self.sql("UPDATE t SET n = n + 1")
            plain.run("BEGIN; SELECT COUNT(*) FROM t")
            self.sql("INSERT INTO other SELECT n FROM s")
            for _ in range(5):
                self.sql("UPDATE t SET n = n + 1")
            await_true(lambda: self.retained_bytes() < 2.5 * at_first, "the unseen rows to go")
            self.assertEqual(repeating.value("SELECT MIN(n) FROM t"), "1")
            self.assertEqual(repeating.value("SELECT SUM(n) FROM s"), "3")
            self.assertEqual(plain.value("SELECT MIN(n) FROM t"), "7")
