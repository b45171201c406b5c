"""Writes a document's table as lines, so that each value stays with its heading."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.record import UnreadableError
from pathcoder.readers.ticks import is_box

TOO_MUCH_TEXT = "has more text than the limit of 1 MB for one report"
MAX_HEADING_CHARS = 100
_MOST_COMPARED = 30


def _made_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:\W*+(?:{'|'.join(words.split())})\b){{1,8}}\W*|[%#]", re.IGNORECASE)


# Headings over the names of things, and headings that add nothing to those names.
_SUBJECTS = """tests? (?:bio)?markers? antibod(?:y|ies) (?:immuno)?stains? antigens? assays? analytes? receptors? items?
    elements? parameters? features? questions? proteins? genes? name data ihc"""
_RESULTS = "results? values? interpretation status findings? responses? answers? expression"
_OTHERS = """specimens? parts? blocks? sites? location side laterality procedure diagnosis final histolog(?:y|ic|ical)
    type grade group size tumou?r margins? distance stage p?[tnm] lymph nodes? station level examined involved total
    number of cores? length gleason score pattern primary secondary percent(?:age)? cells nuclei staining intensity
    clone method controls? comments? reference range allred e?r p?r pgr o?estrogen progesterone her-?2 neu f?ish
    ki-?67 mib-?1 p16 p53 mlh-?1 pms-?2 msh-?[26] idh-?1? lvi pni invasion lymphovascular perineural depth breslow
    thickness ulceration mm cm"""
_SUBJECT, _RESULT = _made_of(_SUBJECTS), _made_of(_RESULTS)
_HEADING = _made_of(f"{_SUBJECTS} {_RESULTS} {_OTHERS}")
_NUMBER = re.compile(r"[<>≤≥~]? ?\d")
_VALUE = re.compile(
    r"[<>≤≥~]? ?\d|[+-]+$|(?:pos(?:itive)?|neg(?:ative)?|equivocal|present|absent|not?|yes|intact|retained|lost"
    r"|pending|left|right|y?p?[tnmg][0-4x][a-d]?)\b",
    re.IGNORECASE,
)
# A bullet, or a part's letter or number.
_MARK = re.compile(r"\W|\(?\w{1,2}[.)]")


class Row(NamedTuple):
    cells: Sequence[str]
    # Whether the document marks it as a row of headings.
    is_heading: bool = False


def table_text(rows: Sequence[Row]) -> str:
    lines, length = [], 0
    for line in _lines([row for row in rows if any(row.cells)]):
        lines.append(line)
        length += len(line)
        if length > MAX_TEXT_BYTES:
            raise UnreadableError(TOO_MUCH_TEXT)
    return "\n".join(lines)


def is_heading(cell: str) -> bool:
    return len(cell) <= MAX_HEADING_CHARS and bool(_HEADING.fullmatch(cell))


def _lines(rows: list[Row]) -> Iterator[str]:
    headings: Sequence[str] = ()
    # Headings that no row has followed yet.
    unused: Sequence[str] = ()
    is_first = True
    for row, following in pairwise([*rows, Row(())]):
        cells = row.cells
        is_title = len(set(filter(None, cells))) == 1 and (len(cells) != len(headings) or row.is_heading)
        if not is_title and _heads(row, following, is_first=is_first or len(cells) != len(headings)):
            if any(len(each) > MAX_HEADING_CHARS for each in unused):
                yield from unused
            elif unused:
                cells = [" ".join(dict.fromkeys(pair)) for pair in zip(unused, cells, strict=True)]
            headings = unused = [" ".join(each.split()).rstrip(":") for each in cells]
        else:
            if is_title:
                lines = [next(filter(None, cells))]
            elif len(cells) == len(headings):
                lines = list(_under(headings, cells))
            else:
                lines = list(_beside([each for each in cells if each]))
            # A heading that got no value may be a statement that only looked like one.
            starts = "\n".join(line[: 4 * MAX_HEADING_CHARS] for line in lines[:_MOST_COMPARED])
            yield from (
                each for each in unused if each not in starts and not (is_heading(each) or _VALUE.fullmatch(each))
            )
            yield from lines
            unused = ()
        is_first = is_first and is_title


def _heads(row: Row, following: Row, *, is_first: bool) -> bool:
    """Whether a row holds the headings of the next. Few documents say so, and a wrong guess would mix up values."""
    cells, below = row.cells, following.cells
    if len(cells) != len(below) or any(len(each) > MAX_HEADING_CHARS or is_box(each) for each in cells):
        return False
    if row.is_heading:
        return True
    filled = [each for each in cells if each]
    if all(_SUBJECT.fullmatch(each) or _RESULT.fullmatch(each) for each in cells[:2]):
        return True
    if any(_NUMBER.match(each) or ": " in each for each in filled) or not any(below[1:]):
        return False
    known = sum(map(is_heading, filled))
    if known == len(filled) and _VALUE.match(below[0]):
        return True
    if not is_first or (cells[0].endswith(":") and not all(each.endswith(":") for each in filled)):
        return False
    if _VALUE.match(below[0]):
        return not any(map(_VALUE.match, filled)) or (len(cells) > 2 and 3 * known >= 2 * len(filled))
    names_rows = not cells[0] or bool(_SUBJECT.fullmatch(cells[0]))
    return 3 * known >= 2 * len(filled) and (names_rows or not (is_heading(below[0]) or below[0].endswith(":")))


def _under(headings: Sequence[str], cells: Sequence[str]) -> Iterator[str]:
    """Once a column has named what the row is about, each heading after it is about that."""
    name, last = "", max(number for number, cell in enumerate(cells) if cell)
    for number, (heading, cell) in enumerate(zip(headings, cells, strict=True)):
        if not cell:
            continue
        is_before_result = number == 0 and len(cells) == 2 and _RESULT.fullmatch(headings[1])
        names = not name and (is_before_result or _SUBJECT.fullmatch(heading) or not (heading or number))
        if names and len(cell) <= MAX_HEADING_CHARS and number < last:
            name = " ".join(cell.split()).rstrip(":")
            continue
        words = [each for each in (name, heading) if each]
        label = " ".join([each for each in words if not _RESULT.fullmatch(each)] or words[:1])
        yield f"{label}: {cell}" if label else cell


def _beside(cells: list[str]) -> Iterator[str]:
    """A row with no headings above it: a label and its values, or several such."""
    names, values = cells[0].split("\n"), cells[-1].split("\n")
    if len(cells) == 2 and len(names) == len(values) > 1 and all(is_heading(each) or each[-1] == ":" for each in names):
        yield from (f"{name.rstrip(':')}: {value}" for name, value in zip(names, values, strict=True))
        return
    are_pairs = len(cells) % 2 == 0 and all(map(is_heading, cells[::2]))
    pieces = [cells[0]]
    for number, (previous, cell) in enumerate(pairwise(cells), 1):
        opens_line = len(pieces) == 1 or pieces[-2] == "\n"
        if previous.endswith(":") or is_box(previous) or is_box(cell) or _MARK.fullmatch(previous):
            joint = " "
        elif "\n" in previous or ":" in cell.partition("\n")[0] or (are_pairs and number % 2 == 0):
            joint = "\n"
        else:
            joint = ": " if opens_line and ":" not in previous and previous[-1] not in ".,;" else " "
        pieces += [joint, cell]
    yield "".join(pieces)
