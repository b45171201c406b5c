"""Finds the phrases of a report that could name a tumour or its site, and how well each matches a code's terms."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pathcoder_training.reports.example import Span
from pathcoder_training.reports.plain import PlainText, before
from pathcoder_training.terminology.tree import words

_WORD = re.compile(r"[a-z]+|\d+")
_JOINING = re.compile(r"[\s,.()/'-]{1,12}")
_QUALIFIES = re.compile(r"\.? ?[,(-]|\.? (?:in.situ|multiforme|type|\w+ (?:cell )?(?:type|variant))")
_NEVER_FIRST = ("in", "of", "no", "type", "grade", "variant")
_NEVER_LAST = ("in", "of", "no", "non", "high", "low", "grade", "invasive")
CONNECTORS = frozenset(words("of the and with in at to a an or from on for by o"))
# Too general to locate a code by themselves.
STOP_TERMS = CONNECTORS | frozenset(
    words(
        """tumor tumour neoplasm malignant benign cell cells type variant invasive infiltrating grade high low mixed
        large small left right lt rt l r side bilateral upper lower anterior posterior lateral medial superior inferior
        inner outer proximal distal mid middle central region area portion part mass lesion nodule tissue gland
        overlapping not otherwise specified other primary x cm mm"""
    )
)
PREFERRED, SYNONYM, REORDERED, SUBSET = 4, 3, 2, 1
# How much a phrase gains as evidence from the section that it stands in.
SECTION_BONUS = {"diagnosis": 3.0, "discussion": 1.5, "provisional": -1.0, "history": -4.0}


@dataclass(frozen=True)
class Run:
    span: Span
    words: tuple[str, ...]


class Words:
    def __init__(self, plain: PlainText) -> None:
        self.text = plain.text
        found = list(_WORD.finditer(self.text))
        self._words, self._spans = [each[0] for each in found], [each.span() for each in found]

    def runs(self, vocabulary: frozenset[str]) -> Iterator[Run]:
        """The longest stretches of words from `vocabulary`, with no connector at either end."""
        places: list[int] = []
        for place, word in enumerate([*self._words, ""]):
            inside = word in vocabulary or word in CONNECTORS
            if places and not (inside and self._joined(place)):
                if content := [each for each in places if self._words[each] not in CONNECTORS]:
                    yield self.run(content[0], content[-1] + 1)
                places = []
            if inside:
                places.append(place)

    def _joined(self, place: int) -> bool:
        start, end = self._spans[place - 1][1], self._spans[place][0]
        return bool(_JOINING.fullmatch(self.text, start, end))

    def is_headed(self, span: Span, heading: re.Pattern[str]) -> bool:
        return bool(heading.search(before(self.text, span[0], 30)))

    def trimmed(self, run: Run, keep: frozenset[str]) -> Run:
        """The run from its first word in `keep` to its last."""
        first = bisect_left(self._spans, run.span[:1])
        kept = [first + place for place, word in enumerate(run.words) if word in keep]
        return self.run(kept[0], kept[-1] + 1)

    def run(self, first: int, stop: int) -> Run:
        return Run((self._spans[first][0], self._spans[stop - 1][1]), tuple(self._words[first:stop]))

    def around_heads(self, heads: frozenset[str], modifiers: frozenset[str]) -> Iterator[Run]:
        """Each head word, such as "carcinoma", with the modifiers that stand before and after it."""
        done = 0
        for place, word in enumerate(self._words):
            if word not in heads or place < done:
                continue
            first, stop = place, place + 1
            while first > max(done, place - 7) and self._words[first - 1] in modifiers and self._joined(first):
                first -= 1
            while stop < min(len(self._words), place + 8) and self._joined(stop):
                if stop == place + 1 and not _QUALIFIES.match(self.text, self._spans[place][1]):
                    break
                following = self._words[stop]
                ends_sentence = "." in self.text[self._spans[stop - 1][1] : self._spans[stop][0]]
                if following not in modifiers or (ends_sentence and self._words[stop - 1] in (word, "type", "variant")):
                    break
                stop += 1
            while stop > place + 1 and self._words[stop - 1] in _NEVER_LAST:
                stop -= 1
            while self._words[first] in _NEVER_FIRST:
                first += 1
            done = stop
            yield self.run(first, stop)


class Terms:
    """The terms of one code, the preferred one first."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._terms = list(dict.fromkeys(filter(None, map(words, terms))))
        self._sets = [frozenset(term) - CONNECTORS for term in self._terms]
        self.vocabulary = frozenset().union(*self._sets)

    def whole_words(self, run: Sequence[str]) -> frozenset[str]:
        """The words of the terms that the run holds whole."""
        return frozenset().union(*(each for each in self._sets if each <= frozenset(run)))

    def match(self, run: Sequence[str]) -> tuple[int, float]:
        """The best kind of match, and how many of the term's words it has. (0, 0) for none."""
        present, joined = frozenset(run), f" {' '.join(run)} "
        best = (0, 0.0)
        for place, (term, wanted) in enumerate(zip(self._terms, self._sets, strict=True)):
            shared = wanted & present
            if shared <= STOP_TERMS:
                continue
            if shared != wanted:
                best = max(best, (SUBSET, len(shared) ** 2 / len(wanted)))
            elif f" {' '.join(term)} " in joined:
                best = max(best, (SYNONYM if place else PREFERRED, len(shared)))
            else:
                best = max(best, (REORDERED, len(shared)))
        return best
