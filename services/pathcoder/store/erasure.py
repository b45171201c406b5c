"""Erases the listener's messages that no registry collects."""

import sqlite3

from pathcoder.store.feed import Feed
from pathcoder.store.store import remove

# So few at a time that no acknowledgement waits long.
_BATCH = 100

# A case that was decided, or a correction of a case that stays, which would stand again without it.
_NEEDED = """SELECT 1 FROM message_reports JOIN decisions USING (number) WHERE message = :message
    UNION ALL SELECT 1 FROM message_reports AS report JOIN cases AS other USING (record_number)
    WHERE message = :message AND report.status != '' AND id = accession AND other.number != report.number
    AND NOT EXISTS (
        SELECT 1 FROM message_reports AS its JOIN messages USING (message)
        WHERE its.number = other.number AND its.is_own AND +messages.state = 'held'
        AND NOT EXISTS (SELECT 1 FROM decisions WHERE number = its.number)
    )"""


def erase_some(feed: Feed, received_before: float) -> tuple[int, bool]:
    """How many were erased, and whether more may be due."""
    with feed.writing() as connection:
        query = """SELECT message FROM messages INDEXED BY held_messages
            WHERE state = 'held' AND received_at < ? ORDER BY received_at LIMIT ?"""
        messages = [each for (each,) in connection.execute(query, (received_before, _BATCH))]
        return sum(_erase(connection, each) for each in messages), len(messages) == _BATCH


def scrub(feed: Feed) -> bool:
    """Rewrite the file if anything was erased since the last time, and say whether it was.

    `secure_delete` zeroes a deleted row, but not the copies that SQLite left as it moved the row between pages.
    """
    with feed.reading() as connection:
        if not connection.execute("SELECT 1 FROM messages WHERE state = 'erasing'").fetchone():
            return False
    with feed.turn:
        feed.database.rewrite()
    with feed.writing() as connection:
        connection.execute("UPDATE messages SET state = 'erased' WHERE state = 'erasing'")
    return True


def _erase(connection: sqlite3.Connection, message: int) -> bool:
    values = {"message": message}
    if connection.execute(_NEEDED, values).fetchone():
        connection.execute("UPDATE messages SET state = 'kept' WHERE message = :message", values)
        return False
    # A report that came in several messages goes with the last of them.
    query = """SELECT DISTINCT number FROM message_reports AS report WHERE message = :message AND is_own AND number
        AND NOT EXISTS (SELECT 1 FROM message_reports WHERE number = report.number AND message != :message)"""
    for (number,) in connection.execute(query, values).fetchall():
        remove(connection, number)
    for statement in (
        "DELETE FROM message_reports WHERE message = :message",
        "DELETE FROM message_contents WHERE message = :message",
        "UPDATE messages SET state = 'erasing' WHERE message = :message",
    ):
        connection.execute(statement, values)
    return True
