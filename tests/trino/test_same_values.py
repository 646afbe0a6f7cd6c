"""Queries give the same rows on Trino as here."""

import random
import re
from collections import Counter
from pathlib import Path

import random_sql
from harness import ROOT, SqlError
from warehouse_test import WarehouseTest

CASES = Path(__file__).with_name("same_values.txt")
RANDOM_QUERIES = 300
QUERIES_PER_DATA = 20


def blocks_of(text):
    for block in text.split("\n\n"):
        if lines := [line for line in block.splitlines() if not line.startswith("#")]:
            yield lines


class SameValues(WarehouseTest):
    def test_each_listed_function(self):
        self.sql("SET standard_conforming_strings = off")
        for first, *rest in blocks_of(CASES.read_text()):
            text = "\n".join([first, *rest])
            with self.subTest(text[:100]):
                if first.startswith(("CREATE", "INSERT", "SET")):
                    self.sql(text)
                elif first.startswith("FROM"):
                    self.check_expressions(first, rest)
                elif first.startswith("FAILS"):
                    for query in rest:
                        self.assertRaisesRegex(SqlError, first[6:], self.define, "r", query)
                else:
                    self.define("r", text)
                    self.assert_equals_query("r", text)

    def check_expressions(self, source, expressions):
        listed = ", ".join(f"{each} AS c{n}" for n, each in enumerate(expressions))
        query = f"SELECT id, {listed} {source}"
        self.define("r", query)
        remote, local = (list(zip(*self.rows(each)))[1:] for each in ("SELECT * FROM r", query))
        self.assertEqual(dict(zip(expressions, remote)), dict(zip(expressions, local)))

    def test_each_use_of_a_tie_takes_the_same_row(self):
        self.sql(
            """CREATE TABLE t (k INT, x INT, y INT);
            INSERT INTO t VALUES (0, 1, 3), (0, 2, 2), (0, 3, 1)"""
        )
        for one_row in (
            "SELECT * FROM t ORDER BY k LIMIT 1",
            "SELECT * FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY k) = 1",
            "SELECT MIN_BY(x, k) AS x, MIN_BY(y, k) AS y FROM t",
        ):
            for use in "x + y AS n FROM w", "a.x + b.y AS n FROM w a, w b":
                self.define("r", f"WITH w AS ({one_row}) SELECT {use}")
                self.assertEqual(self.sql("SELECT n FROM r"), [("4",)], one_row)

    def test_the_manual_lists_only_functions_that_have_a_case(self):
        manual = (ROOT / "docs/warehouses.md").read_text()
        table = manual.partition("| Kind | Sent |")[2].partition("\n## ")[0]
        listed = set(re.findall(r"`([A-Z][A-Z0-9_]+)`", table))
        self.assertGreater(len(listed), 80)
        self.assertEqual(listed - set(re.findall(r"\w+", CASES.read_text())), set())

    def test_random_queries(self):
        outcomes = Counter()
        for seed in range(RANDOM_QUERIES // QUERIES_PER_DATA):
            rng = random.Random(seed)
            generator = random_sql.Generator(rng, core=False)
            for table in random_sql.TABLES:
                self.sql(f"CREATE OR REPLACE TABLE {table} ({random_sql.COLUMNS})")
                self.sql(";".join(generator.insert(table) for _ in range(4)))
            for _ in range(QUERIES_PER_DATA):
                for statement in generator.transaction():
                    self.sql(statement)
                query = generator.query(rng.randint(1, 5))
                with self.subTest(seed=seed, query=query.sql()):
                    outcomes[self.outcome_of(query)] += 1
        print(dict(outcomes), end=" ", flush=True)
        self.assertGreaterEqual(outcomes["equal"], 0.8 * RANDOM_QUERIES)

    def outcome_of(self, query):
        for part in query.walk():
            if part.operator == "layer":
                self.sql(f"CREATE OR REPLACE VIEW {part.name} AS {part.sql()}")
        try:
            self.define("r", query.sql())
        except SqlError as error:
            if error.sqlstate != "0A000":
                raise
            return "refused"
        self.assert_equals_query("r", query.sql())
        return "equal"
