"""A report's lines, the headers and footers of its pages, and the diagnoses that it has replaced."""

import re
from itertools import accumulate, pairwise

import numpy as np

from pathcoder.graph import Array

# A search skips quickly to a plain first character, so these patterns are spelled to have one.
_LINE_END = re.compile(r"[\r\n\f\u2028][\r\n\f\u2028]*")
# Some exports spell a line's end out.
_SPELLED_LINE_END = re.compile(r"\\[nr]|\\\.br\\")
_PAGE_BREAK = re.compile(r"[\fPp](?:(?<=\f)|(?:age|AGE):? ?\d{1,2} ?(?:of|OF|/) ?\d{1,2}\b)")
_FURNITURE = re.compile(
    r"\bpage:? ?\d|\bprinted\b|confidential|\bcont(?:inued|'d)\b|hospital|\b(?:medical|cancer|health) cent|laborator"
    r"|department of|pathology report|\b(?:patient|name|mrn|dob|accession|case|date)\b(?: \w+){0,2} ?[:#]",
    re.IGNORECASE,
)
_MIGHT_BE_DIAGNOSIS = re.compile(
    r"omas?\b|emia|malign|tumou?r|situ|invasi|diagnos|negative|positive|addend|amend|correct|left|right", re.IGNORECASE
)
# The heading, and the specimen's label that follows it.
_REVISION = re.compile(r"(?:revised|amended|corrected) (?:final )?diagnosis:\s{0,20}([^:\n]{8,100}:)", re.IGNORECASE)
_REVISION_END = re.compile(r":(?i:(?<=ed diagnosis:)|(?<=ed final diagnosis:))")
# A specimen's diagnosis ends at an empty line, or at the next line that has a label or a heading.
_ITS_DIAGNOSIS = re.compile(r"[^\n]{0,600}(?:\n(?=[^\n:]{0,600}\w[^\n:]{0,600}$)[^\n]*){0,8}", re.MULTILINE)
_MOST_FURNITURE_LINES, _LONGEST_FURNITURE = 6, 130


def without_furniture(text: str) -> str:
    """With the lines around each page break blanked, so that a sentence which they split is whole. Offsets hold."""
    if "\\" in text:
        text = _SPELLED_LINE_END.sub(lambda end: "\n".ljust(len(end[0])), text)
    breaks = [each.start() for each in _PAGE_BREAK.finditer(text)]
    if not breaks:
        return text
    lines = text.split("\n")
    for first in dict.fromkeys(accumulate(text.count("\n", *between) for between in pairwise([0, *breaks]))):
        for step, start in ((1, first), (-1, first - 1)):
            for number in range(start, start + step * _MOST_FURNITURE_LINES, step):
                if not (0 <= number < len(lines) and _is_furniture(lines[number])):
                    break
                lines[number] = " " * len(lines[number])
    return "\n".join(lines)


def without_replaced_diagnosis(text: str) -> str:
    """With a specimen's first diagnosis blanked, where a revised one repeats the specimen's label. Offsets hold.

    The term screen reads the whole text, and sends any revised report to review.
    """
    if not _REVISION_END.search(text):
        return text
    revision = _REVISION.search(text)
    if not revision or text.count(revision[1], 0, revision.start()) != 1:
        return text
    start = text.index(revision[1])
    first = _ITS_DIAGNOSIS.match(text, start, revision.start())
    end = first.end() if first else start
    return text[:start] + " " * (end - start) + text[end:]


def _is_furniture(line: str) -> bool:
    if len(line) > _LONGEST_FURNITURE:
        return False
    return not line.strip() or bool(_FURNITURE.search(line) and not _MIGHT_BE_DIAGNOSIS.search(line))


def line_starts(text: str, token_starts: Array) -> Array:
    """1 for each token that follows a line's end, and 0 for the others."""
    flags = np.zeros(len(token_starts) + 1, dtype=np.int64)
    flags[token_starts.searchsorted([end.start() for end in _LINE_END.finditer(text)])] = 1
    return flags[:-1]
