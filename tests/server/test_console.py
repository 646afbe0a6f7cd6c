"""The console, in a real browser."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from browser import open_browser
from harness import CLOCK_START, ROOT, await_true
from live_test import LiveTest
from postgres import Postgres
from published_table import LOCAL_VOLUME, publish
from selenium.webdriver import ActionChains, Keys

TEXTS = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
FOCUSED = "return document.activeElement.getAttribute('href')"
BOX = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
GREEN_NODES = """
    const green = ["rgb(23, 120, 74)", "rgb(85, 199, 141)"];
    return [...document.querySelectorAll(".stripe")]
      .filter((stripe) => green.includes(getComputedStyle(stripe).fill)).length"""
CHAIN = """
    CREATE STREAM arrivals ON TABLE t;
    CREATE TABLE shares (n FLOAT);
    CREATE TASK divide SCHEDULE = '1 minute' SUSPEND_TASK_AFTER_NUM_FAILURES = 0
      WHEN SYSTEM$STREAM_HAS_DATA('arrivals') AS INSERT INTO shares SELECT 1 / n FROM arrivals;
    ALTER TASK divide RESUME;
    CREATE DYNAMIC TABLE total TARGET_LAG = '1 hour' AS SELECT SUM(n) AS n FROM shares"""


class BrowserTest(LiveTest):
    FLAGS = ()

    def setUp(self):
        self.start("--http-port", "0", *self.FLAGS)
        self.browser = self.enterContext(open_browser())

    def tearDown(self):
        self.assertEqual([entry["message"] for entry in self.browser.get_log("browser")], [])

    def open(self, link=""):
        self.browser.get(f"http://127.0.0.1:{self.http_port()}/{link}")

    def texts(self, selector):
        return self.browser.execute_script(TEXTS, selector)

    def await_text(self, selector, text):
        await_true(lambda: text in " ".join(self.texts(selector)), f"{text} in {selector}")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()


class Console(BrowserTest):
    def test_the_page_follows_the_server(self):
        self.sql("DROP TABLE t")
        self.open()
        self.await_text("#welcome:not([hidden])", "CREATE DYNAMIC TABLE")

        self.sql((ROOT / "examples/orders.sql").read_text())
        self.await_text(".node .name", "revenue_by_customer")
        self.assertEqual((len(self.texts(".node")), len(self.texts(".edge.slowest"))), (5, 4))

        self.sql("ALTER TABLE orders RENAME COLUMN id TO number")
        self.sql("INSERT INTO order_events (id, amount, status) VALUES (1, 1, 'placed')")
        self.await_text("#problems", "TASK_FAILING")
        self.browser.find_element("link text", "apply_events").click()
        self.await_text("#runs .error", "does not exist")
        self.await_text("#definition", "MERGE INTO orders")

    def test_names_stay_text_and_the_keyboard_is_enough(self):
        self.sql(
            """CREATE TABLE "<script>x</script>" (n INT);
            CREATE DYNAMIC TABLE "<img src=x> 100%" TARGET_LAG = '1 hour' AS
              SELECT SUM(n) AS n FROM "<script>x</script>" """
        )
        self.open()
        self.await_text(".node .name", "<script>x</script>")
        self.press("/", "img", Keys.ENTER)
        self.await_text("#plan", "<script>x</script>")
        self.await_text("#runs", "SUCCEEDED")
        self.assertEqual(self.texts("body script, body img"), [])

        self.browser.refresh()
        self.await_text("#name", "<img src=x> 100%")
        self.browser.find_element("id", "only-related").send_keys(Keys.SPACE)
        self.assertEqual(len(self.texts(".node")), 2)
        self.press(Keys.ESCAPE)
        await_true(lambda: len(self.texts(".node")) == 3, "all nodes")
        self.press(Keys.ARROW_LEFT, Keys.ENTER)
        self.await_text("#details:not([hidden]) #name", "<script>x</script>")

    def test_the_sample_runs_beside_the_examples(self):
        self.sql("DROP TABLE t")
        self.open()
        self.await_text("#welcome:not([hidden])", "CREATE DYNAMIC TABLE")
        self.sql(self.texts("#welcome pre")[0])
        self.await_text("#summary", "2 objects, no problems")
        examples = "".join(path.read_text() for path in (ROOT / "examples").rglob("*.sql"))
        for name in self.texts(".node .name"):
            self.assertNotIn(name, examples.lower())

    def test_statements_show_who_waits_for_whom(self):
        holder, waiter = (self.enterContext(closing(self.server.connect())) for _ in range(2))
        holder_id, waiter_id = (each.value("SELECT pg_backend_pid()") for each in (holder, waiter))
        self.error_of("SELECT '<img src=x>'::INT")
        holder.run("BEGIN; UPDATE t SET n = 1")
        with ThreadPoolExecutor() as pool:
            pool.submit(waiter.run, "DELETE FROM t")
            try:
                self.open()
                self.browser.find_element("link text", "Statements").click()
                self.await_text("#sessions", f"Waits for session {holder_id} to release")
                first, second = self.texts("#sessions li")
            finally:
                holder.run("COMMIT")
        self.assertRegex(first, f"idle in transaction.*Blocks session {waiter_id}")
        self.assertRegex(second, r"waiting.*freshet\.public\.tDELETE FROM t")
        self.await_text("#sessions", "Nothing is running")
        self.await_text("#ended code", "DELETE FROM t")
        self.await_text("#ended .error", "<img src=x>")
        self.assertEqual(self.texts("body img"), [])

    def test_a_source_shows_its_upstream(self):
        postgres = self.enterContext(Postgres("wal_level=logical", "fsync=off"))
        with closing(postgres.connect()) as upstream:
            upstream.run("CREATE TABLE items (id INT PRIMARY KEY)")
            upstream.run("CREATE PUBLICATION everything FOR ALL TABLES")
        self.server.kill()
        self.server.start("--allow-host", f"127.0.0.1:{postgres.port}")
        self.reconnect()
        self.sql(
            f"""CREATE CONNECTION c TO POSTGRES (HOST '127.0.0.1', PORT {postgres.port},
              DATABASE 'freshet', USER 'freshet');
            CREATE SOURCE shop FROM POSTGRES CONNECTION c (PUBLICATION 'everything')
              FOR ALL TABLES"""
        )
        self.open("#SOURCE/freshet.public.shop")
        self.await_text("#facts", "RUNNING")
        self.await_text("#upstream", "Publicationeverything")
        self.await_text("#upstream", "WAL kept")
        self.await_text("#neighbours", "Feedsitems")

    def test_iceberg_tables_and_remote_steps_are_marked(self):
        self.server.kill()
        self.server.start("--allow-host", "127.0.0.1")
        self.reconnect()
        self.sql(f"{LOCAL_VOLUME}; CREATE ICEBERG TABLE ours (n INT) EXTERNAL_VOLUME = lake")
        self.sql(
            f"""CREATE CATALOG INTEGRATION c CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG;
            CREATE ICEBERG TABLE theirs CATALOG = c EXTERNAL_VOLUME = lake
              METADATA_FILE_PATH = '{publish(self.session, "ours")}';
            CREATE WAREHOUSE big WAREHOUSE_TYPE = TRINO EXTERNAL_VOLUME = lake
              ENDPOINT = 'http://127.0.0.1:{self.http_port()}';
            CREATE DYNAMIC TABLE heavy TARGET_LAG = DOWNSTREAM WAREHOUSE = big
              INITIALIZE = ON_SCHEDULE AS SELECT SUM(n) AS n FROM theirs"""
        )
        self.open("#TABLE/freshet.public.ours")
        self.await_text("#upstream", "published for other engines")
        self.await_text("#upstream", ".metadata.json")
        captions = {"to Iceberg", "from Iceberg", "on big"}
        self.assertLessEqual(captions, set(self.texts(".node .place")))
        self.open("#TABLE/freshet.public.theirs")
        self.await_text("#upstream", "read in place, refreshed by hand")
        self.open("#DYNAMIC%20TABLE/freshet.public.heavy")
        self.await_text("#facts", "Runs onthe warehouse big")
        self.await_text("#plan", "sum(")


class ConsoleOfAChain(BrowserTest):
    """t -> arrivals -> divide -> shares -> total. A zero in t makes the task fail."""

    FLAGS = ("--manual-clock", CLOCK_START)

    def setUp(self):
        super().setUp()
        self.sql(CHAIN)

    def advance(self, time):
        self.sql(f"SELECT SYSTEM$ADVANCE_CLOCK('{time}')")

    def break_the_task(self):
        self.sql("INSERT INTO t VALUES (0)")
        self.advance("1 minute")

    def green_nodes(self):
        return self.browser.execute_script(GREEN_NODES)

    def test_a_server_that_does_not_answer_is_not_green(self):
        self.open()
        self.await_text("#summary", "no problems")
        self.assertEqual(self.green_nodes(), 3)
        self.server.process.send_signal(signal.SIGSTOP)
        self.await_text("#standstill:not([hidden])", "the server does not answer")
        self.assertEqual((self.green_nodes(), self.browser.title), (0, "Freshet: not up to date"))
        self.server.process.send_signal(signal.SIGCONT)
        self.await_text("#summary", "no problems")
        self.assertEqual((self.green_nodes(), self.texts("#standstill:not([hidden])")), (3, []))

    def test_a_server_that_cannot_write_is_not_green(self):
        self.server.kill()
        self.server.start("--disk-reserve", "1000000GB")
        self.open()
        self.await_text("#standstill:not([hidden])", "cannot write")
        self.assertEqual(self.texts("#summary"), ["5 objects, nothing runs"])
        self.assertEqual(self.green_nodes(), 0)

    def test_a_paused_server_is_not_green(self):
        self.server.kill()
        self.server.start("--paused")
        self.open()
        self.await_text("#standstill:not([hidden])", "--paused")
        self.assertEqual(self.green_nodes(), 0)

    def test_tables_behind_a_broken_step_say_so(self):
        self.break_the_task()
        self.open("#DYNAMIC%20TABLE/freshet.public.total")
        self.await_text("#summary", "2 tables behind")
        self.assertEqual(self.texts(".node.bad .state").count("BEHIND"), 2)
        self.await_text("#problems", "BEHINDtotalChanges wait because divide is failing.")
        self.await_text("#neighbours", "Held up bydivide")

        self.sql("DELETE FROM t")
        self.sql("INSERT INTO t VALUES (1)")
        self.advance("1 minute")
        self.await_text("#summary", "5 objects, no problems")

    def test_a_table_behind_a_broken_step_is_held_up_before_anything_waits(self):
        self.sql("ALTER TASK divide SUSPEND")
        self.sql("ALTER TASK divide MODIFY AS DELETE FROM shares WHERE 1 / 0 = 1")
        self.sql("ALTER TASK divide REMOVE WHEN")
        self.sql("INSERT INTO shares VALUES (1); DROP STREAM arrivals")
        self.sql("ALTER DYNAMIC TABLE total REFRESH; ALTER TASK divide RESUME")
        self.advance("1 minute")
        self.open("#DYNAMIC%20TABLE/freshet.public.total")
        self.await_text("#neighbours", "Held up bydivide")
        self.assertEqual(self.texts(".node.warn .state"), ["HELD UP"] * 2)

    def test_enter_opens_the_name_that_was_typed(self):
        self.sql("CREATE STREAM a_t ON TABLE t; CREATE STREAM total_changes ON DYNAMIC TABLE total")
        self.open()
        self.await_text("#summary", "7 objects")
        for typed, name in ("total", "total"), ("T", "t"), ("public.a_t", "a_t"), ("a_t", "a_t"):
            self.press("/", typed, Keys.ENTER)
            await_true(lambda: len(self.texts(".node")) == 7, "the end of the search")
            self.assertEqual(self.texts("#name"), [f"freshet.public.{name}"])

    def test_namesakes_show_their_schemas(self):
        self.sql(
            """CREATE SCHEMA staging;
            CREATE DYNAMIC TABLE staging.total TARGET_LAG = '1 hour' AS
              SELECT n FROM public.shares"""
        )
        self.open("#TABLE/freshet.public.shares")
        self.await_text("#neighbours", "staging.total")
        self.assertIn("public.total", self.texts("#neighbours a"))
        self.assertCountEqual(filter(None, self.texts(".node .place")), ["public", "staging"])

    def test_skips_are_folded_and_hide_no_run(self):
        self.break_the_task()
        self.sql("UPDATE t SET n = 1")
        self.advance("151 minutes")
        self.open("#TASK/freshet.public.divide")
        self.await_text("#runs", "150 times")
        states = self.texts("#runs li > :nth-child(2)")
        self.assertEqual(states, ["SKIPPED", "SUCCEEDED", "FAILED"])
        next_run, success, failure = self.texts("#landmarks dd")
        self.assertRegex(next_run, r"\d:\d\d:00")
        self.assertRegex(success, r"\d:\d\d:00")
        self.assertIn("division by zero", failure)

    def test_the_last_success_outlasts_ten_thousand_skips(self):
        self.sql("INSERT INTO t VALUES (1)")
        self.advance("10030 minutes")
        self.open("#TASK/freshet.public.divide")
        self.await_text("#landmarks", "Last failurenone")
        self.assertEqual(self.texts("#runs li > :nth-child(2)"), ["SKIPPED"])
        self.assertRegex(self.texts("#landmarks dd")[1], r"\d:\d\d:00")

    def test_data_metrics_show_their_latest_values(self):
        self.sql(
            """ALTER TABLE t SET DATA_METRIC_SCHEDULE = 'TRIGGER_ON_CHANGES';
            ALTER TABLE t ADD DATA METRIC FUNCTION snowflake.core.null_count ON (n)
              EXPECTATION filled (VALUE = 0)"""
        )
        self.open("#TABLE/freshet.public.t")
        self.await_text("#metrics", "not measured yet")
        for count in 1, 2:
            self.sql("INSERT INTO t VALUES (NULL)")
            self.advance("1 minute")
            self.await_text("#metrics", f"null_count(n) = {count}")
        self.assertEqual(self.texts("#metrics .error"), ["filled (VALUE = 0) is not met"])

    def test_the_focus_survives_updates(self):
        self.break_the_task()
        self.open("#TABLE/freshet.public.shares")
        self.await_text("#neighbours", "total")
        for number, place in enumerate(("#nodes", "#problems", "#neighbours")):
            link = self.browser.find_element("css selector", f"{place} a[href$='.total']")
            self.browser.execute_script("arguments[0].focus()", link)
            self.sql(f"CREATE DYNAMIC TABLE d{number} TARGET_LAG = '1 day' AS SELECT * FROM shares")
            self.await_text(place, f"d{number}")
            focused = self.browser.execute_script(FOCUSED)
            self.assertEqual(focused, "#DYNAMIC%20TABLE/freshet.public.total", place)

    def test_it_fits_a_phone(self):
        screen = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.break_the_task()
        for link, selector, text in (
            ("#", "#canvas", "divide"),
            ("#TASK/freshet.public.divide", "#details", "division by zero"),
            ("#statements", "#statements", "CREATE TASK"),
        ):
            self.open(link)
            self.await_text(f"{selector}:not([hidden])", text)
            box = self.browser.execute_script(BOX, selector)
            self.assertEqual((box["left"], box["right"]), (0, 360), selector)
            self.assertGreater(box["height"], 300)
            self.assertLessEqual(box["bottom"], 740)
            self.assertEqual(self.browser.execute_script("return document.body.scrollWidth"), 360)
