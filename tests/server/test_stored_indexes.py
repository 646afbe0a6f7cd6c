"""Look-up indexes are kept in files, and no state of those files changes a result."""

import random

from harness import await_true
from live_test import LiveTest

ROWS = 150_000  # Three partitions.
KEYS = [1, 2, 65_536, 65_537, 100_000, ROWS]


class StoredIndexes(LiveTest):
    def fill(self, *flags):
        self.start(*flags)
        self.sql(f"""CREATE TABLE named DATA_RETENTION_TIME_IN_DAYS = 0 AS
          SELECT i AS n, MD5(i::STRING) AS id FROM generate_series(1, {ROWS}) i""")

    def look_up(self, key="id"):
        wanted = ", ".join(f"MD5('{n}')" for n in [0, *KEYS])
        found = self.sql(f"SELECT n FROM named WHERE {key} IN ({wanted}) ORDER BY n")
        self.assertEqual([int(n) for [n] in found], KEYS)

    def files(self):
        return {path: path.stat().st_mtime_ns for path in (self.server.data / "indexes").iterdir()}

    def restart(self):
        self.server.process.terminate()
        self.server.process.wait()
        self.server.start()
        self.reconnect()

    def test_an_index_of_columns_outlasts_a_restart(self):
        self.fill()
        self.look_up()
        self.restart()
        written = self.files()
        self.assertTrue(written)
        self.look_up()
        self.restart()
        self.assertEqual(self.files(), written)

    def test_one_of_an_expression_does_not(self):
        self.fill()
        self.look_up("LOWER(id)")
        await_true(self.files, "the indexes to be written")
        self.restart()
        self.assertEqual(self.files(), {})

    def test_a_damaged_file_is_built_again(self):
        self.fill()
        self.look_up()
        self.restart()
        intact = {path: path.read_bytes() for path in self.files()}
        noise = random.Random(1).randbytes
        for damage in (
            lambda whole: b"",
            lambda whole: whole[: len(whole) // 2],
            lambda whole: bytes(len(whole)),
            lambda whole: whole[:16] + bytes(len(whole) - 16),
            lambda whole: whole[: len(whole) // 3] + noise(len(whole) - len(whole) // 3),
        ):
            for path, whole in intact.items():
                path.write_bytes(damage(whole))
            self.look_up()
            self.restart()
            self.assertEqual({path: path.read_bytes() for path in intact}, intact)

    def test_indexes_that_outgrow_memory_are_not_built_twice(self):
        self.fill("--memory-limit", "64MB")
        keys = [f"LEFT(id, {length})" for length in range(32, 46)]
        for key in keys:
            self.look_up(key)
        await_true(lambda: len(self.files()) >= 3 * len(keys), "the indexes to be written")
        self.sql("SELECT SYSTEM$WAIT(100, 'MILLISECONDS')")
        written = self.files()
        for key in keys:
            self.look_up(key)
        self.assertEqual(self.files(), written)

    def test_the_files_go_with_their_table(self):
        self.fill()
        self.look_up()
        await_true(self.files, "the indexes to be written")
        self.sql("DROP TABLE named")
        await_true(lambda: not any((self.server.data / "indexes").iterdir()), "the indexes to go")
