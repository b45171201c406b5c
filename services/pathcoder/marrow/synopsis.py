"""A cleaned synopsis as `field: description` pairs, and the orders in which they are read."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from random import Random

from pathcoder.marrow.counts.meaning import rewordings
from pathcoder.marrow.counts.reader import read_differential
from pathcoder.marrow.noise import may_have_noise, noise_spans
from pathcoder.marrow.wording import Wording
from pathcoder.phrase import Span


def _known_headings() -> str:
    lines = files(__package__).joinpath("headings.txt").read_text(encoding="utf-8").splitlines()
    patterns = (line.replace(" ?", r"\s?").replace(" ", r"\s{1,4}") for line in lines if not line.startswith("#"))
    return "|".join(patterns).replace("(", "(?:")


# An export may have glued a heading to the word before it.
_KNOWN = re.compile(rf"(?:(?<![\w-])(?=\w)|(?<=[a-z])(?=[A-Z]))(?i:{_known_headings()})[ \t]{{0,4}}:")
# Read backwards, what may be a known heading. Trying each at every word would take several times as long.
_UP_TO_COLON = re.compile(r"(?::[^\d.;%:]{0,100}+(?:00\d)?)+")
# Any other heading must open a line or a sentence, and keep to one case, unlike the end of a description.
_SENTENCE_CASE = r"[A-Z][a-z-]{1,20}(?:[ &/,]{1,3}[a-z][a-z-]{0,20}){0,4}"
_TITLE_CASE = r"[A-Z][a-z]{1,20}(?:[ &/,-]{1,3}(?:[A-Z][a-z]{1,20}|and|of)){1,5}"
_END = r"(?: \([\w ]{1,30}\))?:(?=\s|$)"
_OTHER = re.compile(
    rf"(?<![^\r\n])[ \t]{{0,40}}(?:[A-Z][A-Z &/,-]{{1,60}}|{_SENTENCE_CASE}|{_TITLE_CASE}){_END}"
    rf"|(?<=[.;|]) {{1,4}}(?:[A-Z]{{2,20}}|{_SENTENCE_CASE}){_END}"
)
_WORD = re.compile(r"\w+(?:[.:'’/-]\w+)*[%+]*")  # noqa: RUF001
_EDGES = " .,;|•*-"


@dataclass(frozen=True)
class Field:
    # Empty for the text before the first heading, which is all of a piece of prose.
    name: str
    description: Span


class Synopsis:
    """Cleaning blanks text out instead of deleting it, so offsets are those of the caller's own text.

    With `reads_counts`, each count is rendered with its meaning. Only a model that was trained so can use that.
    """

    def __init__(self, text: str, reads_counts: bool = False) -> None:
        known = _known_spans(text)
        self._text = _cleaned(text, known)
        self.differential = read_differential(self._text)
        self._rewordings = rewordings(self._text, self.differential) if reads_counts else []
        self.is_reworded = bool(self._rewordings)
        self.wording = Wording(self._text, self.differential)
        self._whole_fields: dict[Field, str] = {}
        headings = _headings(self._text, known if self._text == text else _known_spans(self._text))
        ends = [*(start for start, _ in headings), len(text)]
        self._opening = Field("", (0, ends[0]))
        named = [
            Field(_tidy(self._text[start : end - 1]).lower(), (end, next_start))
            for (start, end), next_start in zip(headings, ends[1:], strict=True)
        ]
        # Sorted, so that nothing depends on the order in which the fields came.
        self.fields = sorted(named, key=lambda field: self._written(field).lower())

    def pairs(self) -> list[tuple[str, str]]:
        """Each field's name and description, in the order in which they came."""
        fields = sorted([self._opening, *self.fields], key=lambda field: field.description)
        pairs = [(field.name, _tidy(self._text[slice(*field.description)])) for field in fields]
        return [pair for pair in pairs if any(pair)]

    def orders(self, count: int) -> list[list[Field]]:
        """`count` different orders of the fields, or all there are. The same content gives the same orders."""
        random = Random(self.render(self.fields).lower())
        size = len(self.fields)
        wanted = min(count, math.factorial(min(size, count)))
        chosen: dict[tuple[int, ...], None] = {}
        while len(chosen) < wanted:
            chosen[tuple(random.sample(range(size), size))] = None
        return [[self.fields[index] for index in order] for order in chosen]

    def render(self, order: Sequence[Field], without: Span | None = None) -> str:
        """The model's input. Text with no heading stays first, or it would read as part of another field."""
        return " ".join(filter(None, (self._written(field, without) for field in (self._opening, *order))))

    def words(self) -> list[Span]:
        """Where each word of the descriptions stands."""
        fields = (self._opening, *self.fields)
        words = [word.span() for field in fields for word in _WORD.finditer(self._text, *field.description)]
        # A count with its meaning is one word, and a reference range is none.
        kept = [
            word for word in words if not any(word[0] < end and start < word[1] for (start, end), _ in self._rewordings)
        ]
        return sorted(kept + [span for span, text in self._rewordings if text.strip()])

    def places(self, order: Sequence[Field]) -> dict[Span, Span]:
        """Where each word stands in the rendering of an order."""
        rendered, reworded, words = self.render(order), dict(self._rewordings), self.words()
        places, field_start = {}, 0
        for field in (self._opening, *order):
            position = field_start + len(field.name)
            for word in (each for each in words if field.description[0] <= each[0] < field.description[1]):
                written = _tidy(reworded.get(word) or self._text[slice(*word)])
                if (start := rendered.find(written, position)) >= 0:
                    position = start + len(written)
                    places[word] = start, position
            field_start += len(whole) + 1 if (whole := self._written(field)) else 0
        return places

    def _written(self, field: Field, without: Span | None = None) -> str:
        if without and field.description[0] <= without[0] < field.description[1]:
            return self._write(field, without)
        if field not in self._whole_fields:
            self._whole_fields[field] = self._write(field, None)
        return self._whole_fields[field]

    def _write(self, field: Field, without: Span | None) -> str:
        description = _tidy("".join(self._pieces(field, without)))
        return f"{field.name}: {description}." if field.name else description and f"{description}."

    def _pieces(self, field: Field, without: Span | None) -> Iterator[str]:
        """The description's stretches as the model reads them."""
        start, end = field.description
        changes = [each for each in self._rewordings if start <= each[0][0] and each[0][1] <= end]
        if without:
            changes = [each for each in changes if each[0][1] <= without[0] or without[1] <= each[0][0]]
            changes = sorted([*changes, (without, " ")])
        for (first, after), text in changes:
            yield from (self._text[start:first], text)
            start = after
        yield self._text[start:end]


def _tidy(text: str) -> str:
    return " ".join(text.replace("&", " and ").split()).rstrip(_EDGES).lstrip(" ;|•*")


def _known_spans(text: str) -> list[Span]:
    stretches = [(len(text) - each.end(), len(text) - each.start()) for each in _UP_TO_COLON.finditer(text[::-1])]
    return [match.span() for stretch in reversed(stretches) for match in _KNOWN.finditer(text, *stretch)]


def _cleaned(text: str, known: Sequence[Span]) -> str:
    """Noise is sought between known headings, so that a signature cannot run on into the next field."""
    if not may_have_noise(text):
        return text
    bounds = [0, *(start for start, _ in known), len(text)]
    characters = list(text)
    for start, end in itertools.pairwise(bounds):
        for noise_start, noise_end in noise_spans(text, start, end):
            characters[noise_start:noise_end] = " " * (noise_end - noise_start)
    return "".join(characters)


def _headings(text: str, known: Sequence[Span]) -> list[Span]:
    """Each heading with its colon. Of two that overlap, the one that starts first is taken."""
    found = [*known, *(match.span() for match in _OTHER.finditer(text))]
    return list(_apart(sorted(found, key=lambda span: (span[0], -span[1]))))


def _apart(spans: list[Span]) -> Iterator[Span]:
    reached = 0
    for start, end in spans:
        if start >= reached:
            reached = end
            yield start, end
