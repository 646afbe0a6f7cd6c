"""Times a steady stream of auction events on Freshet and on Apache Flink.

Freshet loads the events from CSV files a batch at a time, durably, and refreshes one dynamic table
after each batch. Its answer must be DuckDB's. Flink reads the same rows, and stores nothing.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import auctions
from engines import DuckDB, Freshet
from workloads import timed


def digest_of(query: str, duckdb: DuckDB) -> str:
    """A select list that sums up each column of the query."""
    columns = duckdb.run(f"SELECT column_name, column_type FROM (DESCRIBE {query})")
    sums = (f"SUM({f'LENGTH({name})' if kind == 'VARCHAR' else name})" for name, kind in columns)
    return f"COUNT(*), {', '.join(sums)}"


def on_freshet(query: str, folder: Path, batches: int, duckdb: DuckDB) -> tuple[float, float]:
    """The seconds of all loads, and of all refreshes."""
    tables, loading, refreshing = auctions.tables_of(query), 0.0, 0.0
    with ExitStack() as stack:
        freshet = Freshet(stack, folder / "batches")
        for table in tables:
            freshet.run(f"CREATE TABLE {table} ({auctions.TABLES[table]})")
        freshet.run(f"CREATE DYNAMIC TABLE result TARGET_LAG = DOWNSTREAM AS {query}")
        for batch in range(batches):
            for table in tables:
                copy = f"COPY INTO {table} FROM @bench/{table}/ FILES = ('{batch}.csv')"
                loading += timed(freshet.run, copy)
            refreshing += timed(freshet.refresh_result, query)
        digest = digest_of(query, duckdb)
        ours = freshet.run(f"SELECT {digest} FROM result")
    if ours != (theirs := duckdb.run(f"SELECT {digest} FROM ({query})")):
        sys.exit(f"the answers differ: {ours}, {theirs}")
    return loading, refreshing


def on_flink(query: str, folder: Path) -> float:
    job = json.dumps([str(folder), auctions.TABLES, query])
    command = [os.environ["FLINK_PYTHON"], str(Path(__file__).with_name("flink_job.py")), job]
    printed = subprocess.check_output(command, env=os.environ | {"JVM_ARGS": "-Xmx8g"}, text=True)
    return float(printed.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    numbers = list(auctions.QUERIES)
    parser.add_argument("--only", type=int, nargs="+", choices=numbers, default=numbers)
    parser.add_argument("--batches", type=int, default=100)
    parser.add_argument("--batch-events", type=int, default=50_000)
    args = parser.parse_args()
    ratios = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        duckdb = DuckDB(stack, folder)
        auctions.write_files(duckdb, folder, args.batches, args.batch_events)
        print("query  loads (s)  refreshes (s)  Flink (s)  speed over Flink's")
        for number in args.only:
            loading, refreshing = on_freshet(auctions.QUERIES[number], folder, args.batches, duckdb)
            theirs = on_flink(auctions.QUERIES_IN_FLINK[number], folder)
            ratios.append(ratio := theirs / (loading + refreshing))
            print(f"{number:5} {loading:10.2f} {refreshing:14.2f} {theirs:10.2f} {ratio:19.1f}")
    print(f"mean {statistics.geometric_mean(ratios):.1f}x, lowest {min(ratios):.1f}x")


if __name__ == "__main__":
    main()
