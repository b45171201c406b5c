"""Puts a written line into a real report, where it splits no sentence."""

import random
import re

from pathcoder_training.reports.example import Example, Span, Tumor
from pathcoder_training.reports.written import unmark

_BREAK = re.compile(r"\[SEP]|\b(?:CLINICAL (?:HIST|INFO|DATA)|GROSS (?:DESC|EXAM)|MACROSCOPIC DESC|MICROSCOPIC DESC)")


def with_marked_line(
    rng: random.Random, example: Example, marked: str, key: str, separator: str
) -> tuple[Example, list[Span]]:
    """Also gives where the line's marked answer to the question `key` lies."""
    line = unmark(marked, "benign", {1: Tumor()})
    joined, place = with_line(rng, example, line.text, separator)
    return joined, [(start + place, end + place) for start, end in line.tumors[0].answers[key]]


def with_line(rng: random.Random, example: Example, line: str, separator: str) -> tuple[Example, int]:
    """Also gives where the line starts."""
    text = example.text
    place = rng.choice([0, len(text), *(each.start() for each in _BREAK.finditer(text))])
    gap = rng.choice(("\n", " ", separator))
    before, after = (gap if place else ""), ("" if place == len(text) else " " if text[place] == "[" else gap)
    return example.beside(line).edited([(place, place, before + line + after)]), place + len(before)
