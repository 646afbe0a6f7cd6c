"""Installs Snowflake's drivers under build/tools, and keeps them on loopback."""

from __future__ import annotations

import fcntl
import os
import subprocess
import sys
from pathlib import Path

from harness import ROOT

CONNECTOR = ROOT / "build/tools/snowflake-connector"
NODE_DRIVER = ROOT / "build/tools/snowflake-sdk"


def environment(home: str) -> dict[str, str]:
    """The only environment in which to start, or even import, a client.

    Left to their defaults, they call cloud metadata addresses and usage collectors. It is built
    afresh, so that no proxy, profile or saved connection is picked up.
    """
    return {
        "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
        "SF_OCSP_RESPONSE_CACHE_SERVER_ENABLED": "false",
        "DO_NOT_TRACK": "1",
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        "PATH": os.environ["PATH"],
        "HOME": home,
        "TMPDIR": home,
        "NODE_PATH": str(NODE_DRIVER / "node_modules"),
        "TZ": "UTC",
        "LC_ALL": "C.UTF-8",
    }


def install_once(folder: Path, proof: str, command: list[str]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests run side by side.
        if not (folder / proof).exists():
            subprocess.run(command, check=True, stdout=sys.stderr)


def connector_python() -> Path:
    """An interpreter that has the Python connector and pandas."""
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(CONNECTOR)]
    packages = ["python=3.11", "snowflake-connector-python=4.1.1", "pandas=2", "pyarrow"]
    proof = "lib/python3.11/site-packages/snowflake/connector"
    install_once(CONNECTOR, proof, [*create, "--channel", "conda-forge", *packages])
    return CONNECTOR / "bin/python"


def install_node_driver() -> None:
    flags = ["--prefix", str(NODE_DRIVER), "--ignore-scripts", "--no-audit", "--no-fund"]
    command = ["npm", "install", *flags, "snowflake-sdk@3.5.0"]
    install_once(NODE_DRIVER, "node_modules/snowflake-sdk", command)
