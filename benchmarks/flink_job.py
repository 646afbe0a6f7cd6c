"""Prints the seconds that Apache Flink takes for a query, less those of a run over empty files.

Its one argument is JSON: the folder, the tables' columns and the query. Flink uses all cores and
mini-batches, keeps its state on the heap, takes no checkpoint and discards its output.
"""

from __future__ import annotations

import json
import os
import sys
import time

from pyflink.table import EnvironmentSettings, TableEnvironment

SETTINGS = {
    "parallelism.default": str(os.cpu_count()),
    "pipeline.object-reuse": "true",
    "rest.bind-address": "127.0.0.1",
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "2s",
    "table.exec.mini-batch.size": "50000",
}


def seconds_over(folder: str, tables: dict[str, str], query: str) -> float:
    flink = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    for name, value in SETTINGS.items():
        flink.get_config().set(name, value)
    for table, columns in tables.items():
        flink.execute_sql(
            f"""CREATE TABLE {table} ({columns}, moment AS TO_TIMESTAMP_LTZ(ms, 3),
              WATERMARK FOR moment AS moment - INTERVAL '4' SECOND)
            WITH ('connector' = 'filesystem', 'path' = '{folder}/{table}.csv', 'format' = 'csv')"""
        )
    start = time.perf_counter()
    flink.execute_sql(f"CREATE TABLE sink WITH ('connector' = 'blackhole') AS {query}").wait()
    return time.perf_counter() - start


def main() -> None:
    folder, tables, query = json.loads(sys.argv[1])
    # The first run warms Java up.
    _, whole, empty = (
        seconds_over(f"{folder}/{name}", tables, query) for name in ("empty", "whole", "empty")
    )
    print(whole - empty)


if __name__ == "__main__":
    main()
