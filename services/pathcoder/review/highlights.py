"""Cuts a text into pieces, each with the highlights that cover it."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from pathcoder.marrow.counts.declaration import COUNTS
from pathcoder.review.fields import label as finding_label
from pathcoder.store.answer import AXES, Answer, Said
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Label, LabelSynopsisResponse

# Pairs of lines. Comparing takes quadratic time.
_MOST_COMPARED = 1_000_000


class Highlight(NamedTuple):
    start: int
    end: int
    # "site", "histology", "finding" or "word".
    style: str
    title: str
    # The tumour's number, where there are several.
    badge: str = ""


class Piece(NamedTuple):
    start: int
    text: str
    highlights: list[Highlight]
    badge: str


def of_report(answer: Answer, said: Said) -> list[Highlight]:
    marks = [
        Highlight(*span, name, name.capitalize(), str(number) if len(answer.tumors) > 1 else "")
        if name in AXES
        else Highlight(*span, "finding", finding_label(name))
        for number, tumor in enumerate(answer.tumors, 1)
        for name, span in tumor.evidence.items()
    ]
    if isinstance(said, CodeReportResponse) and (phrase := said.case_finding_evidence).end and not answer.tumors:
        marks.append(Highlight(phrase.start, phrase.end, "histology", "What decided the model's case finding"))
    return marks


def changes(earlier: str, later: str) -> list[tuple[str, str]]:
    """The earlier text's lines, each marked "same" or "removed", with those that were "added" among them."""
    old, new = earlier.splitlines(), later.splitlines()
    if len(old) * len(new) > _MOST_COMPARED:
        return [("same", earlier)]
    lines = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += [("same" if tag == "equal" else "removed", line) for line in old[start:end]]
        lines += [("added", line) for line in new[new_start:new_end] if tag != "equal"]
    return lines


def of_synopsis(said: LabelSynopsisResponse, explained: Iterable[Label] = ()) -> list[Highlight]:
    phrases = [(each.evidence, "histology", each.name) for each in said.labels if each.evidence.end]
    phrases += [(said.counts[name].evidence, "finding", COUNTS[name].label) for name in COUNTS if name in said.counts]
    phrases += [(each.word, "word", label.name) for label in explained for each in label.influences]
    return [Highlight(phrase.start, phrase.end, style, title) for phrase, style, title in phrases]


def pieces(text: str, highlights: list[Highlight]) -> list[Piece]:
    """They have one character for each of the text's, so that a selection on the page gives offsets into it."""
    # An HTML parser drops NULs, and the CR of a CRLF.
    shown = re.sub("[\r\f]", "\n", text.replace("\r\n", " \n")).replace("\0", "\ufffd")
    cuts = sorted({0, len(text), *(edge for each in highlights for edge in (each.start, each.end))})
    return [
        Piece(
            start,
            shown[start:end],
            sorted((each for each in highlights if each.start <= start < each.end), key=lambda h: h.style == "finding"),
            ",".join(sorted({each.badge for each in highlights if each.end == end and each.badge})),
        )
        for start, end in pairwise(cuts)
    ]
