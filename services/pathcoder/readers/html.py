"""The text that a browser would show for HTML or XHTML."""

import re
from collections.abc import Mapping
from typing import Any

from lxml import etree

from pathcoder.readers.leftovers import might_be_report
from pathcoder.readers.markup import TAG
from pathcoder.readers.page import Page, is_large_picture
from pathcoder.readers.record import UNREAD, Extracted, UnreadableError
from pathcoder.readers.ticks import TICKED, UNTICKED

_LEFT_OUT = {"script", "style", "title", "del", "s", "strike"}
_EMBEDDING = {"iframe", "frame", "object", "embed"}
_CELLS = {"td", "th"}
_INLINE = {"a", "abbr", "b", "big", "code", "em", "font", "i", "input", "ins", "label", "mark", "option", "select"}
_INLINE |= {"small", "span", "strong", "sub", "sup", "tt", "u", "nobr", "wbr"}
# The parser's time grows with the product of these two.
_MAX_TAGS = 200_000
_MAX_DEPTH = 2000
_TOO_COMPLEX = f"is HTML of over {_MAX_TAGS:,} tags, or nested over {_MAX_DEPTH:,} deep"
# The parser would take "<pT2" or "<see addendum>" for a tag, and drop words with it.
_LESS_THAN = re.compile(rf"(?!{TAG.pattern}|<!--|<!doctype|<!\[(?:end)?if|<\?xml)<", TAG.flags)
_HIDING_STYLE = re.compile(r"display ?: ?none")
_STRIKING = "line-through"
_STYLE_SHEET = re.compile(r"<style[^<>]*+>((?:[^<]|<!--)*+)", re.IGNORECASE)
_PLAIN_CLASS = re.compile(r"\w*\.([\w-]+)")
_DECORATION = re.compile(r"logo|sign|icon|banner|letterhead|spacer", re.IGNORECASE)
_PIXELS_PER_INCH = 96


def html_text(markup: str) -> Extracted:
    if markup.count("<") > _MAX_TAGS:
        raise UnreadableError(_TOO_COMPLEX)
    shown = _Shown(_striking_selectors(markup))
    # The stubs ask a target for every optional method.
    target: Any = shown
    parser = etree.HTMLParser(target=target, encoding="utf-8", no_network=True, huge_tree=True)
    parser.feed(_LESS_THAN.sub("&lt;", markup).encode(errors="replace"))
    parser.close()
    return Extracted(shown.page.text(), (UNREAD,) * (shown.has_unread() or _is_left_open(markup.lower())))


def _is_left_open(markup: str) -> bool:
    """Such an element hides all that follows it."""
    return markup.rfind("<!--") > markup.rfind("-->") or any(
        max(markup.rfind(f"<{tag}>"), markup.rfind(f"<{tag} ") if len(tag) > 1 else -1) > markup.rfind(f"</{tag}>")
        for tag in _LEFT_OUT
    )


def _striking_selectors(markup: str) -> list[str]:
    rules = (rule.partition("{") for sheet in _STYLE_SHEET.findall(markup) for rule in sheet.split("}"))
    return [each.strip("<!- \t\r\n") for names, _, style in rules if _STRIKING in style for each in names.split(",")]


class _Shown:
    def __init__(self, striking: list[str]) -> None:
        self.page = Page()
        classes = [_PLAIN_CLASS.fullmatch(each) for each in striking]
        self._struck_classes = {each[1] for each in classes if each}
        self._is_unsure = any(not each and name not in _LEFT_OUT for each, name in zip(classes, striking, strict=True))
        self._open: list[tuple[str, Mapping[str, str]]] = []
        # For each open row, whether each cell so far could be a heading.
        self._rows: list[list[bool]] = []
        # How deep the parser is within an element that is not shown, and whether a click might show it.
        self._hidden, self._is_folded = 0, False
        self._folded: list[str] = []
        self._is_after_box = False
        self._has_words = False

    def has_unread(self) -> bool:
        return self._is_unsure or might_be_report(" ".join(self._folded))

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) >= _MAX_DEPTH:
            raise UnreadableError(_TOO_COMPLEX)
        style = attributes.get("style", "").lower()
        is_struck = _STRIKING in style or not self._struck_classes.isdisjoint(attributes.get("class", "").split())
        if self._hidden:
            self._hidden += 1
        elif tag in _LEFT_OUT or is_struck or (tag == "option" and "selected" not in attributes):
            self._hidden, self._is_folded = 1, False
            if is_struck and tag in _CELLS and self.page.depth:
                self.page.end_cell(_number(attributes, "colspan"), _number(attributes, "rowspan"))
        elif tag == "template" or "hidden" in attributes or _HIDING_STYLE.search(style):
            self._hidden, self._is_folded = 1, True
        else:
            self._start_shown(tag, attributes)
        self._open.append((tag, attributes))

    def end(self, _: str) -> None:
        tag, attributes = self._open.pop()
        if self._hidden:
            self._hidden -= 1
        elif tag == "table":
            self.page.end_table()
        elif tag == "tr" and self.page.depth:
            headings = self._rows.pop()
            self.page.end_row(is_heading=bool(headings) and all(headings))
        elif tag in _CELLS and self.page.depth:
            is_heading = tag == "th" or any(name == "thead" for name, _ in self._open[-2:])
            self.page.end_cell(_number(attributes, "colspan"), _number(attributes, "rowspan"), is_heading=is_heading)
            if self._rows and self._has_words:
                self._rows[-1].append(is_heading)
        elif tag not in _INLINE:
            self.data(" " if tag in _CELLS else "\n")

    def data(self, text: str) -> None:
        if self._hidden:
            self._folded += [text] * self._is_folded
        # A line end beside a box is the source's layout, and would part the box from its option.
        elif words := text.strip():
            self.page.write(text.lstrip() if self._is_after_box else text)
            self._is_after_box, self._has_words = words in (TICKED, UNTICKED), True
            self.page.write(" " * self._is_after_box)
        elif not self._is_after_box:
            self.page.write(text)

    def close(self) -> None:
        pass

    def _start_shown(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._is_unsure |= tag in _EMBEDDING or (tag == "img" and _may_hold_text(attributes))
        if tag == "table":
            self.page.start_table()
        elif tag == "tr" and self.page.depth:
            self.page.end_loose_text()
            self._rows.append([])
        elif tag in _CELLS:
            self._has_words = False
        elif tag != "input":
            self.data("" if tag in _INLINE else "\n")
        elif (kind := attributes.get("type", "text").lower()) in ("checkbox", "radio"):
            self.data(f" {TICKED if 'checked' in attributes else UNTICKED}")
        elif kind not in ("hidden", "submit", "button", "reset", "password"):
            self.data(f" {attributes.get('value', '')} ")


def _may_hold_text(image: Mapping[str, str]) -> bool:
    names = (image.get(each, "")[:200] for each in ("alt", "class", "id", "src"))
    if any(_DECORATION.search(each) for each in names if not each.startswith("data:")):
        return False
    width, height = (_number(image, each, 0) / _PIXELS_PER_INCH for each in ("width", "height"))
    return not (width or height) or is_large_picture(width or height, height or width)


def _number(attributes: Mapping[str, str], name: str, default: int = 1) -> int:
    value = attributes.get(name, "").strip().removesuffix("px")
    return int(value) if value.isdecimal() and len(value) < 6 else default
