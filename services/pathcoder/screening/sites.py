"""Which organs a report's specimens are from, as far as that decides whether a term matters."""

import re
from bisect import bisect_right
from collections.abc import Set
from functools import cached_property

from pathcoder.screening.rules import Kind, Term, rules
from pathcoder.screening.words import Link, Match, Words

# A specimen part begins with its letter or number, or with a heading that names an operation.
_PART = re.compile(
    r"""(?:^|(?<=[.;]\ )|(?<=\n)) [\ \t(]{0,12}
    (?: (?i:part|specimen)\ \w{1,2}\b | (?:[A-Z]|\d{1,2})[.):]\s
      | (?=[^\n:.;]{1,120}+[:;])  # This rules out most lines quickly.
        [^\n:.;]{1,80}?(?i:biops(?:y|ies)|bx|excision|resection|ectomy|aspirat(?:e|ion))[^\n:.;]{0,20}[:;] )""",
    re.VERBOSE,
)
_SQUAMOUS_ORGANS = {"genital", "mouth", "lung", "upper_gut", "cervix", "urinary", "node"}
# Beside one of these, a word for the skull's bones or a hollow of the body is not about the brain.
_OUTSIDE_THE_SKULL = frozenset({"skin", "colon"})
_AMBIGUOUS = frozenset({"frontal", "parietal", "temporal", "occipital", "fossa"})


class Sites:
    def __init__(self, words: Words, history: Set[int]) -> None:
        self._words, self._history = words, history

    @cached_property
    def _named(self) -> dict[int, str]:
        words, organs = self._words, rules().organs
        named = {place: organs[words.spelled[place]] for place in words.places(organs) if place not in self._history}
        if _OUTSIDE_THE_SKULL.isdisjoint(named.values()):
            return named
        return {place: organ for place, organ in named.items() if words.at(place) not in _AMBIGUOUS}

    @cached_property
    def organs(self) -> frozenset[str]:
        return frozenset(self._named.values())

    @cached_property
    def _part_starts(self) -> list[int]:
        return [each.start() for each in _PART.finditer(self._words.text)]

    def part(self, place: int) -> int:
        """The number of the specimen part that a word is in."""
        return bisect_right(self._part_starts, self._words.starts[place])

    @cached_property
    def _by_part(self) -> dict[int, set[str]]:
        organs: dict[int, set[str]] = {}
        for place, organ in self._named.items():
            organs.setdefault(self.part(place), set()).add(organ)
        return organs

    def is_not_collected(self, term: Match[Term]) -> bool:
        if term.value.kind == Kind.BENIGN:
            is_of_testis = self._words.at(term.after - 1) == "teratoma" and "testis" in self.organs
            return "nervous_system" not in self.organs and not is_of_testis
        spared = set(term.value.not_collected_in)
        if not spared:
            return False
        if self.organs and self.organs.isdisjoint(spared):
            return False
        own = self._by_part.get(self.part(term.first)) or (self.organs if "unstated" in spared else set())
        if own == {"cervix", "uterus"}:
            own = {"cervix"}
        # Parts are not always told apart, so an organ where this tumour is collected counts wherever it stands.
        if "skin" in own and self.organs & ({"genital"} if "unstated" in spared else _SQUAMOUS_ORGANS):
            return False
        return own <= spared if own else "unstated" in spared

    def is_skin_cancer(self, term: Match[Term]) -> bool:
        """Of a term that is not collected."""
        return "skin" in term.value.not_collected_in and self.organs <= {"skin"}

    @cached_property
    def _looks_like_follow_up(self) -> bool:
        return "node" in self.organs or not rules().words["follow_up"].isdisjoint(self._words.spelled)

    def may_follow_up(self, term: Match[Term], is_past: bool) -> bool:
        """Whether a specimen may have been taken for this cancer of the history. It was not if the organs differ.

        Those who once had a melanoma have many moles removed, so the skin is not its organ if it `is_past`.
        """
        clause = self._words.reach(term.first, term.after, Link.COLON, 8)
        organs = {rules().organs.get(word, term.value.organ) for word in self._words.within(clause)} - {""}
        if term.value.not_collected_in and organs <= set(term.value.not_collected_in):
            return not organs and "skin" not in self.organs
        if not organs and "melanoma" in self._words.within(clause):
            organs = {"melanoma"}
        if "melanoma" in organs and not is_past:
            organs.add("skin")
        return not organs or not self.organs or bool(organs & self.organs) or self._looks_like_follow_up
