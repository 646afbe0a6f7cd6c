#!/usr/bin/env python3
"""Runs clang-tidy on all cores, over the sources that it has not yet passed.

A pass is remembered under a digest of the source, the project's headers that it includes, its
compiler flags, the checks and clang-tidy's version. No path of this clone is part of that, so the
cache serves every clone.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "freshet" / "tidy"
# Parsing takes most of the time, so the first of these that a file reaches is parsed only once.
SHARED_HEADERS = [
    "session/engine.h",
    "planner/binder/binder.h",
    "planner/plan.h",
    "functions/registry.h",
    "parser/ast/queries.h",
    "types/vector.h",
    "types/error.h",
]
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


@functools.cache
def with_headers(source: Path) -> frozenset[Path]:
    """The file, and every header of the project that it reaches."""
    headers = (ROOT / name for name in INCLUDE.findall(source.read_text()))
    return frozenset({source}).union(*(with_headers(each) for each in headers if each.exists()))


def mark_of(source: Path, settings: str) -> Path:
    digest = hashlib.sha256(settings.replace(str(ROOT), "").encode())
    for path in sorted(with_headers(source)):
        digest.update(path.read_bytes())
    return CACHE / digest.hexdigest()


def shared_header_of(source: Path) -> str | None:
    reached = with_headers(source)
    return next((header for header in SHARED_HEADERS if ROOT / header in reached), None)


def precompiled(header: str, build: Path) -> Path:
    return build.resolve() / f"{Path(header).stem}.pch"


def precompile(header: str, build: Path) -> None:
    wrapper = precompiled(header, build).with_suffix(".h")
    wrapper.write_text(f'#include <algorithm>\n#include "{header}"\n')
    command = ["clang++", "-std=c++20", "-pthread", "-w", "-fpch-instantiate-templates"]
    command += [f"-I{ROOT}", "-xc++-header", str(wrapper), "-o", str(precompiled(header, build))]
    subprocess.run(command, check=True)


def check(source: Path, mark: Path, build: Path) -> bool:
    command = ["clang-tidy", "--quiet", "-p", str(build), str(source)]
    if header := shared_header_of(source):
        flags = ["-pthread", "-include-pch", precompiled(header, build)]
        command += [f"--extra-arg={flag}" for flag in flags]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode == 0:
        mark.touch()
    else:
        print(finished.stdout or finished.stderr, flush=True)
    return finished.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that has compile_commands.json")
    parser.add_argument("words", nargs="*", help="check only the paths that hold one of these")
    args = parser.parse_args()

    version = subprocess.check_output(["clang-tidy", "--version"], text=True).splitlines()[0]
    settings = version + (ROOT / ".clang-tidy").read_text()
    marks = {
        Path(entry["file"]): mark_of(Path(entry["file"]), settings + entry["command"])
        for entry in json.loads((args.build / "compile_commands.json").read_text())
        if any(word in entry["file"] for word in args.words or [""])
    }
    unchecked = [source for source, mark in marks.items() if not mark.exists()]
    print(f"clang-tidy: checking {len(unchecked)} of {len(marks)} files", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        headers = {header for each in unchecked if (header := shared_header_of(each))}
        list(pool.map(lambda header: precompile(header, args.build), headers))
        results = list(pool.map(lambda each: check(each, marks[each], args.build), unchecked))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
