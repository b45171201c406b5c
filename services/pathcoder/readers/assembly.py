"""Gathers one report's text from fields and attachments that may repeat each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.documents import Extracted
from pathcoder.readers.record import NO_DIAGNOSIS, UNREAD, UnreadableError
from pathcoder.readers.sections import DIAGNOSIS, WHOLE, Entry, is_background, render

_MAX_ATTACHMENTS = 20
_MAX_ENTRIES = 20_000
# A shorter piece may be found in another text by chance.
_LEAST_REPEAT = 12
_MAX_SEARCH_CHARS = 100_000_000


@dataclass
class Assembly:
    entries: list[Entry] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    doubts: set[str] = field(default_factory=set)
    # Whether it refers to content that is not in the input.
    points_elsewhere: bool = False
    _faults: list[str] = field(default_factory=list)
    _length: int = 0

    def add(self, *entries: Entry) -> None:
        self.entries += entries
        self._grow(sum(len(each.text) + len(each.question) for each in entries))

    def attach(self, extract: Callable[[], Extracted], *, optional: bool = False) -> None:
        """An `optional` document that cannot be read casts no doubt on the rest."""
        if len(self.documents) + len(self._faults) >= _MAX_ATTACHMENTS:
            raise UnreadableError(f"has over {_MAX_ATTACHMENTS} attachments")
        try:
            text, doubts = extract()
        except UnreadableError as error:
            self._faults.append(f"{'its narrative' if optional else 'an attachment'} {error}")
            self.doubts.update(() if optional else [UNREAD])
        else:
            self.documents.append(text)
            self.doubts.update(doubts)
            self._grow(len(text))

    def finish(self, *summaries: Entry, cancelled: bool = False) -> Extracted:
        """The text, with those of `summaries` that it does not hold already."""
        documents: list[Entry] = []
        known = ""
        for text in sorted(self.documents, key=len, reverse=True):
            if (letters := _letters(text)) not in known:
                documents.append(Entry(text, WHOLE))
                known += letters
        pieces = documents + _new(self.entries, known)
        if summaries:
            pieces += _new(summaries, _letters("".join(each.text for each in pieces)))
        if not (text := render(pieces)):
            if cancelled:
                return Extracted("")
            links = ["it only refers to content elsewhere, which is never fetched"] * self.points_elsewhere
            raise UnreadableError("; ".join(["has no report text", *self._faults[:1], *links]))
        has_diagnosis = documents or any(each.section in (DIAGNOSIS, WHOLE) and each.text.strip() for each in pieces)
        if self.points_elsewhere and not has_diagnosis:
            self.doubts.add(UNREAD)
        if is_background(pieces):
            self.doubts.add(NO_DIAGNOSIS)
        return Extracted(text, tuple(sorted(self.doubts)))

    def _grow(self, length: int) -> None:
        self._length += length
        if self._length > 2 * MAX_TEXT_BYTES or len(self.entries) > _MAX_ENTRIES:
            raise UnreadableError(f"is over the limit of 1 MB of text or {_MAX_ENTRIES:,} observations for one report")


def _letters(text: str) -> str:
    return "".join(text.lower().split())


def _new(entries: Sequence[Entry], known: str) -> list[Entry]:
    """Without the sections that `known` holds. A repeat does no harm, so a search that would be slow is skipped."""
    if not 0 < len(entries) * len(known) < _MAX_SEARCH_CHARS:
        return list(entries)
    return [each for each in entries if not (each.section and _is_in(each, known))]


def _is_in(entry: Entry, known: str) -> bool:
    letters = _letters(entry.text)
    return letters == known or (len(letters) >= _LEAST_REPEAT and letters in known)
