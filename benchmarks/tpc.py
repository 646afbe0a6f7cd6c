"""Times the queries of TPC-H and TPC-DS on Freshet and DuckDB, and compares their answers.

Each is then made a dynamic table. About 0.1% of each fact table is deleted and put back, and the
refresh after each step is timed beside DuckDB storing the answer afresh.

The rows and the queries come from DuckDB's generators. The figures are no audited TPC results.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from engines import DuckDB, Engine, Freshet
from harness import Row
from workloads import timed

ROUNDS = 3
GENERATE = """
import duckdb, json, sys
suite, scale = sys.argv[1:]
duckdb.execute(f"CALL {dict(h='dbgen', ds='dsdgen')[suite]}(sf = {scale})")
duckdb.execute("EXPORT DATABASE '.' (HEADER false)")
queries = duckdb.sql(f"FROM tpc{suite}_queries() ORDER BY 1").fetchall()
with open("queries.json", "w") as file:
    json.dump([text for _, text in queries], file)
"""
# Each fact table, with the number that picks its changed rows.
FACTS = {
    "h": {"orders": "o_orderkey", "lineitem": "l_orderkey"},
    "ds": {
        "store_sales": "ss_ticket_number",
        "store_returns": "sr_ticket_number",
        "catalog_sales": "cs_order_number",
        "catalog_returns": "cr_order_number",
        "web_sales": "ws_order_number",
        "web_returns": "wr_order_number",
        "inventory": "(inv_item_sk + inv_date_sk)",
    },
}
IS_CHANGED = "% 997 = 900"
CHANGES = ["DELETE FROM {table} WHERE {rows}", "INSERT INTO {table} SELECT * FROM changed_{table}"]

Queries = dict[str, str]
Seconds = dict[str, tuple[float, float]]  # By query: ours, and DuckDB's.


def files(suite: str, scale: float) -> Path:
    """Returns a folder of schema.sql, TABLE.csv and queries.json, written on first use."""
    folder = Path(tempfile.gettempdir()) / f"freshet-tpc{suite}-{scale:g}"
    if not (folder / "queries.json").exists():
        folder.mkdir(exist_ok=True)
        command = [os.environ["TPC_PYTHON"], "-c", GENERATE, suite, str(scale)]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder


def read_queries(folder: Path, only: list[int] | None) -> Queries:
    texts = json.loads((folder / "queries.json").read_text())
    # One names a table AT, which is a keyword to both engines.
    return {
        f"q{number}": text.strip().rstrip(";").replace(") AT,", ") am,")
        for number, text in enumerate(texts, 1)
        if not only or number in only
    }


def load(folder: Path, freshet: Freshet, duckdb: DuckDB) -> None:
    freshet.run("SET dialect = 'postgres'")
    for statement in (folder / "schema.sql").read_text().split(";")[:-1]:
        freshet.run(statement)
        duckdb.run(statement)
    quotes = "FIELD_OPTIONALLY_ENCLOSED_BY = '\"' ESCAPE_UNENCLOSED_FIELD = NONE"
    for file in sorted(folder.glob("*.csv")):
        freshet.run(f"COPY INTO {file.stem} FROM @bench/{file.name} FILE_FORMAT = ({quotes})")
        duckdb.run(f"COPY {file.stem} FROM '{file}' (HEADER false, ALLOW_QUOTED_NULLS false)")
    duckdb.run("CHECKPOINT; SET integer_division = true")
    duckdb.run("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")


def cells(row: Row) -> list[tuple[float, str]]:
    """Each value as a number or as a text, in a form that sorts."""

    def cell(value: str) -> tuple[float, str]:
        try:
            return float(value), ""
        except ValueError:
            return 0, value

    return [cell("NULL" if value is None else value) for value in row]


def compare(name: str, ours: list[Row], theirs: list[Row]) -> None:
    if len(ours) != len(theirs):
        sys.exit(f"{name} has {len(ours)} rows, and DuckDB's has {len(theirs)}")
    for mine, other in zip(ours, theirs):
        for (x, s), (y, t) in zip(cells(mine), cells(other), strict=True):
            if s != t or not math.isclose(x, y, rel_tol=1e-12, abs_tol=1e-6):
                sys.exit(f"the answers to {name} differ: {mine}, {other}")


def time_queries(queries: Queries, freshet: Freshet, duckdb: DuckDB) -> Seconds:
    def median(engine: Engine, sql: str) -> float:
        return statistics.median(timed(engine.run, sql) for _ in range(ROUNDS))

    seconds = {}
    for name, sql in queries.items():
        compare(name, freshet.run(sql), duckdb.run(sql))
        seconds[name] = median(freshet, sql), median(duckdb, sql)
    return seconds


def create_dynamic_tables(queries: Queries, freshet: Freshet, duckdb: DuckDB) -> None:
    options = "TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL"
    for name, sql in queries.items():
        # Some have two columns of one name, or one of none.
        width = len(duckdb.run(f"SELECT column_name FROM (DESCRIBE {sql})"))
        columns = ", ".join(f"c{i}" for i in range(width))
        freshet.run(f"CREATE DYNAMIC TABLE {name} ({columns}) {options} AS {sql}")


def time_refreshes(queries: Queries, suite: str, freshet: Freshet, duckdb: DuckDB) -> Seconds:
    def on_both(statement: str) -> None:
        for table, number in FACTS[suite].items():
            for engine in (freshet, duckdb):
                engine.run(statement.format(table=table, rows=f"{number} {IS_CHANGED}"))

    on_both("CREATE TABLE changed_{table} AS SELECT * FROM {table} WHERE {rows}")
    create_dynamic_tables(queries, freshet, duckdb)
    seconds: Seconds = defaultdict(lambda: (0.0, 0.0))
    for change in CHANGES:
        on_both(change)
        for name, sql in queries.items():
            theirs = timed(duckdb.refresh_result, sql)
            ours = timed(freshet.run, f"ALTER DYNAMIC TABLE {name} REFRESH")
            seconds[name] = seconds[name][0] + ours, seconds[name][1] + theirs
            stored = freshet.run(f"SELECT * FROM {name}"), duckdb.run("SELECT * FROM result")
            compare(name, *(sorted(rows, key=cells) for rows in stored))
    return seconds


def report(title: str, seconds: Seconds) -> None:
    print(f"\n{title}\nquery  Freshet (ms)  DuckDB (ms)  speed over DuckDB's")
    ratios = {name: theirs / ours for name, (ours, theirs) in seconds.items()}
    for name, (ours, theirs) in seconds.items():
        print(f"{name:5} {1000 * ours:13.1f} {1000 * theirs:12.1f} {ratios[name]:20.2f}")
    mean, lowest = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    print(f"mean {mean:.2f}x, lowest {ratios[lowest]:.2f}x ({lowest})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=list(FACTS), default=list(FACTS))
    parser.add_argument("--only", type=int, nargs="+", help="the numbers of the queries")
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    for suite in args.suites:
        folder, title = files(suite, args.scale), f"TPC-{suite.upper()}"
        queries = read_queries(folder, args.only)
        with ExitStack() as stack:
            freshet, duckdb = Freshet(stack, folder), DuckDB(stack, folder)
            load(folder, freshet, duckdb)
            report(f"{title} queries", time_queries(queries, freshet, duckdb))
            report(f"{title} refreshes", time_refreshes(queries, suite, freshet, duckdb))


if __name__ == "__main__":
    main()
