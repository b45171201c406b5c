"""Gathers one report's text from fields and attachments that may repeat each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.leftovers import letters
from pathcoder.readers.markup import field_text, has_markup
from pathcoder.readers.record import CHECKLIST, NO_DIAGNOSIS, UNREAD, Extracted, UnreadableError
from pathcoder.readers.sections import WHOLE, Entry, is_background, render
from pathcoder.readers.ticks import without_unticked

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

    def attach(self, extract: Callable[[], Extracted], name: str = "an attachment") -> None:
        if len(self.documents) + len(self._faults) >= _MAX_ATTACHMENTS:
            raise UnreadableError(f"has over {_MAX_ATTACHMENTS} attachments")
        try:
            text, doubts = extract()
        except UnreadableError as error:
            self._faults.append(f"{name} {error}")
            self.doubts.add(UNREAD)
        else:
            self.documents.append(text)
            self.doubts.update(doubts)
            self._grow(len(text))

    def finish(self, *summaries: Entry, cancelled: bool = False) -> Extracted:
        """The text, with those of `summaries` that it does not hold already."""
        known, kept = "", set()
        for text in sorted(self.documents, key=len, reverse=True):
            if (spelled := letters(text)) not in known:
                kept.add(text)
                known += spelled
        pieces = [Entry(text, WHOLE) for text in dict.fromkeys(self.documents) if text in kept]
        pieces += _new(without_markup(self.entries, self.doubts), known)
        if summaries:
            pieces += _new(without_markup(summaries, self.doubts), letters("".join(each.text for each in pieces)))
        if not (text := render(pieces)):
            if cancelled:
                return Extracted("")
            links = ["it only refers to content elsewhere, which is never fetched"] * self.points_elsewhere
            raise UnreadableError("; ".join(["has no report text", *self._faults[:1], *links]))
        if self.points_elsewhere:
            self.doubts.add(UNREAD)
        if is_background(pieces):
            self.doubts.add(NO_DIAGNOSIS)
        return Extracted(text, tuple(sorted(self.doubts)))

    def _grow(self, length: int) -> None:
        self._length += length
        # Markup can be several times as long as its text.
        if self._length > 8 * MAX_TEXT_BYTES or len(self.entries) > _MAX_ENTRIES:
            raise UnreadableError(f"is over the limit of 1 MB of text or {_MAX_ENTRIES:,} observations for one report")


def without_markup(entries: Sequence[Entry], doubts: set[str], *, keeps_offsets: bool = False) -> list[Entry]:
    """RTF or HTML may run over several observations, one for each of its lines. Adds to `doubts`."""
    if not has_markup("\n".join(each.text for each in entries)):
        return list(entries)
    plain = []
    for _, neighbours in groupby(entries, key=lambda each: (each.section, each.question)):
        run = list(neighbours)
        # Where each piece is whole, it keeps its specimen part.
        is_split = any(each.text.count("{") != each.text.count("}") or _is_open(each.text) for each in run)
        for field_pieces in [run] if is_split else [[each] for each in run]:
            text, found = field_text([each.text for each in field_pieces], keeps_offsets=keeps_offsets)
            if any(has_markup(each.text) for each in field_pieces) and (ticked := without_unticked(text)) is not None:
                text, found = ticked, (*found, CHECKLIST)
            plain.append(field_pieces[0]._replace(text=text))
            doubts.update(found)
    return plain


def _is_open(html: str) -> bool:
    return html.count("<") - html.lower().count("<br") != 2 * html.count("</")


def _new(entries: Sequence[Entry], known: str) -> list[Entry]:
    """Without the sections that `known` holds. A repeat does no harm, so a search that would be slow is skipped."""
    if not 0 < len(entries) * len(known) < _MAX_SEARCH_CHARS:
        return list(entries)
    return [each for each in entries if not (each.section and _is_in(each, known))]


def _is_in(entry: Entry, known: str) -> bool:
    spelled = letters(entry.text)
    return spelled == known or (len(spelled) >= _LEAST_REPEAT and spelled in known)
