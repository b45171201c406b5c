"""CSV and TSV, as spreadsheets and databases export them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from pathcoder.readers.columns import HEADER_SEARCH_ROWS, SEPARATORS, Columns, best_header, lost_above
from pathcoder.readers.dates import with_iso_dates
from pathcoder.readers.record import TRUNCATED, Record, UnreadableError
from pathcoder.readers.source import MAX_DOCUMENT_BYTES, MEGABYTE, Source

_MAX_HEADER_CHARS = 100_000
_MAX_ROW_CHARS = 4 * MEGABYTE
# Tells the start of a row from a line of a broken row's text.
_ID_SHAPE = re.compile(r"\S{1,64}(?: \S{1,32})?")

csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES + 1))


def read_delimited(source: Source) -> Iterator[Record]:
    return with_iso_dates(_records(source), source)


def _records(source: Source) -> Iterator[Record]:
    numbered = enumerate(source.lines(), 1)
    opening = list(islice(numbered, HEADER_SEARCH_ROWS))
    if not opening:
        return
    if "\0" in opening[0][1]:
        source.options.check_decoded(opening[0][1])
    trials = [(line, separator) for _, line in opening for separator in SEPARATORS]
    trial, columns = best_header((_header_cells(*each) for each in trials), source.options)
    header = trial // len(SEPARATORS)
    yield from lost_above((_header_cells(line, trials[trial][1]) for _, line in opening[:header]), source.name)
    lines = _Lines(opening[header + 1 :], numbered)
    rows = csv.reader(lines, delimiter=trials[trial][1], skipinitialspace=True, strict=True)
    # The first and last lines of a broken row, and its fault. It runs on until a sound row starts.
    broken: tuple[int, int, str] | None = None
    last_id = "0"
    while lines.start_row():
        number, record = lines.number, None
        try:
            cells = next(rows)
            if columns.is_filler(cells):
                continue
            _check_width(cells, columns, last_id if broken else None)
            last_id = columns.id_in(cells)
            record = _record(source, columns, cells, f"{source.name}:{number}")
        except (csv.Error, UnreadableError) as error:
            fault = str(error) if isinstance(error, UnreadableError) else "has a stray or unclosed quote"
            lines.retry_after_first()
            broken = (broken[0], lines.number, broken[2]) if broken else (number, lines.number, fault)
        if record:
            if broken:
                yield _broken_record(source, *broken)
                broken = None
                # With no id to go by, this may be a line of the broken row.
                record = record if record.given_id else replace(record, doubts=(TRUNCATED,))
            yield record
    if broken:
        yield _broken_record(source, *broken)


def _header_cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:_MAX_HEADER_CHARS]], delimiter=separator, skipinitialspace=True), [])


def _check_width(cells: list[str], columns: Columns, id_before_damage: str | None) -> None:
    width = len(columns.names)
    if any(cell.strip() for cell in cells[width:]):
        raise UnreadableError("has more cells than the header; put quotes around a cell that holds the separator")
    is_odd = id_before_damage is not None and (
        len(cells) < width or not _is_like(columns.id_in(cells), id_before_damage)
    )
    if len(cells) <= max(columns.main_text) or is_odd:
        raise UnreadableError("has fewer cells than the header; it is truncated, or has a line end outside quotes")


def _is_like(id: str, other: str) -> bool:
    return not id or (bool(_ID_SHAPE.fullmatch(id)) and any(map(str.isdigit, id)) == any(map(str.isdigit, other)))


def _record(source: Source, columns: Columns, cells: list[str], place: str) -> Record:
    try:
        source.options.check_decoded("".join(cells))
    except UnreadableError as error:
        return Record.unreadable(place, error, columns.id_in(cells))
    return columns.record(cells, place)


def _broken_record(source: Source, first: int, last: int, fault: str) -> Record:
    extent = f"; lines {first} to {last} were not read" if last > first else ""
    return Record.unreadable(f"{source.name}:{first}", fault + extent)


class _Lines:
    """Lines that can be read again, since an unclosed quote swallows the rows after it."""

    def __init__(self, first: list[tuple[int, str]], rest: Iterator[tuple[int, str]]) -> None:
        self._waiting, self._rest = deque(first), rest
        self._row: list[tuple[int, str]] = []
        self._row_length = 0
        # Characters that may be read again. It grows with the input, which keeps the time linear.
        self._allowance = _MAX_ROW_CHARS
        self.number = 0

    def start_row(self) -> bool:
        self._row, self._row_length = [], 0
        if self._fill():
            self.number = self._waiting[0][0]
        return bool(self._waiting)

    def retry_after_first(self) -> None:
        if self._row_length <= self._allowance:
            self._allowance -= self._row_length
            self._waiting.extendleft(reversed(self._row[1:]))
        else:
            self.number = self._row[-1][0]

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if not self._fill():
            raise StopIteration
        self._row.append(self._waiting.popleft())
        line = self._row[-1][1]
        self._row_length += len(line)
        if self._row_length > _MAX_ROW_CHARS:
            raise UnreadableError(f"is a row of over {_MAX_ROW_CHARS // MEGABYTE} MB, or has an unclosed quote")
        return line

    def _fill(self) -> bool:
        if not self._waiting and (following := next(self._rest, None)):
            self._waiting.append(following)
            self._allowance += 2 * len(following[1])
        return bool(self._waiting)
