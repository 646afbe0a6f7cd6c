"""Runs sqllogictest files, each on a fresh server with a manual clock.

Records, separated by blank lines:
  statement ok | statement count N | statement error REGEX    then one SQL statement
  statement warning REGEX | statement quiet                    the same, with such a warning or none
  query TYPES [rowsort]                                        then SQL, ----, one row a line
  system ok                                                    then shell lines
  restart                                                      SIGKILL, then start on the same data
A first line `# flags: ...` gives the server more flags.
The shell has $STAGE_ROOT and $FIXTURES.
A line `connection NAME` before a record runs that record in another session.
`connection NAME as USER` opens that session as a user.
In a row, values are separated by spaces, and an empty text is written (empty).
An error is matched as "SQLSTATE message"; 0A000 and XX000 pass only if the record names them.
"""

from __future__ import annotations

import os
import re
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import CLOCK_START, ROOT, Connection, ConnectionLost, Failure, Row, Server, SqlError

SECONDS_PER_FILE = 120
HEADER = re.compile(
    r"statement (ok|quiet|warning .+|count \d+|error( .+)?)"
    r"|query [A-Z]+( rowsort| nosort)?|system ok|restart"
)


@dataclass
class Record:
    line: int
    connection: str
    user: str
    header: str
    body: str
    expected: list[str]


def parse(path: Path) -> Iterator[Record]:
    text = path.read_text()
    for block in re.finditer(r"(?:^[ \t]*\S.*\n?)+", text, re.MULTILINE):
        lines = block.group().splitlines()
        line, connection = text.count("\n", 0, block.start()) + 1, "default"
        user = "freshet"
        while lines and lines[0].startswith(("#", "connection ")):
            if opened := re.fullmatch(r"connection (\S+)(?: as (\S+))?\s*", lines[0]):
                connection, user = opened[1], opened[2] or user
            lines.pop(0)
            line += 1
        if not lines:
            continue
        header, rest = lines[0].strip(), lines[1:]
        is_query = header.startswith("query")
        if (
            not HEADER.fullmatch(header)
            or is_query != ("----" in rest)
            or (header == "restart") == bool(rest)
        ):
            raise Failure(f"{path}:{line}: malformed record: {header}")
        split = rest.index("----") if is_query else len(rest)
        expected = [" ".join(row.split()) for row in rest[split + 1 :]]
        yield Record(line, connection, user, header, "\n".join(rest[:split]), expected)


def render(row: Row) -> str:
    return " ".join(" ".join("NULL" if v is None else v or "(empty)" for v in row).split())


def check_sql(record: Record, connection: Connection) -> None:
    words = record.header.split(maxsplit=2)
    wants_error = words[1] == "error"
    try:
        result = connection.run(record.body)
    except SqlError as error:
        unfinished = error.sqlstate in ("0A000", "XX000") and error.sqlstate not in record.header
        if wants_error and not unfinished and re.search("".join(words[2:]), str(error)):
            return
        raise Failure(f"unexpected error: {error}") from None
    if wants_error:
        raise Failure("expected an error, got none")
    if words[1] == "count" and result.count != int(words[2]):
        raise Failure(f"expected {words[2]} rows affected, got {result.count}")
    warnings = "".join(notice for notice in connection.notices if notice.startswith("WARNING"))
    if words[1] == "quiet" and warnings:
        raise Failure(f"unexpected {warnings}")
    if words[1] == "warning" and not re.search(words[2], warnings):
        raise Failure(f"expected a warning, got {warnings or 'none'}")
    if words[0] == "query":
        got, expected = [render(row) for row in result.rows], record.expected
        if "rowsort" in words:
            got, expected = sorted(got), sorted(expected)
        if got != expected:
            raise Failure(f"expected {expected}, got {got}")


def close_all(sessions: dict[str, Connection]) -> None:
    while sessions:
        sessions.popitem()[1].close()


def run_file(path: Path) -> None:
    records = list(parse(path))
    sessions: dict[str, Connection] = {}
    flags = re.match(r"# flags: (.*)", path.read_text())
    with Server("--manual-clock", CLOCK_START, *(flags[1].split() if flags else [])) as server:
        watchdog = threading.Timer(SECONDS_PER_FILE, server.kill)
        watchdog.start()
        try:
            for record in records:
                if record.header == "restart":
                    server.kill()
                    server.start()
                    close_all(sessions)
                elif record.header == "system ok":
                    env = {**os.environ, "STAGE_ROOT": str(server.stage_root)}
                    env["FIXTURES"] = str(ROOT / "tests/fixtures")
                    subprocess.run(["bash", "-ec", record.body], env=env, check=True)
                else:
                    if record.connection not in sessions:
                        sessions[record.connection] = server.connect(user=record.user)
                    check_sql(record, sessions[record.connection])
        except (Failure, ConnectionLost, subprocess.CalledProcessError) as error:
            raise Failure(f"{path}:{record.line}: {error}") from None
        finally:
            watchdog.cancel()
            close_all(sessions)
