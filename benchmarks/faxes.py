"""Prints a report as a fax machine would deliver it."""

import io
import textwrap
from collections.abc import Sequence
from random import Random

import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFilter, ImageFont

DPI = 200
_PAGE = (1700, 2200)
_MARGIN = 150
# Ten points.
_LETTER_PIXELS = 28
_LINE_PIXELS = 36
_LINE_CHARS = 82
_FONTS = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral")
_MOST_SKEW_DEGREES = 3


def printed(text: str, font: str = _FONTS[0]) -> list[Image.Image]:
    face = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/{font}.ttf", _LETTER_PIXELS)
    lines = [each for line in text.splitlines() for each in textwrap.wrap(line, _LINE_CHARS) or [""]]
    count = (_PAGE[1] - 2 * _MARGIN) // _LINE_PIXELS
    pages = []
    for start in range(0, len(lines), count):
        pages.append(Image.new("L", _PAGE, 255))
        for number, line in enumerate(lines[start : start + count]):
            ImageDraw.Draw(pages[-1]).text((_MARGIN, _MARGIN + number * _LINE_PIXELS), line, 0, face)
    return pages


def faxed(page: Image.Image, random: Random, *, blur: float = 0.8, specks: float = 0.002) -> Image.Image:
    """Skewed, blurred, with ragged edges and specks, in black and white."""
    skew = random.uniform(-_MOST_SKEW_DEGREES, _MOST_SKEW_DEGREES)
    grey = np.asarray(
        page.rotate(skew, Image.Resampling.BILINEAR, fillcolor=255).filter(ImageFilter.GaussianBlur(blur))
    )
    noise = np.random.default_rng(random.getrandbits(32))
    is_white = grey + noise.normal(0, 20, grey.shape) > 150
    return Image.fromarray(is_white ^ (noise.random(grey.shape) < specks))


def tiff(pages: Sequence[Image.Image], dpi: tuple[int, int] = (DPI, DPI)) -> bytes:
    pages[0].save(
        content := io.BytesIO(), "TIFF", save_all=True, append_images=pages[1:], compression="group4", dpi=dpi
    )
    return content.getvalue()


def fax(text: str, random: Random) -> tuple[bytes, int]:
    """A TIFF file, and its number of pages."""
    pages = [faxed(page, random) for page in printed(text, random.choice(_FONTS))]
    return tiff(pages), len(pages)
