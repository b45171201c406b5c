"""Faxes and other pictures of a report: TIFF, PNG and JPEG. Reading them takes the `ocr` extra and Tesseract."""

import io
import shutil
import threading
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from pathcoder.readers.record import Extracted, UnreadableError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PAGES = 50
# A letter page at 600 dpi has 34 million.
MAX_PIXELS = 40_000_000
# A larger page is scaled down to this: A4 at 300 dpi.
MAX_SIDE = 3508
TOO_MANY_PAGES = f"has over {MAX_PAGES} scanned pages; a file must hold one report"
TOO_LARGE = f"has a picture of over {MAX_PIXELS // 1_000_000} million pixels; scan it at 300 dpi"
NEEDS_OCR = (
    'is a scan, which needs OCR: run pip install ".[ocr]" and install Tesseract (apt install tesseract-ocr, '
    "brew install tesseract)"
)
# One page at a time in a process, which bounds its memory.
_ONE_PAGE = threading.Lock()

# They quote a file's tags.
warnings.filterwarnings("ignore", module="PIL")


def has_ocr() -> bool:
    return bool(find_spec("PIL") and shutil.which("tesseract"))


def read_page(draw: Callable[[], "Image"]) -> Extracted:
    from pathcoder.readers.ocr import recognise

    with _ONE_PAGE:
        return recognise(draw())


def scan_text(content: bytes) -> Extracted:
    if not has_ocr():
        raise UnreadableError(NEEDS_OCR)
    from PIL import Image

    try:
        with Image.open(io.BytesIO(content), formats=("TIFF", "PNG", "JPEG")) as picture:
            # A JPEG's further frames are previews.
            count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
            if count > MAX_PAGES:
                raise UnreadableError(TOO_MANY_PAGES)
            return Extracted.joined([read_page(partial(_page, picture, number)) for number in range(count)])
    except UnreadableError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableError(TOO_LARGE) from None
    except Exception:
        # Pillow raises many kinds of error for a damaged file.
        raise UnreadableError("is a damaged or truncated image") from None


def _page(picture: "Image", number: int) -> "Image":
    from PIL import Image

    picture.seek(number)
    if picture.width * picture.height > MAX_PIXELS:
        raise UnreadableError(TOO_LARGE)
    if picture.mode.startswith("I;16"):
        page = picture.convert("I").point(lambda value: value / 256).convert("L")
    elif picture.has_transparency_data:
        inked = picture.convert("LA")
        page = Image.new("L", picture.size, 255)
        page.paste(inked, mask=inked)
    else:
        page = picture.convert("L")
    # A standard fax has half as many rows to the inch as columns.
    across, down = (float(each) for each in picture.info.get("dpi", (1, 1)))
    stretch = across / down if 0 < down < 3 * across < 9 * down else 1
    width, height = page.width * max(1, 1 / stretch), page.height * max(1, stretch)
    scale = min(1, MAX_SIDE / max(width, height))
    return page.resize((max(1, round(width * scale)), max(1, round(height * scale))), Image.Resampling.BICUBIC)
