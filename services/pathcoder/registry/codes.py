"""Sets of sites, histologies and years, in the notation that all the registry's tables share."""

import re
from collections.abc import Mapping
from functools import lru_cache

from pathcoder.errors import InputError
from pathcoder.registry.tumor import Tumor

_SITES = re.compile(r"C(\d\d)(?:\.?(\d))?(?:-C(\d\d)(?:\.?(\d))?)?", re.ASCII)
_HISTOLOGIES = re.compile(r"(?:([89]\d{3})(?:-([89]\d{3}))?)?(?:/([012369]))?", re.ASCII)
_YEARS = re.compile(r"(?P<only>[12]\d{3})|([12]\d{3})?-([12]\d{3})?", re.ASCII)

_BEHAVIORS = "012369"
_FIRST_MORPHOLOGY, _MORPHOLOGIES, _LAST_YEAR = 8000, 2000, 9999
_ALL = -1


class Codes:
    """The tumours that have any of the sites, any of the histologies and any of the years in a text.

    Sites are `C50`, `C34.1` or `C18-C20.9`; histologies `8140`, `8140/3`, `8050-8084/2` or `/2`; years `2021`,
    `2017-2020`, `2022-` or `-2021`. A kind that is left out is not restricted. Any other word is one of `names`.
    """

    __slots__ = ("_histologies", "_sites", "_years", "text")

    def __init__(self, text: str, names: Mapping[str, str] | None = None) -> None:
        self.text = text
        # Bit masks, which stay small and quick however wide the ranges are.
        sites = histologies = 0
        self._years: list[range] = []
        for word in (part for each in text.split() for part in (names or {}).get(each, each).split()):
            if found := _SITES.fullmatch(word):
                first, first_subsite, last, last_subsite = found.groups()
                last, last_subsite = (last, last_subsite) if last else (first, first_subsite)
                sites |= _bits(int(first + (first_subsite or "0")), int(last + (last_subsite or "9")))
            elif found := _HISTOLOGIES.fullmatch(word):
                first, last = found[1] or "8000", found[2] or found[1] or "9999"
                for behavior in found[3] or _BEHAVIORS:
                    histologies |= _bits(_histology_bit(f"{first}/{behavior}"), _histology_bit(f"{last}/{behavior}"))
            elif (found := _YEARS.fullmatch(word)) and word != "-":
                first, last = found["only"] or found[2] or "0", found["only"] or found[3] or str(_LAST_YEAR)
                self._years.append(_span(int(first), int(last)))
            else:
                raise InputError("Expected sites (C53, C44.3), histologies (8077/2, 8090-8110) or years (2021-).")
        self._sites, self._histologies = sites or _ALL, histologies or _ALL

    def __repr__(self) -> str:
        return f"Codes({self.text!r})"

    def __contains__(self, tumor: Tumor) -> bool:
        return self.has(tumor.site, tumor.histology) and (not self._years or self.has_year(tumor.year))

    @property
    def names_histologies(self) -> bool:
        return self._histologies != _ALL

    def has(self, site: str, histology: str) -> bool:
        return bool(self._sites >> _site_bit(site) & 1 and self._histologies >> _histology_bit(histology) & 1)

    def has_site(self, site: str) -> bool:
        return bool(self._sites >> _site_bit(site) & 1)

    def has_year(self, year: int) -> bool:
        return not self._years or any(year in each for each in self._years)


def _span(first: int, last: int) -> range:
    if last < first:
        raise InputError("A range of codes or years ends before it begins.")
    return range(first, last + 1)


def _bits(first: int, last: int) -> int:
    return (1 << len(_span(first, last))) - 1 << first


@lru_cache(maxsize=4096)
def _site_bit(site: str) -> int:
    return int(site[1:3] + site[4])


@lru_cache(maxsize=4096)
def _histology_bit(histology: str) -> int:
    return _BEHAVIORS.index(histology[-1]) * _MORPHOLOGIES + int(histology[:4]) - _FIRST_MORPHOLOGY
