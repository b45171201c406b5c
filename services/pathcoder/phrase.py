"""Stretches of a text."""

from typing import NamedTuple

# The start and end of `text[start:end]`.
Span = tuple[int, int]


class Phrase(NamedTuple):
    """A span that answers a question, with the extractor's confidence between 0 and 1."""

    start: int
    end: int
    confidence: float
