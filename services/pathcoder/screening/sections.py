"""The stretches of a report that are not its diagnosis: the clinical history, and tables of risk."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from pathcoder.screening.words import Link, Words

_HISTORY = re.compile(
    r"""(?:(?:brief|pertinent|relevant)\ )?
    (?: clinical(?:\ (?:history|hx|information|info|data|diagnosis|dx|impression|details|notes?|indications?|summary))?
      | (?:(?:past\ )?medical\ |patient\ )?(?:history|hx) | indications? | reason\ for\ \w+
      | (?:pre|post)[- ]?op(?:erative)?(?:\ (?:diagnosis|dx))?
    ) (?:\ ?(?:/|and|&)\ ?[a-z -]{2,30})? (?:\(s\))? \ {0,3} (?::|(?=\r?\n))""",
    re.IGNORECASE | re.VERBOSE,
)
_HISTORY_STARTS = frozenset(
    {"brief", "pertinent", "relevant", "clinical", "past", "medical", "patient", "history", "hx", "indication"}
    | {"indications", "reason", "pre", "post", "preop", "postop", "preoperative", "postoperative"}
)
_DIAGNOSES = frozenset({"diagnosis", "diagnoses", "dx", "interpretation", "conclusion", "result", "results"})
_HEADINGS = _DIAGNOSES | {"final", "gross", "microscopic", "specimen", "comment", "addendum", "findings", "impression"}
_LONGEST_HISTORY = 80

_PERCENT = re.compile(r"(\d{1,3})(?:\.\d)? ?%")
_FIRST_ROW = re.compile(r"(?:non-?diagnostic|unsatisfactory|benign|negative for)[^%\n]{0,80}%", re.IGNORECASE)
_LONGEST_ROW = 130
_LEAST_ROWS = 4


def history_sections(words: Words) -> Iterator[range]:
    """The words under each heading of the history. A section is cut short wherever its end is in doubt."""
    openings = [place for place, word in enumerate(words.spelled) if word in _HISTORY_STARTS]
    headings = [
        (place, bisect_left(words.starts, heading.end()))
        for place in openings
        if words.link(place) >= Link.GAP and (heading := _HISTORY.match(words.text, words.starts[place]))
    ]
    if not headings:
        return
    taken = {place for first, after in headings for place in range(first, after + 1)}
    has_diagnosis = any(
        word in _DIAGNOSES and words.link(place + 1) >= Link.COLON and not {place, place + 1} & taken
        for place, word in enumerate(words.spelled[:-1])
    )
    for _, first in headings:
        if words.at(first) not in _HEADINGS and (has_diagnosis or words.link(first) != Link.LINE):
            yield range(first, _end_of_history(words, first, Link.LINE if has_diagnosis else Link.STOP))


def _end_of_history(words: Words, first: int, limit: Link) -> int:
    for place in range(first + 1, first + _LONGEST_HISTORY):
        link = words.link(place)
        is_column = link == Link.GAP and "-" not in words.before(place)
        if link >= limit or link == Link.COLON or is_column or words.at(place) in _HEADINGS:
            return place
    return first + _LONGEST_HISTORY


def risk_tables(words: Words) -> Iterator[range]:
    """The words of each table of categories and their risks, which rise from benign to malignant."""
    if "risk" not in words.spelled and "rom" not in words.spelled:
        return
    text, end = words.text, 0
    for row in _FIRST_ROW.finditer(text):
        if row.start() < end:
            continue
        end, rows = row.end(), 1
        while percent := _PERCENT.search(text, end, end + _LONGEST_ROW):
            end, rows = percent.end(), rows + 1
            if int(percent[1]) >= 95:
                if rows >= _LEAST_ROWS:
                    yield range(bisect_left(words.starts, row.start()), bisect_left(words.starts, end))
                break
