"""CSV lines that are split many at a time load as they do one by one."""

import random

from live_test import LiveTest

USUAL = ["7", "tide", "2030-01-02", "x" * 70]
ODD = ["", "\\N", "a\\Nb", "\\\\N", "NULL", '"q"', '"q,\nr"', 'a"b', "a\\,b", "a\\", "\r", "é", ","]
OPTIONS = [
    "",
    "FIELD_OPTIONALLY_ENCLOSED_BY = '\"'",
    "ESCAPE_UNENCLOSED_FIELD = NONE NULL_IF = ('NULL', '7')",
    "EMPTY_FIELD_AS_NULL = FALSE ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE",
]


def lines(seed):
    rng = random.Random(seed)
    for _ in range(6000):
        fields = [rng.choice(ODD if rng.random() < 0.02 else USUAL) for _ in range(3)]
        if rng.random() < 0.02:
            fields = rng.choice([[], fields[:2], ["", "", ""]])
        yield ",".join(fields) + rng.choice(["\n", "\n", "\r\n"])


class PlainLines(LiveTest):
    def load(self, options):
        self.sql("CREATE OR REPLACE TABLE loaded (a STRING, b STRING, c STRING)")
        copy = f"COPY INTO loaded FROM @files FILE_FORMAT = (TYPE = CSV {options})"
        errors = self.sql(f"{copy} VALIDATION_MODE = RETURN_ALL_ERRORS")
        outcome = self.sql(f"{copy} ON_ERROR = CONTINUE")
        return errors, outcome, self.sql("SELECT * FROM loaded")

    def test_odd_lines_among_plain_ones(self):
        self.start()
        self.sql(f"CREATE STAGE files URL = 'file://{self.server.stage_root}'")
        for seed, options in enumerate(OPTIONS):
            (self.server.stage_root / "lines.csv").write_bytes("".join(lines(seed)).encode())
            # There is no space to trim, but then no line counts as plain.
            one_by_one = self.load(f"{options} TRIM_SPACE = TRUE")
            self.assertTrue(self.load(options) == one_by_one, options)
