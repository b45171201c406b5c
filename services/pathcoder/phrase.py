"""A stretch of a report that answers a question."""

from typing import NamedTuple


class Phrase(NamedTuple):
    """`text[start:end]`, with the extractor's confidence between 0 and 1."""

    start: int
    end: int
    confidence: float
