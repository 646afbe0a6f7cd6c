"""Trino's protocol and the catalog's scratch tables, against a stand-in for a cluster.

tests/trino has the same with a real one.
"""

import base64
import http.client
import json
import re
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import await_true
from live_test import LiveTest

REFRESH = "ALTER DYNAMIC TABLE d REFRESH"
TABLES = "/iceberg/v1/freshet/namespaces/freshet_work/tables"
RUNNING = {"id": "q1", "nextUri": "http://trino.invalid/v1/statement/executing/q1/1"}
FINISHED = {"id": "q1", "stats": {"state": "FINISHED"}}
CREATION = {"requirements": [{"type": "assert-create"}], "updates": []}


class Cluster(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append((self.command, self.path, self.headers))
        answer = self.server.reply(self.command, body)
        text = b"" if isinstance(answer, int) else json.dumps(answer).encode()
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


class Warehouse(LiveTest):
    def setUp(self):
        self.cluster = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Cluster))
        self.cluster.requests = []
        self.cluster.handle_error = lambda *_: None  # The server may hang up.
        threading.Thread(target=self.cluster.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(self.cluster.shutdown)
        self.host = f"127.0.0.1:{self.cluster.server_address[1]}"
        self.start("--http-port", "0")
        self.restart("--allow-host", self.host)
        self.sql(
            f"""CREATE EXTERNAL VOLUME v STORAGE_LOCATIONS = ((NAME = 'n'
              STORAGE_PROVIDER = 'LOCAL' STORAGE_BASE_URL = 'file://lake/'));
            CREATE WAREHOUSE big WAREHOUSE_TYPE = TRINO ENDPOINT = 'http://{self.host}'
              EXTERNAL_VOLUME = 'v' CREDENTIALS = (USER = 'etl' PASSWORD = 'hunter2');
            CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = big
              INITIALIZE = ON_SCHEDULE AS SELECT n FROM t"""
        )

    def restart(self, *flags):
        self.server.kill()
        self.server.start(*flags)
        self.reconnect()

    def error_for(self, *answers):
        waiting = list(answers)
        self.cluster.reply = lambda method, _: waiting.pop(0) if method != "DELETE" else 204
        error = self.error_of(REFRESH)
        self.assertEqual(waiting, [])
        return error

    def ask_catalog(self, method, path, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.http_port(), timeout=60)) as web:
            web.request(method, TABLES + path, body and json.dumps(body))
            return web.getresponse().status

    def create_with(self, act):
        """Has `act` stand in for the engine, given the table's name and its request for staging."""

        def reply(_, sql):
            name = re.search(r"result_\w+", sql)[0]
            field = {"id": 1, "name": "c1", "required": False, "type": "decimal(38, 0)"}
            schema = {"type": "struct", "fields": [field]}
            act(f"/{name}", {"name": name, "stage-create": True, "schema": schema})
            return FINISHED

        self.cluster.reply = reply

    def test_every_request_goes_to_the_endpoint_with_the_login(self):
        failure = {"id": "q1", "error": {"errorName": "NO_NODES", "message": "no nodes\nat all"}}
        error = self.error_for(503, RUNNING, 429, failure)
        self.assertEqual(error, "38000 the query failed on Trino: no nodes")
        paths = [path for _, path, _ in self.cluster.requests]
        self.assertEqual(paths, ["/v1/statement"] * 2 + ["/v1/statement/executing/q1/1"] * 2)
        for _, _, headers in self.cluster.requests:
            self.assertEqual(base64.b64decode(headers["Authorization"][6:]), b"etl:hunter2")
        history = "TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY())"
        self.assertEqual(
            self.sql(f"SELECT state, remote_warehouse, remote_query_id FROM {history}"),
            [("FAILED", "big", "q1")],
        )
        self.assertNotIn("hunter2", self.server.log.read_text())

    def test_a_bad_answer_is_an_error(self):
        self.assertRegex(self.error_for(401), "28000 .* refused the warehouse's login")
        self.assertRegex(self.error_for(302), "58030 .* HTTP status 302")
        self.assertRegex(self.error_for(*[503] * 5), "58030 .* HTTP status 503")
        for answer in [], {"id": 1}, {"id": "q1"}, {"id": "q1", "nextUri": "/v1/statement/../x"}:
            self.assertRegex(self.error_for(answer), "08P01 .* is not one of Trino's")
        self.assertRegex(self.error_for(FINISHED), "38000 .* created no table here")

    def test_a_timeout_cancels_the_query(self):
        self.cluster.reply = lambda *_: threading.Event().wait(0.05) or RUNNING
        for setting in (
            "ALTER WAREHOUSE big SET STATEMENT_TIMEOUT_IN_SECONDS = 2",
            "ALTER WAREHOUSE big UNSET STATEMENT_TIMEOUT_IN_SECONDS; SET statement_timeout = 2000",
        ):
            self.sql(setting)
            self.cluster.requests.clear()
            self.assertRegex(self.error_of(REFRESH), "^57014")
            await_true(lambda: any(each[0] == "DELETE" for each in self.cluster.requests), "DELETE")

    def test_the_host_must_still_be_allowed(self):
        self.restart()
        self.assertRegex(self.error_of(REFRESH), "42501 .*--allow-host")
        self.assertEqual(self.cluster.requests, [])

    def test_the_catalog_takes_only_the_table_that_is_awaited(self):
        statuses, names = [], []

        def act(table, staging):
            names.append(table)
            elsewhere = {"snapshot-id": 1, "sequence-number": 1, "timestamp-ms": 1, "summary": {}}
            elsewhere["manifest-list"] = f"file://{self.server.stage_root}/lake/other.avro"
            addition = {"action": "add-snapshot", "snapshot": elsewhere}
            for request in [
                ("POST", "", {**staging, "name": "another"}),
                ("POST", "", {**staging, "stage-create": False}),
                ("POST", "", {**staging, "location": "file:///tmp"}),
                ("POST", "", ["nonsense"]),
                ("POST", table, CREATION),
                ("POST", "", staging),
                ("GET", table),
                ("POST", table, {"updates": []}),
                ("POST", table, {**CREATION, "updates": [addition]}),
                ("POST", table, CREATION),
                ("POST", table, CREATION),
                ("DELETE", table),
                ("POST", "", staging),
                ("POST", table, CREATION),
            ]:
                statuses.append(self.ask_catalog(*request))

        self.create_with(act)
        self.sql(REFRESH)
        self.assertEqual(
            statuses, [403, 400, 400, 400, 400, 200, 404, 400, 400, 200, 409, 204, 200, 200]
        )
        self.assertEqual(self.sql("SELECT * FROM d"), [])
        self.assertEqual(self.ask_catalog("GET", names[0]), 404)
        self.assertEqual(self.ask_catalog("DELETE", names[0]), 403)

    def test_a_result_of_other_types_is_refused(self):
        def act(table, staging):
            staging["schema"]["fields"][0]["type"] = "double"
            self.ask_catalog("POST", "", staging)
            self.ask_catalog("POST", table, CREATION)

        self.create_with(act)
        self.assertRegex(self.error_of(REFRESH), r"38000 .* the type double for a NUMBER\(38,0\)")
