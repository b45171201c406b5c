"""Judges what a reader passes over: whether it might be report text, which is never lost in silence."""

import re
from collections.abc import Iterator

_SAMPLE_CHARS = 100_000
# More than a name, an address or a title has.
_LEAST_PROSE_WORDS = 8
_WORD = re.compile(r"\b[^\W\d_]{2,}+\b")
_DIAGNOSTIC = re.compile(
    r"""\b(?!(?:oklah|tac|son|pal|dipl|ar|th)omas?\b)[a-z]{2,30}omas?\b
    | malignan | metasta | neoplas | dysplas | leuka?emi | carcino | gleason | \bblasts\b | myeloprolif | \bin.situ\b
    | \b(?:tumou?r|cancer)s?\b(?!.(?:cent|inst|regist|board|hosp|care|clinic)) | \binvasi | \batypi
    | \b(?:gist|dcis|lcis|hsil|cin.?(?:3|iii)|[sbrh]cc|aml|cll|cml|mds|dlbcl|n?sclc|y?pt[0-4][a-d]?)\b""",
    re.VERBOSE,
)


def diagnostic_words(text: str) -> set[str]:
    return set(_DIAGNOSTIC.findall(text.lower()))


def word_count(text: str) -> int:
    return len(_WORD.findall(text, 0, _SAMPLE_CHARS))


def might_be_report(text: str) -> bool:
    return word_count(text) >= _LEAST_PROSE_WORDS or bool(_DIAGNOSTIC.search(text.lower()))


def letters(text: str) -> str:
    """What two renderings of one text have in common."""
    return "".join(text.lower().split())


def strings_in(value: object) -> Iterator[str]:
    """Those of a JSON value, at any depth, in order."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
