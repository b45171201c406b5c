"""The stretches of a report that are not its diagnosis: the clinical history, and tables of risk."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from pathcoder.screening.words import Link, Words

_HISTORY = re.compile(
    r"""(?:(?:brief|pertinent|relevant)\ )?
    (?: clinical(?:\ (?:history|hx|information|info|data|diagnosis|dx|impression|details|notes?|indications?|summary))?
      | (?:(?:past\ )?medical\ |patient\ )?(?:history|hx) | pmh
      | (?:provisional|submitting)\ diagnosis | indications? | reason\ for\ \w+
      | (?:pre|post)[- ]?op(?:erative)?(?:\ (?:diagnosis|dx))?
    ) (?:\ ?(?:/|and|&)\ ?[a-z -]{2,30})? (?:\(s\))? \ {0,3} (?::|(?=\r?\n))""",
    re.IGNORECASE | re.VERBOSE,
)
_HISTORY_STARTS = frozenset(
    {"brief", "pertinent", "relevant", "clinical", "past", "medical", "patient", "history", "hx", "indication"}
    | {"provisional", "submitting", "pmh"}
    | {"indications", "reason", "pre", "post", "preop", "postop", "preoperative", "postoperative"}
)
_DIAGNOSES = frozenset(
    {"diagnosis", "diagnoses", "dx", "interpretation", "conclusion", "result", "results", "impression"}
)
_HEADINGS = _DIAGNOSES | {"final", "gross", "microscopic", "specimen", "comment", "addendum", "findings"}
_LONGEST_HISTORY = 80

_PERCENT = re.compile(r"(\d{1,3})(?:\.\d)? ?%")
_FIRST_ROW = re.compile(r"(?:non-?diagnostic|unsatisfactory|benign|negative for)[^%\n]{0,80}%", re.IGNORECASE)
_LONGEST_ROW = 130
_LEAST_ROWS = 4


def history_sections(words: Words) -> Iterator[range]:
    """The words under each heading of the history. A section is cut short wherever its end is in doubt."""
    headings = [
        (place, bisect_left(words.starts, heading.end()))
        for place in words.places(_HISTORY_STARTS)
        if words.link(place) >= Link.GAP and (heading := _HISTORY.match(words.text, words.starts[place]))
    ]
    if not headings:
        return
    taken = {place for first, after in headings for place in range(first, after + 1)}
    has_diagnosis = any(
        place + 1 < len(words) and words.link(place + 1) >= Link.COLON and not {place, place + 1} & taken
        for place in words.places(_DIAGNOSES)
    )
    for opening, first in headings:
        # Where a specimen's diagnosis is due, whatever follows may be that diagnosis.
        if ":" in words.before(opening) and opening - 1 not in taken:
            continue
        if words.at(first) not in _HEADINGS and (has_diagnosis or words.link(first) != Link.LINE):
            yield range(first, _end_of_history(words, first, has_diagnosis))


def _end_of_history(words: Words, first: int, has_diagnosis: bool) -> int:
    """A sentence, unless the diagnosis has a heading of its own. Then a line, or the paragraph under a heading."""
    is_paragraph = words.link(first) == Link.LINE
    last = min(first + _LONGEST_HISTORY, len(words))
    for place in range(first + 1, last):
        link, between = words.link(place), words.before(place)
        if link == Link.LINE:
            ends = not is_paragraph or between.count("\n") != 1 or ":" in between
        else:
            ends = link == Link.COLON or (link == Link.GAP and between != " - ")
        if ends or (link >= Link.STOP and not has_diagnosis) or words.at(place) in _HEADINGS:
            return place
    return last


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
