"""Measures refreshes where a few changed rows belong to a huge group or partition.

Each shape is a dynamic table under REFRESH_MODE = AUTO, with a twin under FULL. It first takes
small changes, at two sizes of table, and then large ones. All figures are the server's processor
time. A shape passes if it equals its query, its median small refresh grows by at most --max-growth
with ten times the rows, and a large one costs at most --max-over-full times its twin's.
"""

from __future__ import annotations

import argparse
import ctypes
import statistics
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass

import data
from engines import Freshet
from workloads import Session

SMALL_ROUNDS, LARGE_ROUNDS = 7, 3
NOTICEABLE_MS = 50
LAST = "(SELECT MAX(order_id) FROM orders)"
APPEND = f"""INSERT INTO orders SELECT order_id + 10, customer_id, product_id, quantity, amount + 1,
  status, DATEADD(second, 30, ordered_at) FROM orders WHERE order_id > {LAST} - 10"""
EDIT = f"{APPEND}; UPDATE orders SET amount = amount + 1 WHERE order_id = {{older}}"
TIMELINE = "PARTITION BY status ORDER BY ordered_at"
LOOKUPS = """CREATE TABLE stages AS SELECT DISTINCT status FROM orders;
  CREATE TABLE prices AS SELECT status, ordered_at AS since, amount AS price FROM orders
    WHERE order_id % 8 = 0;
  CREATE TABLE promotions AS SELECT ordered_at AS began FROM orders WHERE order_id IN (5, 5000)"""


@dataclass(frozen=True)
class Shape:
    query: str
    change: str = EDIT  # {older} is the id of an order in the middle.


def grouped(calls: str, change: str = EDIT) -> Shape:
    return Shape(f"SELECT status, {calls} FROM orders GROUP BY 1", change)


def windowed(call: str, frame: str = "", change: str = EDIT) -> Shape:
    return Shape(f"SELECT order_id, {call} OVER ({TIMELINE} {frame}) AS x FROM orders", change)


DROP_SHOWN = "DELETE FROM orders WHERE order_id IN (SELECT order_id FROM auto)"
SHAPES = {
    "left join": Shape("""SELECT s.status, SUM(o.amount) AS x
      FROM stages s LEFT JOIN orders o ON o.status = s.status GROUP BY 1"""),
    "asof join": Shape(
        """SELECT o.order_id, o.amount - p.price AS x FROM orders o
      ASOF JOIN prices p MATCH_CONDITION (o.ordered_at >= p.since) ON o.status = p.status""",
        f"{EDIT}; INSERT INTO prices SELECT status, ordered_at, 1 FROM orders"
        " WHERE order_id = {older}",
    ),
    "range join": Shape(
        """SELECT o.order_id, o.amount FROM orders o JOIN promotions p
      ON o.ordered_at BETWEEN p.began AND DATEADD(hour, 1, p.began)""",
        "INSERT INTO promotions SELECT ordered_at FROM orders WHERE order_id = {older}",
    ),
    "float sum": grouped("SUM(amount::FLOAT) AS x"),
    "stddev": grouped("STDDEV(amount) AS x"),
    "median": grouped("MEDIAN(amount) AS x"),
    "max_by": grouped("MAX_BY(amount, ordered_at) AS x"),
    "max leaves": grouped("MAX(order_id) AS order_id, SUM(amount) AS x", DROP_SHOWN),
    "top 10 leave": Shape(
        "SELECT order_id, amount FROM orders ORDER BY amount DESC, order_id LIMIT 10", DROP_SHOWN
    ),
    "lag": windowed("LAG(amount)"),
    "moving average": windowed("AVG(amount)", "ROWS BETWEEN 9 PRECEDING AND CURRENT ROW"),
    "last hour": windowed("COUNT(*)", "RANGE BETWEEN INTERVAL '1 hour' PRECEDING AND CURRENT ROW"),
    "running total": windowed("SUM(amount)", change=APPEND),
    "sessions": Shape(
        f"""SELECT status, visit, SUM(amount) AS x FROM (
      SELECT status, amount, CONDITIONAL_TRUE_EVENT(pause > 60) OVER ({TIMELINE}) AS visit FROM (
        SELECT *, DATEDIFF(second, LAG(ordered_at) OVER ({TIMELINE}), ordered_at) AS pause
        FROM orders)) GROUP BY 1, 2""",
        APPEND,
    ),
}


class Bench:
    def __init__(self, stack: ExitStack, rows: int) -> None:
        self._engine, self._rows = Freshet(stack, data.files(rows)), rows
        Session(self._engine, rows, SMALL_ROUNDS).load()
        self._engine.run(LOOKUPS)

    def small_changes(self, shape: Shape) -> list[float]:
        self._create("auto", shape)
        costs = []
        for number in range(SMALL_ROUNDS):
            self._engine.run(shape.change.format(older=self._rows // 2 + 1001 * number))
            costs.append(self._refresh_ms("auto"))
        return costs

    def large_changes(self, shape: Shape) -> tuple[float, float]:
        """Follows small_changes(). Returns the medians of the table and of its twin."""
        self._create("full", shape)
        costs = []
        for _ in range(LARGE_ROUNDS):
            self._engine.run("UPDATE orders SET amount = amount + 1 WHERE order_id % 10 < 3")
            self._engine.run("SELECT SYSTEM$WAIT(1)")  # For the upkeep that follows it.
            costs.append((self._refresh_ms("auto"), self._refresh_ms("full")))
        auto, full = zip(*costs)
        return statistics.median(auto), statistics.median(full)

    def is_right(self) -> bool:
        return self._engine.run("SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('auto')") == [("0",)]

    def _create(self, mode: str, shape: Shape) -> None:
        options = f"TARGET_LAG = DOWNSTREAM REFRESH_MODE = {mode}"
        self._engine.run(f'CREATE OR REPLACE DYNAMIC TABLE "{mode}" {options} AS {shape.query}')

    def _refresh_ms(self, table: str) -> float:
        before = self._cpu_nanos()
        self._engine.run(f'ALTER DYNAMIC TABLE "{table}" REFRESH')
        return (self._cpu_nanos() - before) / 1e6

    def _cpu_nanos(self) -> int:
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self._engine.server.process.pid, ctypes.byref(clock))
        return time.clock_gettime_ns(clock.value)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=2_000_000, help="orders at the larger size")
    parser.add_argument("--max-growth", type=float, default=3)
    parser.add_argument("--max-over-full", type=float, default=1.3)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES), metavar="SHAPE")
    args = parser.parse_args()
    print(f"{'':<16}{'small: first ms':>16}{'median':>8}{'growth':>8}{'large: ms':>12}{'FULL':>8}")
    failed = 0
    for name in args.only:
        with ExitStack() as stack:
            baseline = Bench(stack, args.rows // 10).small_changes(SHAPES[name])
            bench = Bench(stack, args.rows)
            small = bench.small_changes(SHAPES[name])
            is_right = bench.is_right()
            large, full = bench.large_changes(SHAPES[name])
            is_right = is_right and bench.is_right()
        median = statistics.median(small)
        growth = median / statistics.median(baseline)
        is_cheap = large <= max(NOTICEABLE_MS, args.max_over_full * full)
        is_cheap = is_cheap and growth <= args.max_growth
        verdict = "WRONG" if not is_right else "" if is_cheap else "SHORT"
        failed += bool(verdict)
        print(
            f"{name:<16}{small[0]:>16.1f}{median:>8.1f}{growth:>8.1f}{large:>12.0f}{full:>8.0f}",
            verdict,
        )
    print(f"{len(args.only) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
