"""A text as words, with what stands between them."""

import re
import sys
from collections.abc import Iterator, Mapping, Set
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from itertools import accumulate, compress, count
from typing import Generic, NamedTuple

from pathcoder.phrase import Span
from pathcoder.screening.phrases import Phrases, Value
from pathcoder.screening.rules import rules
from pathcoder.screening.spelling import spell

# A Gleason sum, an abbreviation such as r/o, or a word. Only short words are taken, so that the memo stays small.
# It begins with a plain set of characters, which the search skips to quickly.
_WORD = (
    r"(LETTER(?:(?<=[345]) ?\+ ?[345](?!\d)|/(?<=[A-Za-z]/)[A-Za-z](?!LETTER)"
    r"|LETTER{0,47}+(?:[./]\d{1,4}(?:[./]\d{1,4}|)|)))"
)
_ASCII_WORD, _ANY_WORD = (re.compile(_WORD.replace("LETTER", each)) for each in ("[A-Za-z0-9]", r"[^\W_]"))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_MOST_SPELLINGS = 1 << 15
_LINE_END = re.compile(r"[\n\r\v\f\x85\u2028\u2029]")
_WRAP = re.compile(r",?[ \t]*\r?\n?[ \t]*")
_LONGEST_LINK = 24
# A shorter line was ended on purpose.
_WRAPPED_LINE = 50


class Link(IntEnum):
    """What stands between two words, from the closest to the farthest."""

    SPACE = 0
    SLASH = 1
    COMMA = 2
    COLON = 3
    # Between columns.
    GAP = 4
    STOP = 5
    LINE = 6


class Match(NamedTuple, Generic[Value]):
    """The words from `first` up to `after` are a phrase with this value."""

    first: int
    after: int
    value: Value


class Words:
    def __init__(self, text: str) -> None:
        self.text = text
        # Bullets and curly quotes are common, but they are in no word.
        self.are_ascii = text.isascii() or not any(each[0].isalnum() for each in _NOT_ASCII.finditer(text))
        self._pieces = (_ASCII_WORD if self.are_ascii else _ANY_WORD).split(text)
        self.written = self._pieces[1::2]
        self.spelled = list(map(_SPELLINGS.__getitem__, self.written))

    def __len__(self) -> int:
        return len(self.spelled)

    def at(self, place: int) -> str:
        return self.spelled[place] if 0 <= place < len(self.spelled) else ""

    def before(self, place: int) -> str:
        """The spaces and marks before a word."""
        return self._pieces[2 * place]

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, self._pieces)))

    @cached_property
    def starts(self) -> list[int]:
        return self._ends[:-1:2]

    def span(self, first: int, after: int) -> Span:
        return self._ends[2 * first], self._ends[2 * after - 1]

    def link(self, place: int) -> Link:
        """What joins a word to the one before. A line that was only wrapped is joined by a space."""
        if not 0 < place < len(self.spelled):
            return Link.LINE
        between = self._pieces[2 * place]
        if between == " ":
            # A word processor's bullet.
            return Link.LINE if self.written[place - 1] == "o" else Link.SPACE
        if len(between) > _LONGEST_LINK:
            return Link.LINE
        link = _link(between)
        if link >= Link.GAP and (self.spelled[place] == "pylori" or self._is_wrapped(place)):
            return Link.COMMA if "," in between else Link.SPACE
        return link

    def _is_wrapped(self, place: int) -> bool:
        if not _WRAP.fullmatch(self.before(place)):
            return False
        last, lists = self.spelled[place - 1], rules().words
        if last in lists["unfinished"] or self.spelled[place] in lists["continuations"]:
            return True
        if last == "no":
            return self.at(place - 2) in ("is", "are")
        end = self._ends[2 * place - 1]
        is_full = end >= _WRAPPED_LINE and not _LINE_END.search(self.text, end - _WRAPPED_LINE, end)
        return is_full and "\n" in self.before(place) and self.written[place].islower()

    def reach(self, first: int, after: int, limit: Link, most: int = 40) -> range:
        """The words around these, up to a link of `limit` or farther, and `most` words each way."""
        start, stop = first, after
        while start > first - most and self.link(start) < limit:
            start -= 1
        while stop < after + most and self.link(stop) < limit:
            stop += 1
        return range(start, stop)

    def within(self, places: range) -> list[str]:
        return self.spelled[places.start : places.stop]

    def places(self, wanted: Set[str] | Mapping[str, object]) -> Iterator[int]:
        """Where any of these words stands."""
        return compress(count(), map(wanted.__contains__, self.spelled))

    def find(self, phrases: Phrases[Value]) -> Iterator[Match[Value]]:
        """The longest phrases, from left to right."""
        taken, spelled, openings = 0, [*self.spelled, ""], phrases.root.following
        for place in self.places(openings):
            branch = openings[spelled[place]]
            may_open = branch.phrase or spelled[place + 1] in branch.following
            if may_open and place >= taken and (match := self.starting(phrases, place)):
                taken = match.after
                yield match

    def starting(self, phrases: Phrases[Value], first: int) -> Match[Value] | None:
        for key in self._phrases_from(phrases, first, 1):
            if match := self._match(phrases, key, first):
                return match
        return None

    def ending(self, phrases: Phrases[Value], after: int) -> Match[Value] | None:
        for key in self._phrases_from(phrases, after - 1, -1):
            if match := self._match(phrases, key, after - len(key)):
                return match
        return None

    def _phrases_from(self, phrases: Phrases[Value], place: int, step: int) -> list[tuple[str, ...]]:
        """Those that the words spell, longest first."""
        found, branch, spelled = [], phrases.root, self.spelled
        while 0 <= place < len(spelled) and spelled[place] in branch.following:
            branch = branch.following[spelled[place]]
            if branch.phrase:
                found.append(branch.phrase)
            place += step
        return found[::-1]

    def _match(self, phrases: Phrases[Value], key: tuple[str, ...], first: int) -> Match[Value] | None:
        after, value = first + len(key), phrases.values[key]
        if len(key) > 1:
            farthest = max(map(self.link, range(first + 1, after)))
            if farthest > Link.COMMA or (farthest == Link.COMMA and not phrases.takes_commas(value)):
                return None
        if key in phrases.capitals and not self._has_capitals(phrases.capitals[key], first, after):
            return None
        return Match(first, after, value)

    def _has_capitals(self, wordings: set[tuple[str, ...]], first: int, after: int) -> bool:
        written = self.written[first:after]
        if written == ["ALL"] and self.link(after) == Link.SPACE and self.written[after].isupper():
            # "ALL SUBMITTED" is no leukaemia.
            return False
        return any(
            all(wanted.islower() or wanted == word for wanted, word in zip(wording, written, strict=True))
            for wording in wordings
        )


@lru_cache(maxsize=1024)
def _link(between: str) -> Link:
    if _LINE_END.search(between):
        return Link.LINE
    if between in ("-", "'", "' ", "\u2019", "\u00a0", "\u2010", "\u2011", "% "):
        return Link.SPACE
    if between == "/":
        return Link.SLASH
    marks = between.strip()
    if marks in (",", "/", "&", "(", ")", "),"):
        return Link.COMMA
    if marks in (":", "):", "="):
        return Link.COLON
    return Link.GAP if marks in ("", "|", "-", "--", "\u2013", "\u2014") else Link.STOP


@cache
def _vocabulary() -> frozenset[str]:
    return frozenset(word for phrase in rules().terms.values for word in phrase).union(rules().organs)


class _Spellings(dict[str, str]):
    """As `lru_cache`, whose keeping of an order would cost more than the look-up."""

    def __missing__(self, word: str) -> str:
        if len(self) >= _MOST_SPELLINGS:
            self.clear()
        spelled = self[word] = sys.intern(spell(word, _vocabulary()))
        return spelled


_SPELLINGS = _Spellings()
