"""An auction stream in the manner of the Nexmark benchmark, and its queries.

Of each 50 events one is a person, three are auctions and 46 are bids. Half of the bids go to a hot
auction, and three quarters come from a hot bidder. Event n happens at millisecond n / 10.
"""

from __future__ import annotations

from pathlib import Path

from engines import DuckDB

EVENTS_PER_MS = 10
TABLES = {
    "person": "id BIGINT, name STRING, city STRING, state STRING, ms BIGINT, extra STRING",
    "auction": "id BIGINT, item STRING, seller BIGINT, category BIGINT, ms BIGINT,"
    " expires BIGINT, extra STRING",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, ms BIGINT, extra STRING",
}

# In DuckDB's SQL. pick(n, salt, bound) is a repeatable random number below the bound.
_PICK = "CREATE MACRO pick(n, salt, bound) AS (hash(n * 16 + salt) % bound::UBIGINT)::BIGINT"
_ROWS = {
    "person": """SELECT n // 50, 'person ' || pick(n, 1, 5000), 'city ' || pick(n, 2, 10),
        ['AZ', 'CA', 'ID', 'OR', 'WA', 'WY'][1 + pick(n, 3, 6)], ms, repeat(md5(n::TEXT), 4)
        FROM events WHERE n % 50 = 0""",
    "auction": """SELECT n // 50 * 3 + n % 50 - 1, 'item ' || pick(n, 4, 100000),
        pick(n, 5, n // 50 + 1), 10 + pick(n, 6, 5), ms, ms + 1 + pick(n, 7, 330),
        repeat(md5(n::TEXT), 12)
        FROM events WHERE n % 50 BETWEEN 1 AND 3""",
    "bid": """SELECT
        IF(pick(n, 8, 2) = 0, n // 50 * 3 // 100 * 100, greatest(0, n // 50 * 3 - pick(n, 9, 100))),
        IF(pick(n, 10, 4) > 0, n // 5000 * 100, greatest(0, n // 50 - pick(n, 11, 1000))),
        (100 * pow(10, pick(n, 12, 6000000) / 1e6))::BIGINT,
        'channel ' || IF(pick(n, 13, 2) = 0, pick(n, 14, 4), pick(n, 15, 10000)),
        ms, repeat(md5(n::TEXT), 2)
        FROM events WHERE n % 50 > 3""",
}

_TIMELY_BIDS = "auction a JOIN bid b ON a.id = b.auction AND b.ms BETWEEN a.ms AND a.expires"
_BID_COUNTS = """COUNT(*) AS bids, COUNT(DISTINCT bidder) AS bidders,
    COUNT(DISTINCT auction) AS auctions,
    COUNT(DISTINCT CASE WHEN price < 10000 THEN bidder END) AS low_bidders,
    COUNT(DISTINCT CASE WHEN price >= 1000000 THEN auction END) AS high_auctions"""


def _top(count: int, keys: str, order: str, columns: str = "*", rows: str = "bid") -> str:
    rank = f"ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY {order})"
    return f"SELECT * FROM (SELECT {columns}, {rank} AS place FROM {rows}) t WHERE place <= {count}"


# By their numbers in Nexmark.
QUERIES = {
    1: "SELECT auction, bidder, price * 908 AS price, ms, extra FROM bid",
    2: "SELECT auction, price FROM bid WHERE MOD(auction, 123) = 0",
    3: """SELECT p.name, p.city, p.state, a.id FROM auction a JOIN person p ON a.seller = p.id
        WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')""",
    4: f"""SELECT category, SUM(closing) AS total, COUNT(*) AS sold FROM (
          SELECT a.id, a.category, MAX(b.price) AS closing FROM {_TIMELY_BIDS}
          GROUP BY a.id, a.category) t
        GROUP BY category""",
    5: """WITH counts AS (
          SELECT auction, ms - MOD(ms, 2000) - back AS opens, COUNT(*) AS bids
          FROM bid CROSS JOIN (VALUES (0), (2000), (4000), (6000), (8000)) h (back) GROUP BY 1, 2)
        SELECT c.auction, c.opens, c.bids FROM counts c
        JOIN (SELECT opens, MAX(bids) AS most FROM counts GROUP BY opens) m
          ON c.opens = m.opens AND c.bids >= m.most""",
    7: """SELECT b.auction, b.price, b.bidder, b.ms FROM bid b
        JOIN (SELECT ms - MOD(ms, 10000) AS opens, MAX(price) AS most FROM bid GROUP BY 1) m
          ON b.price = m.most AND b.ms BETWEEN m.opens AND m.opens + 10000""",
    9: _top(
        1, "a.id", "b.price DESC, b.ms, b.bidder", "a.id, a.item, b.bidder, b.price", _TIMELY_BIDS
    ),
    15: f"""SELECT ms - MOD(ms, 86400000) AS d, {_BID_COUNTS} FROM bid
        GROUP BY ms - MOD(ms, 86400000)""",
    16: f"SELECT channel, {_BID_COUNTS} FROM bid GROUP BY channel",
    17: """SELECT auction, COUNT(*) AS bids, MIN(price) AS lowest, MAX(price) AS highest,
        SUM(price) AS total FROM bid GROUP BY auction""",
    18: _top(1, "bidder, auction", "ms DESC, extra"),
    19: _top(10, "auction", "price DESC, extra"),
    20: """SELECT b.auction, b.bidder, b.price, b.extra, a.item, a.seller FROM bid b
        JOIN auction a ON b.auction = a.id WHERE a.category = 10""",
}

# Flink's users would write two of them with its own windows.
QUERIES_IN_FLINK = QUERIES | {
    5: """WITH counts AS (
          SELECT auction, window_start AS opens, window_end AS closes, COUNT(*) AS bids
          FROM TABLE(HOP(TABLE bid, DESCRIPTOR(moment), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
          GROUP BY auction, window_start, window_end)
        SELECT c.auction, c.bids FROM counts c
        JOIN (SELECT opens, closes, MAX(bids) AS most FROM counts GROUP BY opens, closes) m
          ON c.opens = m.opens AND c.closes = m.closes AND c.bids >= m.most""",
    7: """SELECT b.auction, b.price, b.bidder, b.ms FROM bid b
        JOIN (SELECT window_time AS closes, MAX(price) AS most
          FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(moment), INTERVAL '10' SECOND))
          GROUP BY window_start, window_end, window_time) m
          ON b.price = m.most AND b.moment BETWEEN m.closes - INTERVAL '10' SECOND AND m.closes""",
}


def tables_of(query: str) -> list[str]:
    return [table for table in TABLES if f"FROM {table}" in query or f"JOIN {table}" in query]


def write_files(duckdb: DuckDB, folder: Path, batches: int, batch_events: int) -> None:
    """Fills DuckDB's tables. Writes whole/TABLE.csv, empty/TABLE.csv and batches/TABLE/N.csv."""
    events = f"SELECT n, n // {EVENTS_PER_MS} AS ms FROM range({batches * batch_events}) t (n)"
    batch_ms = batch_events // EVENTS_PER_MS
    duckdb.run(_PICK)
    for table, columns in TABLES.items():
        for name in ("whole", "empty", f"batches/{table}"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        duckdb.run(f"CREATE TABLE {table} ({columns})")
        duckdb.run(f"INSERT INTO {table} WITH events AS ({events}) {_ROWS[table]}")
        duckdb.run(f"COPY {table} TO '{folder}/whole/{table}.csv' (HEADER false)")
        (folder / "empty" / f"{table}.csv").touch()
        for batch in range(batches):
            rows = f"FROM {table} WHERE ms >= {batch * batch_ms} AND ms < {(batch + 1) * batch_ms}"
            duckdb.run(f"COPY ({rows}) TO '{folder}/batches/{table}/{batch}.csv' (HEADER false)")
