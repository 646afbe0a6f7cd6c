"""Times the publishing of Iceberg tables, DML on them, and reading them in place."""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from harness import Connection, Failure, Server
from published_table import LOCAL_VOLUME, publish

CHANGED_ROWS = 1000
COLUMNS = "(id INT, customer INT, amount NUMBER(12,2), status VARCHAR, placed TIMESTAMP_NTZ(6))"
ORDERS = """SELECT n AS id, n * 7919 % 40000 AS customer, n * 31 % 100000 / 100 AS amount,
  'status ' || n % 5 AS status, DATEADD(second, n, '2030-01-01'::TIMESTAMP_NTZ) AS placed"""
TOTALS = "SELECT status, SUM(amount) AS total FROM {} GROUP BY status"


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


class Tables:
    """The same orders as an ordinary, a managed and a foreign table."""

    def __init__(self, stack: ExitStack, rows: int) -> None:
        self.rows = rows
        server = stack.enter_context(Server())
        self.session: Connection = stack.enter_context(closing(server.connect()))
        self.session.run(
            f"""{LOCAL_VOLUME}; CREATE TABLE plain {COLUMNS};
            CREATE CATALOG INTEGRATION files CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG;
            INSERT INTO plain {ORDERS} FROM generate_series(1, {rows}) AS s(n);
            CREATE ICEBERG TABLE managed {COLUMNS} EXTERNAL_VOLUME = lake"""
        )
        publish(self.session, "managed")
        self.session.run("INSERT INTO managed SELECT * FROM plain")
        self.times: dict[str, list[float]] = {}
        self.note("first publication", self.publish)
        self.session.run(
            f"""CREATE ICEBERG TABLE outside CATALOG = files EXTERNAL_VOLUME = lake
              METADATA_FILE_PATH = '{self.url}';
            CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM AS {TOTALS.format("outside")}"""
        )

    def publish(self) -> None:
        self.url = publish(self.session, "managed")

    def note(self, name: str, work: Callable[[], object]) -> None:
        self.times.setdefault(name, []).append(milliseconds(work))

    def run(self, name: str, sql: str) -> None:
        self.note(name, lambda: self.session.run(sql))

    def change(self, number: int) -> None:
        """Half of the rows are updates at scattered keys, and half are new."""
        half = CHANGED_ROWS // 2
        step = self.rows // half
        key = f"IFF(k < {half}, k * {step} + {number + 1}, {self.rows + number * half} + k)"
        keys = f"SELECT {key} AS n FROM generate_series(0, {CHANGED_ROWS - 1}) AS s(k)"
        for table in ["plain", "managed"][:: 1 if number % 2 else -1]:
            self.run(
                f"MERGE, {table}",
                f"""MERGE INTO {table} t USING ({ORDERS} FROM ({keys})) s ON t.id = s.id
                WHEN MATCHED THEN UPDATE SET amount = t.amount + 1
                WHEN NOT MATCHED THEN INSERT VALUES (id, customer, amount, status, placed)""",
            )
            for _ in range(10):
                self.run(f"one-row INSERT, {table}", f"INSERT INTO {table} (id) VALUES (0)")
        self.follow("the MERGE")

    def append(self, number: int) -> None:
        first = 2 * self.rows + number * CHANGED_ROWS
        new = f"{ORDERS} FROM generate_series({first}, {first + CHANGED_ROWS - 1}) AS s(n)"
        self.session.run(f"INSERT INTO plain {new}; INSERT INTO managed {new}")
        self.follow("an append")

    def follow(self, change: str) -> None:
        self.note(f"publishing {change}", self.publish)
        self.run(
            f"following {change}",
            f"ALTER ICEBERG TABLE outside REFRESH '{self.url}'; ALTER DYNAMIC TABLE totals REFRESH",
        )

    def query(self) -> None:
        answers = [self.session.run("SELECT * FROM totals ORDER BY 1").rows]
        for table in "plain", "outside":
            sql = f"{TOTALS.format(table)} ORDER BY 1"
            answers.append(self.session.run(sql).rows)
            for _ in range(5):
                self.run(f"grouping, {table}", sql)
        if answers.count(answers[0]) != len(answers):
            raise Failure(f"the answers differ: {answers}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[1_000_000, 10_000_000])
    parser.add_argument("--rounds", type=int, default=41)
    args = parser.parse_args()
    with ExitStack() as stack:
        sizes = [Tables(stack, rows) for rows in args.rows]
        for number in range(args.rounds):
            for tables in sizes:
                tables.change(number)
                tables.append(number)
        for tables in sizes:
            tables.query()
    small, large = ({k: statistics.median(v) for k, v in each.times.items()} for each in sizes)
    print(f"{'median ms':36}{args.rows[0]:>12,}{args.rows[1]:>12,}   ratio")
    for name in sorted(small):
        print(f"{name:36}{small[name]:12.2f}{large[name]:12.2f}{large[name] / small[name]:8.2f}")
    for work in "MERGE", "one-row INSERT":
        ratios = (each[f"{work}, managed"] / each[f"{work}, plain"] for each in (small, large))
        print(f"{work + ', managed over plain':36}" + "".join(f"{r:12.2f}" for r in ratios))


if __name__ == "__main__":
    main()
