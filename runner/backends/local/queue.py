"""A queue with leases, in a SQLite file that the fleet's processes share."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

from runner.backends.local.errors import disk_errors
from runner.backends.protocols import LEASE_SECONDS, Message
from runner.paths import replacing

# AUTOINCREMENT, so that an old handle can never name a new message.
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hidden_until REAL NOT NULL DEFAULT 0,
    deliveries INTEGER NOT NULL DEFAULT 0,
    body BLOB NOT NULL
);
CREATE INDEX visible ON messages (hidden_until, id);
"""
ANY_VISIBLE = "SELECT 1 FROM messages WHERE hidden_until <= ? LIMIT 1"
TAKE = """
UPDATE messages SET hidden_until = ?, deliveries = deliveries + 1 WHERE id IN (
    SELECT * FROM (SELECT id FROM messages WHERE hidden_until BETWEEN 1 AND ?)
    UNION ALL SELECT * FROM (SELECT id FROM messages WHERE hidden_until = 0 ORDER BY id)
    LIMIT ?
) RETURNING body, id, deliveries
"""


class SqliteQueue:
    def __init__(self, path: Path, lease: float = LEASE_SECONDS) -> None:
        self.path = path
        self._lease = lease
        self._lock = threading.Lock()

    @disk_errors()
    def create(self) -> None:
        if not self.path.exists():
            with replacing(self.path) as scratch, closing(sqlite3.connect(scratch)) as database:
                database.executescript("PRAGMA synchronous = OFF;" + SCHEMA)

    @cached_property
    def _database(self) -> sqlite3.Connection:
        address = f"{self.path.as_uri()}?mode=rw"
        database = sqlite3.connect(address, uri=True, timeout=5, check_same_thread=False)
        database.execute("PRAGMA synchronous = OFF")  # A fleet's queues do not outlive a reboot.
        return database

    @disk_errors()
    def _write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            with self._lock, self._database as database:
                database.executemany(statement, rows)

    def send(self, bodies: Sequence[bytes]) -> None:
        self._write("INSERT INTO messages (body) VALUES (?)", ((body,) for body in bodies))

    @disk_errors()
    def receive(self, most: int, wait: float) -> list[Message]:
        give_up = time.monotonic() + wait
        while not (messages := self._take(most)) and time.monotonic() < give_up:
            time.sleep(0.02)
        return messages

    def _take(self, most: int) -> list[Message]:
        """Expired leases first, as they have waited longest."""
        now = time.time()
        with self._lock, self._database as database:
            # Looking first spares idle receivers the write lock.
            if not database.execute(ANY_VISIBLE, (now,)).fetchall():
                return []
            rows = database.execute(TAKE, (now + self._lease, now, most)).fetchall()
        return [Message(body, str(number), deliveries) for body, number, deliveries in rows]

    def renew(self, messages: Sequence[Message]) -> None:
        until = time.time() + self._lease
        self._write(
            "UPDATE messages SET hidden_until = ? WHERE id = ? AND deliveries = ?",
            ((until, message.handle, message.deliveries) for message in messages),
        )

    def delete(self, messages: Sequence[Message]) -> None:
        self._write("DELETE FROM messages WHERE id = ?", ((one.handle,) for one in messages))
