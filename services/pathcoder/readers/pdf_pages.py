"""The pages of a PDF as they are shown: words with their places, and pictures that may hold more."""

import ctypes
import math
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

import pypdfium2
from pypdfium2 import raw

from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers import scans
from pathcoder.readers.grid import TOO_MUCH_TEXT
from pathcoder.readers.layout import Word, page_text
from pathcoder.readers.page import is_large_picture
from pathcoder.readers.record import UNREAD, Extracted, UnreadableError

if TYPE_CHECKING:
    from PIL.Image import Image

# Left, bottom, right and top, in points.
Bounds = tuple[float, float, float, float]

_POINTS_PER_INCH = 72
_SCAN_DPI = 300
# A scanned page may carry a stamp or a fax header as text.
_LEAST_PAGE_CHARS = 200
# Letters that are drawn as shapes take one each, or many segments of one.
_LEAST_OUTLINE_SEGMENTS = 1000
# The share of a page's height, at its top and at its bottom, in which a picture is a letterhead.
_MARGIN = 0.15
_MAX_RULES = 300
# PDFium serves one thread at a time.
_PDFIUM = threading.Lock()


def pages_text(content: bytes) -> Extracted:
    with _PDFIUM:
        document = pypdfium2.PdfDocument(content)
    try:
        with _PDFIUM:
            pages = _text_layers(document)
        scanned = [number for number, page in enumerate(pages) if page.needs_ocr]
        if scanned and not scans.has_ocr():
            if not any(page.text for page in pages):
                raise UnreadableError(scans.NEEDS_OCR)
            return Extracted.joined([Extracted(page.text, (UNREAD,)) for page in pages])
        if len(scanned) > scans.MAX_PAGES:
            raise UnreadableError(scans.TOO_MANY_PAGES)
        pieces = []
        for number, page in enumerate(pages):
            pieces.append(Extracted(page.text, (UNREAD,) * page.is_unsure))
            if page.needs_ocr:
                pieces.append(scans.read_page(partial(_picture, document, number, with_text=page.is_garbled)))
        return Extracted.joined(pieces)
    finally:
        with _PDFIUM:
            document.close()


def _text_layers(document: Any) -> list["_Layer"]:
    layers, length = [], 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as characters:
            length += characters.count_chars()
            if length > MAX_TEXT_BYTES:
                raise UnreadableError(TOO_MUCH_TEXT)
            layers.append(_Layer(page, characters))
    return layers


class _Layer:
    """A page's own text, and whether the page shows more than that."""

    def __init__(self, page: Any, characters: Any) -> None:
        words = list(_words(characters))
        objects = list(page.get_objects())
        paths = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_PATH]
        turn = max(range(4), key=Counter(each for each, _ in words).__getitem__)
        upright = [word for each, word in words if each == turn]
        # Stamps, watermarks and notes along the margin.
        others = " ".join(word.text for each, word in words if each != turn)
        text = unicodedata.normalize("NFKC", f"{page_text(upright)}\n{others}".strip())
        # A font with no table of its characters gives codes in place of letters.
        strange = sum(unicodedata.category(each) in ("Cc", "Co") or each == "\ufffd" for each in text.replace("\n", ""))
        self.is_garbled = strange > max(10, len(text) / 10)
        self.text = "" if self.is_garbled else text
        self.is_unsure = turn == 0 and _has_struck_words(upright, paths)
        segments = (raw.FPDFPath_CountSegments(each) for each in paths)
        has_outlines = sum(each for each in segments if each > 8) >= _LEAST_OUTLINE_SEGMENTS
        has_outlines = has_outlines or (not text and len(paths) > 10)
        is_searchable = len(text) >= _LEAST_PAGE_CHARS and any(map(_is_invisible_text, objects))
        self.needs_ocr = self.is_garbled or (not is_searchable and (has_outlines or _has_pictures(page, objects, text)))


def _words(characters: Any) -> Iterator[tuple[int | None, Word]]:
    """Each with its direction in quarter turns, or None if it slants, and placed as if that direction were level."""
    box, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    letters: list[str] = []
    turn: int | None = 0
    word = Word("", 0, 0, 0, 0)
    for index in range(characters.count_chars()):
        # PDFium marks a hyphen that ends a line with this code.
        letter = chr(min(raw.FPDFText_GetUnicode(characters, index), 0x10FFFF)).replace("\x02", "-")
        raw.FPDFText_GetLooseCharBox(characters, index, ctypes.byref(box))
        if letters:
            left, right, middle, _ = _levelled(box, turn)
            is_near = abs(middle - word.middle) < 0.6 * word.height and word.left - 1 < left < word.right + word.height
            if not letter.isspace() and (is_near or turn is None):
                letters.append(letter)
                word = word._replace(right=max(right, word.right))
                continue
            yield turn, word._replace(text="".join(letters))
            letters = []
        if not letter.isspace():
            raw.FPDFText_GetMatrix(characters, index, ctypes.byref(matrix))
            quarters = math.degrees(math.atan2(matrix.b, matrix.a)) / 90
            turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else None
            letters, word = [letter], Word("", *_levelled(box, turn), index)
    if letters:
        yield turn, word._replace(text="".join(letters))


def _levelled(box: Any, turn: int | None) -> tuple[float, float, float, float]:
    left, bottom, right, top = box.left, box.bottom, box.right, box.top
    for _ in range(turn or 0):
        left, bottom, right, top = bottom, -right, top, -left
    return left, right, -(top + bottom) / 2, max(1, top - bottom)


def _bounds(item: Any) -> Bounds:
    bounds: Bounds = item.get_bounds()
    while item := item.container:
        bounds = item.get_matrix().on_rect(*bounds)
    return bounds


def _has_struck_words(words: list[Word], paths: list[Any]) -> bool:
    rules = [each for each in map(_bounds, paths) if each[3] - each[1] < 3 < each[2] - each[0]][:_MAX_RULES]
    return any(
        abs((top + bottom) / 2 + word.middle) < 0.2 * word.height and left - 1 < word.left and word.right < right + 1
        for left, bottom, right, top in rules
        for word in words
    )


def _is_invisible_text(item: Any) -> bool:
    """As a scanner's own OCR lays it over the picture."""
    is_text = item.type == raw.FPDF_PAGEOBJ_TEXT
    return bool(is_text and raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _has_pictures(page: Any, objects: list[Any], text: str) -> bool:
    _, low, _, high = page.get_bbox()
    margin = _MARGIN * (high - low)
    pictures = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    if any(math.prod(each.get_px_size()) > scans.MAX_PIXELS for each in pictures):
        raise UnreadableError(scans.TOO_LARGE)
    # A scan may be drawn as many strips.
    area = sum(
        (right - left) * (top - bottom)
        for left, bottom, right, top in map(_bounds, pictures)
        if bottom < high - margin and top > low + margin
    )
    return is_large_picture(area / _POINTS_PER_INCH**2, 1) or bool(pictures and not text)


def _picture(document: Any, number: int, *, with_text: bool) -> "Image":
    with _PDFIUM, closing(document[number]) as page:
        if not with_text:
            for each in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
                raw.FPDFPageObj_SetIsActive(each, False)
        scale = min(_SCAN_DPI / _POINTS_PER_INCH, scans.MAX_SIDE / max(page.get_size()))
        with closing(page.render(scale, grayscale=True)) as bitmap:
            picture: Image = bitmap.to_pil().convert("L").copy()
            return picture
