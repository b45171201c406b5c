"""Finds a text's terms, and for each one the rule that explains it, if any does."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pathcoder.phrase import Span
from pathcoder.screening.context import governing_cue
from pathcoder.screening.document import Document, describe
from pathcoder.screening.rules import Cue, Kind, Meaning, Term, rules
from pathcoder.screening.sections import history_sections, risk_tables
from pathcoder.screening.sites import Sites
from pathcoder.screening.words import Link, Match, Words

# Names that are still found with spaces, hyphens or line ends inside them.
_STEMS = (
    "carcinom", "sarcoma", "melanoma", "lymphoma", "leukemia", "leukaemia", "malignan", "metastat", "myeloma", "glioma",
    "blastoma", "astrocytoma", "mesothelioma", "seminoma",
)  # fmt: skip
_BROKEN = re.compile("|".join(r"[\W_]{0,12}".join(stem) for stem in _STEMS), re.IGNORECASE)
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_DRIVER_FOUND = re.compile(
    r"\b(?:jak-?2|calr|mpl|bcr\W{1,2}abl1?)\b[^.]{0,80}?(?<!not )\b(?:detected|positive)\b(?! in)", re.IGNORECASE
)
_DRIVERS = frozenset({"jak2", "jak", "calr", "mpl", "bcr"})
_UNEXPLAINED = (Meaning.NOTHING, Meaning.PROBABLE, Meaning.POSSIBLE)
_SIGNS = (Kind.KNOWN, Kind.CARE)
_TUMORS = (Kind.CANCER, Kind.STAGE, Kind.BENIGN)


class Hit(NamedTuple):
    """A term, with the name of the rule that found it, and the name of the rule that gave it its meaning."""

    span: Span
    kind: Kind
    term: str
    meaning: Meaning = Meaning.NOTHING
    rule: str = ""

    @property
    def explained(self) -> bool:
        return self.meaning not in _UNEXPLAINED


class Screen:
    """Each part of the answer is worked out when it is first asked for."""

    def __init__(self, text: str) -> None:
        self._words = Words(text)

    @cached_property
    def document(self) -> Document:
        return describe(self._words)

    def hits(self) -> Iterator[Hit]:
        """Every term that may stand for a cancer, explained or not."""
        yield from (self._hit(term) for term in self._terms if term.value.kind not in _SIGNS)
        yield from self._beyond_words()

    def unexplained(self) -> Iterator[Hit]:
        return (hit for hit in self.hits() if not hit.explained)

    def unexplained_tumors(self) -> Iterator[Hit]:
        """Those of `unexplained` that name a tumour or its stage. The text is searched only as far as they are read."""
        hits = (self._hit(term) for term in self._words.find(rules().terms) if term.value.kind in _TUMORS)
        return (hit for hit in hits if not hit.explained)

    def known_cancer(self) -> Hit | None:
        """The best sign that the report belongs to the care of a cancer. Only one of kind `KNOWN` proves it."""
        return min(self._signs(), key=lambda hit: hit.kind != Kind.KNOWN, default=None)

    @cached_property
    def _terms(self) -> list[Match[Term]]:
        return [each for each in self._words.find(rules().terms) if each.value.kind != Kind.HARMLESS]

    @cached_property
    def _history(self) -> frozenset[int]:
        return frozenset().union(*history_sections(self._words))

    @cached_property
    def _risk_tables(self) -> frozenset[int]:
        return frozenset().union(*risk_tables(self._words))

    @cached_property
    def _sites(self) -> Sites:
        return Sites(self._words, self._history)

    @cached_property
    def _explained(self) -> dict[int, Hit]:
        return {}

    def _hit(self, term: Match[Term]) -> Hit:
        if term.first not in self._explained:
            span = self._words.span(term.first, term.after)
            self._explained[term.first] = Hit(span, term.value.kind, term.value.name, *self._meaning(term))
        return self._explained[term.first]

    def _meaning(self, term: Match[Term]) -> tuple[Meaning, str]:
        found = governing_cue(self._words, term)
        cue = found.value if found else Cue("", Meaning.NOTHING)
        if cue.meaning not in _UNEXPLAINED:
            return cue.meaning, cue.name
        if term.first in self._history:
            if self._is_asked_about(term, cue):
                return Meaning.BOILERPLATE, "clinical_question"
            return Meaning.HISTORY, "history_section"
        if self._is_in_requisition(term):
            return Meaning.BOILERPLATE, "clinical_question"
        if self._sites.is_not_collected(term):
            return Meaning.NOT_COLLECTED, "site"
        if self._describes_uncollected(term):
            return Meaning.NOT_COLLECTED, "same_tumor"
        if (term.value.generic or term.value.kind == Kind.OPEN) and term.first in self._risk_tables:
            return Meaning.BOILERPLATE, "risk_table"
        if self._is_general(term):
            return Meaning.BOILERPLATE, "general_statement"
        return cue.meaning, cue.name

    def _is_asked_about(self, term: Match[Term], cue: Cue) -> bool:
        """Whether the history asks for a cancer, and does not say that the patient has one."""
        words = self._words
        clause = words.reach(term.first, term.after, Link.COLON)
        if not rules().words["remnants"].isdisjoint(words.within(clause)):
            return False
        name = words.reach(term.first, term.after, Link.COMMA, 4)
        leading = words.within(range(clause.start, term.first))
        is_queried = "?" in words.before(name.start) + words.before(name.stop)
        return cue.meaning == Meaning.POSSIBLE or is_queried or not rules().words["questions"].isdisjoint(leading)

    def _is_in_requisition(self, term: Match[Term]) -> bool:
        """A specimen's label may quote the question in brackets: "Skin, shave (r/o melanoma):"."""
        words = self._words
        aside = words.reach(term.first, term.after, Link.COMMA, 6)
        is_bracketed = "(" in words.before(aside.start) and "):" in words.before(aside.stop)
        return is_bracketed and words.at(aside.start) in ("r/o", "rule")

    def _is_general(self, term: Match[Term]) -> bool:
        """Whether the term's sentence is about a test, and not about this specimen."""
        words, lists = self._words, rules().words
        places = range(words.reach(term.first, term.after, Link.COLON).start, term.first)
        leading = words.within(places)
        if lists["general_subjects"].isdisjoint(leading) or words.at(term.after) == "cell":
            return False
        if not (lists["affirmers"].isdisjoint(leading) and lists["reports"].isdisjoint(leading[1:])):
            return False
        has_share = any(words.at(each) == "of" and "%" in words.before(each) for each in places)
        return (has_share and not term.value.generic) or not lists["general_statements"].isdisjoint(leading)

    @cached_property
    def _uncollected(self) -> list[Match[Term]]:
        """The tumours that the report names, and that no registry collects."""
        return [each for each in self._terms if each.first not in self._history and self._sites.is_not_collected(each)]

    def _describes_uncollected(self, term: Match[Term]) -> bool:
        """Whether a word such as "invasive" or "the tumor" is about such a tumour, named in the same specimen part."""
        words, rule = self._words, term.value
        word, last = words.at(term.first), words.at(term.first - 1) if words.link(term.first) == Link.SPACE else ""
        is_tumor = rule.generic and word == "tumor" and rule.kind == Kind.OPEN and last not in rules().modifiers
        is_carcinoma = rule.generic and word == "carcinoma" and last in rules().words["back_references"]
        if not (is_tumor or is_carcinoma or rule.kind == Kind.FEATURE or word == "<stage>"):
            return False
        place = bisect_right(self._uncollected, term.first, key=lambda each: each.first)
        for named in self._uncollected[max(place - 1, 0) : place + 1]:
            if self._sites.part(named.first) != self._sites.part(term.first):
                continue
            if self._sites.is_skin_cancer(named):
                return True
            in_sentence = named.first in words.reach(term.first, term.after, Link.STOP)
            if is_tumor and (in_sentence or last in ("the", "this")):
                return True
            if rule.name == "appearance":
                return True
        return False

    def _beyond_words(self) -> Iterator[Hit]:
        text = self._words.text
        lower = text.lower()
        letters = lower.encode("ascii", "ignore").translate(None, _NOT_LETTERS).decode()
        if any(stem in letters and letters.count(stem) > lower.count(stem) for stem in _STEMS):
            broken = (each for each in _BROKEN.finditer(text) if not each[0].isalpha())
            yield from (Hit(each.span(), Kind.OPEN, "broken_word") for each in broken)
        if not _DRIVERS.isdisjoint(self._words.spelled) and (found := _DRIVER_FOUND.search(text)):
            yield Hit(found.span(), Kind.OPEN, "driver_mutation")

    def _signs(self) -> Iterator[Hit]:
        cancers = [each for each in self._terms if each.value.kind in (Kind.CANCER, Kind.STAGE)]
        collected = [each for each in cancers if not self._sites.is_not_collected(each)]
        past = [each for each in collected if self._hit(each).meaning == Meaning.HISTORY]
        # What is left of a basal cell carcinoma or a naevus is no case.
        is_harmless = not past and bool(self._uncollected)
        for term in self._terms:
            kind = term.value.kind
            if kind in _SIGNS and self._hit(term).meaning != Meaning.BOILERPLATE:
                if kind == Kind.KNOWN or not is_harmless:
                    is_proof = bool(past) and term.first not in self._history
                    yield self._sign(term, Kind.KNOWN if is_proof else kind, term.value.name)
            elif kind == Kind.CANCER or term.value.name == "tumor":
                is_named = kind == Kind.CANCER and not term.value.generic and not self._sites.is_not_collected(term)
                if (is_named or not is_harmless) and self._hit(term).meaning == Meaning.NEGATED:
                    yield from self._signs_in_negation(term, bool(past))
        for term in past:
            if self._sites.may_follow_up(term, is_past=self._hit(term).rule == "history_of"):
                yield self._sign(term, Kind.CARE, "related_history")

    def _signs_in_negation(self, term: Match[Term], has_history: bool) -> Iterator[Hit]:
        clause = self._words.within(self._words.reach(term.first, term.after, Link.STOP, 8))
        if not rules().words["remnants"].isdisjoint(clause):
            yield self._sign(term, Kind.KNOWN, "no_residual")
        elif term.value.implies_cancer or "margin" in clause or "margins" in clause:
            yield self._sign(term, Kind.KNOWN if has_history else Kind.CARE, "negative_staging")
        elif has_history and "node" in self._sites.organs:
            yield self._sign(term, Kind.KNOWN, "negative_staging")

    def _sign(self, term: Match[Term], kind: Kind, rule: str) -> Hit:
        return Hit(self._words.span(term.first, term.after), kind, term.value.name, rule=rule)
