"""Times the refreshes of a dynamic table on Trino, beside the same ones here."""

from __future__ import annotations

import argparse
import statistics
import time
from contextlib import closing

from harness import Connection, Failure, Server
from trino import Trino, free_port

NEW_ORDERS = """INSERT INTO orders SELECT SEQ4() + {}, SEQ4() % 1000, SEQ4() % 9973 / 100
  FROM TABLE(GENERATOR(ROWCOUNT => {}))"""
TOTALS = """SELECT c.id, c.region, COUNT(*) AS orders, SUM(o.amount) AS total
  FROM orders o JOIN customers c ON c.id = o.customer GROUP BY ALL"""
STEPS = {
    "remote": "WAREHOUSE = big",
    "full": "REFRESH_MODE = FULL",
    "incremental": "REFRESH_MODE = INCREMENTAL",
}
CHANGED_ROWS = 100
ROUNDS = 5


def seconds_of(session: Connection, sql: str) -> float:
    began = time.perf_counter()
    session.run(sql)
    return time.perf_counter() - began


def measure(session: Connection, rows: int) -> dict[str, tuple[float, float]]:
    """For each step, its first fill and the median of its refreshes."""
    session.run("CREATE OR REPLACE TABLE orders (id INT, customer INT, amount NUMBER(12,2))")
    session.run(NEW_ORDERS.format(0, rows))
    create = "CREATE OR REPLACE DYNAMIC TABLE {}_step TARGET_LAG = DOWNSTREAM {} AS " + TOTALS
    fills = {name: seconds_of(session, create.format(name, STEPS[name])) for name in STEPS}
    refreshes: dict[str, list[float]] = {name: [] for name in STEPS}
    for done in range(ROUNDS):
        session.run(NEW_ORDERS.format(rows + done * CHANGED_ROWS, CHANGED_ROWS))
        for name, times in refreshes.items():
            times.append(seconds_of(session, f"ALTER DYNAMIC TABLE {name}_step REFRESH"))
    if sorted(session.run("SELECT * FROM remote_step").rows) != sorted(session.run(TOTALS).rows):
        raise Failure("the remote step has other rows than its query")
    return {name: (fills[name], statistics.median(refreshes[name])) for name in STEPS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 1_000_000])
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    port = free_port()
    flags = "--allow-host", "127.0.0.1", "--http-port", str(port)
    with Trino(options.workers) as trino, Server(*flags) as server:
        catalog = trino.add_rest_catalog(f"http://127.0.0.1:{port}/iceberg", "freshet")
        with closing(server.connect()) as session:
            session.run(
                f"""CREATE EXTERNAL VOLUME v STORAGE_LOCATIONS = ((NAME = 'n'
                  STORAGE_PROVIDER = 'LOCAL' STORAGE_BASE_URL = 'file://lake/'));
                CREATE WAREHOUSE big WAREHOUSE_TYPE = TRINO ENDPOINT = '{trino.url}'
                  EXTERNAL_VOLUME = 'v' ENGINE_CATALOG = '{catalog}';
                CREATE TABLE customers AS SELECT SEQ4() AS id, 'region ' || SEQ4() % 10 AS region
                  FROM TABLE(GENERATOR(ROWCOUNT => 1000))"""
            )
            measure(session, options.rows[0])  # Java is slow until it has compiled itself.
            for rows in options.rows:
                for name, (fill, refresh) in measure(session, rows).items():
                    print(f"{rows:,} rows, {name}: fill {fill:.3f} s, refresh {refresh:.3f} s")


if __name__ == "__main__":
    main()
