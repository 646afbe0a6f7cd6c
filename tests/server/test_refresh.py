"""Seeded comparisons of incremental refresh with the plain query, for the types and operators that
the differential test cannot put to PostgreSQL."""

import random
import unittest

from harness import Server

RECENT = "seen > DATEADD('minute', -30, CURRENT_TIMESTAMP())"
WALK = """WITH RECURSIVE walk (node) AS (
  SELECT k FROM t WHERE price > 8 {0} SELECT t.k FROM walk JOIN t ON t.parent = walk.node {1})
  SELECT node FROM walk"""
QUERIES = [
    "SELECT f.value, COUNT(*) AS n FROM t, LATERAL FLATTEN(v:tags) f GROUP BY 1",
    "SELECT k, f.path FROM t, LATERAL FLATTEN(v, RECURSIVE => TRUE, OUTER => TRUE) f",
    "SELECT v:kind AS kind, SUM(price) AS total, AVG(price) AS mean FROM t GROUP BY 1",
    "SELECT a.k, b.price FROM t a JOIN t b ON a.v:kind = b.v:kind AND a.price < b.price",
    "SELECT weight, MIN(price) AS low, MAX(price) AS high FROM t WHERE weight <> 0 GROUP BY 1",
    "SELECT k, SUM(weight) AS total, MEDIAN(price) AS middle FROM t GROUP BY k",
    "SELECT k, parent, COUNT(DISTINCT price) AS n FROM t GROUP BY CUBE (k, parent)",
    """SELECT k, COUNT(DISTINCT price) AS n, SUM(DISTINCT price) AS total,
      COUNT(DISTINCT CASE WHEN parent > 2 THEN price END) AS some_prices,
      COUNT(DISTINCT IFF(weight > 0, parent, NULL)) AS some_parents FROM t GROUP BY k""",
    """SELECT COUNT(DISTINCT k) FILTER (WHERE price > 7) AS dear,
      COUNT(DISTINCT k, parent) AS pairs,
      COUNT(DISTINCT IFF(price < 2, k, NULL)) AS cheap, COUNT(DISTINCT v:kind) AS kinds,
      SUM(DISTINCT 12 / parent) FILTER (WHERE parent <> 0) AS shares FROM t""",
    """SELECT k, SUM(weight) AS total, MAX(price) AS high, COUNT(DISTINCT parent) AS parents,
      COUNT(DISTINCT price) AS prices, MODE(parent) IS NULL AS orphans FROM t GROUP BY k""",
    """SELECT v:kind AS kind, COUNT(*) AS n, ARRAY_SORT(ARRAY_AGG(DISTINCT k)) AS ks,
      ARRAY_SIZE(ARRAY_AGG(DISTINCT parent)) AS parents, MAX(DISTINCT price) AS high
      FROM t GROUP BY 1""",
    "SELECT k, LISTAGG(price, ',') WITHIN GROUP (ORDER BY price) AS prices FROM t GROUP BY k",
    "SELECT k, price FROM t QUALIFY DENSE_RANK() OVER (PARTITION BY k ORDER BY price) <= 2",
    "SELECT a.k, b.price FROM t a ASOF JOIN t b MATCH_CONDITION (a.price > b.price) ON a.k = b.k",
    f"SELECT k, COUNT(*) AS n FROM t WHERE {RECENT} GROUP BY k",
    f"SELECT k, price FROM t WHERE {RECENT} OR k NOT IN (SELECT parent FROM t WHERE price > 8)",
    "SELECT k, price FROM t WHERE price > (SELECT AVG(price) FROM t WHERE k < 3)",
    "SELECT k, weight FROM t WHERE weight <= (SELECT MAX(weight) FROM t WHERE price < 4)",
    "SELECT k FROM t WHERE k >= ALL (SELECT parent FROM t WHERE price > 7)",
    "SELECT k, n FROM t, GENERATE_SERIES(k, parent) AS g (n)",
    WALK.format("UNION", ""),
    WALK.format("UNION ALL", "AND t.k > t.parent"),
]


def random_row(rng):
    tags = [rng.choice("abc") for _ in range(rng.randrange(3))]
    kind = rng.choice(["1", "1.0", '"1"', "null", "[1]"])
    values = [
        rng.randrange(6),
        rng.randrange(6),
        f"{rng.randrange(40) / 4:.2f}",
        rng.choice(["0.5", "-0.25", "'NaN'::FLOAT", "'inf'::FLOAT", "0"]),
        f"""PARSE_JSON('{{"kind": {kind}, "tags": {str(tags).replace("'", '"')}}}')""",
        f"DATEADD('minute', {rng.randrange(-40, 20)}, CURRENT_TIMESTAMP())",
    ]
    return ", ".join("NULL" if rng.random() < 0.1 else str(value) for value in values)


def random_change(rng):
    key = rng.randrange(6)
    return rng.choice(
        [
            *[f"INSERT INTO t SELECT {random_row(rng)}"] * 5,
            f"UPDATE t SET price = 9.75 - price, weight = -weight WHERE k = {key}",
            f"UPDATE t SET k = parent, parent = k WHERE parent = {key}",
            f"DELETE FROM t WHERE k = {key} AND price < {rng.randrange(12)}",
            "SELECT SYSTEM$ADVANCE_CLOCK('7 minutes')",
        ]
    )


# What each thing that the redeployed table relies on may become.
DEPLOYMENTS = {
    "view": [
        f"CREATE OR {how} VIEW picked AS SELECT k, price, seen FROM t WHERE {condition}"
        for how in ("ALTER", "REPLACE")
        for condition in ("k > 1", "price < 6", "TRUE")
    ],
    "function": [
        f"CREATE OR REPLACE FUNCTION band(x {kind}) RETURNS INT AS $$ FLOOR(x / {width})::INT $$"
        for kind in ("FLOAT", "NUMBER(6,2)")
        for width in (2, 3)
    ],
    "setting": [
        f"ALTER SESSION SET TIMEZONE = '{zone}'" for zone in ("UTC", "Asia/Tokyo", "Etc/GMT+1")
    ],
}
REDEPLOYED = """SELECT band(price) AS band, HOUR(seen) AS hour, COUNT(*) AS n, MAX(k) AS top
  FROM picked GROUP BY 1, 2"""
TABLE = """CREATE TABLE t (k INT, parent INT, price NUMBER(6,2), weight FLOAT, v VARIANT,
  seen TIMESTAMP_LTZ)"""
LAST_REFRESH = """SELECT refresh_action, reinit_reason
  FROM TABLE(information_schema.DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 1))"""


class RefreshEqualsQuery(unittest.TestCase):
    def test_through_redeploys_of_views_functions_and_settings(self):
        rng = random.Random(1)
        deploy = f"CREATE OR ALTER DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS {REDEPLOYED}"
        with Server("--manual-clock", "2030-01-01 00:00:00") as server:
            run = server.connect().run
            run(f"{TABLE}; {DEPLOYMENTS['view'][0]}; {DEPLOYMENTS['function'][0]}; {deploy}")
            for step in range(150):
                changed = rng.choice([*DEPLOYMENTS, None, None, None])
                if changed:
                    run(rng.choice(DEPLOYMENTS[changed]))
                if changed == "setting" or rng.random() < 0.2:
                    run(deploy)
                run(f"{random_change(rng)}; INSERT INTO t SELECT {random_row(rng)}")
                run("ALTER DYNAMIC TABLE d REFRESH")
                self.assertCountEqual(run("SELECT * FROM d").rows, run(REDEPLOYED).rows, step)
                [(action, reason)] = run(LAST_REFRESH).rows
                self.assertEqual(action == "INCREMENTAL", reason is None, step)
                self.assertTrue(changed or action == "INCREMENTAL", f"step {step}: {reason}")

    def test_a_fall_back_to_recomputing_gives_its_reason(self):
        with Server() as server:
            run = server.connect().run
            run("CREATE TABLE t AS SELECT * FROM generate_series(1, 200000) g (n)")
            run("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT SUM(n) AS total FROM t")
            run("UPDATE t SET n = -n; ALTER DYNAMIC TABLE d REFRESH")
            self.assertEqual(
                run(LAST_REFRESH).rows, [("FULL", "most of the input rows had changed")]
            )

    def test_auto_recomputes_a_cheap_query_before_half_of_its_rows_change(self):
        with Server() as server:
            run = server.connect().run
            run("CREATE TABLE t AS SELECT * FROM generate_series(1, 200000) g (n)")
            run("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT SUM(n) AS total FROM t")
            run("UPDATE t SET n = -n WHERE n % 100 < 49; ALTER DYNAMIC TABLE d REFRESH")
            reason = "so many input rows had changed that recomputing was cheaper"
            self.assertEqual(run(LAST_REFRESH).rows, [("FULL", reason)])
            run("UPDATE t SET n = -n WHERE n % 10 = 9; ALTER DYNAMIC TABLE d REFRESH")
            self.assertEqual(run(LAST_REFRESH).rows, [("INCREMENTAL", None)])
            self.assertEqual(run("SELECT * FROM d").rows, run("SELECT SUM(n) FROM t").rows)

    def test_each_query_through_random_changes(self):
        rng = random.Random(1)
        with Server("--manual-clock", "2030-01-01 00:00:00") as server:
            run = server.connect().run
            run(TABLE)
            options = "TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL"
            for number, query in enumerate(QUERIES):
                run(f"CREATE DYNAMIC TABLE d{number} {options} AS {query}")
            for step in range(40):
                for _ in range(rng.randint(1, 5)):
                    run(random_change(rng))
                for number, query in enumerate(QUERIES):
                    run(f"ALTER DYNAMIC TABLE d{number} REFRESH")
                    stored = run(f"SELECT * FROM d{number}").rows
                    self.assertCountEqual(stored, run(query).rows, f"step {step}: {query}")
                    wrong = run(f"SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('d{number}')").rows
                    self.assertEqual(wrong, [("0",)], f"step {step}: {query}")
            actions = run(
                "SELECT DISTINCT refresh_action FROM TABLE(information_schema."
                "DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 10000))"
            )
            self.assertLessEqual(set(actions.rows), {("INCREMENTAL",), ("NO_DATA",)})
