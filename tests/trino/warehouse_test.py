"""A server whose warehouse `big` is a real Trino."""

import unittest

from harness import Server, SqlError, await_true
from trino import Trino, free_port


class WarehouseTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.trino = self.enterContext(Trino())
        self.start()

    def start(self):
        self.start_server()
        self.add_warehouse(self.trino.url)

    def start_server(self, password=None):
        # Trino's catalog must find the server again after a restart.
        self.http_port = free_port()
        flags = "--allow-host", "127.0.0.1", "--http-port", str(self.http_port)
        environment = {"FRESHET_PASSWORD": password} if password else {}
        self.server = self.enterContext(Server(*flags, environment=environment))
        self.connect(password=password or "")

    def connect(self, **parameters):
        self.session = self.server.connect(**parameters)
        self.addCleanup(self.session.close)

    def add_warehouse(self, endpoint, storage=None, **catalog_settings):
        storage = storage or "STORAGE_PROVIDER = 'LOCAL' STORAGE_BASE_URL = 'file://lake/'"
        uri = f"http://127.0.0.1:{self.http_port}/iceberg"
        self.catalog = self.trino.add_rest_catalog(uri, "freshet", **catalog_settings)
        self.volume = self.server.stage_root / "lake"
        self.sql(
            f"""CREATE EXTERNAL VOLUME v STORAGE_LOCATIONS = ((NAME = 'n' {storage}));
            CREATE WAREHOUSE big WAREHOUSE_TYPE = TRINO ENDPOINT = '{endpoint}'
              EXTERNAL_VOLUME = 'v' ENGINE_CATALOG = '{self.catalog}'"""
        )

    def sql(self, text):
        return self.session.run(text).rows

    def rows(self, query):
        return sorted(self.sql(query), key=repr)

    def define(self, name, query, warehouse="big"):
        self.sql(
            f"CREATE OR REPLACE DYNAMIC TABLE {name} TARGET_LAG = DOWNSTREAM"
            f" WAREHOUSE = {warehouse} AS {query}"
        )

    def refresh(self, name):
        self.sql(f"ALTER DYNAMIC TABLE {name} REFRESH")

    def last_refresh(self, name, columns):
        history = f"INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => '{name}')"
        return self.sql(f"SELECT {columns} FROM TABLE({history}) LIMIT 1")[0]

    def sent_text(self, query_id):
        """The statement as Trino recorded it."""
        where = f"query_id = '{query_id}' AND source = 'freshet'"
        [(text,)] = self.trino.run(f"SELECT query FROM system.runtime.queries WHERE {where}")
        return text

    def assert_fails(self, pattern, text):
        with self.assertRaisesRegex(SqlError, pattern):
            self.sql(text)

    def assert_equals_query(self, name, query):
        self.assertEqual(self.rows(f"SELECT * FROM {name}"), self.rows(query))

    def scratch_tables(self):
        return list(self.volume.glob("freshet_work/scratch_*/*"))

    def await_scratch_tables(self, count):
        await_true(lambda: len(self.scratch_tables()) == count, f"{count} scratch tables")
