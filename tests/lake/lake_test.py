"""The base of the tests that need pyiceberg, in whose interpreter they run."""

import os
import sys
import unittest
import warnings
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
# Left to their defaults, the clients would read the user's settings, and ask a cloud for keys.
os.environ.update(AWS_EC2_METADATA_DISABLED="true", no_proxy="*", PYICEBERG_HOME=os.devnull)

from harness import CLOCK_START, Server, SqlError  # noqa: E402
from published_table import LOCAL_VOLUME  # noqa: E402
from pyiceberg.catalog.rest import RestCatalog  # noqa: E402


class LakeTest(unittest.TestCase):
    def start(self, *flags, volume=LOCAL_VOLUME, environment=None):
        """Starts a server on the manual clock, with the volume `lake`."""
        warnings.simplefilter("ignore")
        flags = ("--http-port", "0", "--manual-clock", CLOCK_START, *flags)
        self.server = self.enterContext(Server(*flags, environment=environment))
        self.lake = self.server.stage_root / "lake"
        self.reconnect(password=(environment or {}).get("FRESHET_PASSWORD", ""))
        self.sql(volume)

    def reconnect(self, **parameters):
        self.session = self.enterContext(closing(self.server.connect(**parameters)))

    def sql(self, text):
        return self.session.run(text).rows

    def error_of(self, text):
        with self.assertRaises(SqlError) as caught:
            self.sql(text)
        return str(caught.exception)

    def catalog_url(self):
        return f"http://127.0.0.1:{self.server.http_port()}/iceberg"

    def freshet_catalog(self, **properties):
        return RestCatalog("freshet", uri=self.catalog_url(), **properties)
