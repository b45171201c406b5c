"""Puts the words of a printed page in reading order by their places, and finds its tables."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mean, median
from typing import NamedTuple

from pathcoder.readers.grid import Row, is_heading, table_text

# As shares of the height of a line's letters.
_LEAST_CELL_GAP, _PLAIN_CELL_GAP = 0.45, 0.9
_TABLE_ROW_GAP = 3
_PLAIN_GUTTER = 3
_MAX_COLUMNS = 30
_LEAST_PROSE_WORDS = 3.5


class Word(NamedTuple):
    """A word, or several that stand together. `middle` counts down from the top of the page."""

    text: str
    left: float
    right: float
    middle: float
    height: float
    # Its place in the order in which the page was drawn, where that is known.
    order: int = 0


Line = list[Word]
Span = tuple[float, float]


def page_text(words: Sequence[Word]) -> str:
    lines = [sorted(line, key=lambda each: each.left) for line in _lines(words)]
    # Cells stand well further apart than the page's words usually do.
    gaps = [_gap(*pair) for line in lines for pair in pairwise(line)]
    cell_gap = min(_PLAIN_CELL_GAP, max(_LEAST_CELL_GAP, 1.8 * median(gaps or [0])))
    return "\n".join(text for band in _bands([_cells(line, cell_gap) for line in lines]) for text in _band_text(band))


def _gap(first: Word, second: Word) -> float:
    return (second.left - first.right) / max(first.height, second.height)


def _lines(words: Sequence[Word]) -> list[Line]:
    lines: list[Line] = []
    for word in sorted(words, key=lambda each: each.middle):
        first = lines[-1][0] if lines else None
        if first and word.middle - first.middle <= 0.55 * min(word.height, first.height):
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines


def _cells(line: Line, cell_gap: float) -> Line:
    groups: list[Line] = []
    for word in line:
        if groups and _gap(groups[-1][-1], word) < cell_gap:
            groups[-1].append(word)
        else:
            groups.append([word])
    return [each[0]._replace(text=" ".join(word.text for word in each), right=each[-1].right) for each in groups]


def _bands(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of lines that leave the same gutters open. Any other line is a run of its own."""
    band: list[Line] = []
    columns: list[Span] = []
    for line in lines:
        merged = _columns(columns, line)
        is_near = band and line[0].middle - band[-1][0].middle < _TABLE_ROW_GAP * line[0].height
        if not (is_near and 1 < len(columns) <= len(merged) <= _MAX_COLUMNS and _keeps_apart(merged, columns, line)):
            yield band
            band, merged = [], _columns([], line)
        band.append(line)
        columns = merged
    yield band


def _columns(known: list[Span], line: Sequence[Word]) -> list[Span]:
    merged: list[Span] = []
    for left, right in sorted([*known, *((cell.left, cell.right) for cell in line)]):
        if merged and left <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
        else:
            merged.append((left, right))
    return merged


def _keeps_apart(merged: list[Span], columns: list[Span], line: Line) -> bool:
    """Whether the line bridges no gutter, and the columns bridge none of the line's."""
    edges = ([left for left, _ in columns], [cell.left for cell in line])
    return all(len({_place(merged, left) for left in each}) == len(each) for each in edges)


def _place(columns: list[Span], left: float) -> int:
    return bisect_right(columns, left, key=lambda span: span[0]) - 1


def _band_text(band: list[Line]) -> Iterator[str]:
    columns = _columns([], [cell for line in band for cell in line])
    plain = (" ".join(cell.text for cell in line) for line in band)
    if sum(len(line) > 1 for line in band) < 2 and not _is_wrapped_row(band):
        yield from plain
        return
    grid = [[""] * len(columns) for _ in band]
    by_column: list[Line] = [[] for _ in columns]
    for row, line in zip(grid, band, strict=True):
        for cell in line:
            place = _place(columns, cell.left)
            row[place] = f"{row[place]} {cell.text}".lstrip()
            by_column[place].append(cell)
    gutters = (right[0] - left[1] for left, right in pairwise(columns))
    if not all(map(_is_column, by_column[1:], gutters)):
        yield from plain
    elif _are_separate_texts(by_column):
        yield from (cell.text for column in by_column for cell in column)
    else:
        yield table_text(_rows(grid, [line[0].middle for line in band]))


def _is_wrapped_row(band: list[Line]) -> bool:
    return len(band) > 1 and band[0][0].text.endswith(":")


def _is_column(cells: Line, gutter: float) -> bool:
    """Spaces that were typed in two lines of prose may fall under each other by chance."""
    height = cells[0].height
    if gutter > _PLAIN_GUTTER * height or is_heading(cells[0].text):
        return True
    # A heading is often centred over values that are not.
    values = cells[1:] if len(cells) > 2 else cells
    edges = zip(*((cell.left, cell.right, (cell.left + cell.right) / 2) for cell in values), strict=True)
    return any(max(each) - min(each) < 0.3 * height for each in edges)


def _are_separate_texts(columns: list[Line]) -> bool:
    """Whether columns are prose, or sections side by side, and so are read one after the other."""
    if all(each[0].text.endswith(":") and not any(cell.text.endswith(":") for cell in each[1:2]) for each in columns):
        return True
    is_drawn_by_row = any(left[-1].order > right[0].order for left, right in pairwise(columns))
    return not is_drawn_by_row and all(
        mean(len(cell.text.split()) for cell in each) >= _LEAST_PROSE_WORDS
        and any(_runs_on(cell.text) for cell in each[1:])
        for each in columns
    )


def _rows(grid: list[list[str]], heights: list[float]) -> list[Row]:
    """Joins the lines of cells that wrap."""
    gaps = [lower - upper for upper, lower in pairwise(heights)]
    widest = max(gaps)
    rows = [[[cell] for cell in grid[0]]]
    for line, gap in zip(grid[1:], gaps, strict=True):
        filled = [cell for cell in line if cell]
        is_tight = gap < 0.85 * widest
        runs_on = all(map(_runs_on, filled)) and (is_tight or len(filled) < len(line))
        label_runs_on = is_tight and _runs_on(line[0]) and not rows[-1][0][-1].endswith(":")
        if runs_on or label_runs_on or (len(filled) == 1 and not line[0]):
            for pieces, cell in zip(rows[-1], line, strict=True):
                pieces.append(f"{' ' if _runs_on(cell) else chr(10)}{cell}" if cell else "")
        else:
            rows.append([[cell] for cell in line])
    joined = (["".join(pieces).strip() for pieces in row] for row in rows)
    # A short line at the margin may well be no part of the table.
    return [Row(cells if any(cells[1:]) else cells[:1]) for cells in joined]


def _runs_on(text: str) -> bool:
    """Whether it starts as the rest of a sentence does, and unlike "pT2" or "p16"."""
    start = text.lstrip("(")[:3]
    return text.startswith("(") or (start.islower() and start[:2].isalpha())
