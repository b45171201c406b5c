"""Pathological T and N categories, spelled T1b or N0, and ypT1b or rpN0 after treatment or recurrence."""

import re

from pathcoder.findings.plain import before

_T_BODY = r"(?P<main>is|a(?![a-z])|[0-4](?!\d)|[li](?![s])|(?<=pt)o(?!m))(?P<sub>mi|[a-d](?:[12l](?!\d))?)?"
T_CATEGORY = re.compile(
    rf"(?<![a-z\d])(?P<prefix>[yr]{{0,2}} ?m?p ?|[yr]{{0,2}})t(?:(?<=pt):(?= ?\d))? ?{_T_BODY}"
    r"(?=y?p? ?n[0-3oxli]|(?<=[\da-d])n [0-3i]\b|r[0-2]|m?(?![a-z\d]))"
)
N_CATEGORY = re.compile(
    r"(?P<prefix>[yr]{0,2}p ?|(?<![a-z])[yr]{0,2}|(?<=t[1-4l][a-d])|(?<=tl))n(?:(?<=pn):(?= ?\d))? ?(?:\(sn\) ?)?"
    r"(?P<main>[0-3oli])(?P<sub>mi|[a-c])?(?=p?m[01ox]|p?m\b|sn|l[01oi]v|c?(?![a-z\d]))"
    r"(?: ?\(sn\))?(?: ?\((?P<cells>i ?[+-])\))?"
)
_CLINICAL = re.compile(r"\b[yr]?c[tn] ?[0-4]")
_PREFIXED_T = re.compile(r"\b([yr]{1,2}) ?p?t ?[0-4xil][a-z\d]{0,8}[ ,.;]{0,3}(?:\(\w{1,2}\)[ ,]{0,2})?$")
_DESCRIPTOR = re.compile(r"descriptors?[ .:]{1,4}([yr]) ?\((?:post|recurrent)[^)]{0,12}\)(?![ .,_]{0,6}[yr] ?\()")
_DIGIT_FOR = str.maketrans("lio", "110")


def _spelled(letter: str, match: re.Match[str]) -> str:
    main = match["main"] if match["main"] == "is" else match["main"].translate(_DIGIT_FOR)
    prefix = "".join(mark for mark in "yr" if mark in match["prefix"])
    return f"{prefix}{'p' if prefix else ''}{letter}{main}{(match['sub'] or '').replace('l', '1')}"


def t_category(phrase: str) -> str | None:
    match = T_CATEGORY.search(phrase)
    return _spelled("T", match) if match else None


def n_category(phrase: str) -> str | None:
    match = N_CATEGORY.search(phrase)
    if not match or (_CLINICAL.search(phrase) and "p" not in match["prefix"]):
        return None
    return _spelled("N", match) + (f"({match['cells'].replace(' ', '')})" if match["cells"] else "")


def with_shared_prefix(category: str, text: str, start: int, end: int) -> str:
    """Add a y or r that is written once for both categories: "ypT2 N0", or "TNM descriptors: y (post-treatment)"."""
    if category[0] in "yr":
        return category
    shared = (
        _PREFIXED_T.search(before(text, start, 24))
        or _PREFIXED_T.search(text[start:end])
        or _DESCRIPTOR.search(before(text, start, 400))
    )
    return f"{shared[1]}p{category}" if shared else category


def main_category(category: str) -> str:
    return category.lstrip("yrp")[:2]


def refines(category: str, other: str) -> bool:
    """Whether `category` says all that `other` does: ypT2a refines T2."""
    return category.startswith(other) or category.lstrip("yrp").startswith(other)
