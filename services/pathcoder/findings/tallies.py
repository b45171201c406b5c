"""Decides which of the counts that the model marks add up to a tally.

A report may tell of the same nodes three times, and the model cannot add. So each choice of parts is scored by the
model's logits, and by how well it accounts for the other counts as repetitions, subtotals and totals.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from operator import mul
from typing import NamedTuple

from pathcoder.findings.numbers import Mention

# What lies between a count and its repetition: "six nodes, all negative (0/6)".
_ECHO = re.compile(r"(?![/)])[^()/:\d]{0,90}\(\s?(?:[\dOl]{1,2}\s?/\s?)?")
FAINTEST_MARK = -4.0
_LEAST_POINTER = 0.02
# Parts are sought between so many of the widest gaps, with and without so many of the least sure counts.
_BREAKS, _DOUBTS = 6, 3
# Distances count by their logarithm, in about a specimen part's characters.
_NEAR, _FARTHEST = 200, 5000


class Signs(NamedTuple):
    """What speaks for or against one choice of parts. A count that is left out weighs as much as its mark's chance."""

    parts: float
    marks: float
    is_sum: float
    is_nothing: float
    # The logarithm of the pointer's share on the total.
    pointer: float
    widest_gap: float
    # Counts that equal a part or a run of parts. A large one seldom does so by chance, and a near one is a new part.
    repeated_size: float
    repeated_distance: float
    # The other counts: those above the total, and the pointer's share on them.
    unexplained_larger: float
    unexplained_pointer: float
    # A stated total excuses them, as far as it is pointed at and is not marked as a part itself.
    beside_pointed_total: float
    beside_marked_total: float


# Fitted to the training and development pages, as earlier weights read them. scripts/fit_tallies.py fits them anew.
WEIGHTS = Signs(0.57, 0.79, 1.23, 0.55, 0.62, -0.69, 0.6, 0.98, -0.97, -3.16, 4.15, -1.6)


class _Count(NamedTuple):
    number: int
    logit: float
    start: int


def total_chances(
    text: str, marks: Mapping[Mention | None, float], pointed: Mapping[int, float], added: float
) -> dict[int, float]:
    """Shares the pointer out among totals. It lies on totals as `pointed` says, and `added` of it asks for a sum.

    `marks` has logits in the text's order. Under None is a marked part whose count cannot be read.
    """
    stated = sum(pointed.values()) + added
    scores = [
        (total, sum(map(mul, WEIGHTS, signs)))
        for total, signs in choices(text, marks, {number: share / stated for number, share in pointed.items()})
    ]
    best = max(score for _, score in scores)
    weights: dict[int, float] = defaultdict(float)
    for total, score in scores:
        weights[total] += math.exp(score - best)
    readable = stated - added * _chance(marks.get(None, -math.inf))
    whole = sum(weights.values())
    return {total: readable * weight / whole for total, weight in weights.items()}


def choices(text: str, marks: Mapping[Mention | None, float], shares: Mapping[int, float]) -> list[tuple[int, Signs]]:
    """The total and the signs of each likely choice of parts. `shares` are the pointer's, by number."""
    counts = _counts(text, marks)
    marked, end = {0, *(each.number for each in counts)}, counts[-1].start if counts else 0
    counts += [
        _Count(each, FAINTEST_MARK, end) for each in shares if each not in marked and shares[each] > _LEAST_POINTER
    ]
    likely = (places for places in _likely_parts(counts) if not _holds_its_total(counts, places, shares))
    return [_signs(counts, places, shares) for places in likely]


def _counts(text: str, marks: Mapping[Mention | None, float]) -> list[_Count]:
    counts: list[_Count] = []
    earlier = None
    for mention, logit in marks.items():
        if mention and mention.value != "0":
            is_echo = earlier and earlier.value == mention.value and _ECHO.fullmatch(text, earlier.end, mention.start)
            counts.append(
                _Count(int(mention.value), max(logit, counts.pop().logit) if is_echo else logit, mention.start)
            )
            earlier = mention
    return counts


def _likely_parts(counts: Sequence[_Count]) -> set[tuple[int, ...]]:
    """Places among the counts: none, any one, the sure ones less any one, and those of each stretch of the text."""
    places = range(len(counts))
    sure = {place for place in places if counts[place].logit > 0}
    doubtful = sorted(places, key=lambda place: abs(counts[place].logit))[:_DOUBTS]
    breaks = sorted(places[1:], key=lambda place: counts[place - 1].start - counts[place].start)[:_BREAKS]
    stretches = list(combinations(sorted({0, *breaks, len(counts)}), 2))
    found = {(), *((place,) for place in places), *(tuple(sorted(sure - {place})) for place in sure)}
    for flipped in (each for size in range(len(doubtful) + 1) for each in combinations(doubtful, size)):
        taken = sorted(sure.symmetric_difference(flipped))
        found.update(tuple(place for place in taken if first <= place < stop) for first, stop in stretches)
    return found


def _holds_its_total(counts: Sequence[_Count], places: tuple[int, ...], shares: Mapping[int, float]) -> bool:
    """A count that is pointed at, and is the sum of several others, is no part beside them."""
    numbers = [counts[place].number for place in places]
    half, odd = divmod(sum(numbers), 2)
    return len(numbers) > 2 and not odd and half in numbers and shares.get(half, 0) > 0.5


def _signs(counts: Sequence[_Count], places: tuple[int, ...], shares: Mapping[int, float]) -> tuple[int, Signs]:
    parts = [counts[place] for place in places]
    # Bit n says that a run of parts adds up to n: one that ends at this part, and any at all.
    ending_here = runs = total = 0
    for part in parts:
        ending_here = (ending_here | 1) << part.number
        runs, total = runs | ending_here, total + part.number
    size = distance = larger = unexplained = pointer = 0.0
    for number, logit, start in (each for place, each in enumerate(counts) if place not in places):
        chance = _chance(logit)
        if runs >> number & 1:
            size += chance * math.log(number)
            distance += chance * _distance(max(parts[0].start - start, start - parts[-1].start, 0))
        else:
            unexplained += chance
            larger += chance * (number > total)
            pointer += shares.get(number, 0)
    return total, Signs(
        parts=len(parts),
        marks=sum(each.logit for each in parts),
        is_sum=len(parts) > 1,
        is_nothing=not parts,
        pointer=math.log(shares.get(total, 0) + 0.01),
        widest_gap=_distance(max((two.start - one.start for one, two in pairwise(parts)), default=0)),
        repeated_size=size,
        repeated_distance=distance,
        unexplained_larger=larger,
        unexplained_pointer=pointer,
        beside_pointed_total=unexplained * shares.get(total, 0) if len(parts) == 1 else 0,
        beside_marked_total=unexplained * _chance(parts[0].logit) if len(parts) == 1 else 0,
    )


def _chance(logit: float) -> float:
    """`graph.sigmoid` without its arrays, since this runs for every count of every choice."""
    return 0.5 + 0.5 * math.tanh(logit / 2)


def _distance(characters: int) -> float:
    return math.log1p(min(characters, _FARTHEST) / _NEAR)
