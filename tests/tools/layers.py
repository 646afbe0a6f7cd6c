#!/usr/bin/env python3
"""Checks that each folder includes only itself and the folders that come before it in ORDER.

A file directly in a folder that has sub-folders may include, and be included by, any of those.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Lowest first, by the folder that holds them.
ORDER = {
    ".": "types functions parser storage catalog planner executor session statements loading"
    " pipeline lake server",
    "functions": "postgres scalar aggregates windows tables",
    "parser": "ast tokens lowering grammar front",
    "planner": "decorrelation optimizer binder changes",
    "statements": "tables listings tags access routines",
    "statements/routines": "handlers",
    "loading": "files parquet formats stages schemas external copy",
    "pipeline": "runtime notifications streams tasks dynamic_tables pipes sources time_travel"
    " data_quality monitoring",
    "lake": "avro iceberg volumes files foreign managed rest warehouses",
    "lake/warehouses": "trino",
    "server": "migration net access postgres snowflake account_usage console run",
    "server/postgres": "catalog wire copy",
}


def rank_of(file: Path) -> list[int]:
    """The place of each folder on the way to the file. Fails for one that ORDER lacks."""
    folders = reversed(file.parents[:-1])
    return [ORDER[str(folder.parent)].split().index(folder.name) for folder in folders]


def faults_of(file: Path) -> Iterator[str]:
    for name in re.findall(r'^#include "(.+)"', (ROOT / file).read_text(), re.MULTILINE):
        if not (ROOT / name).exists():
            continue
        pairs = zip(rank_of(file), rank_of(Path(name)))
        if next((own < other for own, other in pairs if own != other), False):
            yield f"{file} includes {name}, which comes later"


def main() -> int:
    files = [
        path.relative_to(ROOT)
        for layer in ORDER["."].split()
        for pattern in ("*.h", "*.cc")
        for path in sorted((ROOT / layer).rglob(pattern))
    ]
    faults = [fault for file in files for fault in faults_of(file)]
    print(*faults, f"{len(faults)} faults in {len(files)} files", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
