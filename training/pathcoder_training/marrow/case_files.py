"""Reads and writes files of synopses with their labels: tables, JSON, or text with `## labels` lines."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pathcoder.errors import InputError
from pathcoder.marrow.flow import MAX_CHARACTERS
from pathcoder.readers import Record, read
from pathcoder.readers.columns import EMPTY_TEXT, key
from pathcoder_training.marrow.case import Case

# The label of a text that is not about marrow. An empty cell is a case that nobody has labelled yet.
NONE = "none"
WRITTEN_CASES = Path(__file__).parent / "cases"
DEVELOPMENT_CASES = Path(__file__).parent / "development"

_MAX_LABEL_CHARACTERS = 80
_FORMULA_START = ("=", "+", "-", "@", "'")
# The readers' messages suggest options that the marrow training commands do not have.
_OPTION_HINT = re.compile(r" \(name another with --text-column\)|; name its encoding.*")


def read_cases(paths: Iterable[Path], skip_unlabelled: bool = False) -> list[Case]:
    """The labelled cases of files, or of folders of .txt files."""
    cases = []
    for record in map(_sound, _records(paths)):
        marks = [*_marks(record, "labels"), *(f"?{name}" for name in _marks(record, "uncertain_labels"))]
        if marks or record.fields.get("labels") == "[]":
            cases.append(Case.marked(_text(record), (mark for mark in marks if mark != NONE), record.id))
        elif not skip_unlabelled:
            raise InputError(f"{record.place} has no `labels`; write `{NONE}` for a text that is not about marrow")
    if not cases:
        raise InputError("there is no labelled case in the files")
    return cases


def read_pool(paths: Iterable[Path]) -> list[Case]:
    """The texts of files, whatever labels they have."""
    return [Case(_text(record), frozenset(), id=record.id) for record in map(_sound, _records(paths))]


def read_other_texts(paths: Iterable[Path]) -> list[str]:
    """The texts of files of other reports, but for those that mention marrow."""
    records = (_sound(each) for each in _records(paths) if not each.error.endswith(EMPTY_TEXT))
    return [each.text for each in records if "marrow" not in each.text.lower()]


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


def _records(paths: Iterable[Path]) -> Iterator[Record]:
    for path in (file for each in paths for file in (sorted(each.glob("*.txt")) if each.is_dir() else [each])):
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if suffix == ".txt":
            yield from _marked_records(path)
        elif suffix in (".csv", ".tsv", ".xlsx"):
            yield from (replace(each, id=_unguarded(each.id), text=_unguarded(each.text)) for each in read(path))
        else:
            yield from read(path)


def _marked_records(path: Path) -> Iterator[Record]:
    (whole,) = read(path, input_format="text")
    _, *pieces = re.split(r"^## (.*)$", _sound(whole).text.replace("\r\n", "\n"), flags=re.MULTILINE)
    if not pieces:
        raise InputError(f"{path} has no line such as `## normal; iron deficiency` before its texts")
    for number, (labels, text) in enumerate(zip(pieces[::2], pieces[1::2], strict=True), 1):
        place = f"{path.name}:{number}"
        yield Record(place, text.strip(), place=place, fields={"labels": labels})


def _sound(record: Record) -> Record:
    if record.error:
        raise InputError(_OPTION_HINT.sub("", record.error))
    return record


def _text(record: Record) -> str:
    if not record.text:
        raise InputError(f"{record.place} {EMPTY_TEXT}")
    if len(record.text) > MAX_CHARACTERS:
        raise InputError(f"{record.place} has {len(record.text):,} characters; the limit is {MAX_CHARACTERS:,}")
    return record.text


def _marks(record: Record, column: str) -> list[str]:
    cell = record.fields.get(key(column), "").strip()
    try:
        names = json.loads(cell) if cell.startswith("[") else re.split(r"[;,|\r\n]", cell)
    except (ValueError, RecursionError):
        names = None
    if names is None or not all(isinstance(each, str) and len(each) <= _MAX_LABEL_CHARACTERS for each in names):
        raise InputError(f"{record.place}: labels must be short names, in a JSON list or joined by `;`")
    return [name.strip().lower() for name in names if name.strip("? \t")]
