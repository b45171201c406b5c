"""Brings an older registry label up to the code that a registrar would give today."""

import re
from typing import NamedTuple


class _Update(NamedTuple):
    site: str
    old: str
    new: str
    # What the tumour's own phrases must say, with the words just around them.
    says: str = ""


_NOT = r"(?<!non)(?<!non.)(?<!non..)"
# The first that applies wins.
_UPDATES = (
    _Update("C61", "8550/3", "8140/3"),
    _Update("C34", "8550/3", "8551/3"),
    _Update("C34", "8252/3", "8250/3"),
    *(
        _Update(
            "C34", "8140/3 8255/3", new, rf"{pattern}\W{{1,3}}(?:pattern )?predominant|predominant(?:ly)?\W+{pattern}"
        )
        for pattern, new in (
            ("acinar", "8551/3"),
            ("lepidic", "8250/3"),
            ("micropapillary", "8265/3"),
            ("papillary", "8260/3"),
            ("solid", "8230/3"),
        )
    ),
    _Update("C56", "8441/3", "8461/3", r"high.grade"),
    _Update("C54", "8460/3", "8441/3"),
    _Update("C5", "8950/3", "8980/3"),
    _Update("C16", "8211/3 8140/3", "8144/3", r"intestinal.type"),
    _Update("C67", "8120/3", "8130/3", rf"{_NOT}\bpapillary\W+(?:\w+\W+){{0,3}}(?:urothelial|transitional)"),
    _Update("C", "8070/3", "8072/3", r"non.?keratini[sz]ing"),
    _Update("C", "8070/3", "8071/3", rf"{_NOT}keratini[sz]ing"),
    _Update("C", "8700/0", "8700/3"),
    _Update("C", "8693/1", "8693/3"),
    _Update("C", "8581/1", "8581/3"),
)
# A tumour type that has one home: (the label's site, the histology's first digits, today's site).
_HOMES = (("C38", "858", "C37.9"), ("C22.0", "8160", "C22.1"), ("C22.0", "8180", "C22.1"), ("C74.9", "8700", "C74.1"))


def todays_histology(site: str, histology: str, phrases: str) -> str:
    for update in _UPDATES:
        if site.startswith(update.site) and histology in update.old and re.search(update.says, phrases, re.IGNORECASE):
            return update.new
    return histology


def todays_site(site: str, histology: str) -> str:
    return next((new for old, kind, new in _HOMES if site.startswith(old) and histology.startswith(kind)), site)


def names_the_organ_alone(site: str) -> bool:
    """Registries often give the organ (.9) though the report has the subsite, and "cerebrum" for any lobe."""
    return site.endswith(".9") or site == "C71.0"
