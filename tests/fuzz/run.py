#!/usr/bin/env python3
"""Runs libFuzzer on each parser, from seeds that the SQL tests give.

What it learns stays in build/address/corpus, and an input that fails is written beside that. To
try one again: FUZZ_TARGET=name build/address/fuzz FILE.
"""

import argparse
import gzip
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))

import iceberg_seeds  # noqa: E402
import slt  # noqa: E402
from harness import ROOT  # noqa: E402

BUILD = ROOT / "build/address"


def message(kind, body=b""):
    return kind + struct.pack("!i", len(body) + 4) + body


def conversations():
    table = message(b"Q", b"CREATE TEMP TABLE t (n INT, s TEXT)\0")
    for oid, value in (20, 8), (16, 1), (701, 8), (1700, 10), (1082, 4), (1184, 8), (1186, 16):
        for form in 0, 1:
            parse = message(b"P", b"s\0SELECT $1\0" + struct.pack("!hi", 1, oid))
            binding = struct.pack("!hhhi", 1, form, 1, value) + b"\0" * (value - 1) + b"1"
            bind = message(b"B", b"p\0s\0" + binding + struct.pack("!hh", 1, form))
            run = message(b"D", b"Pp\0") + message(b"E", b"p\0\0\0\0\1") + message(b"C", b"Ss\0")
            yield b"\1" + parse + bind + run + message(b"S")
    binary = b"PGCOPY\n\xff\r\n\0" + bytes(8) + struct.pack("!hiqi1sh", 2, 8, 1, 1, b"a", -1)
    for form, data in (b"text", b"1\ta\n"), (b"csv", b'1,"a"\n'), (b"binary", binary):
        copy = message(b"Q", b"COPY t FROM STDIN (FORMAT %s)\0" % form)
        yield b"\1" + table + copy + message(b"d", data) + message(b"c")
    yield b"\0" + message(b"", b"\0\3\0\0user\0freshet\0options\0-c a=b\0\0")


def snowflake_requests():
    values = {"FIXED": "-1.5", "REAL": "1e9", "BOOLEAN": "true", "BINARY": "00FF", "TEXT": "a"}
    values |= {"DATE": "86400000", "TIME": "1", "TIMESTAMP_NTZ": "-1", "TIMESTAMP_TZ": "1 1500"}
    for kind, text in values.items():
        for value in text, [text, None]:
            bindings = {"1": {"type": kind, "value": value}}
            body = json.dumps({"sqlText": "?", "bindings": bindings, "parameters": {"A": 1}})
            yield from (b"\0" + body.encode(), b"\1" + gzip.compress(body.encode()))
    yield b'\2{"data": {"LOGIN_NAME": "a", "PASSWORD": "b", "SESSION_PARAMETERS": {"A": true}}}'


def seeds():
    files = sorted((ROOT / "tests/sql").rglob("*.slt"))
    statements = [record.body for file in files for record in slt.parse(file)]
    quoted = [re.findall(r"'([^']*)'", text) for text in statements]
    strings = {text for some in quoted for text in some}
    blocks = [text.split("$$")[1] for text in statements if "$$" in text]
    pairs = [f"{b}\n{a}" for some in quoted for a, b in zip(some, some[1:]) if re.search(r"\d", a)]
    rows = ['a,b\n1,"x ""y"""\r\n', "1||\\N|| z \n\n", "1\t\\x41\n\\.\n", '\ufeff"a\nb",\\,\n']
    texts = {
        "sql": ["\1" + text for text in statements],
        "scripting": blocks + [text for text in statements if "END" in text],
        "cron": [text for text in strings if "CRON" in text.upper()],
        "formats": ["\0" + text for text in pairs],
        "csv": [choices + text for text in rows for choices in "\0\4\x1c\x44"],
        "json": ["\1" + text for text in strings if text.startswith(("{", "["))],
        "iceberg": list(iceberg_seeds.metadata_files()),
    }
    encoded = {name: [text.encode() for text in some] for name, some in texts.items()}
    parquet = [file.read_bytes() for file in sorted(ROOT.glob("tests/**/*.parquet"))]
    requests = {"wire": list(conversations()), "snowflake": list(snowflake_requests())}
    return {**encoded, **requests, "parquet": parquet, "avro": list(iceberg_seeds.avro_files())}


def fuzz(name, inputs, seconds):
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (corpus / f"seed-{number}").write_bytes(data)
    limits = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=30", "-rss_limit_mb=4096"]
    with tempfile.TemporaryDirectory() as scratch:
        finished = subprocess.run(
            [BUILD / "fuzz", corpus, f"-artifact_prefix={corpus}-", *limits],
            env={**os.environ, "FUZZ_TARGET": name, "TMPDIR": scratch},
            capture_output=True,
            errors="replace",
        )
    lines = finished.stderr.splitlines()
    report = [line for line in lines if not line.startswith(("#", "INFO", "\t", '"'))]
    print(f"{name}:", "\n".join(report[-60:]) if finished.returncode else lines[-1], flush=True)
    return finished.returncode == 0


def main():
    inputs = seeds()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300, help="for each target")
    parser.add_argument("--only", nargs="+", choices=inputs, default=list(inputs))
    args = parser.parse_args()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda name: fuzz(name, inputs[name], args.seconds), args.only))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
