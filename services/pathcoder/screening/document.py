"""Signs that a text is not a plain, English pathology report."""

import re
from typing import NamedTuple

from pathcoder.phrase import Span
from pathcoder.screening.phrases import Phrases, read_data
from pathcoder.screening.words import Link, Words

_DATA = read_data("document")
_SIGNS = Phrases((phrases, name) for name, phrases in _DATA["phrases"].items())
_ENGLISH, _FOREIGN = (frozenset(_DATA["language"][name].split()) for name in ("english", "foreign"))
_FOREIGN_ENDING = re.compile(_DATA["language"]["endings"])
# Letters beyond the Latin and Greek alphabets; English reports use single Greek ones.
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u2bff\ufb00-\ufb06\uff00-\uff5e]{3}")
# This many foreign words are a passage, however much English is around them.
_FOREIGN_PASSAGE = 6
_LONGEST_TITLE = 6


class Document(NamedTuple):
    foreign: bool
    radiology: Span | None
    # Wording that takes back or changes what was reported.
    retraction: Span | None
    # Any mention of a correction, and whether the report says that the diagnosis stands.
    correction: Span | None
    diagnosis_unchanged: bool


def describe(words: Words) -> Document:
    signs: dict[str, Span] = {}
    for first, after, name in words.find(_SIGNS):
        if name == "imaging" and words.at(after) in ("guided", "guidance"):
            continue
        if name not in signs:
            signs[name] = words.span(first, after)
        # A title such as "CT CHEST" is enough.
        if (
            name == "imaging"
            and first == 0
            and words.reach(first, after, Link.LINE).stop <= _LONGEST_TITLE < len(words)
        ):
            signs.setdefault("imaging_detail", signs[name])
    is_radiology = "imaging_detail" in signs and "pathology" not in signs
    return Document(
        foreign=_is_foreign(words),
        radiology=signs.get("imaging") if is_radiology else None,
        retraction=signs.get("retraction"),
        correction=signs.get("retraction") or signs.get("correction"),
        diagnosis_unchanged="unchanged" in signs,
    )


def _is_foreign(words: Words) -> bool:
    distinct = set(words.spelled)
    english, foreign = len(distinct & _ENGLISH), len(distinct & _FOREIGN)
    if foreign >= _FOREIGN_PASSAGE and 20 * foreign > len(distinct):
        return True
    if not words.are_ascii:
        if _OTHER_SCRIPT.search(words.text):
            return True
        foreign += sum(not word.isascii() and word.islower() and len(word) > 3 for word in set(words.written))
    if english < _FOREIGN_PASSAGE:
        foreign += len(_FOREIGN_ENDING.findall(" ".join(distinct)))
    return foreign > english
