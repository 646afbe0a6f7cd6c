"""Installs pyiceberg under build/tools. The tests in tests/lake run in its interpreter."""

from __future__ import annotations

import shutil
import unittest
from pathlib import Path

from harness import ROOT
from snowflake_drivers import install_once

PREFIX = ROOT / "build/tools/pyiceberg"


def interpreter() -> Path:
    proof = "lib/python3.13/site-packages/pyiceberg"
    if not (PREFIX / proof).exists() and not shutil.which("micromamba"):
        raise unittest.SkipTest("pyiceberg is missing, and so is micromamba, which installs it")
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(PREFIX)]
    packages = ["python=3.13", "pyiceberg=0.11", "pyarrow", "sqlalchemy"]
    install_once(PREFIX, proof, [*create, "--channel", "conda-forge", *packages])
    return PREFIX / "bin/python"
