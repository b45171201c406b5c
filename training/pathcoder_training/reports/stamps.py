"""Masks what registry staff added to a report, which would give the answer away."""

import re

from pathcoder_training.reports.example import Edit

_STAMP = re.compile(
    # "ICD-O-3", often garbled, with the handwriting that follows it up to a site code.
    r"\b[il1/]\s?[c(]\s?[do0]\s?-?\s?[o0]\s?-\s?3\b(?:.{0,140}?\bC\s?\d\d\.\s?\d\b)?"
    r"|\bsite\b:?[^:\n]{0,45}?\bC\s?\d\d\.\s?\d\b"
    r"|\bC\s?\d\d\.\s?\d\b"
    r"|\b(?:M[- ]?)?[89]\d{3}\s?[/1]\s?[0-3]\b"
    # The case's name tells its hospital, and so its cancer.
    r"|\bT[CO]GA[- ]+\w\w[- ]+\w{4}",
    re.IGNORECASE | re.DOTALL,
)


def without_stamps(text: str) -> str:
    return _STAMP.sub(" ", text)


def stamp_edits(text: str) -> list[Edit]:
    return [(*each.span(), " ") for each in _STAMP.finditer(text)]
