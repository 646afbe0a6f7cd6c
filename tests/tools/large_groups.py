#!/usr/bin/env python3
"""Compares refreshes with recomputes where groups and partitions are large.

Such groups are followed by digests, runners-up and stretches, which the small tables of the
differential test never reach. Each case makes random dynamic tables over one table with a few large
keys, changes the rows that those rules care about, and restarts the server once. After each change
every refresh must be incremental, and VERIFY must give 0. Where ties cannot decide the answer, the
table must also equal its plain query.
"""

from __future__ import annotations

import argparse
import math
import random
import sys
from dataclasses import dataclass

from harness import CLOCK_START, Connection, Failure, Row, Server, SqlError

COLUMNS = """id INT, k INT, seen TIMESTAMP_NTZ, zoned TIMESTAMP_TZ, price NUMBER(8,2), digit INT,
  weight FLOAT, odd FLOAT, word TEXT"""
SORTABLE = ("id", "seen", "zoned", "price", "digit", "weight", "odd", "word")
TABLES_PER_CASE = 10
ACTIONS = """SELECT name, refresh_action, reinit_reason
  FROM TABLE(information_schema.DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 10000))
  WHERE refresh_action NOT IN ('INCREMENTAL', 'NO_DATA')"""


@dataclass(frozen=True)
class Query:
    sql: str
    is_definite: bool = True  # Otherwise ties or rounding may make the plain query differ.
    is_small: bool = False  # Its rows are compared as text, and its FLOATs only nearly.


class Generator:
    def __init__(self, rng: random.Random) -> None:
        self._rng, self._next_id = rng, 0

    def query(self) -> Query:
        makers = [self._grouping, self._top, self._window, self._window, self._asof, self._join]
        makers.append(self._stacked_windows)
        return self._rng.choice(makers)()

    def insert(self, count: int, is_late: bool = False) -> str:
        """Times rise with the ids, with ties and gaps, unless the rows come late."""
        first, salt = self._next_id, self._rng.randrange(10**6)
        self._next_id += count

        def below(limit: int, column: int) -> str:
            return f"ABS(HASH(n, {salt}, {column}) % {limit})"

        tick = below(first + 1, 0) if is_late else "n"
        seconds = f"(FLOOR({tick} / 3) + 90000 * FLOOR({tick} / 700))::INT"
        nanos = f"DATEADD(nanosecond, {below(2, 1)}, '2030-01-01'::TIMESTAMP_NTZ)"
        instant = f"DATEADD(minute, {below(400, 2)}, '2030-01-01 00:00 +00:00'::TIMESTAMP_TZ)"
        odd = f"DECODE({below(900, 3)}, 0, 'NaN', 1, 'inf', 2, '-inf', 3, '-0', 4, '1e30', '0')"
        values = [
            f"DECODE({below(40, 4)}, 0, 2 + {below(9, 5)}, {below(3, 6)} % 2)",
            f"DATEADD(second, {seconds}, {nanos})",
            f"CONVERT_TIMEZONE(IFF({below(2, 7)} = 0, 'UTC', 'Asia/Tokyo'), {instant})",
            f"{below(20000, 8)} / 100 - 50",
            below(10, 9),
            f"{below(4000, 10)} / 4 - 300",
            f"{odd}::FLOAT * (1 + {below(2, 11)})",
            f"REPEAT('é', {below(6, 12)}) || {below(500, 13)}",
        ]
        nullable = [f"IFF({below(50, 20 + i)} = 0, NULL, {v})" for i, v in enumerate(values)]
        numbers = f"GENERATE_SERIES({first}, {self._next_id - 1}) AS g (n)"
        return f"INSERT INTO t SELECT n, {', '.join(nullable)} FROM {numbers}"

    def change(self) -> str:
        rng, column = self._rng, self._pick(*SORTABLE)
        start, many = rng.randrange(self._next_id), rng.choice([1, 1, 3, 30, 400])
        some = f"id BETWEEN {start} AND {start + many - 1}"
        first = f"""id IN (SELECT id FROM t WHERE {column} IS NOT NULL QUALIFY ROW_NUMBER() OVER (
          PARTITION BY k ORDER BY {column} {self._pick('ASC', 'DESC')}, id) <= {many})"""
        where = self._pick(some, some, first, first, f"id % 997 = {start % 997}")
        return self._pick(
            *[self.insert(many, is_late=rng.random() < 0.3)] * 3,
            *[f"DELETE FROM t WHERE {where}"] * 3,
            f"UPDATE t SET price = price + {rng.randint(-90, 90)}, odd = -odd WHERE {where}",
            f"UPDATE t SET weight = -weight, digit = (digit + 1) % 10 WHERE {where}",
            f"UPDATE t SET k = {self._pick('0', '1', '3', 'NULL')} WHERE {where}",
            f"UPDATE t SET seen = DATEADD(second, {rng.randint(-99, 99)}, seen) WHERE {where}",
            f"UPDATE t SET zoned = CONVERT_TIMEZONE('Europe/Paris', zoned) WHERE {where}",
            self._pick(
                f"DELETE FROM t WHERE k = {rng.randint(1, 10)}",
                "DELETE FROM t WHERE odd <> 0",
                self.insert(3000),
            ),
        )

    def _grouping(self) -> Query:
        calls = [self._aggregate() for _ in range(self._rng.randint(1, 3))]
        listed = ", ".join(f"{call.sql} AS c{n}" for n, call in enumerate(calls))
        key = self._pick("k", "k", "digit % 2", "")
        sql = f"SELECT {key} AS g, {listed} FROM t GROUP BY 1" if key else f"SELECT {listed} FROM t"
        return Query(sql, all(call.is_definite for call in calls), is_small=True)

    def _aggregate(self) -> Query:
        column, other = self._pick(*SORTABLE), self._pick(*SORTABLE)
        number, share = self._pick("price", "weight", "digit"), self._pick("0", "0.1", "0.77", "1")
        order = f"WITHIN GROUP (ORDER BY {{}} {self._pick('ASC', 'DESC')})"
        only = self._pick("", "", " FILTER (WHERE digit < 7)")
        extreme = self._pick("MIN", "MAX")
        choices = [
            *[Query(f"{extreme}({column}){only}")] * 4,
            Query(f"{extreme}_BY({column}, id){only}"),
            Query(f"COUNT(DISTINCT {column}){only}"),
            Query(f"COUNT(DISTINCT word){only} - COUNT(DISTINCT IFF(price > 9, word, NULL))"),
            Query(f"{extreme}_BY({column}, {other})", is_definite=False),
            Query(f"ANY_VALUE({column})", is_definite=False),
            Query(f"MEDIAN({self._pick(number, 'id')}){only}"),
            Query(f"PERCENTILE_CONT({share}) {order.format(number)}"),
            Query(f"PERCENTILE_DISC({share}) {order.format(column)}"),
            Query(f"{self._pick('SUM', 'AVG')}({number}::FLOAT){only}"),
            Query(f"{self._pick('SUM', 'STDDEV')}(odd)", is_definite=False),
            Query(f"{self._pick('STDDEV', 'VAR_POP', 'SKEW', 'KURTOSIS')}({number})"),
            Query(f"{self._pick('CORR', 'COVAR_SAMP', 'REGR_SLOPE', 'REGR_AVGY')}(price, weight)"),
            Query(f"{self._pick('BOOLAND_AGG', 'BOOLOR_AGG', 'BOOLXOR_AGG')}(odd > 1)"),
        ]
        return self._rng.choice(choices)

    def _top(self) -> Query:
        order, is_total = self._order()
        count = self._rng.choice([1, 1, 3, 20])
        if self._rng.random() < 0.2:
            limit = f"LIMIT {count} OFFSET {self._pick('0', '2')}"
            return Query(f"SELECT id, price FROM t {order} {limit}", is_total)
        rank = self._pick("ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK")
        call = f"{rank}() OVER ({self._pick('PARTITION BY k', '')} {order})"
        sql = f"SELECT id, price, {call} AS place FROM t QUALIFY place <= {count}"
        return Query(sql, is_total or rank != "ROW_NUMBER")

    def _window(self) -> Query:
        partition = self._pick("PARTITION BY k", "")
        if self._rng.random() < 0.2:
            return self._range_window(partition)
        order, is_total = self._order()
        calls = [self._window_call(f"{partition} {order}") for _ in range(self._rng.randint(1, 2))]
        listed = ", ".join(f"{call} AS c{n}" for n, call in enumerate(calls))
        where = self._pick("", "WHERE digit > 1")
        return Query(f"SELECT id, {listed} FROM t {where}", is_total and "/ 3" not in listed)

    def _stacked_windows(self) -> Query:
        """Each step's price and digit come from a window over those of the step below."""
        order, is_total = self._order()
        window, sql = f"{self._pick('PARTITION BY k', 'PARTITION BY k', '')} {order}", "t"
        for _ in range(self._rng.randint(1, 2)):
            shifted = f"{self._pick('LAG', 'LEAD')}({{}}, {self._pick('1', '3')}) OVER ({window})"
            price, digit = "price", "digit"
            if "price" not in order:
                price = self._pick(shifted.format("price"), f"SUM(price) OVER ({window})", price)
            if "digit" not in order:
                digit = f"ABS(digit - {shifted.format('digit')})"
            others = "id, k, seen, zoned, weight, odd, word"
            sql = f"(SELECT {others}, {price} AS price, {digit} AS digit FROM {sql})"
        call = self._window_call(window)
        return Query(f"SELECT id, digit, {call} AS c FROM {sql}", is_total and "/ 3" not in call)

    def _window_call(self, window: str) -> str:
        total = self._pick(
            *["SUM(price)", "COUNT(digit)", "MIN(zoned)", "MAX(word)", "SUM(weight / 3)"],
            *["FIRST_VALUE(price)", "LAST_VALUE(word)", "AVG(price)"],
            *["LAST_VALUE(NULLIF(digit, 1)) IGNORE NULLS", "COUNT(*) FILTER (WHERE digit = 3)"],
        )
        ends = ["70 PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW", "2 FOLLOWING"]
        start, end = sorted(self._rng.sample(range(len(ends)), 2))
        running = f"{self._pick('ROWS', 'RANGE')} BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
        return self._pick(
            f"{self._pick('LAG', 'LEAD')}(price, {self._pick('1', '1', '4')}, 0) OVER ({window})",
            f"{total} OVER ({window} ROWS BETWEEN {ends[start]} AND {ends[end]})",
            f"{total} OVER ({window} {running})",
            self._pick(
                f"{self._pick('ROW_NUMBER', 'RANK', 'DENSE_RANK')}() OVER ({window})",
                f"CONDITIONAL_{self._pick('TRUE', 'CHANGE')}_EVENT(digit > 4) OVER ({window})",
            ),
        )

    def _range_window(self, partition: str) -> Query:
        column, step = self._rng.choice(
            [("id", "5"), ("price", "0.25"), ("seen", "INTERVAL '4 seconds'")]
            + [("seen", "INTERVAL '1 day'"), ("zoned", "INTERVAL '2 minutes'")]
        )
        frame = self._pick(
            f"{step} PRECEDING AND CURRENT ROW",
            f"{step} PRECEDING AND {step} FOLLOWING",
            f"CURRENT ROW AND {step} FOLLOWING",
        )
        total = self._pick("SUM(price)", "COUNT(*)", "SUM(weight / 3)", "STDDEV(weight / 3)")
        window = f"{partition} ORDER BY {self._sort_key(column)} RANGE BETWEEN {frame}"
        return Query(f"SELECT id, {total} OVER ({window}) AS c FROM t", "/ 3" not in total)

    def _asof(self) -> Query:
        column = self._pick("id", "seen", "seen", "zoned", "weight", "word")
        sign, on = self._pick("<", "<=", ">", ">="), self._pick("ON a.k = b.k", "")
        right = f"(SELECT * FROM t WHERE {self._pick('digit = 1', 'price > 149', 'digit > 2')}) b"
        join = f"t a ASOF JOIN {right} MATCH_CONDITION (a.{column} {sign} b.{column}) {on}"
        if self._rng.random() < 0.3:
            return Query(f"SELECT a.k, SUM(b.price) AS c FROM {join} GROUP BY 1", column == "id")
        return Query(f"SELECT a.id, b.id AS other, b.price FROM {join}", column == "id")

    def _join(self) -> Query:
        few = "(SELECT * FROM t WHERE id % 499 = 0) a"
        column, step = self._rng.choice(
            [("id", "9"), ("seen", "INTERVAL '5 seconds'"), ("weight", "0.5"), ("price", "0.1")]
        )
        near = f"b.{column} >= a.{column} AND b.{column} < a.{column} + {step}"
        link = self._pick("a.k = b.k", "a.k = b.k AND b.price > a.price + 100", near, near)
        kind = self._pick("INNER", "LEFT", "LEFT", "FULL")
        exists = f"{self._pick('', 'NOT ')}EXISTS (SELECT 1 FROM t b WHERE {link})"
        return Query(
            self._pick(
                f"""SELECT a.id, COUNT(*) AS n, SUM(b.price) AS total
                  FROM {few} {kind} JOIN t b ON {link} GROUP BY 1""",
                f"SELECT a.id, b.id AS other FROM {few} {kind} JOIN t b ON {near}",
                f"SELECT a.id FROM {few} WHERE {exists}",
                f"""SELECT id FROM t WHERE k {self._pick('IN', 'NOT IN')}
                  (SELECT k FROM t WHERE price > 148 AND k > 0)""",
                f"""SELECT a.id, b.id AS other, c.word FROM {few}, t c, t b
                  WHERE b.price = a.price AND c.id = b.id + 1 AND c.digit < a.digit""",
            )
        )

    def _order(self) -> tuple[str, bool]:
        """Also returns whether it leaves no ties."""
        column = self._pick(*SORTABLE, "seen", "seen", "seen::DATE", "-id")
        is_total = self._rng.random() < 0.6
        return f"ORDER BY {self._sort_key(column)}{', id' * is_total}", is_total

    def _sort_key(self, column: str) -> str:
        return f"{column} {self._pick('ASC', 'DESC')} NULLS {self._pick('FIRST', 'LAST')}"

    def _pick(self, *choices: str) -> str:
        return self._rng.choice(choices)


def nearly_equal(stored: list[Row], plain: list[Row]) -> bool:
    def same(a: str | None, b: str | None) -> bool:
        try:
            return a == b or math.isclose(float(a or "x"), float(b or "x"), abs_tol=1e-7)
        except ValueError:
            return False

    pairs = zip(*(sorted(rows, key=lambda row: str(row[0])) for rows in (stored, plain)))
    return len(stored) == len(plain) and all(all(map(same, *pair)) for pair in pairs)


def check(session: Connection, table: str, query: Query) -> None:
    options = "TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL"
    session.run(f"CREATE DYNAMIC TABLE IF NOT EXISTS {table} {options} AS {query.sql}")
    session.run(f"ALTER DYNAMIC TABLE {table} REFRESH")
    if (wrong := session.value(f"SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('{table}')")) != "0":
        raise Failure(f"VERIFY gives {wrong}")
    if not query.is_definite:
        return
    if query.is_small:
        stored, plain = session.run(f"SELECT * FROM {table}").rows, session.run(query.sql).rows
        if not nearly_equal(stored, plain):
            raise Failure(f"it has {stored}, and its query {plain}")
        return
    summary = "SELECT COUNT(*), HASH_AGG(*) FROM"
    if session.run(f"{summary} {table}").rows != session.run(f"{summary} ({query.sql}) q").rows:
        raise Failure("it differs from its query")


def run_case(rng: random.Random, steps: int) -> None:
    generator = Generator(rng)
    queries = {f"d{n}": generator.query() for n in range(TABLES_PER_CASE)}
    with Server("--manual-clock", CLOCK_START) as server:
        session = server.connect()
        session.run(f"CREATE TABLE t ({COLUMNS})")
        for rows in rng.choice([[1500], [5000], [9000, 9000], [9000] * 3]):  # 9,000 are sealed.
            session.run(generator.insert(rows))
        for step in range(steps):
            changes = [generator.change() for _ in range(rng.randint(1, 3))]
            session.run("; ".join(changes))
            if step == steps // 2:
                server.kill()
                server.start()
                session = server.connect()
            for table, query in queries.items():
                try:
                    check(session, table, query)
                except (Failure, SqlError) as error:
                    raise Failure(f"step {step}: {error}\n{query.sql}\nafter {changes}") from error
        for name, action, reason in session.run(ACTIONS).rows:
            raise Failure(f"a refresh was {action}: {reason}\n{queries[str(name).lower()].sql}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=10)
    parser.add_argument("--steps", type=int, default=16)
    args = parser.parse_args()
    failures = 0
    for case in range(args.cases):
        try:
            run_case(random.Random(f"{args.seed}/{case}"), args.steps)
        except Failure as failure:
            failures += 1
            print(f"case {case}, {failure}\n")
    print(f"seed {args.seed}: {failures} of {args.cases} cases failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
