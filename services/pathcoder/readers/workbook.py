"""Excel workbooks: every visible sheet that has a header with a text column."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from pathcoder.readers.columns import HEADER_SEARCH_ROWS, best_header
from pathcoder.readers.record import TRUNCATED, Record, UnreadableError
from pathcoder.readers.source import MEGABYTE, Source

# A workbook's strings are all held in memory.
_MAX_FILE_BYTES = 128 * MEGABYTE
_MAX_EXPANDED_BYTES = 512 * MEGABYTE
_MAX_EXPANSION = 200
_HARMLESS_BYTES = 8 * MEGABYTE
# Excel's own limits.
_MAX_ROWS = 1 << 20
_MAX_CELL_CHARS = 32_767
_PADDED = re.compile("0{2,40}")

# They quote cells.
warnings.filterwarnings("ignore", module="openpyxl")


def read_workbook(source: Source) -> Iterator[Record]:
    content = source.whole(_MAX_FILE_BYTES)
    try:
        _check_archive(content)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        yield from _records(book, source)
    except UnreadableError:
        raise
    except Exception:
        # openpyxl raises many kinds of error for a damaged file. Through defusedxml, it refuses entities.
        raise UnreadableError(
            "is a damaged or truncated workbook, or one with XML entities, which are refused"
        ) from None


def _check_archive(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
    if not any(each.filename.startswith("xl/") for each in members):
        raise UnreadableError("is a zip or Word file; unpack it, or save it as .xlsx, CSV, PDF or text")
    # zipfile gives no more than a member's stated size.
    size = sum(each.file_size for each in members)
    if size > min(_MAX_EXPANDED_BYTES, max(_HARMLESS_BYTES, _MAX_EXPANSION * len(content))):
        raise UnreadableError(f"expands to {size // MEGABYTE:,} MB, like a compression bomb; save it as CSV")


def _records(book: Any, source: Source) -> Iterator[Record]:
    refusal, has_reports = UnreadableError("has no visible sheet"), False
    for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
        # Some writers state a wrong size, which would hide rows.
        sheet.reset_dimensions()
        rows = ([_shown(cell) for cell in row] for row in islice(sheet.iter_rows(), _MAX_ROWS))
        opening = list(islice(rows, HEADER_SEARCH_ROWS))
        try:
            header, columns = best_header(opening, source.options)
        except UnreadableError as error:
            refusal = error
            continue
        has_reports = True
        for number, cells in enumerate(chain(opening[header + 1 :], rows), header + 2):
            if not columns.is_filler(cells):
                is_full = any(len(cell) == _MAX_CELL_CHARS for cell in cells)
                yield columns.record(cells, f"{source.name}:{sheet.title}:{number}", (TRUNCATED,) * is_full)
    if not has_reports:
        raise refusal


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
