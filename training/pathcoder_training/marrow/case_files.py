"""Reads and writes files of synopses with their labels: CSV, TSV, JSON Lines, or text with `## labels` lines."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pathcoder.errors import InputError
from pathcoder.marrow.flow import MAX_CHARACTERS
from pathcoder_training.marrow.case import Case

# The label of a text that is not about marrow. An empty cell is a case that nobody has labelled yet.
NONE = "none"
WRITTEN_CASES = Path(__file__).parent / "cases"
DEVELOPMENT_CASES = Path(__file__).parent / "development"

_MAX_LABEL_CHARACTERS = 80
_FORMULA_START = ("=", "+", "-", "@", "'")
_Row = tuple[str, Mapping[str, Any]]


def read_cases(paths: Iterable[Path], skip_unlabelled: bool = False) -> list[Case]:
    """The labelled cases of files, or of folders of .txt files."""
    cases = []
    for place, row in _rows(paths):
        marks = _marks(place, row.get("labels"))
        marks += [f"?{name}" for name in _marks(place, row.get("uncertain_labels"))]
        if not marks and row.get("labels") != []:
            if skip_unlabelled:
                continue
            raise InputError(f"{place} has no `labels`; write `{NONE}` for a text that is not about marrow")
        cases.append(Case.marked(_text(place, row), (mark for mark in marks if mark != NONE), _id(place, row)))
    if not cases:
        raise InputError("there is no labelled case in the files")
    return cases


def read_pool(paths: Iterable[Path]) -> list[Case]:
    """The texts of files, whatever labels they have."""
    return [Case(_text(place, row), frozenset(), id=_id(place, row)) for place, row in _rows(paths)]


def read_other_texts(paths: Iterable[Path]) -> list[str]:
    """The texts of files of other reports, but for those that mention marrow."""
    texts = (str(row.get("text", "")) for _, row in _rows(paths))
    return [text for text in texts if text.strip() and "marrow" not in text.lower()]


def append_cases(path: Path, cases: Iterable[Case]) -> None:
    """Add lines to a JSON Lines file, leaving those that it has as they are."""
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"labelled cases are kept in a .jsonl file, which {path} is not")
    rows = (
        {"id": case.id, "text": case.text, "labels": sorted(case.labels), "uncertain_labels": sorted(case.uncertain)}
        for case in cases
    )
    unended = path.exists() and not path.read_bytes().endswith(b"\n")
    _write(path, "a", "\n" * unended + "".join(f"{json.dumps(row)}\n" for row in rows))


def write_sheet(path: Path, rows: Sequence[Mapping[str, str]]) -> None:
    """Write a new CSV file that a spreadsheet opens as UTF-8 text, never as formulas."""
    content = io.StringIO()
    writer = csv.DictWriter(content, list(rows[0]))
    writer.writeheader()
    writer.writerows({name: _guarded(cell) for name, cell in row.items()} for row in rows)
    _write(path, "x", f"\N{BYTE ORDER MARK}{content.getvalue()}")


def _write(path: Path, mode: str, content: str) -> None:
    try:
        with path.open(mode, encoding="utf-8", newline="") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from error


def _guarded(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_START) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(_FORMULA_START) else cell


def _rows(paths: Iterable[Path]) -> Iterator[_Row]:
    readers = {".csv": _sheet_rows, ".tsv": _sheet_rows, ".jsonl": _json_rows, ".txt": _marked_rows}
    for path in (file for each in paths for file in (sorted(each.glob("*.txt")) if each.is_dir() else [each])):
        name = path.name.lower()
        reader = readers.get(Path(name.removesuffix(".gz")).suffix)
        if reader is None:
            raise InputError(f"{path} is not a .csv, .tsv, .jsonl or .txt file")
        try:
            with (gzip.open if name.endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as file:
                content = file.read()
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8") from None
        except (OSError, EOFError) as error:
            raise InputError(f"{path} cannot be read: it is missing, locked or damaged") from error
        yield from reader(path.name, content)


def _json_rows(name: str, content: str) -> Iterator[_Row]:
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            try:
                yield f"{name}:{number}", {key.lower(): value for key, value in json.loads(line).items()}
            except (ValueError, AttributeError):
                raise InputError(f"{name}:{number} is not a JSON object") from None


def _sheet_rows(name: str, content: str) -> Iterator[_Row]:
    """The header is the first row with a `text` column, and it shows the separator."""
    header = re.search(r'^(?:.*?([,;\t|]))? *"?text"? *(?:([,;\t|])|$)', content[:10_000], re.IGNORECASE | re.MULTILINE)
    if header is None:
        raise InputError(f"{name} has no header row with a `text` column")
    lines_before = content.count("\n", 0, header.start())
    separator = header[1] or header[2] or ","
    reader = csv.reader(io.StringIO(content[header.start() :]), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        columns = [column.strip().lower() for column in next(reader)]
        for cells in reader:
            place = f"{name}:{lines_before + reader.line_num}"
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise InputError(f"{place} has more cells than the header; put quotes around a cell with `{separator}`")
            if any(cell.strip() for cell in cells) and [cell.strip().lower() for cell in cells] != columns:
                yield place, dict(zip(columns, map(_unguarded, cells), strict=False))
    except csv.Error as error:
        raise InputError(f"{name}:{lines_before + reader.line_num} is not valid CSV: {error}") from None


def _marked_rows(name: str, content: str) -> Iterator[_Row]:
    _, *pieces = re.split(r"^## (.*)$", content, flags=re.MULTILINE)
    if not pieces:
        raise InputError(f"{name} has no line such as `## normal; iron deficiency` before its texts")
    for number, (labels, text) in enumerate(zip(pieces[::2], pieces[1::2], strict=True), 1):
        yield f"{name}:{number}", {"labels": labels, "text": text.strip()}


def _id(place: str, row: Mapping[str, Any]) -> str:
    return place if row.get("id") in (None, "") else str(row["id"]).strip()


def _text(place: str, row: Mapping[str, Any]) -> str:
    text = row.get("text")
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{place} has no `text`")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{place} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    return text


def _marks(place: str, value: object) -> list[str]:
    names = re.split(r"[;,|\n]", value) if isinstance(value, str) else value or []
    if not isinstance(names, list) or not all(
        isinstance(each, str) and len(each) <= _MAX_LABEL_CHARACTERS for each in names
    ):
        raise InputError(f"{place}: labels must be short names, in a list or joined by `;`")
    return [name.strip().lower() for name in names if name.strip("? \t")]
