"""The ways in which a report writes whole numbers, lengths, percentages, shares and ratios."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple


class Mention(NamedTuple):
    """A stretch of text that could be a finding's value."""

    start: int
    end: int
    value: str


class Amount(NamedTuple):
    """A number, a range, or a bound, which has 0 or infinity at its open end."""

    start: int
    end: int
    low: float
    high: float
    # Whether it says by itself that it is in percent.
    is_percent: bool = False
    is_bound: bool = False


_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = ("zero", *_ONES, *_TEENS)
# "A lymph node" and a bare "lymph node" are one node.
IMPLIED_ONE = ("a", "node", "core")
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_WORD_VALUES = (
    {word: value for value, word in enumerate(NUMBER_WORDS)}
    | {word: 20 + 10 * place for place, word in enumerate(_TENS)}
    | dict.fromkeys(("single", "solitary", *IMPLIED_ONE), 1)
    | {"x" * (value // 10) + _ROMAN[value % 10]: value for value in range(1, 30)}
    | {"none": 0, "both": 2}
    # Scans turn digits into letters.
    | {"o": 0, "l": 1}
)
_WHOLE_NUMBER = re.compile(
    # Scans turn the stroke of 4/5, 7/10 and (0/12) into a 1.
    r"(?<!\d)(?<!\d[.,])(?:(?<=\()01(?=\d))?(?P<digits>[3-9](?=1(?:5|10)\b)|\d{1,3}(?!\d|[.,]\d))"
    r"|(?<=[1-5])(?<!\+[1-5])(?<!\+ [1-5])\s?(?P<plus>\+)"
    r"(?=[\s.]{0,3}(?P<second>[1-5])(?!\d)(?:\s?\+\s?(?P<third>[1-3])(?!\d))?)"
    rf"|\b(?P<tens>{'|'.join(_TENS)})[\s.-]{{0,4}}(?P<ones>{'|'.join(_ONES)})\b"
    # Not the first half of a word that a line's end has split.
    rf"|(?<![^\W_])(?P<word>{'|'.join(_WORD_VALUES)})(?![^\W_])(?!-[ \r]{{0,3}}\n)",
    re.IGNORECASE | re.ASCII,
)

# Some transcriptions end every printed line with a full stop, and a form's value may stand on underscores.
_GAP = r"_{0,9}[\s.]{0,4}"
_DECIMAL = r"(?:\d{1,3}(?:(?: ?\. ?|,)\d{1,3}(?!\d))?|\.\d{1,2})"
# Not within another number, but straight after a dotted leader.
_BEGINS = r"(?:(?<![\d.,])|(?<=\.\.)(?=\d))"
# Scans turn cm into em or crn.
_UNIT = r"(?:[cm] ?m|em\b|crn|centimet|millimet)"
_LENGTH = re.compile(
    rf"{_BEGINS}(?P<sizes>{_DECIMAL}(?:\s?{_UNIT}?{_GAP}(?:[x\u00d7*]|by){_GAP}{_DECIMAL}){{0,2}})(?!\d)"
    rf"(?:_{{0,9}}[\s.)-]{{0,4}}(?P<unit>{_UNIT}))?",
    re.IGNORECASE,
)
_DIMENSION = re.compile(rf"({_DECIMAL})\s?({_UNIT})?", re.IGNORECASE)
_UNIT_IN_HEADING = re.compile(rf"(?:\(|\[|\bin |, )({_UNIT})[^\d]{{0,40}}$", re.IGNORECASE)
_PERCENTAGE = re.compile(
    r"(?P<bound>(?:[<>\u2264\u2265]=?|(?:less|more|greater|fewer) than|over|under|above|below)\s{0,2})?"
    rf"{_BEGINS}(?P<low>{_DECIMAL})(?:\s?%?\s?(?:[-\u2013]|to)\s?(?P<high>{_DECIMAL}))?(?!\d)"
    rf"(?P<sign>{_GAP}(?:%|per ?cent))?",
    re.IGNORECASE,
)
_SIGN_IN_HEADING = re.compile(r"(?:%\)|percent|index)[^\d]{0,50}$", re.IGNORECASE)
_HEADING_CHARS = 70

_FIGURE = r"(?:\d{1,3}(?:[.,\u00b7]\d{1,3})?(?!\d)|(?<![\w.])\.\d{1,3})"
_SPELT = (
    rf"\b(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_ONES)}))?|(?:one |a )?hundred|{'|'.join(NUMBER_WORDS)})\b"
    rf"(?: point (?:{'|'.join(_ONES)})| and a half)?"
)
_LIMIT = (
    r"(?:(?:(?P<under><=?|\u2264|\b(?:(?:less|fewer|not? more) than|under|below|up ?to))"
    r"|(?P<over>(?<![-=])>=?|\u2265|\b(?:(?:more|greater) than|over|above|at least|exceed(?:s|ing)?|in excess of)))"
    r"(?: or equal to)? {0,2})?"
)
_SIGN = r" {0,2}(?:%|\uff05|per ?cent\b|pct\b)"
_UP_TO = r" ?(?:[-\u2013\u2014~]|to) ?"
_SHARE = re.compile(
    rf"{_LIMIT}(?<!\d)(?<!\d[.,/])(?P<low>{_FIGURE}|{_SPELT}|\b(?:nil|none)\b)"
    rf"(?:(?:{_SIGN})?{_UP_TO}(?P<high>{_FIGURE}|{_SPELT}))?"
    rf"(?:(?P<sign>{_SIGN})|(?: ?/ ?| (?:out of|of|per|in) )(?P<total>[1-9]\d?[05]0)(?![\d/%]))?",
    re.IGNORECASE,
)
_RATIO = re.compile(
    rf"{_LIMIT}(?<!\w){_BEGINS}(?P<low>{_FIGURE}|{_SPELT})(?:(?: ?: ?1)?{_UP_TO}(?P<high>{_FIGURE})(?= ?: ?\d))?"
    rf"(?:(?: ?[:/] ?|[ -]to[ -])(?P<divisor>{_FIGURE}|{_SPELT})|-(?P<top>{_FIGURE}))?(?![.,]?\d|{_SIGN})",
    re.IGNORECASE,
)


def whole_numbers(text: str, start: int, end: int) -> Iterator[Mention]:
    """In digits or in words. The first plus of "3+4" or "3+2+1" stands for the sum."""
    for match in _WHOLE_NUMBER.finditer(text, start, end):
        if match["plus"]:
            value = int(text[match.start() - 1]) + int(match["second"]) + int(match["third"] or 0)
        else:
            words = filter(None, match.group("tens", "ones", "word"))
            value = int(match["digits"] or 0) + sum(_WORD_VALUES[word.lower()] for word in words)
        yield Mention(*match.span(), str(value))


def lengths(text: str, start: int, end: int) -> Iterator[Mention]:
    """In millimetres, and of several dimensions the largest. The unit follows, or else is in the heading."""
    for match in _LENGTH.finditer(text, start, end):
        unit = match["unit"]
        if not unit and (headed := _UNIT_IN_HEADING.search(_heading(text, match))):
            unit = headed[1]
        if unit:
            sizes = _DIMENSION.findall(match["sizes"])
            largest = max(_decimal(size) * (1 if (own or unit)[0] in "mM" else 10) for size, own in sizes)
            yield Mention(*match.span(), spelled(largest))


def percentages(text: str, start: int, end: int) -> Iterator[Mention]:
    """A range gives its middle, and a mere bound such as "under 1%" gives nothing."""
    for match in _PERCENTAGE.finditer(text, start, end):
        if not match["bound"] and (match["sign"] or _SIGN_IN_HEADING.search(_heading(text, match))):
            yield Mention(
                *match.span(), spelled((_decimal(match["low"]) + _decimal(match["high"] or match["low"])) / 2)
            )


def shares(text: str) -> Iterator[Amount]:
    """All that may be a share of a whole, with or without a sign: 45%, 03, 0.45, forty-five, 10-15, <5, 160/500."""
    for match in _SHARE.finditer(text):
        scale = 100 / int(match["total"] or 100)
        low, high = (_number(each) * scale for each in (match["low"], match["high"] or match["low"]))
        yield _amount(match, low, high, bool(match["sign"] or match["total"]))


def ratios(text: str, start: int, end: int) -> Iterator[Amount]:
    """As quotients: 3:1, 1 to 2, 2-4:1, or a bare 2.5."""
    for match in _RATIO.finditer(text, start, end):
        if divisor := _number(match["divisor"] or "1"):
            high = match["high"] or match["top"] or match["low"]
            yield _amount(match, _number(match["low"]) / divisor, _number(high) / divisor, False)


def _amount(match: re.Match[str], low: float, high: float, is_percent: bool) -> Amount:
    if match["under"]:
        return Amount(*match.span(), 0, high, is_percent, True)
    if match["over"]:
        return Amount(*match.span(), low, math.inf, is_percent, True)
    return Amount(*match.span(), min(low, high), max(low, high), is_percent)


def _number(written: str) -> float:
    if not written[0].isalpha():
        return _decimal(written.replace("\u00b7", "."))
    whole, _, tenths = written.casefold().replace("and a half", "point five").partition(" point ")
    units = 100 if "hundred" in whole else sum(_WORD_VALUES.get(word, 0) for word in re.split("[ -]", whole))
    return units + _WORD_VALUES.get(tenths, 0) / 10


def spelled(number: float) -> str:
    return f"{round(number, 2):g}"


def _decimal(digits: str) -> float:
    return float(digits.replace(" ", "").replace(",", "."))


def _heading(text: str, match: re.Match[str]) -> str:
    return text[max(match.start() - _HEADING_CHARS, 0) : match.start()]
