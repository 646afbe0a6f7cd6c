"""Connecting, simple queries, cancelling, and clients that misbehave."""

import select

from wire_client import (
    CANCEL_REQUEST,
    PROTOCOL_3_0,
    SSL_REQUEST,
    SYNC,
    WireTest,
    int16,
    int32,
    message,
    query,
    startup,
    string,
)

NUMBERS = "INSERT INTO t SELECT SEQ4(), 'x' FROM TABLE(GENERATOR(ROWCOUNT => 1000))"
HUGE_JOIN = "t a, t b, t c, t d"
ENDLESS = f"SELECT COUNT(*) FROM {HUGE_JOIN} WHERE (a.n * b.n + c.n * d.n) % 7 = 3"


class Startup(WireTest):
    def test_reports_settings_and_their_changes(self):
        self.assertRegex(self.greeting.kinds, "^RS+KZ$")
        self.assertEqual(self.greeting.settings["server_version"], "15.0")
        changed = self.run_sql("SET TIME ZONE 'Europe/Oslo'").settings
        self.assertEqual(changed, {"TimeZone": "Europe/Oslo"})

    def test_declines_encryption_and_goes_on(self):
        client = self.connect()
        client.send(message(b"", int32(SSL_REQUEST)))
        self.assertEqual(client.input.read(1), b"N")
        self.assertEqual(client.ask(startup()).status, "I")

    def test_settings_at_startup_become_the_defaults(self):
        client = self.connect()
        client.ask(startup(client_encoding="'utf-8'", options="-c dialect=postgres"))
        self.assertEqual(client.ask(query("RESET ALL; SELECT 7 / 2")).rows, [[b"3"]])

    def test_offers_its_version_to_a_later_client(self):
        reply = self.connect().ask(startup(PROTOCOL_3_0 + 2, **{"_pq_.novelty": "1"}))
        self.assertEqual(
            reply.bodies("v"), [int32(PROTOCOL_3_0) + int32(1) + string("_pq_.novelty")]
        )
        self.assertEqual(reply.status, "I")

    def test_unknown_database_is_fatal(self):
        error = self.connect().ask(startup(database="elsewhere")).error
        self.assertEqual((error["S"], error["C"]), ("FATAL", "3D000"))


class SimpleQuery(WireTest):
    def test_each_statement_has_its_result(self):
        reply = self.run_sql("INSERT INTO t VALUES (1, NULL); SELECT * FROM t; DELETE FROM t")
        self.assertEqual(reply.tags, ["INSERT 0 1", "SELECT 1", "DELETE 1"])
        self.assertEqual(reply.rows, [[b"1", None]])
        self.assertEqual(self.run_sql(" ; -- nothing").kinds, "IZ")

    def test_statements_of_one_message_are_one_transaction(self):
        reply = self.client.ask(query("INSERT INTO t VALUES (1, 'a'); SELECT 1 / 0"))
        self.assertEqual((reply.error["C"], reply.status), ("22012", "I"))
        self.assertEqual(self.count(), 0)

    def test_tells_the_transaction_status(self):
        self.assertEqual(self.run_sql("BEGIN").status, "T")
        self.assertEqual(self.client.ask(query("SELECT nothing")).status, "E")
        self.assertEqual(self.client.ask(query("SELECT 1")).error["C"], "25P02")
        reply = self.run_sql("COMMIT")
        self.assertEqual((reply.tags, reply.status), (["ROLLBACK"], "I"))

    def test_error_position_counts_characters(self):
        sql = "SELECT 'åäö'; SELECT missing FROM t"
        self.assertEqual(self.client.ask(query(sql)).error["P"], str(sql.index("missing") + 1))

    def test_sends_notices_unless_told_not_to(self):
        [notice] = self.run_sql("DROP TABLE IF EXISTS gone").reports("N")
        self.assertIn('"gone" does not exist', notice["M"])
        self.run_sql("SET client_min_messages = warning")
        self.assertEqual(self.run_sql("DROP TABLE IF EXISTS gone").kinds, "CZ")

    def test_large_messages_pass_both_ways(self):
        text = "freshet" * 500_000
        self.assertEqual(self.run_sql(f"SELECT '{text}'").rows, [[text.encode()]])


class Interruption(WireTest):
    def cancel(self, key):
        self.assertEqual(self.connect().ask(message(b"", int32(CANCEL_REQUEST) + key)).kinds, "")

    def test_cancel_ends_the_statement_but_not_the_session(self):
        self.run_sql(NUMBERS)
        self.client.send(query(ENDLESS))
        while not select.select([self.client.input], [], [], 0.05)[0]:
            self.cancel(self.greeting.bodies("K")[0])
        self.assertEqual(self.client.read().error["C"], "57014")
        self.assertEqual(self.count(), 1000)

    def test_cancel_needs_the_secret(self):
        holder = self.log_in()
        holder.ask(query("BEGIN; DELETE FROM t"))
        self.client.send(query("DELETE FROM t"))
        key = self.greeting.bodies("K")[0]
        for _ in range(20):
            self.cancel(key[:-1] + bytes([key[-1] ^ 1]))
        holder.ask(query("COMMIT"))
        self.assertEqual(self.client.read().tags, ["DELETE 0"])

    def test_cancel_between_statements_is_forgotten(self):
        self.cancel(self.greeting.bodies("K")[0])
        self.assertEqual(self.count(), 0)

    def test_a_client_that_leaves_mid_statement_gives_up_its_locks(self):
        self.run_sql(NUMBERS)
        leaver = self.log_in()
        leaver.ask(query("BEGIN; DELETE FROM t WHERE n = 0"))
        leaver.send(query(ENDLESS))
        leaver.close()
        self.assertEqual(self.run_sql("DELETE FROM t").tags, ["DELETE 1000"])

    def test_a_client_that_stops_reading_holds_up_no_other(self):
        self.run_sql(NUMBERS)
        reply = self.log_in().ask(query(f"SELECT a.n, d.s FROM {HUGE_JOIN}"), until="D")
        self.assertEqual(reply.kinds, "TD")
        self.assertEqual(self.run_sql("DELETE FROM t").tags, ["DELETE 1000"])


class MalformedMessages(WireTest):
    def test_broken_framing_ends_the_session(self):
        for data in (b"Q" + int32(3), b"Q" + int32(-1), b"Q" + int32(2**31 - 1), message(b"?")):
            error = self.log_in().ask(data).error
            self.assertEqual((error["S"], error["C"]), ("FATAL", "08P01"), data)

    def test_a_broken_body_fails_only_its_request(self):
        for data, sqlstate in [
            (message(b"Q", b"SELECT 1"), "08P01"),
            (query("SELECT 1\0 + 1"), "08P01"),
            (message(b"Q", b"SELECT '\xff'\0"), "22021"),
            (message(b"P", b"\0SELECT $1\0" + int16(9)) + SYNC, "08P01"),
            (message(b"D", b"?\0") + SYNC, "08P01"),
        ]:
            reply = self.client.ask(data)
            self.assertEqual((reply.error["C"], reply.status), (sqlstate, "I"), data)

    def test_another_protocol_is_refused(self):
        self.assertEqual(self.connect().ask(b"GET / HTTP/1.1\r\n\r\n").error["C"], "08P01")
        self.assertEqual(self.connect().ask(startup(2 << 16)).error["C"], "0A000")
