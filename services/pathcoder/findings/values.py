"""From the finding reader's rows of logits to one value for each finding."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pathcoder.findings.declaration import DECLARATIONS, Declaration
from pathcoder.findings.numbers import Mention
from pathcoder.findings.rows import EVIDENCE, POINTER, SUMMANDS, choices, row_name
from pathcoder.findings.tallies import FAINTEST_MARK, total_chances
from pathcoder.graph import Array, softmax
from pathcoder.phrase import Span

# The pointer's share below which a token, and a whole finding, is not looked at.
_LEAST_SHARE, _LEAST_STATED = 0.004, 0.3
# A value with this much of the pointer is one that the report states, beside any others.
_RIVAL_SHARE = 0.25
# A number's unit, or the rest of its dimensions, lies within so many characters.
_REACH = 60
# A whole number in words is shorter than this, and searching for one is slow.
_REACH_BACK = {"whole_number": 20, "tally": 20}
# Stands for a tally's value where the pointer asks for the marked numbers to be added.
_SUM = "sum"
# From the start of a tumour's name, over nothing that ends its sentence, denies or doubts.
_AFTER_NAME = r"(?:(?!\b(?:no[nt]?|or|versus|vs|favou?r|likely|pending)\b)[^.;:?\n]){0,60}?"
_IN_NAMES = [
    (each.name, value, re.compile(f"{_AFTER_NAME}({pattern})", re.IGNORECASE))
    for each in DECLARATIONS.values()
    for value, pattern in each.in_name.items()
]
_ADDENDUM = re.compile(r"addend|amend|correct|revised|supplement", re.IGNORECASE)


class Value(NamedTuple):
    value: str
    evidence: Span
    # Before calibration.
    chance: float


def values_in_name(text: str, start: int, chance: float) -> dict[str, Value]:
    """What the tumour's name at `start` states, as in "Astrocytoma, IDH-mutant". The model takes that for histology."""
    found = ((name, value, pattern.match(text, start)) for name, value, pattern in _IN_NAMES)
    return {name: Value(value, match.span(1), chance) for name, value, match in found if match}


@dataclass(slots=True)
class _Support:
    """How much of the pointer gives one value, and where most of that lies."""

    chance: float = 0.0
    best_share: float = 0.0
    token: int = 0
    span: Span = (0, 0)


@dataclass(frozen=True)
class Rows:
    """One tumour's logits, [row, token]. `word_around` gives a token's place in `text`."""

    logits: Array
    places: dict[str, int]
    text: str
    word_around: Callable[[int], Span]
    # A word may have several tokens, and a tally's is read as a total and as a part.
    _mentions: dict[tuple[str, Span], Mention | None] = field(default_factory=dict, init=False)

    def values(self, names: Sequence[str]) -> dict[str, Value]:
        """The likeliest value of each of these findings that the report may state."""
        rows = [self.places.get(row_name(name, POINTER)) for name in names]
        names = [name for name, row in zip(names, rows, strict=True) if row is not None]
        # "Not stated" has the logit 0.
        pointers = np.zeros((len(names), 1 + self.logits.shape[1]), self.logits.dtype)
        pointers[:, 1:] = self.logits[[row for row in rows if row is not None]]
        shares = softmax(pointers)
        stated = (shares[:, 0] < 1 - _LEAST_STATED).nonzero()[0].tolist()
        found = ((names[place], self._value(DECLARATIONS[names[place]], shares[place, 1:])) for place in stated)
        return {name: value for name, value in found if value}

    def _row(self, declaration: Declaration, row: str) -> Array:
        logits: Array = self.logits[self.places[row_name(declaration.name, row)]]
        return logits

    def _value(self, declaration: Declaration, shares: Array) -> Value | None:
        supports: dict[str, _Support] = defaultdict(_Support)
        for token, value, span, share in self._meanings(declaration, shares):
            support = supports[value]
            support.chance += share
            if share > support.best_share:
                support.best_share, support.token, support.span = share, token, span
        if _SUM in supports:
            supports = self._totals(declaration, supports)
        if not supports:
            return None
        value, chance = self._combined(declaration, supports)
        return Value(value, self._evidence(declaration, supports[value]), chance)

    def _meanings(self, declaration: Declaration, shares: Array) -> Iterator[tuple[int, str, Span, float]]:
        """Each value that each token under the pointer may mean, with its place and its chance."""
        (tokens,) = (shares > _LEAST_SHARE).nonzero()
        known = [each for each in choices(declaration) if row_name(declaration.name, each) in self.places]
        split = shares[tokens, None]
        if known:
            split = split * softmax(np.array([self._row(declaration, each)[tokens] for each in known]).T.copy())
        for token, chances in zip(tokens.tolist(), split.tolist(), strict=True):
            word = self.word_around(token)
            if declaration.values:
                for value, chance in zip(known, chances, strict=True):
                    yield token, value, word, chance
            elif mention := self._mention(declaration, word):
                yield token, mention.value, mention[:2], chances[0]
            if declaration.kind == "tally":
                yield token, _SUM, word, chances[1]

    def _mention(self, declaration: Declaration, word: Span) -> Mention | None:
        key, (start, end) = (declaration.name, word), word
        if key not in self._mentions:
            first = max(start - _REACH_BACK.get(declaration.kind, _REACH), 0)
            found = next(
                (each for each in declaration.mentions(self.text, first, end + _REACH) if start < each.end), None
            )
            self._mentions[key] = found if found and found.start < end else None
        return self._mentions[key]

    def _totals(self, declaration: Declaration, supports: dict[str, _Support]) -> dict[str, _Support]:
        """A tally's values: the totals under the pointer, and the sums of the marked numbers."""
        logits = self._row(declaration, SUMMANDS)
        marks: dict[Mention | None, float] = {}
        for token in (logits > FAINTEST_MARK).nonzero()[0].tolist():
            mention = self._mention(declaration, self.word_around(token))
            marks[mention] = max(marks.get(mention, FAINTEST_MARK), float(logits[token]))
        added = supports.pop(_SUM)
        pointed = {int(value): each.chance for value, each in supports.items()}
        totals = {}
        for total, chance in total_chances(self.text, marks, pointed, added.chance).items():
            if value := declaration.spelled(str(total)):
                own = supports.get(value, added)
                totals[value] = _Support(chance, own.best_share, own.token, own.span)
        return totals

    def _combined(self, declaration: Declaration, supports: dict[str, _Support]) -> tuple[str, float]:
        """Where the report states several values, the declaration's rule chooses, if it can."""
        rivals = {value: each for value, each in supports.items() if each.chance > _RIVAL_SHARE}
        if len(rivals) > 1 and declaration.combine == "highest":
            return max(rivals, key=float), sum(each.chance for each in rivals.values())
        if len(rivals) > 1 and declaration.combine == "latest":
            *_, (_, earlier), (latest, later) = sorted(rivals.items(), key=lambda pair: pair[1].span)
            if _ADDENDUM.search(self.text, earlier.span[1], later.span[0]):
                return latest, sum(each.chance for each in rivals.values())
        likeliest = max(supports, key=lambda value: supports[value].chance)
        return likeliest, supports[likeliest].chance

    def _evidence(self, declaration: Declaration, support: _Support) -> Span:
        """The marked phrase around the pointer."""
        logits, token = self._row(declaration, EVIDENCE), support.token
        floor = min(-1.0, max(float(logits[token]) - 1, -3.0))
        first = last = token
        while logits[first - 1] > floor:
            first -= 1
        while logits[last + 1] > floor:
            last += 1
        return min(self.word_around(first)[0], support.span[0]), max(self.word_around(last)[1], support.span[1])
