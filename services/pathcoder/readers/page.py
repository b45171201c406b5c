"""Collects the paragraphs and tables of HTML, RTF or Word as its reader meets them."""

from dataclasses import dataclass, field

from pathcoder.readers.grid import MAX_HEADING_CHARS, Row, table_text
from pathcoder.readers.record import UnreadableError

_MAX_SPAN = 50
_MAX_CELLS = 500_000
_MAX_COLUMNS = 1000
_MAX_TABLE_DEPTH = 50
# A smaller picture is a logo or a signature.
_LEAST_PICTURE_SQUARE_INCHES = 3


def is_large_picture(width_inches: float, height_inches: float) -> bool:
    return width_inches * height_inches >= _LEAST_PICTURE_SQUARE_INCHES


@dataclass
class _Table:
    rows: list[Row] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    # By column, the text of each cell that reaches down from a row above, and the last row that it covers.
    reaching: dict[int, tuple[str, int]] = field(default_factory=dict)

    def fill_from_above(self) -> None:
        while (above := self.reaching.get(len(self.cells))) and above[1] >= len(self.rows):
            self.cells.append(above[0])


class Page:
    def __init__(self) -> None:
        self._tables: list[_Table] = []
        # The page's own text, then that of the open cell of each open table.
        self._texts: list[list[str]] = [[]]
        self._cell_count = 0

    @property
    def depth(self) -> int:
        return len(self._tables)

    def write(self, text: str) -> None:
        self._texts[-1].append(text)

    def start_table(self) -> None:
        if self.depth >= _MAX_TABLE_DEPTH:
            raise UnreadableError(f"has tables nested over {_MAX_TABLE_DEPTH} deep")
        self._tables.append(_Table())
        self._texts.append([])

    def end_loose_text(self) -> None:
        """What stands in a table but in no cell, such as a caption, is a row of its own."""
        if self._tables and (text := self._take()):
            self._tables[-1].rows.append(Row([text]))

    def end_cell(self, columns: int = 1, rows: int = 1, *, is_heading: bool = False, joins_above: bool = False) -> None:
        table, text = self._tables[-1], self._take()
        table.fill_from_above()
        if joins_above and not text and table.rows and len(table.cells) < len(table.rows[-1].cells):
            text = _repeated(table.rows[-1].cells[len(table.cells)])
        for cell in [text, *[_repeated(text) if is_heading else ""] * (min(columns, _MAX_SPAN) - 1)]:
            if rows > 1:
                table.reaching[len(table.cells)] = (_repeated(cell), len(table.rows) + rows - 1)
            table.cells.append(cell)
        self._check_size()

    def end_row(self, *, is_heading: bool = False) -> None:
        table = self._tables[-1]
        table.fill_from_above()
        self._cell_count += len(table.cells)
        self._check_size()
        table.rows.append(Row(table.cells, is_heading))
        table.cells = []

    def end_table(self) -> None:
        if self._tables[-1].cells:
            self.end_row()
        self.end_loose_text()
        self._texts.pop()
        self.write(f"\n{table_text(self._tables.pop().rows)}\n")

    def text(self) -> str:
        while self._tables:
            self.end_table()
        return self._take()

    def _check_size(self) -> None:
        if self._cell_count > _MAX_CELLS or len(self._tables[-1].cells) > _MAX_COLUMNS:
            raise UnreadableError(f"has tables of over {_MAX_CELLS:,} cells or {_MAX_COLUMNS:,} columns")

    def _take(self) -> str:
        text, self._texts[-1] = "".join(self._texts[-1]), []
        return "\n".join(kept for line in text.splitlines() if (kept := " ".join(line.split())))


def _repeated(text: str) -> str:
    return text if len(text) <= MAX_HEADING_CHARS else ""
