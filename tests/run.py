#!/usr/bin/env python3
"""Runs Freshet's tests, several at a time, against a server that is already built.

The environment variable FRESHET names the program, if it is not the release build.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import traceback
import unittest
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NoReturn

sys.path.insert(0, str(Path(__file__).resolve().parent / "tools"))

import doc_examples  # noqa: E402
import iceberg_python  # noqa: E402
import slt  # noqa: E402
from harness import BINARY, ROOT, Failure  # noqa: E402

# A name, and a function that raises unless the test passes.
Test = tuple[str, Callable[[], None]]

SECONDS_PER_PROGRAM = 600
SEEDED_RUNS = [
    "tests/tools/crash.py --kills 5",
    "tests/tools/postgres_source.py --kills 8",
    "tests/tools/contention.py --steps 60",
    "tests/tools/differential.py --check queries --operators all --cases 60",
    "tests/tools/differential.py --check refresh --operators all --cases 60",
    "tests/tools/large_groups.py --cases 8",
    "tests/tools/grants.py --steps 400",
]


# The other probes of tests/clients need programs that Debian cannot install everywhere.
CLIENTS = ["psql", "psycopg", "psycopg2", "asyncpg", "sqlalchemy", "jdbc", "odbc"]


def run_program(command: list[str]) -> None:
    finished = subprocess.run(
        command, capture_output=True, errors="replace", timeout=SECONDS_PER_PROGRAM
    )
    if finished.returncode != 0:
        raise Failure(finished.stdout + finished.stderr)


def run_with_pyiceberg(path: Path) -> None:
    try:
        python = iceberg_python.interpreter()
    except unittest.SkipTest as reason:
        skip(str(reason))
    run_program([str(python), "-B", str(path)])


def skip(reason: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        raise Failure(f"nothing may be skipped under CI=true: {reason}")
    raise unittest.SkipTest(reason)


def run_case(case: unittest.TestCase) -> None:
    result = case.run()
    assert result is not None
    for _, report in result.errors + result.failures:
        raise Failure(report)
    for _, reason in result.skipped:
        skip(reason)


def cases_of(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from cases_of(item) if isinstance(item, unittest.TestSuite) else [item]


def all_tests() -> Iterator[Test]:
    for command in SEEDED_RUNS + [f"tests/clients/run.py {client}" for client in CLIENTS]:
        yield command, partial(run_program, [sys.executable, *command.split()])
    for path in sorted(Path("tests/lake").glob("test_*.py")):
        yield str(path), partial(run_with_pyiceberg, path)
    for check in "tests/tools/layers.py", "tests/tools/doc_links.py":
        yield check, partial(run_program, [sys.executable, check])
    yield "tests/unit", partial(run_program, [str(BINARY.with_name("unit_tests"))])
    for path in sorted(Path("tests/sql").rglob("*.slt")):
        yield str(path), partial(slt.run_file, path)
    for case in cases_of(unittest.defaultTestLoader.discover("tests/server")):
        yield f"tests/server/{case.id()}", partial(run_case, case)
    for path in [*Path().glob("README.md"), *sorted(Path("docs").glob("*.md"))]:
        yield str(path), partial(doc_examples.run_file, path)
    yield "scripts/demo", partial(run_program, ["scripts/demo"])


def outcome_of(test: Test) -> str:
    name, run = test
    try:
        run()
        return "passed"
    except unittest.SkipTest as reason:
        print(f"SKIPPED {name}: {reason}", flush=True)
        return "skipped"
    except Failure as failure:
        print(f"FAILED {name}\n{failure}\n", flush=True)
    except Exception:
        print(f"FAILED {name}\n{traceback.format_exc()}", flush=True)
    return "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the tests whose names hold one of these")
    words = parser.parse_args().words or [""]
    os.chdir(ROOT)
    os.environ["FRESHET"] = str(BINARY)
    tests = [test for test in all_tests() if any(word in test[0] for word in words)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts = Counter(pool.map(outcome_of, tests))
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 0 if tests and counts["failed"] == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
