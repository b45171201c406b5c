"""Prepares the picture of a page for OCR, and measures the ink that OCR left unread."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

# Left, top, right and bottom.
Box = tuple[int, int, int, int]
Mask = NDArray[np.bool_]

_MOST_SKEW_DEGREES = 15
_SAMPLE_POINTS = 30_000
# How much darker than the paper around it ink is, of 255.
_LEAST_CONTRAST = 50
# As shares of the page's longer side: an inch, and a twentieth of one.
_LEAST_RULE_LENGTH = 1 / 11
_MOST_RULE_THICKNESS = 1 / 220
_LEAST_RULE_PIXELS = 150
# About three letters.
_LEAST_INK_PIXELS = 150


def straightened(grey: Image.Image) -> Image.Image:
    """Dark on light, with level lines of text and without specks or ruled lines. It may be upside down."""
    if np.median(np.asarray(grey)[::4, ::4]) < 64:
        grey = ImageOps.invert(grey)
    page = _flattened(grey)
    dark = _ink(page)
    page = _without(page, dark & (_neighbours(dark, 2) <= 2))
    if degrees := _slope(_ink(page)):
        page = page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    return _without(page, _rules(_ink(page)))


def is_blank(page: Image.Image) -> bool:
    return bool(_strokes(page).sum() < _LEAST_INK_PIXELS)


def within_and_outside(page: Image.Image, boxes: Iterable[Box]) -> tuple[int, int]:
    strokes = _strokes(page)
    total = int(strokes.sum())
    for left, top, right, bottom in boxes:
        strokes[max(0, top - 3) : bottom + 3, max(0, left - 3) : right + 3] = False
    return total - int(strokes.sum()), int(strokes.sum())


def _flattened(grey: Image.Image) -> Image.Image:
    """With white paper, however it was lit or tinted."""
    paper = grey.reduce(16).filter(ImageFilter.MaxFilter(5)).resize(grey.size, Image.Resampling.BILINEAR)
    # A dark area is a photograph or a stain, and stays to be counted as unread.
    lit = np.asarray(grey, np.uint16) * 255 // np.maximum(np.asarray(paper), 128)
    return Image.fromarray(np.minimum(lit, 255).astype(np.uint8))


def _ink(page: Image.Image) -> Mask:
    return np.asarray(page) < 255 - _LEAST_CONTRAST


def _strokes(page: Image.Image) -> Mask:
    """Ink with enough around it to be writing, and no dust."""
    dark = _ink(page)
    return dark & (_neighbours(dark, 4) >= 14)


def _without(page: Image.Image, mask: Mask) -> Image.Image:
    return Image.fromarray(np.where(mask, np.uint8(255), np.asarray(page)))


def _sums(values: NDArray[np.generic], reach: int) -> NDArray[np.uint16]:
    """Along each row, of each value and those within `reach` of it."""
    totals = np.cumsum(np.pad(values, ((0, 0), (reach + 1, reach))), axis=1, dtype=np.uint16)
    return totals[:, 2 * reach + 1 :] - totals[:, : -2 * reach - 1]


def _neighbours(dark: Mask, reach: int) -> NDArray[np.uint16]:
    return _sums(_sums(dark, reach).T, reach).T


def _runs(dark: Mask, length: float) -> Mask:
    """The ink that lies in a run of that length along its row."""
    reach = max(2, int(length / 2))
    return _sums(_sums(dark, reach) > 2 * reach, reach) > 0


def _rules(dark: Mask) -> Mask:
    side = max(dark.shape)
    length, thickness = max(_LEAST_RULE_PIXELS, side * _LEAST_RULE_LENGTH), side * _MOST_RULE_THICKNESS
    # Grown a little, since a faxed line is ragged.
    across = _runs(_sums(dark.T, 1).T > 0, length) & ~_runs(dark.T, thickness).T
    down = _runs((_sums(dark, 1) > 0).T, length / 2).T & ~_runs(dark, thickness)
    return across | down


def _slope(dark: Mask) -> float:
    """The turn, in degrees, after which the ink falls most sharply into rows."""
    rows, columns = (each[:: 1 + len(each) // _SAMPLE_POINTS] for each in np.nonzero(dark))
    if not len(rows):
        return 0
    # Without it, the grid of pixels itself looks like rows.
    rows, columns = np.stack([rows, columns]) + np.random.default_rng(0).random((2, len(rows)))

    def sharpness(degrees: float) -> float:
        level = rows * np.cos(np.radians(degrees)) - columns * np.sin(np.radians(degrees))
        counts = np.bincount(((level - level.min()) / 4).astype(int))
        return float(np.square(np.diff(counts, prepend=0, append=0)).sum())

    steps = np.arange(-_MOST_SKEW_DEGREES, _MOST_SKEW_DEGREES + 0.1, 0.5)
    rough = max([*steps, *(steps + 90)], key=sharpness)
    return round(float(max(rough + np.arange(-0.4, 0.45, 0.1), key=sharpness)), 1)
