"""What SEER's Hematopoietic Database says of two leukaemias or lymphomas, each by its own year."""

from functools import cache

from pathcoder.registry.codes import Codes
from pathcoder.registry.tables import read_table
from pathcoder.registry.tumor import Tumor


def same_primary(one: Tumor, other: Tumor) -> bool:
    return _lists("same_primary", one, other) and _lists("same_primary", other, one)


def transforms(chronic: Tumor, acute: Tumor) -> bool:
    return _lists("transforms_to", chronic, acute) and _lists("transforms_from", acute, chronic)


def _lists(relation: str, tumor: Tumor, other: Tumor) -> bool:
    entries = _entries(relation, tumor.histology)
    return any(each.has(other.site, other.histology) and each.has_year(tumor.year) for each in entries)


@cache
def _entries(relation: str, histology: str) -> list[Codes]:
    return [Codes(each) for each in read_table("hematopoietic")[relation].get(histology, [])]
