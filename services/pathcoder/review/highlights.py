"""Cuts a text into pieces, each with the highlights that cover it."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from pathcoder.review.draft import FINDING_FIELDS
from pathcoder.store.answer import AXES, Answer
from pathcoder.v1.gateway_pb2 import Label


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


def of_tumors(answer: Answer) -> list[Highlight]:
    return [
        Highlight(*span, name, name.capitalize(), str(number) if len(answer.tumors) > 1 else "")
        if name in AXES
        else Highlight(*span, "finding", FINDING_FIELDS[name].title)
        for number, tumor in enumerate(answer.tumors, 1)
        for name, span in tumor.evidence.items()
    ]


def of_labels(labels: Iterable[Label]) -> list[Highlight]:
    return [
        Highlight(each.word.start, each.word.end, "word", label.name) for label in labels for each in label.influences
    ]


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
