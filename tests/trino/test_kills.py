"""A kill at each step of a remote refresh, or of a task's run, loses and repeats nothing."""

import json
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import ConnectionLost, await_true
from warehouse_test import WarehouseTest

TOTALS = "SELECT k, SUM(v) AS total FROM t GROUP BY k"
ROWS = 20000


class Relay(BaseHTTPRequestHandler):
    """Stands between the server and Trino, and tells the test how far each statement has come."""

    def relay(self):
        test = self.server.test
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.command == "POST":
            self.server.statement = "difference" if b"HAVING sum(w)" in body else "result"
            test.reach(f"{self.server.statement} asked")
        headers = {name: value for name, value in self.headers.items() if "Trino" in name}
        request = urllib.request.Request(test.trino.url + self.path, body or None, headers)
        request.method = self.command
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            answer = reply.read()
        state = json.loads(answer) if answer else {}
        has_ended = "id" in state and "nextUri" not in state
        if has_ended or "/executing/" in self.path:
            test.reach(f"{self.server.statement} {'written' if has_ended else 'running'}")
        try:
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)
        except ConnectionError:
            return
        if has_ended:
            test.reach(f"{self.server.statement} reported")

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


class Kills(WarehouseTest):
    fatal_step = None

    def start(self):
        relay = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Relay))
        relay.test = self
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(relay.shutdown)
        self.start_server()
        self.add_warehouse(f"http://127.0.0.1:{relay.server_address[1]}")
        self.sql(
            f"""CREATE TABLE t AS SELECT SEQ4() AS k, 0::INT AS v
            FROM TABLE(GENERATOR(ROWCOUNT => {ROWS}))"""
        )

    def reach(self, step):
        if step == self.fatal_step:
            self.fatal_step = None
            time.sleep(self.delay)
            self.server.kill()

    def watch_publishing(self, known):
        while self.fatal_step and set(self.volume.glob("freshet_work/copy_*/*/*")) <= known:
            time.sleep(0.001)
        self.reach("publishing")

    def kill_during(self, statement, step, delay):
        self.fatal_step, self.delay = step, delay
        if step == "publishing":
            known = set(self.volume.glob("freshet_work/copy_*/*/*"))
            threading.Thread(target=self.watch_publishing, args=[known], daemon=True).start()
        try:
            self.sql(statement)
        except ConnectionLost:
            pass
        await_true(lambda: self.server.process.poll() is not None, f"the kill at {step}")
        self.server.start()
        self.connect()

    def test_a_refresh(self):
        self.define("heavy", TOTALS)
        self.define("below", "SELECT SUM(total) AS n FROM heavy", "here")
        self.sql("CREATE STREAM changes ON DYNAMIC TABLE heavy; CREATE TABLE log (k INT, n INT)")
        stages = ("asked", "running", "written")
        steps = [(f"{table} {stage}", 0) for table in ("result", "difference") for stage in stages]
        steps += [("difference reported", delay) for delay in (0, 0.03, 0.1, 0.3, 2)]
        outcomes = set()
        for done, (step, delay) in enumerate([("publishing", 0), *steps]):
            with self.subTest(step=step, delay=delay):
                self.sql("UPDATE t SET v = v + 1")
                self.kill_during("ALTER DYNAMIC TABLE heavy REFRESH", step, delay)
                [(total, count)] = self.sql("SELECT total, COUNT(*) FROM heavy GROUP BY 1")
                self.assertEqual(int(count), ROWS)
                outcomes.add(int(total) - done)
                self.refresh("below")
                self.assertEqual(self.sql("SELECT n FROM below"), [(str(ROWS * (done + 1)),)])
                self.sql("INSERT INTO log SELECT k, total FROM changes")
                logged = self.sql("SELECT COUNT(*), COUNT(DISTINCT k, n) FROM log")
                self.assertEqual(logged, [(str(2 * ROWS * (done + 1)), str(ROWS * (done + 2)))])
        self.assertEqual(outcomes, {0, 1}, "some kills come before the commit, and some after")
        self.await_scratch_tables(1)

    def test_a_task(self):
        self.sql(
            """CREATE STREAM changes ON TABLE t APPEND_ONLY = TRUE; CREATE TABLE log (k INT);
            CREATE TASK step WAREHOUSE = big AS INSERT INTO log SELECT k + v FROM changes"""
        )
        steps = [(f"result {stage}", 0) for stage in ("asked", "running", "written")]
        steps += [("result reported", delay) for delay in (0, 0.02, 1)]
        for number, (step, delay) in enumerate(steps):
            with self.subTest(step=step, delay=delay):
                self.sql(f"INSERT INTO t VALUES ({number}, 0)")
                self.kill_during("EXECUTE TASK step AWAIT", step, delay)
                self.sql("SELECT SYSTEM$FLUSH(); EXECUTE TASK step AWAIT")
                self.assertEqual(
                    self.rows("SELECT * FROM log"), [(str(n),) for n in range(number + 1)]
                )
        self.await_scratch_tables(0)
