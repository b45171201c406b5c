"""Brings a word to the form that the rules use: plain, American, singular, and without its typo."""

import re
import unicodedata
from collections.abc import Container

from pathcoder.screening.phrases import read_data

_DATA = read_data("spelling")
_PARTS = re.compile("|".join(_DATA["parts"]))
_PATTERNS: dict[str, re.Pattern[str]] = {name: re.compile(pattern) for name, pattern in _DATA["patterns"].items()}
_PLURALS = ("omas", "tumors", "cancers", "neoplasms", "emias", "carcinoids")
_NO_TYPOS = frozenset(_DATA["typos"]["except"].split())
# What a scanner takes for letters.
_MISREAD = str.maketrans("015", "ols")


def plain(word: str) -> str:
    if not word.isascii():
        word = "".join(each for each in unicodedata.normalize("NFKD", word) if not unicodedata.combining(each))
    word = _PARTS.sub(lambda part: str(_DATA["parts"][part[0]]), word.lower())
    return str(_DATA["words"].get(word) or (word[:-1] if word.endswith(_PLURALS) else word))


def spell(word: str, known: Container[str]) -> str:
    """A word that is not `known` may become the word that it is a typo of, or the name of its pattern."""
    word = plain(word)
    if word in known or word in _NO_TYPOS:
        return word
    rescanned = word.replace("rn", "m").translate(_MISREAD) if word[:1].isalpha() and len(word) > 5 else word
    for each in dict.fromkeys((word, rescanned)):
        if len(each) in _TYPO_LENGTHS and (meant := _MEANT.keys() & _shortenings(each)):
            return _MEANT[min(meant)]
        for name, pattern in _PATTERNS.items():
            if pattern.search(each):
                return name
    return word


def _shortenings(word: str) -> set[str]:
    """Two words share one of these if a letter was added, dropped, changed or moved."""
    return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}


_MEANT: dict[str, str] = {short: word for word in _DATA["typos"]["of"].split() for short in _shortenings(word)}
_TYPO_LENGTHS = {len(short) + added for short in _MEANT for added in (0, 1)}
