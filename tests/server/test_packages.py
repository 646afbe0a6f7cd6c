"""What is installed, packaged and shipped."""

import os
import re
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from harness import BINARY, CLOCK_START, ROOT, ConnectionLost, Server

LAST_RELEASE = "0.1.0"
ZONES_AND_ENCODINGS = """
CREATE FILE FORMAT japanese TYPE = CSV ENCODING = 'SHIFTJIS';
SELECT CONVERT_TIMEZONE('UTC', 'Asia/Tokyo', '2030-01-01'::TIMESTAMP_NTZ);
"""


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command}: {done.stdout}{done.stderr}")
    return done.stdout


@unittest.skipUnless(BINARY == ROOT / "build/release/freshet", "only the release is packaged")
class Packages(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_runs_an_example(self, prefix):
        example = prefix / "share/doc/freshet/examples/task_graph.sql"
        printed = output_of(prefix / "bin/freshet", "run", "--manual-clock", CLOCK_START, example)
        self.assertIn("all as expected", printed)

    def test_an_installed_tree_runs(self):
        output_of("cmake", "--install", BINARY.parent, "--prefix", self.folder)
        self.assertEqual(sorted(os.listdir(self.folder)), ["bin", "share"])
        self.assert_runs_an_example(self.folder)

    def test_the_package_and_the_archive_run_once_unpacked(self):
        output_of(ROOT / "scripts/package", self.folder)
        [package], [archive] = self.folder.glob("*.deb"), self.folder.glob("*.tar.gz")

        self.assertRegex(output_of("dpkg-deb", "--field", package, "Depends"), "tzdata.*librocksdb")
        version = output_of("dpkg-deb", "--field", package, "Version").strip()
        output_of("dpkg", "--compare-versions", version, "gt", LAST_RELEASE)
        output_of("dpkg-deb", "--extract", package, self.folder / "root")
        self.assertTrue((self.folder / "root/lib/systemd/system/freshet.service").exists())
        self.assert_runs_an_example(self.folder / "root/usr")

        moved = self.folder / "some other place"
        moved.mkdir()
        output_of("tar", "--extract", "--strip-components=1", "--file", archive, "-C", moved)
        self.assert_runs_an_example(moved)
        (moved / "script.sql").write_text(ZONES_AND_ENCODINGS)
        self.assertIn("09:00:00", output_of("bin/freshet", "run", "script.sql", cwd=moved))

    def test_each_flag_is_in_the_manual_page_and_the_docs(self):
        def flags_in(text):
            return set(re.findall(r"--[a-z][a-z0-9-]+", text.replace("\\-", "-")))

        flags = flags_in(output_of(BINARY, "--help"))
        of_run = flags_in(output_of(BINARY, "run", "--help")) - flags
        self.assertEqual(flags_in((ROOT / "packaging/freshet.1").read_text()), flags | of_run)
        self.assertEqual(flags_in((ROOT / "docs/testing.md").read_text()) - flags, of_run)
        self.assertEqual(flags_in((ROOT / "docs/server.md").read_text()), flags)

    def test_the_compose_file_is_valid(self):
        compose = ["docker-compose", "--file", ROOT / "docker/compose.yaml"]
        environment = {**os.environ, "PASSWORD": "high-water"}
        services = output_of(*compose, "config", "--services", env=environment).split()
        self.assertEqual(sorted(services), ["feed", "freshet", "minio", "superset"])
        with self.assertRaisesRegex(AssertionError, "PASSWORD"):
            output_of(*compose, "config", env={**environment, "PASSWORD": ""})


class ServicePassword(unittest.TestCase):
    """The package's script runs in a scratch root. What needs the user freshet is only noted."""

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.root / "etc/freshet/password"
        self.file.parent.mkdir(parents=True)
        (self.root / "bin").mkdir()
        for name in "adduser", "install", "chown":
            stand_in = self.root / "bin" / name
            stand_in.write_text(f'#!/bin/sh\necho {name} "$@" >>"$DPKG_ROOT/calls"\n')
            stand_in.chmod(0o755)

    def configure(self, *old_version):
        environment = {"DPKG_ROOT": str(self.root), "PATH": f"{self.root}/bin:/usr/bin:/bin"}
        script = ROOT / "packaging/debian/postinst"
        printed = output_of("sh", script, "configure", *old_version, env=environment)
        password = self.file.read_text().strip()
        self.assertIn("/etc/freshet/password", printed)
        self.assertNotIn(password, printed)
        self.assertEqual(self.file.stat().st_mode & 0o777, 0o400)
        self.assertIn(f"chown freshet:freshet {self.file}", (self.root / "calls").read_text())
        return password

    def assert_takes_only(self, password, *flags, **environment):
        """Starts a server with the variables of the unit."""
        unit = (ROOT / "packaging/freshet.service").read_text()
        for name, path in re.findall(r"^Environment=(\w+)=(.*)", unit, re.MULTILINE):
            environment[name] = f"{self.root}{path}"
        with Server(*flags, environment=environment) as server:
            with closing(server.connect(password=password)) as session:
                self.assertEqual(session.value("SELECT current_user"), "freshet")
            with self.assertRaisesRegex(ConnectionLost, "password"):
                server.connect(password="a guess")

    def test_installing_makes_a_password_and_an_upgrade_keeps_it(self):
        password = self.configure()
        self.assertEqual(len(password), 32)
        self.assert_takes_only(password)
        self.assertEqual(self.configure(LAST_RELEASE), password)
        self.file.unlink()
        self.assertNotEqual(self.configure(LAST_RELEASE), password)

    def test_the_administrators_own_password_stays(self):
        self.file.write_text("high water\n")
        self.assertEqual(self.configure(LAST_RELEASE), "high water")
        self.assert_takes_only("low water", FRESHET_PASSWORD="low water")
        (self.root / "other").write_text("slack water\n")
        (self.root / "conf").write_text(f"password-file = {self.root}/other\n")
        self.assert_takes_only("slack water", "--config", str(self.root / "conf"))
