"""The categories of TNM, spelled T1b, N0(i+) or M1, and ypT1b or rpN0 after treatment or recurrence."""

import re
from collections.abc import Iterator

from pathcoder.findings.numbers import Mention

_PREFIX = r"(?P<prefix>(?:[yr]{1,2}\s?)?(?:m|\(m\))?\s?(?:p[\s.-]{0,2})?)"
# After the letter: "pT2", "pT 2", "T-2", "(pT): 2" or "T stage: 2".
_GAP = r"(?:(?:\)|\sstage|\scategory)?[:=-]\s{0,3}(?=\d)|\s?)"
# A scan may set a category's letter apart. So does the next word or specimen part, which is no such letter.
_LETTER = r"(?: (?=(?-i:[a-d])(?:\s?(?-i:p?[NM])|[,:;)]|\.?$|\.?\n|\. )))?"
# Scans turn 1 into l or I, and 0 into O.
_CATEGORIES = {
    "T": rf"(?:(?<![a-z])|(?-i:(?=pT))){_PREFIX}t{_GAP}(?P<main>is|a|[0-4lio])"
    rf"(?:\s?\(?(?P<micro>mi)c?\)?|{_LETTER}(?P<sub>[a-d][1-3li]?))?"
    r"(?=[yr]?p?n|r[0-2]|g[1-4]|m?(?![a-z\d]))",
    "N": rf"(?:(?<![a-z])|(?-i:(?=pN))|(?<=[1-4li][a-d])|(?<=t[li])){_PREFIX}n{_GAP}(?:\(sn\)\s?)?(?P<main>[0-3lio])"
    rf"(?:\s?\(sn\))?(?:\s?\(?(?P<micro>mi)c?\)?|{_LETTER}(?P<sub>[a-c]))?(?=[cp]?m[01oxln]|p?m\b|sn|l[01oi]|(?![a-z\d]))"
    r"(?:\s?\(sn\))?(?:[\s.]{0,2}\(?(?P<cells>i|mol)\s?\+\)?)?",
    "M": rf"(?:(?<![a-z])|(?<=n[0-3][a-c])|(?<=n[xo])){_PREFIX}m{_GAP}(?P<main>[1li])(?P<micro>)(?P<sub>[a-d])?"
    r"(?![a-z\d])",
}
_PATTERNS = {letter: re.compile(pattern, re.IGNORECASE | re.ASCII) for letter, pattern in _CATEGORIES.items()}
# UICC's perineural invasion, which only its case tells from a node category.
_PERINEURAL = re.compile(r"\s?Pn")
_DIGIT_FOR = str.maketrans("lio", "110")


def categories(letter: str, text: str, start: int, end: int) -> Iterator[Mention]:
    for match in _PATTERNS[letter].finditer(text, start, end):
        if _PERINEURAL.match(match[0]):
            continue
        parts = {name: (part or "").lower() for name, part in match.groupdict().items()}
        prefix = "".join(mark for mark in "yr" if mark in parts["prefix"])
        main = parts["main"] if parts["main"] == "is" else parts["main"].translate(_DIGIT_FOR)
        detail = parts["micro"] or parts["sub"].translate(_DIGIT_FOR)
        cells = f"({parts['cells']}+)" if parts.get("cells") else ""
        yield Mention(*match.span(), f"{prefix}{'p' if prefix else ''}{letter}{main}{detail}{cells}")
