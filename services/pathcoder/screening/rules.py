"""The screen's rules, loaded from data/. A rule with an unknown field or value fails here."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

from pathcoder.screening.phrases import Phrases, read_data


class Kind(StrEnum):
    # A malignant, in-situ or otherwise collected tumour.
    CANCER = "cancer"
    STAGE = "stage"
    # Wording that leaves cancer open.
    OPEN = "open"
    # How a tumour looks or behaves. A named tumour that is not collected explains it.
    FEATURE = "feature"
    # A tumour that is collected only in the central nervous system.
    BENIGN = "benign"
    # Written only of a patient who has a cancer.
    KNOWN = "known"
    # Written mostly of such a patient.
    CARE = "care"
    # It only looks like a term, and hides the shorter ones in it.
    HARMLESS = "harmless"


class Meaning(StrEnum):
    NEGATED = "negated"
    HISTORY = "history"
    BOILERPLATE = "boilerplate"
    BENIGN = "benign"
    NOT_COLLECTED = "not_collected"
    # The last three explain nothing. SEER takes a probable cancer as diagnosed, and a possible one as not.
    PROBABLE = "probable"
    POSSIBLE = "possible"
    NOTHING = "nothing"


@dataclass(frozen=True)
class Term:
    name: str
    kind: Kind
    # It names no particular tumour.
    generic: bool = False
    # Nobody looks for it unless there is a cancer.
    implies_cancer: bool = False
    organ: str = ""
    not_collected_in: Sequence[str] = ()


@dataclass(frozen=True)
class Cue:
    name: str
    meaning: Meaning
    # It covers "A and B", and not only "A or B".
    takes_and: bool = False
    after_colon: bool = False
    # Its clause may go on after it.
    open_ended: bool = False
    only: Sequence[str] = ()


class Rules:
    def __init__(self) -> None:
        own, compiled, context = read_data("terms"), read_data("compiled"), read_data("context")
        self.terms = Phrases((_term(**each) for each in compiled["term"] + own["term"]), takes_commas=_may_be_inverted)
        cues: dict[str, list[tuple[list[str], Cue]]] = {"forward": [], "backward": []}
        for each in context["cue"]:
            cues[each.pop("direction")].append(_cue(**each))
        # A cue that reaches forward is found by walking back from the term.
        self.cues_before, self.cues_after = Phrases(cues["forward"], backward=True), Phrases(cues["backward"])
        self.organs = {word: group for group, words in own["organs"].items() for word in words.split()}
        self.words = {name: frozenset(words.split()) for name, words in context["words"].items()}
        # "DCIS" shows the organ, but is a tumour of its own.
        organs = {word for word in self.organs if (word,) not in self.terms.values}
        self.modifiers = frozenset({*compiled["modifiers"], *organs}) - self.words["barriers"]


def _may_be_inverted(term: Term) -> bool:
    """As in "teratoma, immature". No comma may make a harmless name of two others."""
    return term.kind == Kind.CANCER and "skin" not in term.not_collected_in


def _term(phrases: list[str], kind: str, **fields: Any) -> tuple[list[str], Term]:
    return phrases, Term(kind=Kind(kind), **fields)


def _cue(phrases: list[str], meaning: str, **fields: Any) -> tuple[list[str], Cue]:
    return phrases, Cue(meaning=Meaning(meaning), **fields)


@cache
def rules() -> Rules:
    return Rules()
