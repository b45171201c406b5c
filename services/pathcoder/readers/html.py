"""The text that a browser would show for HTML or XHTML."""

import re
from collections.abc import Mapping
from typing import Any

from lxml import etree

from pathcoder.readers.record import UnreadableError
from pathcoder.readers.ticks import TICKED, UNTICKED

_UNSEEN = {"script", "style", "title", "template", "del", "s", "strike"}
_CELLS = {"td", "th"}
_INLINE = {"a", "abbr", "b", "big", "code", "em", "font", "i", "input", "ins", "label", "mark", "option", "select"}
_INLINE |= {"small", "span", "strong", "sub", "sup", "tt", "u", *_UNSEEN}
# The parser's time grows with the product of these two.
_MAX_TAGS = 200_000
_MAX_DEPTH = 2000
_TOO_COMPLEX = f"is HTML of over {_MAX_TAGS:,} tags, or nested over {_MAX_DEPTH:,} deep"
_HIDING_STYLE = re.compile(r"display ?: ?none")


def html_text(markup: str) -> str:
    if markup.count("<") > _MAX_TAGS:
        raise UnreadableError(_TOO_COMPLEX)
    # The stubs ask a target for every optional method.
    target: Any = _Shown()
    parser = etree.HTMLParser(target=target, encoding="utf-8", no_network=True, huge_tree=True)
    parser.feed(markup.encode(errors="replace"))
    shown: str = parser.close()
    return "\n".join(kept for line in shown.splitlines() if (kept := " ".join(line.split())))


class _Shown:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        # How deep the parser is within an element that is not shown.
        self._hidden = 0
        self._depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise UnreadableError(_TOO_COMPLEX)
        if (
            self._hidden
            or tag in _UNSEEN
            or "hidden" in attributes
            or _HIDING_STYLE.search(attributes.get("style", ""))
            or (tag == "option" and "selected" not in attributes)
        ):
            self._hidden += 1
        elif tag != "input":
            self._separate(tag)
        elif (kind := attributes.get("type", "text").lower()) in ("checkbox", "radio"):
            self._pieces.append(f" {TICKED if 'checked' in attributes else UNTICKED} ")
        elif kind == "text":
            self._pieces.append(f" {attributes.get('value', '')} ")

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._hidden:
            self._hidden -= 1
        else:
            self._separate(tag)

    def data(self, text: str) -> None:
        if not self._hidden:
            # A line end beside a box is the source's layout, and would part the box from its option.
            after_box = self._pieces and self._pieces[-1].strip() in (TICKED, UNTICKED)
            if not after_box or text.strip():
                self._pieces.append(text.lstrip() if after_box else text)

    def close(self) -> str:
        return "".join(self._pieces)

    def _separate(self, tag: str) -> None:
        if tag not in _INLINE:
            self.data(" " if tag in _CELLS else "\n")
