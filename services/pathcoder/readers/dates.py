"""Spells a table's dates year first. Whether 3/4/1951 is in March is settled by the other dates of its column."""

import datetime
import logging
import pickle
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO

from pathcoder.readers.record import Record
from pathcoder.readers.source import DATE_ORDERS, MEGABYTE, Source

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/. ] ?(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ] ?(\d{1,4})"
    r"(?:,? {1,2}(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?)?",
    re.ASCII,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_BIRTH = "birth_date"

_log = logging.getLogger(__name__)


def with_iso_dates(records: Iterable[Record], source: Source) -> Iterator[Record]:
    """The records of one table. From the first date that is unclear, they wait until its column is settled."""
    columns = _Columns(source.options.date_order)
    # Past this size it moves to a private file that is unlinked at once.
    with SpooledTemporaryFile(0 if source.links.in_memory else MEGABYTE) as waiting:
        try:
            for record in records:
                columns.learn(record)
                if columns.unsettled:
                    pickle.dump(record, waiting)
                else:
                    yield from map(columns.spelled, _released(waiting))
                    yield columns.spelled(record)
        except Exception:
            yield from map(columns.spelled, _released(waiting))
            raise
        yield from map(columns.spelled, _released(waiting))


def _released(waiting: IO[bytes]) -> Iterator[Record]:
    if end := waiting.tell():
        waiting.seek(0)
        while waiting.tell() < end:
            yield pickle.load(waiting)
        waiting.seek(0)


class _Columns:
    def __init__(self, order: str | None) -> None:
        self._given = order
        # By a date's name, the orders that its column has shown.
        self._shown: dict[str, set[str]] = {}
        self._told: set[str] = set()
        self.unsettled: set[str] = set()

    def learn(self, record: Record) -> None:
        for name in () if self._given else record.date_columns:
            readings = _readings(record, name)
            if len(readings) == 1:
                self._shown.setdefault(name, set()).update(readings)
                self.unsettled.discard(name)
            elif len(set(readings.values())) > 1 and name not in self._shown:
                self.unsettled.add(name)

    def spelled(self, record: Record) -> Record:
        for name, column in record.date_columns.items():
            readings = _readings(record, name)
            orders = {self._given} if self._given else self._shown.get(name, set())
            dates = set(readings.values())
            if len(dates) > 1 and len(orders) == 1:
                dates = {date for order, date in readings.items() if order in orders}
            if len(dates) == 1 and name == _BIRTH:
                record = replace(record, patient=replace(record.patient, birth_date=dates.pop()))
            elif len(dates) == 1:
                record = replace(record, **{name: dates.pop()})  # type: ignore[arg-type]
            elif dates and name not in self._told:
                self._told.add(name)
                _log.warning(
                    '%s: column "%s" does not show whether the day or the month comes first, so such dates in it are '
                    "not used; add --date-order mdy or --date-order dmy",
                    record.place,
                    column,
                )
        return record


def _readings(record: Record, name: str) -> dict[str, str]:
    """What a date would be under each order in which it is valid."""
    text: str = record.patient.birth_date if name == _BIRTH else getattr(record, name)
    if _ISO.match(text) or not (match := _DATE.fullmatch(text.lower())):
        return {}
    first, second, last, hour, minute, seconds, half = match.groups()
    if len(first) == 4 and first.isdigit():
        parts = dict.fromkeys(DATE_ORDERS, (first, second, last))
    elif first.isalpha() or second.isalpha():
        parts = dict.fromkeys(DATE_ORDERS, (last, first, second) if first.isalpha() else (last, second, first))
    else:
        parts = {"mdy": (last, first, second), "dmy": (last, second, first)}
    readings = {}
    for order, (year, month, day) in parts.items():
        with suppress(ValueError):
            month_number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
            spelled = datetime.date(_year(year, record, name), month_number, int(day)).isoformat()
            if hour:
                hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
                spelled += f"T{datetime.time(hours, int(minute), int(seconds or 0))}"
            readings[order] = spelled
    return readings


def _year(digits: str, record: Record, name: str) -> int:
    """Two digits mean the latest such year that has come, and nobody is born after their specimen was taken."""
    if len(digits) == 4:
        return int(digits)
    if len(digits) != 2:
        raise ValueError
    latest = datetime.date.today().year
    if name == _BIRTH:
        collected = next(iter(_readings(record, "collection_date").values()), record.collection_date)[:4]
        latest = int(collected) if collected.isdecimal() and int(collected) > 1900 else latest
    return latest - (latest - int(digits)) % 100
