#!/usr/bin/env python3
"""Runs the tests of this folder against one cluster of Trino, with two workers.

The environment variable FRESHET names the program, and TRINO_URL a cluster that is running already.
"""

import argparse
import os
import sys
import unittest
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path[:0] = [str(FOLDER.parent / "tools"), str(FOLDER.parent / "server")]

from trino import Trino  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the tests whose names hold one of these")
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in parser.parse_args().words or [""]]
    tests = loader.discover(str(FOLDER))
    with Trino(workers=2) as cluster:
        os.environ["TRINO_URL"] = cluster.url
        result = unittest.TextTestRunner(verbosity=2).run(tests)
    return 0 if result.testsRun > 0 and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
