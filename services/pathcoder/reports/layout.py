"""A report's lines, and the headers and footers of its pages."""

import re

import numpy as np

from pathcoder.graph import Array

_LINE_END = re.compile(r"[\r\n\f\u2028]+")
# Some exports spell a line's end out.
_SPELLED_LINE_END = re.compile(r"\\[nr]|\\\.br\\")
_PAGE_BREAK = re.compile(r"\f|[Pp](?:age|AGE):? ?\d{1,2} ?(?:of|OF|/) ?\d{1,2}\b")
_FURNITURE = re.compile(
    r"\bpage:? ?\d|\bprinted\b|confidential|\bcont(?:inued|'d)\b|hospital|\b(?:medical|cancer|health) cent|laborator"
    r"|department of|pathology report|\b(?:patient|name|mrn|dob|accession|case|date)\b(?: \w+){0,2} ?[:#]",
    re.IGNORECASE,
)
_MIGHT_BE_DIAGNOSIS = re.compile(
    r"omas?\b|emia|malign|tumou?r|situ|invasi|diagnos|negative|positive|addend|amend|correct|left|right", re.IGNORECASE
)
_MOST_FURNITURE_LINES, _LONGEST_FURNITURE = 6, 130


def without_furniture(text: str) -> str:
    """With the lines around each page break blanked, so that a sentence which they split is whole. Offsets hold."""
    if "\\" in text:
        text = _SPELLED_LINE_END.sub(lambda end: "\n".ljust(len(end[0])), text)
    if not _PAGE_BREAK.search(text):
        return text
    lines = text.split("\n")
    for first in [number for number, line in enumerate(lines) if _PAGE_BREAK.search(line)]:
        for step, start in ((1, first), (-1, first - 1)):
            for number in range(start, start + step * _MOST_FURNITURE_LINES, step):
                if not (0 <= number < len(lines) and _is_furniture(lines[number])):
                    break
                lines[number] = " " * len(lines[number])
    return "\n".join(lines)


def _is_furniture(line: str) -> bool:
    if len(line) > _LONGEST_FURNITURE:
        return False
    return not line.strip() or bool(_FURNITURE.search(line) and not _MIGHT_BE_DIAGNOSIS.search(line))


def line_starts(text: str, token_starts: Array) -> Array:
    """1 for each token that follows a line's end, and 0 for the others."""
    flags = np.zeros(len(token_starts) + 1, dtype=np.int64)
    flags[token_starts.searchsorted([end.start() for end in _LINE_END.finditer(text)])] = 1
    return flags[:-1]
