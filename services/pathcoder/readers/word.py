"""The text of a Word file (.docx), with tracked changes accepted and without what is struck out."""

import re
import zipfile
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from pathcoder.readers.archives import has_folder, opened_archive
from pathcoder.readers.leftovers import might_be_report
from pathcoder.readers.page import Page, is_large_picture
from pathcoder.readers.record import UNREAD, Extracted, UnreadableError
from pathcoder.readers.source import MEGABYTE
from pathcoder.readers.ticks import TICKED, UNTICKED

_MAX_XML_BYTES = 16 * MEGABYTE
_MAX_TAGS = 500_000
# In the order in which they are read.
_PARTS = ("document", "footnotes", "endnotes", "header", "footer", "comments")
_PART = re.compile(rf"word/({'|'.join(_PARTS)})\d*\.xml")
# A Fallback repeats the Choice beside it.
_LEFT_OUT = {"del", "moveFrom", "Fallback", "pPr", "rPr"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Embedded files and old-style pictures.
_NOT_READ = {"altChunk", "OLEObject", "subDoc", "imagedata"}
# Of the Wingdings and Symbol fonts.
_SYMBOLS = dict.fromkeys(("F0A8", "F06F", "F071"), UNTICKED) | dict.fromkeys(("F0FE", "F0FD", "F078"), TICKED)
_SYMBOLS |= {"F0B3": "≥", "F0A3": "≤", "F03C": "<", "F03E": ">", "F06D": "µ", "F0B4": "x"}
_UNITS_PER_INCH = 914_400


def word_text(content: bytes) -> Extracted:
    archive = opened_archive(content)
    if not has_folder(archive, "word"):
        raise UnreadableError("is a zip file, but not Word's; unpack it, or save it as .docx, PDF or text")
    try:
        return _read(archive)
    except UnreadableError:
        raise
    except Exception:
        # zipfile and the parser raise many kinds of error for a damaged file.
        raise UnreadableError("is a damaged Word file, or one with XML entities, which are refused") from None


def _read(archive: zipfile.ZipFile) -> Extracted:
    found = sorted((_PARTS.index(name[1]), name[0]) for name in map(_PART.fullmatch, archive.namelist()) if name)
    too_large = UnreadableError(f"is a Word file of over {_MAX_XML_BYTES // MEGABYTE} MB of XML or {_MAX_TAGS:,} tags")
    if sum(archive.getinfo(name).file_size for _, name in found) > _MAX_XML_BYTES:
        raise too_large
    parts = [(_PARTS[rank], archive.read(name)) for rank, name in found]
    if sum(markup.count(b"<") for _, markup in parts) > _MAX_TAGS:
        raise too_large
    texts, has_unread = [], False
    for kind, markup in parts:
        part = _Part()
        part.read(ElementTree.fromstring(markup, forbid_dtd=True))
        if kind == "comments":
            has_unread |= bool(part.page.text())
        else:
            texts.append(part.page.text())
        # A picture in a header is a letterhead.
        has_unread |= might_be_report("".join(part.hidden)) or (part.has_unread and kind not in ("header", "footer"))
    return Extracted("\n".join(filter(None, dict.fromkeys(texts))), (UNREAD,) * has_unread)


class _Part:
    def __init__(self) -> None:
        self.page = Page()
        self.hidden: list[str] = []
        self.has_unread = False
        self._is_heading = False

    def read(self, element: Element) -> None:
        name, page = element.tag.rpartition("}")[2], self.page
        if name in _LEFT_OUT or (name == "r" and (_is_on(element, "rPr/strike") or _is_on(element, "rPr/dstrike"))):
            return
        if name == "r" and _is_on(element, "rPr/vanish"):
            self.hidden += element.itertext()
        elif name == "tbl":
            page.start_table()
            self._read_within(element)
            page.end_table()
        elif name == "tr" and page.depth:
            is_heading = self._is_heading = _is_on(element, "trPr/tblHeader")
            if before := int(_value(element, "trPr/gridBefore") or 0):
                page.end_cell(before)
            self._read_within(element)
            page.end_row(is_heading=is_heading)
        elif name == "tc" and page.depth:
            is_heading, joins_above = self._is_heading, _value(element, "tcPr/vMerge") in ("", "continue")
            self._read_within(element)
            page.end_cell(int(_value(element, "tcPr/gridSpan") or 1), is_heading=is_heading, joins_above=joins_above)
        else:
            self.has_unread |= name in _NOT_READ or (name in ("inline", "anchor") and _is_large_picture(element))
            page.write(_own_text(name, element))
            self._read_within(element)
            page.write("\n" if name == "p" else "")

    def _read_within(self, element: Element) -> None:
        for child in element:
            self.read(child)


def _own_text(name: str, element: Element) -> str:
    match name:
        case "t":
            return element.text or ""
        case "sym":
            return _SYMBOLS.get((_attribute(element, "char") or "").upper(), " ")
        case "checkBox":
            is_ticked = _is_on(element, "default" if _value(element, "checked") is None else "checked")
            return f" {TICKED if is_ticked else UNTICKED} "
        case "ddList":
            entries = [_attribute(each, "val") or "" for each in element.iterfind("{*}listEntry")]
            return "".join(entries[int(_value(element, "result") or _value(element, "default") or 0) :][:1])
        case "txbxContent":
            return "\n"
    return _CHARACTERS.get(name, "")


def _is_large_picture(drawing: Element) -> bool:
    extent = drawing.find("{*}extent")
    if extent is None or drawing.find(".//{*}txbxContent") is not None:
        return False
    return is_large_picture(*(int(extent.get(each, 0)) / _UNITS_PER_INCH for each in ("cx", "cy")))


def _attribute(element: Element, name: str) -> str | None:
    return next((value for key, value in element.items() if key.endswith("}" + name)), None)


def _value(element: Element, path: str) -> str | None:
    """A property's value. It is empty if the property has none, and None if the property is not there."""
    found = element.find("{*}" + path.replace("/", "/{*}"))
    return None if found is None else _attribute(found, "val") or ""


def _is_on(element: Element, path: str) -> bool:
    return _value(element, path) not in (None, "0", "false", "off")
