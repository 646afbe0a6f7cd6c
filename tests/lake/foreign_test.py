"""The base of tests in which pyiceberg writes a table, and a REST catalog serves it to Freshet."""

import json
import threading
import uuid
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote

from lake_test import LakeTest

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat

CLIENT_SECRET = "a&b=c d"


class CatalogHandler(BaseHTTPRequestHandler):
    """The little of Iceberg's REST protocol that a reader needs, with OAuth and a prefix."""

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if form["client_secret"] == [CLIENT_SECRET]:
            return self.reply(200, {"access_token": "granted"})
        self.reply(401, {"error": "invalid_client", "error_description": "wrong secret"})

    def do_GET(self):
        if self.headers["Authorization"] != "Bearer granted":
            return self.reply(401, {"error": {"message": "no token"}})
        if self.path == "/v1/config?warehouse=main":
            return self.reply(200, {"defaults": {}, "overrides": {"prefix": "houses/main"}})
        namespace, _, name = self.path.removeprefix("/v1/houses/main/namespaces/").split("/")
        try:
            table = self.server.catalog.load_table((*unquote(namespace).split("\x1f"), name))
        except NoSuchTableError as error:
            return self.reply(404, {"error": {"message": str(error)}})
        metadata = json.loads(table.metadata.model_dump_json())
        self.reply(200, {"metadata-location": table.metadata_location, "metadata": metadata})

    def reply(self, status, body):
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


class ForeignTest(LakeTest):
    def setUp(self):
        self.start("--allow-host", "127.0.0.1")
        database = self.server.folder / "catalog.db"
        self.catalog = SqlCatalog("own", uri=f"sqlite:///{database}", warehouse=self.lake.as_uri())
        self.catalog.create_namespace("a.b")
        web = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), CatalogHandler))
        web.catalog = self.catalog
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(web.shutdown)
        self.sql(
            f"""CREATE CATALOG INTEGRATION rest CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG
              CATALOG_NAMESPACE = 'a.b' ENABLED = TRUE
              REST_CONFIG = (CATALOG_URI = 'http://127.0.0.1:{web.server_port}'
                CATALOG_NAME = 'main')
              REST_AUTHENTICATION = (TYPE = OAUTH OAUTH_CLIENT_ID = 'freshet'
                OAUTH_CLIENT_SECRET = '{CLIENT_SECRET}'
                OAUTH_ALLOWED_SCOPES = ('PRINCIPAL_ROLE:ALL'));
            CREATE CATALOG INTEGRATION files CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG
              ENABLED = TRUE"""
        )

    def create(self, schema, options="", **arguments):
        """Makes the table t in the catalog, and in Freshet."""
        self.table = self.catalog.create_table("a.b.t", schema, **arguments)
        self.sql(
            "CREATE ICEBERG TABLE t CATALOG = 'rest' EXTERNAL_VOLUME = 'lake' "
            f"CATALOG_TABLE_NAME = 't' {options}"
        )

    def refresh(self):
        self.sql("ALTER ICEBERG TABLE t REFRESH")

    def assert_rows(self, query, expected):
        as_text = [tuple(None if v is None else str(v) for v in row) for row in expected]
        self.assertEqual(Counter(self.sql(query)), Counter(as_text))

    def data_files(self):
        return set(self.lake.rglob("*.parquet"))

    def write_file(self, columns, ids, content=DataFileContent.DATA, **more):
        """Writes Parquet with these field ids, and gives its entry, which has no bounds."""
        path = self.lake / f"{uuid.uuid4()}.parquet"
        fields = [
            pa.field(name, values.type, metadata={"PARQUET:field_id": str(field_id)})
            for (name, values), field_id in zip(columns.items(), ids)
        ]
        pq.write_table(pa.table(columns, schema=pa.schema(fields)), path)
        file = DataFile.from_args(
            content=content,
            file_path=path.as_uri(),
            file_format=FileFormat.PARQUET,
            record_count=pq.read_metadata(path).num_rows,
            file_size_in_bytes=path.stat().st_size,
            **more,
        )
        file.spec_id = self.table.spec().spec_id
        return file
