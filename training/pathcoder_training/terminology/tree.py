"""The ICD-O-3 tree: group, code, preferred term and synonyms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pathcoder_training.terminology.tables import read_table

_WORD = re.compile(r"[a-z]+|\d+")
_SUCCESSOR = re.compile(r"\d{4}\+,? USE (?:CODE )?(\d{4}/\d)")
_SITE_RANGE = re.compile(r"C(\d\d)\.?([\d_])?(?: ?- ?C(\d\d)\.?([\d_])?)?")


@dataclass(frozen=True)
class Term:
    text: str
    # Where the tables say that this term is used; empty for anywhere.
    sites: tuple[str, ...] = ()
    # NCIt's terms are only "related to" their code, and often name an organ.
    loose: bool = False


@dataclass
class Code:
    code: str
    group: str
    # The preferred term, then the synonyms.
    terms: list[Term] = field(default_factory=list)


@dataclass(frozen=True)
class Tree:
    sites: dict[str, Code]
    histologies: dict[str, Code]

    @classmethod
    def load(cls, folder: Path, extra_histologies: Iterable[str] = ()) -> "Tree":
        """ICD-O-3.2, with the later codes that SEER lists as valid, and `extra_histologies`."""
        sites = {row["code"]: Code(row["code"], row["code"][:3]) for row in read_table(folder, "topography_seer")}
        for name in ("topography_seer", "topography_iarc", "topography_ncit"):
            _add(sites, ((row["code"], Term(row["term"], loose="ncit" in name)) for row in read_table(folder, name)))

        iarc = sorted(read_table(folder, "morphology_iarc"), key=lambda row: row["level"] != "Preferred")
        seer = read_table(folder, "morphology_seer")
        added = {row["histology"] for row in read_table(folder, "site_histology_valid")} & {row["code"] for row in seer}
        groups = read_table(folder, "morphology_groups")
        histologies = {
            code: Code(code, next((row["first"] for row in groups if row["first"] <= code[:4] <= row["last"]), code))
            for code in sorted({row["code"] for row in iarc} | added | set(extra_histologies))
        }
        _add(histologies, ((row["code"], Term(row["term"], _hinted(row["site_hint"], sites))) for row in iarc))
        _add(histologies, ((_todays_code(row), Term(row["term"], _hinted(row["site_hint"], sites))) for row in seer))
        _add(
            histologies, ((row["code"], Term(row["term"], loose=True)) for row in read_table(folder, "morphology_ncit"))
        )
        return cls(sites, histologies)


def words(text: str) -> tuple[str, ...]:
    return tuple(word for word in _WORD.findall(text.lower()) if word != "nos")


def _add(codes: dict[str, Code], terms: Iterable[tuple[str, Term]]) -> None:
    """An earlier table wins a wording, unless the later one ties it to certain sites."""
    owners = defaultdict(set)
    for entry in codes.values():
        for term in entry.terms:
            owners[frozenset(words(term.text))].add(entry.code)
    for code, term in terms:
        taken = owners.get(frozenset(words(term.text)), {code})
        if (
            code in codes
            # Such a row is an index's cross-reference.
            and "{" not in term.text
            and (code in taken or term.sites)
            and all(term.text != each.text for each in codes[code].terms)
        ):
            codes[code].terms.append(term)


def _todays_code(row: dict[str, str]) -> str:
    successor = _SUCCESSOR.search(row["notes"])
    return successor[1] if successor else row["code"]


def _hinted(hint: str, sites: Iterable[str]) -> tuple[str, ...]:
    ranges = list(_ranges(hint))
    return tuple(site for site in sites if any(first <= site <= last for first, last in ranges)) if ranges else ()


def _ranges(hint: str) -> Iterator[tuple[str, str]]:
    for first, first_digit, last, last_digit in _SITE_RANGE.findall(hint):
        if not last:
            last, last_digit = first, first_digit
        yield f"C{first}.{first_digit.strip('_') or 0}", f"C{last}.{last_digit.strip('_') or 9}"
