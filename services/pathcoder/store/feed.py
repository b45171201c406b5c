"""Keeps the listener's messages, and what is still to be done with each."""

import math
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pathcoder.readers import Record
from pathcoder.store.database import Database
from pathcoder.store.store import put
from pathcoder.v1.gateway_pb2 import CodeReportResponse

_BATCH_MESSAGES, _BATCH_BYTES = 32, 4 << 20
_WITH_CONTENT = "SELECT message, content, attempts FROM messages JOIN message_contents USING (message)"


class Stored(NamedTuple):
    number: int
    content: bytes
    attempts: int


class Coded(NamedTuple):
    message: int
    sender: str
    # Empty where the message has none.
    accession: str
    record: Record
    said: CodeReportResponse


class Backlog(NamedTuple):
    messages: int
    oldest_seconds: float


class Feed:
    def __init__(self, database: Database) -> None:
        self.database = database
        # Threads that met in SQLite's own lock would sleep for longer than an acknowledgement may take.
        self.turn = threading.Lock()
        # By time.monotonic.
        self.last_arrival = -math.inf

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self.turn, self.database.reading() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.turn, self.database.writing() as connection:
            yield connection

    def receive(self, content: bytes, digest: bytes) -> bool:
        """Whether it is new. Either way, it is on disk."""
        with self.writing() as connection:
            if connection.execute("SELECT 1 FROM message_contents WHERE digest = ?", (digest,)).fetchone():
                return False
            added = connection.execute(
                "INSERT INTO messages (received_at, state) VALUES (?, 'received')", [time.time()]
            )
            connection.execute("INSERT INTO message_contents VALUES (?, ?, ?)", (added.lastrowid, digest, content))
        self.last_arrival = time.monotonic()
        return True

    def uncoded(self) -> list[Stored]:
        """The oldest few. One that was being read when the process ended comes alone."""
        batch: list[Stored] = []
        with self.reading() as connection:
            query = f"{_WITH_CONTENT} WHERE state = 'received' ORDER BY message LIMIT {_BATCH_MESSAGES}"
            for row in connection.execute(query):
                batch.append(Stored(*row))
                if batch[0].attempts or sum(len(each.content) for each in batch) > _BATCH_BYTES:
                    break
        return batch

    @contextmanager
    def attempt(self, batch: Sequence[Stored]) -> Iterator[None]:
        """Counts against these messages if the block does not end well, even if the process dies in it."""
        numbers = [(each.number,) for each in batch]
        with self.writing() as connection:
            connection.executemany("UPDATE messages SET attempts = attempts + 1 WHERE message = ?", numbers)
        yield
        with self.writing() as connection:
            connection.executemany("UPDATE messages SET attempts = attempts - 1 WHERE message = ?", numbers)

    def settle(self, reports: Sequence[Coded]) -> None:
        """Add the cases of whole messages, and with them, decide which messages go on to the registry."""
        with self.writing() as connection:
            for report in reports:
                _add(connection, report)
            for message in sorted({each.message for each in reports}):
                state = "due" if _is_due(connection, message) else "held"
                connection.execute("UPDATE messages SET state = ? WHERE message = ?", (state, message))

    def next_due(self) -> Stored | None:
        """The oldest, but for one that is set aside and those that must follow it."""
        query = f"""{_WITH_CONTENT} WHERE state = 'due' AND coalesce(retry_at, 0) <= ? AND NOT EXISTS (
            SELECT 1 FROM sequels JOIN messages AS earlier ON earlier.message = original
            WHERE sequel = messages.message AND original < sequel AND +earlier.state = 'due'
        ) ORDER BY message LIMIT 1"""
        with self.reading() as connection:
            row = connection.execute(query, (time.time(),)).fetchone()
        return Stored(*row) if row else None

    def forwarded(self, message: int) -> None:
        with self.writing() as connection:
            connection.execute("UPDATE messages SET state = 'forwarded', retry_at = NULL WHERE message = ?", (message,))

    def set_aside(self, message: int, seconds: float) -> None:
        with self.writing() as connection:
            connection.execute("UPDATE messages SET retry_at = ? WHERE message = ?", (time.time() + seconds, message))

    def backlog(self, state: str) -> Backlog:
        with self.reading() as connection:
            query = "SELECT count(*), min(received_at) FROM messages WHERE state = ?"
            count, oldest = connection.execute(query, (state,)).fetchone()
        return Backlog(count, time.time() - oldest if count else 0)

    def last_received_at(self) -> float | None:
        with self.reading() as connection:
            row = connection.execute("SELECT received_at FROM messages ORDER BY message DESC LIMIT 1").fetchone()
        return row[0] if row else None


def _add(connection: sqlite3.Connection, report: Coded) -> None:
    (last,) = connection.execute("SELECT coalesce(max(number), 0) FROM cases").fetchone()
    number = put(connection, "report", report.record, report.said)
    owner = connection.execute("SELECT 1 FROM message_reports WHERE number = ? AND is_own", (number,)).fetchone()
    connection.execute(
        """INSERT INTO message_reports (message, number, is_own, sender, accession, record_number, status)
        SELECT ?, number, ?, ?, ?, record_number, status FROM cases WHERE number = ?""",
        (report.message, number > last or bool(owner), report.sender, report.accession, number),
    )


def _is_due(connection: sqlite3.Connection, message: int) -> bool:
    query = """SELECT 1 FROM message_reports JOIN cases USING (number)
        WHERE message = :message AND (case_finding != 'not_reportable' OR reasons != '')
        UNION ALL SELECT 1 FROM sequels JOIN messages ON message = original
        WHERE sequel = :message AND +state IN ('due', 'forwarded')"""
    return connection.execute(query, {"message": message}).fetchone() is not None
