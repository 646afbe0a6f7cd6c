#!/usr/bin/env python3
"""Installs Trino under build/tools, and runs a cluster of it on loopback.

A cluster takes a while to start, so one can serve many tests: each adds its own catalog. As a
program this keeps a cluster running until it is interrupted. A test that finds the cluster's URL in
the environment variable TRINO_URL uses it, and starts none.
"""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
import uuid
from pathlib import Path
from typing import Any

import minio
from harness import ROOT, Failure

PREFIX = ROOT / "build/tools/trino"
HOME = PREFIX / "opt/trino-server"
SECONDS_TO_START = 600

# The optimising compiler and a concurrent collector would cost tests more time than they save.
JAVA_FLAGS = [
    "-Xmx1500m",
    "-Xss4m",
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=256m",
    "-XX:+UseSerialGC",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djdk.attach.allowAttachSelf=true",
    "-Djava.net.preferIPv4Stack=true",
    "-Dfile.encoding=UTF-8",
]

_without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class TrinoError(Exception):
    """Trino failed a statement."""


def install() -> None:
    PREFIX.parent.mkdir(parents=True, exist_ok=True)
    with PREFIX.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (HOME / "plugin/iceberg").exists():
            return
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(PREFIX)]
        packages = ["--channel", "conda-forge", "trino-server=434", "openjdk=17"]
        subprocess.run([*create, *packages], check=True, stdout=sys.stderr)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def quote(text: str) -> str:
    """As a string literal of Trino's."""
    return "'" + text.replace("'", "''") + "'"


def store_settings(store: minio.Minio | None) -> dict[str, str]:
    if store is None:
        return {}
    return {
        "fs.native-s3.enabled": "true",
        "s3.endpoint": store.endpoint,
        "s3.region": "us-east-1",
        "s3.path-style-access": "true",
        "s3.aws-access-key": minio.KEY_ID,
        "s3.aws-secret-key": minio.SECRET_KEY,
    }


class Trino:
    """A coordinator and its workers, which leaving the `with` block ends.

    With no workers, the coordinator does their work.
    """

    def __init__(self, workers: int = 2) -> None:
        self.url = os.environ.get("TRINO_URL", "")
        if self.url and urllib.parse.urlsplit(self.url).hostname != "127.0.0.1":
            raise Failure("TRINO_URL must name a cluster on 127.0.0.1")
        self._workers = workers
        self._processes: list[subprocess.Popen[bytes]] = []
        self._catalogs: list[str] = []

    def __enter__(self) -> Trino:
        self.folder = Path(tempfile.mkdtemp(prefix="freshet-trino-"))
        try:
            if not self.url:
                self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        for catalog in [] if self._processes else self._catalogs:
            self.run(f"DROP CATALOG {catalog}")
        shutil.rmtree(self.folder, ignore_errors=True)

    def add_rest_catalog(
        self, uri: str, warehouse: str, token: str = "", store: minio.Minio | None = None
    ) -> str:
        """Gives the name of a new catalog that reads a REST catalog, such as Freshet's."""
        settings = {
            "iceberg.catalog.type": "rest",
            "iceberg.rest-catalog.uri": uri,
            "iceberg.rest-catalog.warehouse": warehouse,
        }
        if token:
            settings["iceberg.rest-catalog.security"] = "OAUTH2"
            settings["iceberg.rest-catalog.oauth2.token"] = token
        return self._add_catalog({**settings, **store_settings(store)})

    def add_own_catalog(self, folder: Path, store: minio.Minio | None = None) -> str:
        """Gives the name of a new catalog that Trino keeps by itself, with its tables, there."""
        settings = {
            "iceberg.catalog.type": "TESTING_FILE_METASTORE",
            "hive.metastore.catalog.dir": folder.resolve().as_uri(),
        }
        return self._add_catalog({**settings, **store_settings(store)})

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows, with values as Trino's JSON has them: a decimal or a time is text."""
        headers = {"X-Trino-User": "tester", "X-Trino-Time-Zone": "UTC"}
        headers["X-Trino-Client-Capabilities"] = "PARAMETRIC_DATETIME"
        request = urllib.request.Request(f"{self.url}/v1/statement", sql.encode(), headers)
        rows: list[tuple[Any, ...]] = []
        while True:
            with _without_proxy.open(request, timeout=120) as response:
                answer = json.load(response)
            if "error" in answer:
                raise TrinoError(answer["error"]["message"])
            rows += map(tuple, answer.get("data", []))
            if "nextUri" not in answer:
                return rows
            request = urllib.request.Request(answer["nextUri"], headers=headers)

    def _add_catalog(self, settings: dict[str, str]) -> str:
        name = f"lake_{uuid.uuid4().hex[:8]}"
        listed = ", ".join(f'"{key}" = {quote(value)}' for key, value in settings.items())
        self.run(f"CREATE CATALOG {name} USING iceberg WITH ({listed})")
        self._catalogs.append(name)
        # Each worker loads it now. One that is slow to do so during a write would fail the write.
        nothing = f"SELECT schema_name FROM {name}.information_schema.schemata WHERE false"
        self.run(f"SELECT node_id FROM system.runtime.tasks UNION ALL {nothing}")
        return name

    def _start(self) -> None:
        install()
        (self.folder / "plugin").mkdir()
        (self.folder / "plugin/iceberg").symlink_to(HOME / "plugin/iceberg")
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        own_settings = {
            "catalog.store": "memory",
            "node-scheduler.include-coordinator": str(self._workers == 0).lower(),
            "query.max-history": "20",
            "query.min-expire-age": "30s",
            "web-ui.enabled": "false",
        }
        self._start_node("coordinator", port, own_settings)
        for number in range(self._workers):
            self._start_node(f"worker{number}", free_port(), {"coordinator": "false"})
        deadline = time.monotonic() + SECONDS_TO_START
        while not self._is_ready():
            if time.monotonic() > deadline or any(p.poll() is not None for p in self._processes):
                logs = [log.read_text()[-3000:] for log in sorted(self.folder.glob("*/log"))]
                raise Failure("Trino did not start:\n" + "\n".join(logs))
            time.sleep(1)

    def _start_node(self, name: str, port: int, own_settings: dict[str, str]) -> None:
        folder = self.folder / name
        folder.mkdir()
        settings = {
            "node.id": name,
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": str(port),
            "http-server.log.enabled": "false",
            "discovery.uri": self.url,
            "plugin.dir": str(self.folder / "plugin"),
            "catalog.management": "dynamic",
            **own_settings,
        }
        config = folder / "config.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        command = [str(PREFIX / "bin/java"), *JAVA_FLAGS, f"-Djava.io.tmpdir={folder}"]
        command += [f"-Dconfig={config}", "-cp", f"{HOME}/lib/*", "io.trino.server.TrinoServer"]
        # Left to their defaults, the clouds' libraries would ask metadata addresses for keys.
        environment = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
        environment |= {"HOME": str(folder), "PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        with (folder / "log").open("wb") as log:
            self._processes.append(
                subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
            )

    def _is_ready(self) -> bool:
        logs = [log.read_text() for log in self.folder.glob("*/log")]
        if not all("SERVER STARTED" in log for log in logs):
            return False
        try:
            active = self.run("SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'")
        except (OSError, TrinoError):
            return False
        return active == [(self._workers + 1,)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    with Trino(parser.parse_args().workers) as trino:
        print(f"export TRINO_URL={trino.url}  # The logs are in {trino.folder}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
