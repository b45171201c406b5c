"""Excel workbooks: every visible sheet that has a header with a text column. Any other that may hold reports fails."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from pathcoder.readers.archives import has_folder, opened_archive
from pathcoder.readers.columns import HEADER_SEARCH_ROWS, Columns, best_header, lost_above
from pathcoder.readers.dates import with_iso_dates
from pathcoder.readers.documents import document_record
from pathcoder.readers.leftovers import diagnostic_words, might_be_report
from pathcoder.readers.record import TRUNCATED, UNREAD, Record, UnreadableError
from pathcoder.readers.source import MEGABYTE, Source

# A workbook's strings are all held in memory.
_MAX_FILE_BYTES = 128 * MEGABYTE
# Excel's own limits.
_MAX_ROWS = 1 << 20
_MAX_CELL_CHARS = 32_767
_NOTES = re.compile(r"xl/(?:comments|drawings/drawing|threadedComments/)[\w/]*\.xml")
_TAG = re.compile(r"<[^<>]*>")
_PADDED = re.compile("0{2,40}")

# They quote cells.
warnings.filterwarnings("ignore", module="openpyxl")


def read_workbook(source: Source) -> Iterator[Record]:
    content = source.whole(_MAX_FILE_BYTES)
    archive = opened_archive(content)
    if not has_folder(archive, "xl"):
        yield document_record(content, source)
        return
    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        yield from _records(book, source)
        if _has_notes(archive):
            yield Record.unreadable(source.name, "has notes or text boxes that may be report text, and were not read")
    except UnreadableError:
        raise
    except Exception:
        # openpyxl raises many kinds of error for a damaged file. Through defusedxml, it refuses entities.
        raise UnreadableError(
            "is a damaged or truncated workbook, or one with XML entities, which are refused"
        ) from None


def _has_notes(archive: zipfile.ZipFile) -> bool:
    parts = (archive.read(name).decode(errors="replace") for name in archive.namelist() if _NOTES.fullmatch(name))
    return any(diagnostic_words(_TAG.sub(" ", each)) for each in parts)


def _records(book: Any, source: Source) -> Iterator[Record]:
    refusal, has_reports = UnreadableError("has no visible sheet"), False
    lost = []
    for sheet in book.worksheets:
        # Some writers state a wrong size, which would hide rows.
        sheet.reset_dimensions()
        rows, place = islice(sheet.iter_rows(), _MAX_ROWS), f"{source.name}:{sheet.title}"
        opening = list(islice(rows, HEADER_SEARCH_ROWS))
        shown = [[_shown(cell) for cell in row] for row in opening]
        try:
            if sheet.sheet_state != "visible":
                raise UnreadableError("is hidden")
            header, columns = best_header(shown, source.options)
        except UnreadableError as error:
            refusal = error if sheet.sheet_state == "visible" else refusal
            if any(map(_may_be_report, chain(opening, rows))):
                lost.append(Record.unreadable(place, f"{error}, so it was not read, though it may hold reports"))
            continue
        has_reports = True
        yield from lost_above(shown[:header], place)
        numbered = enumerate(chain(opening[header + 1 :], rows), header + 2)
        yield from with_iso_dates(_rows(numbered, columns, place), source)
    if not has_reports:
        raise refusal
    yield from lost


def _may_be_report(row: Sequence[Any]) -> bool:
    """A sentence alone in its row is a note on the workbook, unless it speaks of a tumour."""
    cells = [each for each in map(_shown, row) if each.strip()]
    return any(map(might_be_report if len(cells) > 1 else diagnostic_words, cells))


def _rows(numbered: Iterable[tuple[int, Sequence[Any]]], columns: Columns, place: str) -> Iterator[Record]:
    for number, row in numbered:
        cells = [_shown(cell) for cell in row]
        if not columns.is_filler(cells):
            is_full = any(len(cell) == _MAX_CELL_CHARS for cell in cells)
            is_struck = any(row[each].font.strike for each in columns.text if each < len(cells) and cells[each])
            record = columns.record(cells, f"{place}:{number}", (TRUNCATED,) * is_full)
            yield replace(record, doubts=tuple(sorted({*record.doubts, UNREAD}))) if is_struck else record


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return "" if cell.data_type == "e" else unescape(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and float(value).is_integer():
        # A format such as 00000 shows an id's leading zeros.
        return str(int(value)).zfill(len(cell.number_format) if _PADDED.fullmatch(cell.number_format) else 0)
    return "" if value is None else str(value)
