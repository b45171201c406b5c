"""Finds the numbers that may be counts, and of a row of them the one that is the result. The text is in lower case."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pathcoder.findings.numbers import Amount, shares
from pathcoder.marrow.counts.declaration import Source
from pathcoder.marrow.counts.sources import source_named
from pathcoder.phrase import Span

_OTHER_UNIT = re.compile(
    r"[.,/:]?\d|\+|st\b|[nr]d\b|th\b| ?(?:[x\u00d7*] ?10|/|[km]/|g/|[cm]m\b|[u\u00b5]m\b|micron|fl\b"
    r"|per\b|particles|spicules|fragments|clusters|aggregates|times|fold|-?(?:cells?\b(?! ?[:\d])|years?|days?|weeks?"
    r"|months?|y/?o\b)|(?:out )?of \d|-[a-z])"
)
_NUMBERED = re.compile(
    r"(?:[a-z]-?|\bcd |\b(?:day|grade|figure|fig\.?|table|type|age|aged|block|slide) \+?|[#/+]|\d:)\Z"
)
_LIST_MARK = re.compile(r"(?<![^\n])[ \t]*\(?\d{1,2}[.)][ \t]+[a-z]")
_REFERENCE = re.compile(
    r"(?=[ren(\[])(?:\b(?:ref(?:erence)?|normal|expected)\.? ?(?:range|interval|values?|limits?)"
    r"|\b(?:ref(?:erence)?|nr|rr|nv|nl)\b\.?"
    r"|[(\[] ?(?:n|normal(?:ly)?|expected|range|usual(?:ly)?)\b|\bexpected|\bnormally)(?: for (?:this "
    r"|the )?age)?(?: is| of)?[ :=,]*\Z"
)
# What lies between the numbers of one row.
_BESIDE = re.compile(r"(?:[ \t|()\[\]%*\u2191\u2193]|\b(?:[hln]|high|low)\b)*")
_CELL_BREAK = re.compile(r" *[|\t][ |\t]*| {2,}")
_COLUMN_WORDS = re.compile(
    r"(?:peripheral )?blood|pb\b|(?:bone )?marrow|bm\b|aspirate|previous|prior|current|today|result|patient|ref[a-z]*"
    r"(?: range)?|normal(?: range)?|range|absolute|count(?:ed)?\b|number|percent|(?<![(\w] )(?<!\()%"
)
_NOT_A_RESULT = re.compile(r"\bref|normal|range|expected|absolute|\babs\b|number|\bno\.|^n$|^(?:cells )?count(?:ed)?$")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)|(\d\d?)[/.](\d\d?)[/.](\d{4})")
_TABLE_LINES = 30
_REACH = 40


class Row(NamedTuple):
    """Numbers that stand side by side after one name, or a number alone."""

    start: int
    end: int
    result: Amount
    # Where the table's heading names it.
    source: Source | None
    # The reference ranges and other columns.
    others: Sequence[Span]


def find_amounts(text: str, name_ends: Collection[int]) -> list[Amount]:
    """Shares, but no measurement, date, marker or number of a list. A share may be glued to a name."""
    marks = {mark.start() + len(mark[0]) - len(mark[0].lstrip(" \t(")) for mark in _LIST_MARK.finditer(text)}
    amounts = []
    for each in shares(text):
        is_named = each.start in name_ends or each.start - 1 in name_ends
        if each.start in marks or (not each.is_percent and _OTHER_UNIT.match(text, each.end)):
            continue
        is_numbering = text[each.start].isdigit() and _NUMBERED.search(text, max(each.start - 8, 0), each.start)
        if is_named or not is_numbering or (each.is_percent and text[each.start - 1] == "-"):
            amounts.append(each)
    return amounts


def is_reference(text: str, amount: Amount) -> bool:
    cue = _REFERENCE.search(text, max(amount.start - _REACH, 0), amount.start)
    # "(normal, 2%)" is a result.
    return bool(cue and (amount.low != amount.high or "ref" in cue[0]))


def rows(text: str, amounts: Sequence[Amount]) -> list[Row]:
    groups: list[list[Amount]] = []
    references = {each for each in amounts if is_reference(text, each)}
    for each in amounts:
        gap = text[groups[-1][-1].end : each.start] if groups else "\n"
        if _BESIDE.fullmatch(_REFERENCE.sub("", gap).rstrip(",; ") if each in references else gap):
            groups[-1].append(each)
        else:
            groups.append([each])
    return [row for group in groups if (row := _row(text, group, references))]


def _row(text: str, group: list[Amount], references: Collection[Amount]) -> Row | None:
    results = [each for each in group if each not in references]
    if not results:
        return None
    result, source = results[0], None
    if len(results) > 1:
        points = [each for each in results if each.low == each.high]
        chosen = _by_column(text, results)
        result, source = chosen or (next((each for each in points if each.is_percent), (points or results)[0]), None)
        if not chosen and results[0].is_bound and "(" in text[results[0].end : results[1].start]:
            result = results[0]
    others = [(each.start, each.end) for each in group if each != result]
    return Row(group[0].start, group[-1].end, result, source, others)


def _by_column(text: str, results: list[Amount]) -> tuple[Amount, Source | None] | None:
    """The number under the marrow's column, where a line above has a heading for each."""
    line_start = text.rfind("\n", 0, results[0].start)
    for line in reversed(text[max(line_start - 80 * _TABLE_LINES, 0) : max(line_start, 0)].split("\n")[-_TABLE_LINES:]):
        if re.search(r"\d", re.sub(r"[1-9]00|day \+?\d+", "", _DATE.sub("", line))):
            continue
        cells = _CELL_BREAK.split(line.strip(" |\t\r"))
        headings = [each for each in cells if each not in ("unit", "units", "flag")]
        if len(headings) < len(results):
            headings = _COLUMN_WORDS.findall(line)
        if len(headings) >= len(results) and any(_COLUMN_WORDS.search(each) or _DATE.search(each) for each in headings):
            columns = list(zip(headings[-len(results) :], results, strict=True))
            heading, result = max(columns, key=lambda column: _merit(*column))
            return result, _column_source(heading)
    return None


def _column_source(heading: str) -> Source | None:
    if re.search(r"\b(?:previous|prior|diagnosis)\b", heading):
        return Source.EARLIER
    return Source.BLOOD if re.search(r"\bblood\b", heading) else source_named(heading)


def _merit(heading: str, amount: Amount) -> tuple[object, ...]:
    source = _column_source(heading)
    date = _DATE.search(heading)
    # Day and month may come in either order, so only the year of such a date is compared.
    when = tuple(map(int, date.group(1, 2, 3) if date[1] else (date[6], 0, 0))) if date else ()
    is_result = not _NOT_A_RESULT.search(heading)
    return not source or source.is_marrow, is_result, amount.low == amount.high, source == Source.ASPIRATE, when
