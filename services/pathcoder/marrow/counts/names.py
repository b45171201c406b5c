"""Finds the names of cells and counts. The text is in lower case."""

import re
from typing import NamedTuple

from pathcoder.marrow.counts.declaration import COUNTS, OTHER_CELLS


class Name(NamedTuple):
    start: int
    end: int
    # Empty for a cell that is not one of the counts.
    counted: str
    part: str


_KINDS = [
    *((cue, each.name, cue) for each in COUNTS.values() for cue in each.parts),
    *((cue, each.name, "") for each in COUNTS.values() for cue in each.cues),
    *((cue, "", "") for cue in OTHER_CELLS),
]
_ANY = re.compile(rf"(?<![a-z])(?=[a-z])(?:{'|'.join(cue for cue, _, _ in _KINDS)})(?![a-z])")
# Tries each name at one place, in a group of its own.
_EVERY = re.compile("".join(rf"(?:(?=({cue})(?![a-z]))|)" for cue, _, _ in _KINDS))
# "Of the cellularity" says what a share is a share of.
_DENOMINATOR = re.compile(
    r"(?:\bof (?:the |all |total |overall |bone |marrow |nucleated )*|\bnon-? ?|\bdysplas[a-z]+:? (?:in )?(?:the )?)\Z"
)
JOINT = re.compile(r" ?(?:and|&|\+|/|plus|or) ?(?:[a-z]+ )?")
_LONGEST = 60


def find_names(text: str) -> list[Name]:
    names, position = list[Name](), 0
    while found := _ANY.search(text, position):
        start, position, count, part = _longest(text, found.start())
        if not count and names and not names[-1].counted and JOINT.fullmatch(text, names[-1].end, start):
            names[-1] = names[-1]._replace(end=position)
        elif not (count in ("cellularity", "erythroid") and _is_denominator(text, start)):
            names.append(Name(start, position, count, part))
    return names


def _longest(text: str, start: int) -> Name:
    every = _EVERY.match(text, start)
    assert every
    spans = every.regs[1:]
    place = spans.index(max(spans))
    return Name(*spans[place], *_KINDS[place][1:])


def _is_denominator(text: str, start: int) -> bool:
    before = text[max(start - _LONGEST, 0) : start]
    return bool(_DENOMINATOR.search(before)) and not before.endswith(("percentage of ", "proportion of "))
