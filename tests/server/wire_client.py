"""A client that speaks the PostgreSQL protocol message by message, and a test case that has one."""

from __future__ import annotations

import socket
import struct
import unittest
from collections.abc import Sequence
from contextlib import closing

from harness import CLOCK_START, Server

PROTOCOL_3_0, CANCEL_REQUEST, SSL_REQUEST = 3 << 16, 80877102, 80877103
TEXT, BINARY = 0, 1


def int16(n: int) -> bytes:
    return struct.pack("!h", n)


def int32(n: int) -> bytes:
    return struct.pack("!i", n)


def int64(n: int) -> bytes:
    return struct.pack("!q", n)


def string(text: str) -> bytes:
    return text.encode() + b"\0"


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + int32(len(body) + 4) + body


def startup(version: int = PROTOCOL_3_0, **parameters: str) -> bytes:
    pairs = {"user": "freshet", **parameters}.items()
    return message(b"", int32(version) + b"".join(string(k) + string(v) for k, v in pairs) + b"\0")


def query(sql: str) -> bytes:
    return message(b"Q", string(sql))


def parse(sql: str, oids: Sequence[int] = (), name: str = "") -> bytes:
    return message(b"P", string(name) + string(sql) + int16(len(oids)) + b"".join(map(int32, oids)))


def bind(
    *values: bytes | None,
    statement: str = "",
    portal: str = "",
    sent: int = TEXT,
    wanted: int = TEXT,
) -> bytes:
    body = string(portal) + string(statement) + int16(1) + int16(sent) + int16(len(values))
    for value in values:
        body += int32(-1) if value is None else int32(len(value)) + value
    return message(b"B", body + int16(1) + int16(wanted))


def describe(kind: bytes, name: str = "") -> bytes:
    return message(b"D", kind + string(name))


def execute(portal: str = "", limit: int = 0) -> bytes:
    return message(b"E", string(portal) + int32(limit))


SYNC, FLUSH, COPY_DONE = message(b"S"), message(b"H"), message(b"c")


class Reply:
    """The messages of one answer."""

    def __init__(self, messages: list[tuple[str, bytes]]) -> None:
        self.messages = messages
        self.kinds = "".join(kind for kind, _ in messages)

    def bodies(self, kind: str) -> list[bytes]:
        return [body for each, body in self.messages if each == kind]

    def reports(self, kind: str) -> list[dict[str, str]]:
        """The fields of each error or notice, by their codes."""
        return [
            {field[0]: field[1:] for field in body.decode().split("\0") if field}
            for body in self.bodies(kind)
        ]

    @property
    def error(self) -> dict[str, str]:
        [fields] = self.reports("E")
        return fields

    @property
    def tags(self) -> list[str]:
        return [body[:-1].decode() for body in self.bodies("C")]

    @property
    def status(self) -> str:
        return self.bodies("Z")[-1].decode()

    @property
    def settings(self) -> dict[str, str]:
        return dict(body[:-1].decode().split("\0") for body in self.bodies("S"))

    @property
    def parameter_oids(self) -> list[int]:
        return [oid for (oid,) in struct.iter_unpack("!i", self.bodies("t")[0][2:])]

    @property
    def columns(self) -> list[tuple[str, int, int]]:
        """Each column's name, type oid and type modifier."""
        columns, rest = [], self.bodies("T")[0][2:]
        while rest:
            name, rest = rest.split(b"\0", 1)
            _, _, oid, _, modifier, _ = struct.unpack("!ihihih", rest[:18])
            columns.append((name.decode(), oid, modifier))
            rest = rest[18:]
        return columns

    @property
    def rows(self) -> list[list[bytes | None]]:
        return [_values(body[2:]) for body in self.bodies("D")]


def _values(rest: bytes) -> list[bytes | None]:
    values: list[bytes | None] = []
    while rest:
        (size,), rest = struct.unpack("!i", rest[:4]), rest[4:]
        values.append(None if size < 0 else rest[:size])
        rest = rest[max(size, 0) :]
    return values


class Client:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.input = self._socket.makefile("rb")

    def send(self, *messages: bytes) -> None:
        self._socket.sendall(b"".join(messages))

    def read(self, until: str = "Z") -> Reply:
        """Reads through the first message of a kind in `until`, or until the server hangs up."""
        messages = []
        while header := self.input.read(5):
            kind = chr(header[0])
            messages.append((kind, self.input.read(int.from_bytes(header[1:]) - 4)))
            if kind in until:
                break
        return Reply(messages)

    def ask(self, *messages: bytes, until: str = "Z") -> Reply:
        self.send(*messages)
        return self.read(until)

    def close(self) -> None:
        self.input.close()
        self._socket.close()


class WireTest(unittest.TestCase):
    """Each test has a fresh server, and a session with the table t (n INT, s TEXT)."""

    def setUp(self) -> None:
        self.server = self.enterContext(Server("--manual-clock", CLOCK_START))
        self.client = self.connect()
        self.greeting = self.client.ask(startup())
        self.run_sql("CREATE TABLE t (n INT, s TEXT)")

    def connect(self) -> Client:
        return self.enterContext(closing(Client(self.server.port)))

    def log_in(self) -> Client:
        client = self.connect()
        client.ask(startup())
        return client

    def run_sql(self, sql: str) -> Reply:
        reply = self.client.ask(query(sql))
        self.assertEqual(reply.reports("E"), [])
        return reply

    def count(self) -> int:
        return int(self.run_sql("SELECT COUNT(*) FROM t").rows[0][0] or b"")
