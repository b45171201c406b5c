"""Brings each patient's reports together, on disk, so that memory does not grow with the input."""

import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import NamedTuple

from pathcoder.errors import PathcoderError
from pathcoder.patients.versions import Version
from pathcoder.readers import Patient

# More under one record number means that it is a test patient's, or a stand-in for unknown ones.
MAX_REPORTS = 1000
TOO_MANY_REPORTS, OTHER_PATIENT = "too_many_reports", "amended_for_another_patient"

_NO_NUMBER = re.compile(r"[0\W_]*|9{5,}|unk(nown)?|n/?a|none|null|nan", re.IGNORECASE)
_SORTED = """
    SELECT patient, accession, content, EXISTS (
        SELECT 1 FROM versions AS other
        WHERE other.amended AND other.accession = own.accession AND other.patient != own.patient
    )
    FROM versions AS own ORDER BY patient, accession, fingerprint
"""

_Row = tuple[bytes, bytes, bytes, int]


class Accession(NamedTuple):
    """Every version of one report."""

    versions: list[Version]
    review_reasons: tuple[str, ...]


def has_record_number(patient: Patient) -> bool:
    return not _NO_NUMBER.fullmatch(patient.record_number.strip())


def by_patient(versions: Iterable[Version]) -> Iterator[list[Accession]]:
    """The order depends on the content alone."""
    try:
        # With no name, SQLite makes a file that only this user can read, and unlinks it at once.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("CREATE TABLE versions (patient, accession, fingerprint, amended, content)")
            database.executemany("INSERT INTO versions VALUES (?, ?, ?, ?, ?)", map(_row, versions))
            database.execute("CREATE INDEX in_order ON versions (patient, accession, fingerprint)")
            database.execute("CREATE INDEX amendments ON versions (accession, patient) WHERE amended")
            for _, rows in groupby(database.execute(_SORTED), itemgetter(0)):
                yield from _files(rows)
    except sqlite3.OperationalError as error:
        raise PathcoderError(f"the reports cannot be sorted: {error}. TMPDIR names the folder that is used") from error


def _row(version: Version) -> tuple[bytes, bytes, bytes, bool, bytes]:
    report, patient = version.report, version.report.patient
    # One patient's text that comes twice with no number of its own is one report.
    accession = _key(patient.facility, report.id) if report.has_number else _key("", "", report.digest)
    if has_record_number(patient):
        owner = _key(patient.facility, patient.record_number)
    else:
        # Two files may each number their rows from 1.
        owner = _key(patient.facility, "", report.id, patient.last_name, patient.birth_date, patient.reference)
    return owner, accession, version.fingerprint, bool(report.status and report.has_number), pickle.dumps(version)


def _key(*parts: str) -> bytes:
    return "\0".join(each.replace("\0", "").strip().casefold() for each in parts).encode(errors="surrogatepass")


def _files(rows: Iterator[_Row]) -> Iterator[list[Accession]]:
    first = list(islice(rows, MAX_REPORTS + 1))
    if len(first) <= MAX_REPORTS:
        yield [_accession(list(each)) for _, each in groupby(first, itemgetter(1))]
        return
    for _, same in groupby(chain(first, rows), itemgetter(1)):
        while some := list(islice(same, MAX_REPORTS)):
            yield [_accession(some, TOO_MANY_REPORTS)]


def _accession(rows: list[_Row], *reasons: str) -> Accession:
    return Accession([pickle.loads(row[2]) for row in rows], (*reasons, *[OTHER_PATIENT] * rows[0][3]))
