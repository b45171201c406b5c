"""Weighs a total that the model points at against the sum of the counts that it marks.

The constants were fitted by likelihood to the node counts of real training and development reports.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from pathcoder.findings.numbers import Mention
from pathcoder.graph import sigmoid

# What lies between a count and its repetition: "six nodes, all negative (0/6)".
_ECHO = re.compile(r"(?![/)])[^()/:\d]{0,90}\(\s?(?:[\dOl]{1,2}\s?/\s?)?")
# The marks are too timid. This scales and shifts their logits.
_MARK_SCALE, _MARK_SHIFT = 1.2, 1.0
# The logit that a count which equals its neighbours' sum restates them grows with its logarithm and its pointer.
_RESTATED, _RESTATED_BY_SIZE, _RESTATED_BY_POINTER = -3.9, 0.9, 6.4
# Beside 1 for a total that the marks bear out: the weight of one that they contradict, and of a sum that is not stated.
_CONTRADICTED, _UNSTATED = 0.015, 0.06
_LEAST_CHANCE = 0.001


class Count(NamedTuple):
    number: int
    logit: float


def total_chances(
    text: str, marks: Mapping[Mention | None, float], pointed: Mapping[int, float], added: float
) -> dict[int, float]:
    """Shares the pointer out among totals. It lies on totals as `pointed` says, and `added` of it asks for a sum.

    `marks` has logits in the text's order. Under None is a marked part whose count cannot be read.
    """
    sums = _sum_chances(_counts(text, marks), pointed)
    unreadable = float(sigmoid(marks.get(None, -math.inf)))
    weights = {total: _UNSTATED * added * chance * (1 - unreadable) for total, chance in sums.items()}
    for total, share in pointed.items():
        weights[total] = weights.get(total, 0) + share * (_CONTRADICTED + sums.get(total, 0) + sums.get(0, 0))
    whole = sum(weights.values()) + _UNSTATED * added * unreadable
    stated = sum(pointed.values()) + added
    return {total: stated * weight / whole for total, weight in weights.items() if weight}


def _counts(text: str, marks: Mapping[Mention | None, float]) -> list[Count]:
    counts: list[Count] = []
    earlier = None
    for mention, logit in marks.items():
        if mention and mention.value != "0":
            is_echo = earlier and earlier.value == mention.value and _ECHO.fullmatch(text, earlier.end, mention.start)
            counts.append(Count(int(mention.value), max(logit, counts.pop().logit) if is_echo else logit))
            earlier = mention
    return counts


def _sum_chances(counts: Sequence[Count], pointed: Mapping[int, float]) -> dict[int, float]:
    restating = _restating(counts)
    sums = {0: 1.0}
    for place, (number, logit) in enumerate(counts):
        chance = float(sigmoid(_MARK_SCALE * logit + _MARK_SHIFT))
        if place in restating:
            pointer = _RESTATED_BY_POINTER * pointed.get(number, 0)
            chance *= 1 - float(sigmoid(_RESTATED + _RESTATED_BY_SIZE * math.log(number) + pointer))
        grown: dict[int, float] = defaultdict(float)
        for total, each in sums.items():
            if each > _LEAST_CHANCE:
                grown[total] += each * (1 - chance)
                grown[total + number] += each * chance
        sums = grown
    return sums


def _restating(counts: Sequence[Count]) -> set[int]:
    """The places of counts that equal the sum of those just before or after them. Of equal counts, the last."""
    sure = [number * (logit > 0) for number, logit in counts]
    last_places = {
        number: place
        for place, number in enumerate(sure)
        if number > 1 and (number in accumulate(reversed(sure[:place])) or number in accumulate(sure[place + 1 :]))
    }
    return set(last_places.values())
