"""From a report's text to its counts, in percent however the lab wrote them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from pathcoder.findings.numbers import Amount, ratios
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.marrow.counts.amounts import find_amounts, is_reference
from pathcoder.marrow.counts.declaration import COUNTS, Source, Statement
from pathcoder.marrow.counts.names import Name, find_names
from pathcoder.marrow.counts.pairing import Pair, pairs
from pathcoder.marrow.counts.sources import Sources
from pathcoder.phrase import Span

_RATIO, _CELLULARITY = "me_ratio", "cellularity"
_TO_RATIO = re.compile(r"(?:[^.;\n]|\.{2,}|\.\d|approx\.){0,70}?(?:\r?\n\s*)?")
_FROM_TO = re.compile(r"(?:fell|fallen|dropped|rose|risen|[a-z]+creased|reduced|down|up) from $")
_PERCENT_HEADING = re.compile(r"\(%\)|\bin (?:%|percent)|[a-z] ?% ?[:|\t\n]")
# So much under a bound is within it.
_HAIR = 0.001
_REACH = 100
_PREFERENCE = list(Source)
# In place of a part's name, on the sum of several.
SUM = "sum"


@dataclass(frozen=True)
class Differential:
    # All that the text states, the blood's and earlier marrows' too, with parts added up.
    statements: Sequence[Statement]
    # Reference ranges, and a table's other columns.
    asides: Sequence[Span]
    sources: Sources

    def of_marrow(self, name: str) -> list[Statement]:
        return [each for each in self.statements if each.name == name and each.source.is_marrow]

    @cached_property
    def counts(self) -> dict[str, Statement]:
        """This marrow's value of each count: the aspirate's before the biopsy's and the flow's, and then the first."""
        exact = {name: [each for each in self.of_marrow(name) if each.is_exact] for name in COUNTS}
        return {
            name: min(stated, key=lambda each: _PREFERENCE.index(each.source))
            for name, stated in exact.items()
            if stated
        }


class _Listing(NamedTuple):
    """One specimen's numbers that have no percent sign, and whether any other has one."""

    size: int
    total: float
    largest: float
    has_signs: bool


def read_differential(text: str) -> Differential:
    # Offsets must hold, and a few letters grow in lower case.
    text = text.lower() if text.isascii() else "".join(each.lower()[0] for each in text).replace("\xa0", " ")
    names = find_names(text)
    sources = Sources(text)
    if not any(each.counted for each in names):
        return Differential((), (), sources)
    stated, asides = _ratios(text, names, sources)
    within = [*asides, *(each.number for each in stated)]
    amounts = [
        part
        for each in find_amounts(text, {name.end for name in names})
        if not any(start < each.end and each.start < end for start, end in within)
        for part in _later_end(text, each)
    ]
    found = pairs(text, names, amounts)
    stated += _percentages(text, [each for each in found if each.name.counted != _RATIO], sources)
    asides += [span for pair in found for span in pair.row.others]
    possible = [each for each in stated if each.least <= COUNTS[each.name].bounds[1]]
    return Differential(list(_added_up(sorted(possible, key=lambda each: each.number))), asides, sources)


def _later_end(text: str, amount: Amount) -> Iterator[Amount]:
    """ "Fell from 80% to 2%" is no range, but a count of 2%."""
    before, written = text[max(amount.start - 20, 0) : amount.start], text[amount.start : amount.end]
    if " to " in written and _FROM_TO.search(before):
        yield from (
            each._replace(start=each.start + amount.start, end=each.end + amount.start)
            for each in find_amounts(" " * (written.index(" to ") + 4) + written.split(" to ", 1)[1], ())
        )
    else:
        yield amount


def _ratios(text: str, names: Sequence[Name], sources: Sources) -> tuple[list[Statement], list[Span]]:
    stated, asides = [], []
    for name, following in zip(names, [*(each.start for each in names[1:]), len(text)], strict=True):
        is_to_fat = text.endswith("fat ratio", 0, name.end)
        if name.counted == _RATIO or is_to_fat:
            near = ratios(text, name.end, min(following, name.end + _REACH))
            linked = [each for each in near if _TO_RATIO.fullmatch(text, name.end, each.start)]
            results = [each for each in linked if not is_reference(text, each)]
            if results:
                result = min(results[:2], key=lambda each: each.low != each.high and not each.is_bound)
                low, high = (100 - 100 / (1 + each) if is_to_fat else each for each in (result.low, result.high))
                stated.append(_statement(name, result._replace(low=low, high=high), sources))
                asides += [(each.start, each.end) for each in linked if each != result and each.low != each.high]
    return stated, asides


def _percentages(text: str, found: Sequence[Pair], sources: Sources) -> Iterator[Statement]:
    stated = [(each, _statement(each.name, each.row.result, sources, each.row.source)) for each in found]
    for source in Source:
        same = [(pair, statement) for pair, statement in stated if statement.source == source]
        cells = [pair.row.result for pair, _ in same if pair.name.counted != _CELLULARITY]
        bare = [each.low for each in cells if not each.is_percent]
        listing = _Listing(len(bare), sum(bare), max(bare, default=0), len(bare) < len(cells))
        for pair, statement in same:
            if statement.name:
                least, most = _scales(text, pair, listing)
                least *= not pair.is_shared
                yield statement._replace(least=round(statement.least * least, 3), most=round(statement.most * most, 3))


def _scales(text: str, pair: Pair, listing: _Listing) -> tuple[int, int]:
    """The least and the most that a number is to be multiplied by: a bare 0.45 may be a fraction or a percentage."""
    amount = pair.row.result
    if amount.is_percent or (amount.low or amount.high) > 1:
        return 1, 1
    decimals = re.search(r"[.,](\d+)$", text[amount.start : amount.end])
    if not decimals or "%" in text[pair.name.start : pair.row.end + 3]:
        return 1, 1
    if pair.name.counted == _CELLULARITY:
        return 100, 100
    if listing.largest > 1:
        return 1, 1
    is_precise = len(decimals[1]) > 1
    if listing.size > 2 and (0 if is_precise else 0.9) <= listing.total <= 1.1:
        return 100, 100
    if _PERCENT_HEADING.search(text, max(amount.start - 10 * _REACH, 0), amount.start):
        return 1, 1
    return (100, 100) if is_precise and not listing.has_signs else (1, 100)


def _statement(name: Name, amount: Amount, sources: Sources, source: Source | None = None) -> Statement:
    start, end = min(name.start, amount.start), max(name.end, amount.end)
    least = most = (amount.low + amount.high) / 2
    if amount.is_bound:
        least, most = amount.low, max(amount.high - _HAIR, 0)
    source = source or sources.of((start, end), amount.start)
    number = (amount.start, amount.end)
    evidence = (start, end) if end - start <= MAX_EVIDENCE_CHARS else number
    return Statement(name.counted, least, most, source, number, evidence, name.part)


def _added_up(stated: Sequence[Statement]) -> Iterator[Statement]:
    """Different parts of a count in one list give their sum, unless a total stands with them."""
    for (name, _), same in groupby(sorted(stated, key=lambda each: each.name), lambda each: (each.name, each.source)):
        lists: list[list[Statement]] = []
        for each in same:
            is_near = lists and each.evidence[0] - lists[-1][-1].evidence[1] < _REACH
            if is_near and all(each.part != other.part for other in lists[-1]):
                lists[-1].append(each)
            else:
                lists.append([each])
        for listed in lists:
            yield from _total(name, listed)


def _total(name: str, listed: list[Statement]) -> list[Statement]:
    parts = [each for each in listed if each.part]
    wholes = [each for each in listed if not each.part]
    # "Pronormoblasts 1, normoblasts 24" has no total: its second name stands for the later stages.
    if wholes and not (COUNTS[name].are_stages and parts == listed[:1] and parts[0].most < 10):
        return wholes + [each for each in parts if each.least > wholes[0].most]
    least, most = sum(each.least for each in listed), sum(each.most for each in listed)
    if len(listed) == 1 or least > COUNTS[name].bounds[1]:
        return [each._replace(most=100) for each in listed] if COUNTS[name].are_stages else listed
    start, end = listed[0].evidence[0], listed[-1].evidence[1]
    evidence = (start, min(end, start + MAX_EVIDENCE_CHARS))
    return [listed[-1]._replace(least=round(least, 3), most=round(most, 3), evidence=evidence, part=SUM)]
