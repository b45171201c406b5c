"""The organ banks of the written corpus: the parts from which reports are generated."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pathcoder import registry

CORPUS = Path(__file__).parent.parent / "corpus"

SIDE_WORDS = {
    "left": re.compile(r"\b(?:left|lt|l[ul][le]|lingula|(?<![\d'/^])l(?=[ ,:)]|\. |$))\b", re.IGNORECASE),
    "right": re.compile(r"\b(?:right|rt|r[uml][le]|middle lobe|(?<![\d'/^])r(?=[ ,:)]|\. |$))\b", re.IGNORECASE),
    "bilateral": re.compile(r"\b(?:bilateral(?:ly)?|both|left and right|right and left)\b", re.IGNORECASE),
}


@dataclass(frozen=True)
class TumorType:
    code: str
    weight: float
    names: list[str]
    notes: list[str]
    # It arises only at these sites.
    sites: list[str] | None = None
    # Its site code, whatever the specimen is called.
    coded_to: str | None = None

    @property
    def spreads(self) -> bool:
        """A solid malignancy, which can be written as "metastatic"."""
        return self.code.endswith("/3") and self.code < "9370"

    @property
    def is_carcinoma(self) -> bool:
        return self.code.endswith("/3") and "8010" <= self.code < "8580"


@dataclass(frozen=True, eq=False)
class Organ:
    default_site: str
    nouns: list[str]
    adjectives: list[str]
    spreads_to: list[str]
    procedures: list[str]
    histories: list[str]
    gross: list[str]
    benign: list[str]
    benign_notes: list[str]
    invasive_notes: list[str]
    # The wordings of each site code.
    sites: dict[str, list[str]]
    tumors: list[TumorType]

    @property
    def has_sides(self) -> bool:
        return any("{side}" in wording for wording in self.sites.get(self.default_site, ()))


@cache
def organs() -> list[Organ]:
    banks = [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(CORPUS.glob("organs/*.toml"))]
    for bank in banks:
        bank["tumors"] = [TumorType(**each) for each in bank["tumors"]]
    return [Organ(**bank) for bank in banks]


@cache
def organ_of(site: str) -> Organ | None:
    """The bank that fits a site best."""

    def fit(organ: Organ) -> tuple[bool, bool, int]:
        return organ.default_site == site, organ.default_site[:3] == site[:3], len(organ.sites.get(site, ()))

    having = [organ for organ in organs() if site in organ.sites]
    return max(having or [each for each in organs() if each.default_site[:3] == site[:3]], key=fit, default=None)


def side_in(text: str) -> str:
    sides = [side for side, pattern in SIDE_WORDS.items() if pattern.search(text)]
    return "bilateral" if len(sides) > 1 else "".join(sides)


def may_be_one(one: registry.Tumor, other: registry.Tumor) -> bool:
    return registry.same_primary_in_one_report(one, other).answer != "multiple"
