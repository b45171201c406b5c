"""What SEER's Hematopoietic Database says of two leukaemias or lymphomas, each by its own year."""

from functools import cache

from pathcoder.registry.codes import Codes
from pathcoder.registry.tables import read_table
from pathcoder.registry.tumor import Tumor


def same_primary(one: Tumor, other: Tumor) -> bool | None:
    """The entry of the later year decides. It is open where two entries of one year disagree."""
    answers = {_lists("same_primary", a, b) for a, b in ((one, other), (other, one)) if a.year >= b.year}
    return answers.pop() if len(answers) == 1 else None


def transforms(chronic: Tumor, acute: Tumor) -> bool:
    return _lists("transforms_to", chronic, acute) or _lists("transforms_from", acute, chronic)


def _lists(relation: str, tumor: Tumor, other: Tumor) -> bool:
    entries = _entries(relation, tumor.histology)
    return any(each.has(other.site, other.histology) and each.has_year(tumor.year) for each in entries)


@cache
def _entries(relation: str, histology: str) -> list[Codes]:
    return [Codes(each) for each in read_table("hematopoietic")[relation].get(histology, [])]
