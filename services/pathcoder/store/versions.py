"""Which stored version of a report has been replaced, and by which correction or cancellation."""

import sqlite3
from collections.abc import Iterator

from pathcoder.dates import iso_instant
from pathcoder.readers import Record
from pathcoder.store.rows import read_record

_SAME_REPORT = """
    SELECT other.number, other.id, source, '' AS text
    FROM cases AS own CROSS JOIN cases AS other INDEXED BY versions_of_report USING (id, record_number, kind)
    JOIN contents ON contents.number = other.number
    WHERE own.number = ? AND other.status >= ? AND other.number != own.number
    -- Schema 1 kept no facility.
    AND (other.facility = own.facility OR '' IN (other.facility, own.facility))
"""


def other_versions(connection: sqlite3.Connection, number: int, record: Record) -> list[int]:
    return [each for each, _ in _others(connection, number, record, "")]


def replacement(connection: sqlite3.Connection, number: int, record: Record) -> int | None:
    """The last version that corrects or cancels this one, whatever the order that they came in."""
    own = iso_instant(record.issued)
    later = []
    for other, version in _others(connection, number, record, "a"):
        issued = iso_instant(version.issued)
        is_timed = not (own.startswith(issued) or issued.startswith(own))
        if issued > own if is_timed else not record.status or other > number:
            later.append((issued, other))
    return max(later)[1] if later else None


def _others(connection: sqlite3.Connection, number: int, record: Record, least: str) -> Iterator[tuple[int, Record]]:
    """`least` bounds their status, so that the index finds the amended ones alone."""
    for row in connection.execute(_SAME_REPORT, (number, least)).fetchall() if record.given_id else ():
        other = read_record(row)
        if record.patient.record_number or _person(other) == _person(record):
            yield row["number"], other


def _person(record: Record) -> tuple[str, ...]:
    """Two files may each number their rows from 1."""
    return record.patient.last_name, record.patient.birth_date, record.patient.reference
