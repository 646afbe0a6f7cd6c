"""A managed Iceberg table under seeded random DML, for comparing with what other engines read."""

from __future__ import annotations

import datetime
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from harness import Connection

LOCAL_VOLUME = """CREATE EXTERNAL VOLUME lake STORAGE_LOCATIONS =
  ((NAME = 'here' STORAGE_PROVIDER = 'LOCAL' STORAGE_BASE_URL = 'file://lake/'))"""

# By type: a value made of the number k, and how to read its text.
TYPES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "INT": ("k * 100000000000000000000 - 7", Decimal),
    "LONG": ("k * 1000003 - 5000000", int),
    "NUMBER(7,2)": ("(k % 9000 - 4000) / 100", Decimal),
    "FLOAT": ("IFF(k % 50 = 1, 'inf'::FLOAT, k::FLOAT / 8 - 20)", float),
    "VARCHAR": ("REPEAT('é' || k, k % 40)", str),
    "BINARY": ("TO_BINARY(k::STRING, 'UTF-8')", lambda text: bytes.fromhex(text[2:])),
    "BOOLEAN": ("k % 3 = 0", lambda text: text == "t"),
    "DATE": ("DATEADD(day, k % 9000, '1960-01-01'::DATE)", datetime.date.fromisoformat),
    "TIME": ("DATEADD(nanosecond, k * 1000001, '00:00'::TIME)", datetime.time.fromisoformat),
    "TIMESTAMP_NTZ": (
        "DATEADD(nanosecond, k * 999999999999, '1969-12-01'::TIMESTAMP_NTZ)",
        datetime.datetime.fromisoformat,
    ),
    "TIMESTAMP_LTZ": ("TO_TIMESTAMP_LTZ(k * 86399)", datetime.datetime.fromisoformat),
    "VARIANT": ("OBJECT_CONSTRUCT('key', k, 'a', [1, 'x'])", str),
}


def s3_volume(endpoint: str, bucket: str, key_id: str, secret_key: str) -> str:
    return f"""CREATE EXTERNAL VOLUME lake STORAGE_LOCATIONS = ((NAME = 'bucket'
      STORAGE_PROVIDER = 'S3COMPAT' STORAGE_BASE_URL = 's3compat://{bucket}/lake/'
      STORAGE_ENDPOINT = '{endpoint}'
      CREDENTIALS = (AWS_KEY_ID = '{key_id}' AWS_SECRET_KEY = '{secret_key}')))"""


def publish(session: Connection, table: str) -> str:
    """Gives the URL of the metadata file."""
    answer = session.value(f"SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('{table}')")
    return str(json.loads(answer or "")["metadataLocation"])


class PublishedTable:
    """The table public.t, on the volume `lake`."""

    def __init__(self, session: Connection, seed: int) -> None:
        self.session = session
        self.random = random.Random(seed)
        self.columns = {f"c{number}": kind for number, kind in enumerate(TYPES)}
        self._last_id = 0
        self._last_column = len(self.columns)
        listed = ", ".join(f"{name} {kind}" for name, kind in self.columns.items())
        session.run(f"CREATE ICEBERG TABLE t (id INT, {listed}) EXTERNAL_VOLUME = 'lake'")

    def change(self) -> None:
        """A few statements, and now and then a change of columns."""
        self._insert()
        steps = [self._update, self._update, self._delete, self._delete_range, self._alter]
        for step in self.random.sample(steps, self.random.randint(0, 3)):
            step()

    def names(self) -> list[str]:
        return ["id", *self.columns]

    def rows(self) -> Counter[tuple[Any, ...]]:
        readers: list[Any] = [Decimal, *(TYPES[kind][1] for kind in self.columns.values())]
        result = self.session.run(f"SELECT {', '.join(self.names())} FROM t")
        return self.counted(
            [None if text is None else read(text) for read, text in zip(readers, row)]
            for row in result.rows
        )

    def counted(self, rows: Iterable[Sequence[Any]]) -> Counter[tuple[Any, ...]]:
        """JSON is compared by its value."""
        kinds = ["INT", *self.columns.values()]
        return Counter(
            tuple(
                repr(json.loads(value)) if kind == "VARIANT" and value else value
                for kind, value in zip(kinds, row, strict=True)
            )
            for row in rows
        )

    def _value(self, kind: str, of: str) -> str:
        k = f"({of} + {self.random.randint(0, 999)})"
        value = re.sub(r"\bk\b", k, TYPES[kind][0])
        return f"IFF({k} % 11 = 0, NULL, {value})"

    def _some_rows(self) -> str:
        modulus = self.random.choice([2, 7, 31, 101])
        return f"id % {modulus} = {self.random.randrange(modulus)}"

    def _insert(self) -> None:
        count = self.random.choice([1, 5, 30, 30, 30, 400])
        values = ", ".join(self._value(kind, "n") for kind in self.columns.values())
        self.session.run(
            f"INSERT INTO t ({', '.join(self.names())}) SELECT n, {values} "
            f"FROM generate_series({self._last_id + 1}, {self._last_id + count}) AS s(n)"
        )
        self._last_id += count

    def _update(self) -> None:
        name = self.random.choice(list(self.columns))
        value = self._value(self.columns[name], "id")
        self.session.run(f"UPDATE t SET {name} = {value} WHERE {self._some_rows()}")

    def _delete(self) -> None:
        self.session.run(f"DELETE FROM t WHERE {self._some_rows()}")

    def _delete_range(self) -> None:
        first = self.random.randint(0, self._last_id)
        self.session.run(f"DELETE FROM t WHERE id BETWEEN {first} AND {first + 40}")

    def _alter(self) -> None:
        self._last_column += 1
        new, old = f"c{self._last_column}", self.random.choice(list(self.columns))
        action = self.random.choice(["add", "fill", "drop", "rename", "widen"])
        if action == "add":
            self.columns[new] = self.random.choice(list(TYPES))
            clause = f"ADD COLUMN {new} {self.columns[new]}"
        elif action == "fill":
            self.columns[new] = "VARCHAR"
            clause = f"ADD COLUMN {new} VARCHAR DEFAULT 'filled'"
        elif action == "drop":
            del self.columns[old]
            clause = f"DROP COLUMN {old}"
        elif action == "widen" and self.columns[old] == "NUMBER(7,2)":
            clause = f"ALTER COLUMN {old} SET DATA TYPE NUMBER(30,2)"
        else:
            self.columns[new] = self.columns.pop(old)
            clause = f"RENAME COLUMN {old} TO {new}"
        self.session.run(f"ALTER ICEBERG TABLE t {clause}")
