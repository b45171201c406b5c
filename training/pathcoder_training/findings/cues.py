"""Distant supervision for findings: locates a label that has no evidence, by its declaration's cues."""

import re
from collections.abc import Mapping
from dataclasses import replace

from pathcoder.findings.declaration import DECLARATIONS, Declaration
from pathcoder.phrase import Span
from pathcoder_training.reports.example import Tumor

_REACH = 50


def with_findings(tumor: Tumor, text: str, labels: Mapping[str, str]) -> Tumor:
    """A registry's label may come from another document, so one that the text does not bear out is not taught."""
    values, answers = {}, dict(tumor.answers)
    for name, declaration in DECLARATIONS.items():
        cues = [each.span() for each in declaration.cue.finditer(text)]
        label = labels.get(name, "")
        spans = [span for cue in cues if label and (span := _statement(declaration, label, text, cue))]
        if spans or not cues:
            values[name], answers[name] = label if spans else "", spans
    return replace(tumor, values=values, answers=answers)


def _statement(declaration: Declaration, value: str, text: str, cue: Span) -> Span | None:
    """From the cue to the nearest spelling of the value."""
    start, end = max(cue[0] - _REACH, 0), cue[1] + _REACH
    spans = [each[:2] for each in declaration.mentions(text, start, end) if each.value == value]
    if value in declaration.values:
        spellings = "|".join(map(re.escape, (value, *declaration.values[value])))
        spans = [
            each.span() for each in re.compile(rf"\b(?:{spellings})(?!\w)", re.IGNORECASE).finditer(text, start, end)
        ]
    nearest = min(spans, key=lambda span: max(2 * (cue[0] - span[1]), span[0] - cue[1]), default=None)
    return nearest and (min(cue[0], nearest[0]), max(cue[1], nearest[1]))
