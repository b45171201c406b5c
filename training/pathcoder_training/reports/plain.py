"""Report text without case or layout, so that neither can change a finding."""

import re
from bisect import bisect_right
from itertools import accumulate

from pathcoder.phrase import Span

_GAP = re.compile(r"(\s\s+)")
_SPACE = re.compile(r"[^\S ]")
_LONGEST_WORD = 16


class PlainText:
    """Lower-case text with single spaces, and the way between its offsets and the original's."""

    def __init__(self, original: str) -> None:
        # The dotted capital I is the only letter whose lower case is longer.
        lower = original.replace("\u0130", "i").lower()
        pieces = _GAP.split(lower)
        kept = pieces[::2]
        self.text = _SPACE.sub(" ", " ".join(kept))
        # Where each stretch between two gaps starts.
        self._original_marks = [0, *accumulate(map(len, pieces))][::2]
        self._plain_marks = [0, *accumulate(len(piece) + 1 for piece in kept[:-1])]

    def original_span(self, start: int, end: int) -> Span:
        return self._to_original(start), self._to_original(end - 1) + 1

    def whole_words(self, original_start: int, original_end: int) -> Span:
        """The plain span of an original one, widened where it cuts a word, as word pieces do."""
        start, end, text = self._to_plain(original_start), self._to_plain(original_end), self.text
        first, last = max(start - _LONGEST_WORD, 0), min(end + _LONGEST_WORD, len(text))
        while start > first and text[start - 1 : start + 1].isalnum():
            start -= 1
        while 0 < end < last and text[end - 1 : end + 1].isalnum():
            end += 1
        return start, end

    def _to_original(self, offset: int) -> int:
        mark = bisect_right(self._plain_marks, offset) - 1
        return offset + self._original_marks[mark] - self._plain_marks[mark]

    def _to_plain(self, offset: int) -> int:
        mark = bisect_right(self._original_marks, offset) - 1
        plain = offset - self._original_marks[mark] + self._plain_marks[mark]
        inside_gap_limit = self._plain_marks[mark + 1] if mark + 1 < len(self._plain_marks) else len(self.text)
        return min(plain, inside_gap_limit)


def before(text: str, offset: int, width: int) -> str:
    return text[max(offset - width, 0) : offset]
