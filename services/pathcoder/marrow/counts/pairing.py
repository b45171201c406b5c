"""Decides which number belongs to which name. The text is in lower case."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

from pathcoder.findings.numbers import Amount
from pathcoder.marrow.counts.amounts import Row, rows
from pathcoder.marrow.counts.names import JOINT, Name

_ABOUT = r"(?:approx(?:imately|\.)?|about|around|roughly|nearly|almost|only|circa|ca\.|est(?:imated|\.)?|~|\u2248)"
_ASIDE = (
    r"(?:\((?:[^()\n\d]|cd ?\d+){0,40}\)|\([^()\n]{0,12}(?:ref|normal)[^()\n]{0,25}\)|%|count|percentage|total|overall)"
)
# Nothing but layout lies between a name and its number.
_NAME_FIRST = re.compile(
    rf"(?:[ \t,]{{0,3}}{_ASIDE}){{0,3}}(?:[ \t:=|(\[*_\u2013\u2014-]|\.{{2,}}|\u2026|\.(?=[ :]*\d)(?<![a-z]{{6}}\.))*"
    rf"(?:\r?\n[ \t]*)?(?:{_ABOUT} ?)?"
)
_NOT_ADJECTIVE = (
    r"(?:and|with|without|or|but|no|not|in|on|by|for|to|at|of|are|is|were|was|the|while|whereas|including|cells?"
    r"|show\w*)\b"
)
_NUMBER_FIRST = re.compile(
    rf"\)?(?:[ \t]+|\r?\n(?=[a-z ]+[,.;]))(?:of )?(?:mature and |(?!{_NOT_ADJECTIVE})[a-z][\w+/-]*,? ){{0,4}}(?:[bt]-)?"
)
_ARE = re.compile(
    r"\s(?:of\s(?:[\w-]+\s){1,5})?(?:are|were|being|is|was|consists? of|by|(?:infiltrat[a-z]+|involvement"
    r"|replace[a-z]+|population) (?:by|with|of))"
    r"\s(?:[\w+/-]+,?\s){0,4}"
)
_NOT_A_SHARE = re.compile(
    r"dysplas|dyser|dyspoie|megaloblast|vacuol|\bof (?:which|these|them)|express|positiv(?:e|ity) (?:in|for)|\bcontain"
    r"|\bstain(?:ed|ing)? in"
    r"|\bin (?:[a-z]+ )?$|\b(?:with|and|by|but) $|threshold|criteri|cut-?off"
)
_BREAK = re.compile(r"[.;](?!\d)(?<!approx\.)(?! (?:they|these)\b)(?! *$)|\n\s*\n|\n(?=[^\n]*:)|[a-z].*[a-z]{3}.*:")
_FOLLOWED_WELL = re.compile(
    r"[ \t]*(?:[^a-z \t]|$|(?:of|in|on|by|and|with|for|at|to|overall|which|but|while|whereas|the|respectively|now"
    r"|today|previously"
    r"|compared|versus|vs|there|without|approx\w*|[a-z]+(?: [a-z]+)? ?:)(?![a-z]))"
)
_OF_A_SUBSET = re.compile(r" of (?:them|these|which|the (?:blasts|plasma|lymph)|(?:plasma|lymph|[bt][ -])\w*\s?cells)")
_DESCRIBED = re.compile(r" (?:are|were|show|express|contain|have|had|stain|exhibit|display|being)")
_CELL = re.compile(r"[^|\t\r]+")
# Rules, and the label of a table's row.
_TO_ROW = re.compile(r"[ \t|%()\r]*\n[\s|%=+-]*(?:[a-z][a-z ()%]{0,25}:?[ \t|]*)?")
_LISTING = re.compile(r"(?:[\s|,;%()-]|and|&)*")
_ENDS_CLAUSE = re.compile(r"[ \t]*(?:[,.;)|(\r\n]|$|with\b|seen\b|and\b|of\b)")
_IS = re.compile(
    r"[ :]*(?:(?:count|percentage|fraction) )?(?:is|are|was|were|of|at|(?:increased|raised"
    rf"|normal),?(?: at)?) \(?(?:{_ABOUT} ?)?"
)
# A second count of the same cells: "12% in the blood and 40% in the marrow", "80% at diagnosis, now 2%".
_AGAIN = re.compile(
    r" (?:(?:in|on|by|of) (?:[a-z]+ ){0,3}[a-z]+|at diagnosis|previously)[,;]? (?:and|but|versus|vs\.?) (?:now )?"
    r"|[a-z ]{0,25}[,;] (?:and |but )?(?:are |is )?(?:now|currently) "
)
_LONGEST_GAP = 110

Item = TypeVar("Item", Name, Amount)


class Pair(NamedTuple):
    name: Name
    row: Row
    # The number is that of several kinds of cell together.
    is_shared: bool = False


def pairs(text: str, names: Sequence[Name], amounts: Sequence[Amount]) -> list[Pair]:
    found = list(_under_headings(text, names, amounts)) or list(_across(text, names, amounts))
    taken = {each for pair in found for each in (pair.name, pair.row.result)}
    items: list[Name | Row] = [each for each in names if each not in taken]
    items += rows(text, [each for each in amounts if each not in taken])
    items.sort(key=lambda each: each.start)
    found += _side_by_side(text, items)
    found += _in_a_sentence(text, items, {start for pair in found for start in (pair.name.start, pair.row.start)})
    return sorted(_with_joint_names(text, names, found), key=lambda pair: pair.row.start)


def _under_headings(text: str, names: Sequence[Name], amounts: Sequence[Amount]) -> Iterator[Pair]:
    """A table with a cell's name over each column, and bars or tabs between the columns."""
    heading: list[Name | None] = []
    for line in re.finditer(r"[^\n]+", text) if "|" in text or "\t" in text else ():
        cells = [cell.span() for cell in _CELL.finditer(text, *line.span())]
        named, numbers = [_first_in(names, *cell) for cell in cells], [_first_in(amounts, *cell) for cell in cells]
        if sum(map(bool, named)) > 2 and not any(numbers):
            heading = named
        elif any(named) or not 0 <= len(cells) - len(heading) <= 1:
            heading = []
        elif all(each.low == each.high or each.is_bound for each in numbers if each):
            for name, amount in zip(heading[::-1], numbers[::-1], strict=False):
                if name and amount:
                    yield Pair(name, Row(amount.start, amount.end, amount, None, ()))


def _first_in(items: Sequence[Item], start: int, end: int) -> Item | None:
    place = bisect_left(items, start, key=lambda each: each.start)
    return items[place] if place < len(items) and items[place].start < end else None


def _across(text: str, names: Sequence[Name], amounts: Sequence[Amount]) -> Iterator[Pair]:
    """Several names, and then as many numbers: a table's heading and its rows, or "respectively"."""
    items: list[Name | Amount] = sorted([*names, *amounts], key=lambda each: each.start)
    runs = [list(run) for _, run in groupby(items, key=type)]
    for before, after in pairwise(runs):
        heads, numbers = (
            [each for each in before if isinstance(each, Name)],
            [e for e in after if isinstance(e, Amount)],
        )
        if len(heads) < 2:
            continue
        heads = _listed(text, heads[::-1])[::-1]
        previous_end = heads[-1].end
        while len(heads) > 1 and len(numbers) > 1:
            line, size = _listed(text, numbers), len(heads)
            is_respective = "respectively" in text[heads[0].start : line[-1].end + 45]
            is_below = _TO_ROW.fullmatch(text, previous_end, line[0].start) and len(line) % size == 0
            if len(line) < size or not (is_respective or is_below):
                break
            for name, amount in zip(heads, line, strict=False):
                yield Pair(name, Row(amount.start, amount.end, amount, None, ()))
            previous_end = line[size - 1].end
            numbers = numbers[size:] if is_below and not _is_other_row(text, numbers, size) else []


def _is_other_row(text: str, numbers: Sequence[Amount], size: int) -> bool:
    return any(each.low != each.high for each in numbers[size : size + 1]) or len(numbers) < 2 * size


def _listed(text: str, items: Sequence[Item]) -> list[Item]:
    """The first items, as far as only a list's or a table's marks lie between them."""
    listed = [items[0]]
    for one, other in pairwise(items):
        if not _LISTING.fullmatch(text, min(one.end, other.end), max(one.start, other.start)):
            break
        listed.append(other)
    return listed


def _side_by_side(text: str, items: Sequence[Name | Row]) -> Iterator[Pair]:
    """In "bands 12% blasts 1%" each number touches two names. The ends of the chain show which way it runs."""
    chains: list[list[Name | Row]] = []
    for item in items:
        if chains and _touch(text, chains[-1][-1], item):
            chains[-1].append(item)
        else:
            chains.append([item])
    for chain in chains:
        if isinstance(chain[0], Row) and isinstance(chain[-1], Row):
            last = chain[-1]
            # "1% blasts (0-3%)".
            is_range = last.result.low != last.result.high and text[last.start - 1] in "(["
            chain = chain[:-1] if is_range else chain[1:]
        elif len(chain) > 2 and isinstance(chain[0], Name) and isinstance(chain[-1], Name):
            # "Blasts: 40% myeloblasts" and "Erythropoiesis: 2% blasts" name the cells after the number.
            is_own = len(chain) == 3 and re.fullmatch(r" (?!of )[^\n]*", text[chain[1].end : chain[2].start])
            chain = chain[1:] if is_own and _ENDS_CLAUSE.match(text, chain[2].end) else chain
        for one, other in zip(chain[::2], chain[1::2], strict=False):
            if isinstance(one, Name) and isinstance(other, Row):
                yield Pair(one, other)
            elif isinstance(one, Row) and isinstance(other, Name):
                yield Pair(other, one)


def _touch(text: str, one: Name | Row, other: Name | Row) -> bool:
    if isinstance(one, Name) and isinstance(other, Row):
        is_below = "\n" in text[one.end : other.start]
        if not _NAME_FIRST.fullmatch(text, one.end, other.start) or (is_below and len(other.others) > 1):
            return False
        is_spelt = text[other.result.end - 1].isalpha() and not other.result.is_percent
        return not (is_spelt or is_below) or bool(_ENDS_CLAUSE.match(text, other.end))
    if isinstance(one, Row) and isinstance(other, Name):
        is_listed = (
            text[one.start].isdigit() and not text[max(one.start - 12, 0) : one.start].rsplit("\n", 1)[-1].strip()
        )
        if not (one.result.is_percent or is_listed) or not _NUMBER_FIRST.fullmatch(text, one.end, other.start):
            return False
        is_subset = text.startswith(" of ", one.end) and _DESCRIBED.match(text, other.end)
        return not is_subset and not re.match(r" ?:", text[other.end : other.end + 2])
    return False


def _in_a_sentence(text: str, items: Sequence[Name | Row], taken: set[int]) -> Iterator[Pair]:
    """ "Blasts are increased, at 12%", and "12% of the cells are blasts". Here a number needs its percent sign."""
    for one, other in pairwise(items):
        if isinstance(one, Row) and isinstance(other, Name):
            is_free = one.start not in taken and other.start not in taken
            if is_free and one.result.is_percent and _ARE.fullmatch(text, one.end, other.start):
                taken |= {one.start, other.start}
                yield Pair(other, one)
    subject: Name | None = None
    for one, other in pairwise(items):
        subject = one if isinstance(one, Name) else subject
        if subject and isinstance(other, Row) and other.start not in taken:
            is_open = one.start not in taken and one is subject
            if (is_open or _AGAIN.fullmatch(text, one.end, other.start)) and _is_linked(text, one.end, other):
                yield Pair(subject, other)


def _is_linked(text: str, start: int, row: Row) -> bool:
    gap = text[start : row.start]
    if len(gap) > _LONGEST_GAP or _OF_A_SUBSET.match(text, row.end) or not _FOLLOWED_WELL.match(text, row.end):
        return False
    if not row.result.is_percent and not (_IS.fullmatch(gap) and text[row.result.end - 1].isdigit()):
        return False
    return bool(_AGAIN.fullmatch(gap)) or not (_BREAK.search(gap) or _NOT_A_SHARE.search(gap))


def _with_joint_names(text: str, names: Sequence[Name], found: list[Pair]) -> Iterator[Pair]:
    """ "Lymphocytes and plasma cells: 14%" is the count of neither."""
    paired = {pair.name for pair in found}
    earlier = {other: one for one, other in pairwise(names) if JOINT.fullmatch(text, one.end, other.start)}
    for pair in found:
        partner = earlier.get(pair.name)
        if partner and partner not in paired and partner.counted not in (pair.name.counted, "cellularity"):
            yield from (Pair(partner, pair.row, True), Pair(pair.name, pair.row, True))
        else:
            yield pair
