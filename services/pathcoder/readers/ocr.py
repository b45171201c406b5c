"""Reads the picture of a page with Tesseract. It gets only pixels, through a pipe, so nothing is written to disk."""

import io
import os
import subprocess
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from PIL import Image

from pathcoder.readers import ink
from pathcoder.readers.layout import Word, page_text
from pathcoder.readers.record import POOR_SCAN, Extracted, UnreadableError

_MAX_SECONDS = 120
# Tesseract's confidence in a word runs from 0 to 100.
_UPRIGHT_CONFIDENCE = 75
_LEAST_MEAN_CONFIDENCE = 85
_LEAST_WORD_CONFIDENCE = 50
# A misread digit changes a value, and leaves no misspelling to show it.
_LEAST_NUMBER_CONFIDENCE = 70
# Shorter words are mostly bullets and specks.
_LEAST_WORD_LETTERS = 4
# In letters' worth of ink that no word accounts for.
_MOST_LETTERS_UNREAD = 12


class _Found(NamedTuple):
    text: str
    confidence: float
    box: ink.Box
    line: tuple[str, ...]


def recognise(picture: Image.Image) -> Extracted:
    page = ink.straightened(picture)
    if ink.is_blank(page):
        return Extracted("")
    readings = []
    for degrees in (0, 180, 90, 270):
        turned = page.rotate(degrees, expand=True)
        readings.append((turned, _words(turned)))
        if _confidence(readings[-1][1]) >= _UPRIGHT_CONFIDENCE:
            break
    page, found = max(readings, key=lambda each: _confidence(each[1]))
    return Extracted(page_text(_placed(found)), (POOR_SCAN,) * _is_doubtful(page, found))


def _words(page: Image.Image) -> list[_Found]:
    page.save(pixels := io.BytesIO(), "PPM")
    # One block of text: the search for blocks takes some for pictures and leaves them out.
    command = ["tesseract", "stdin", "stdout", "-l", "eng", "--psm", "6", "-c", "tessedit_create_tsv=1"]
    try:
        done = subprocess.run(
            command,
            input=pixels.getvalue(),
            capture_output=True,
            check=True,
            timeout=_MAX_SECONDS,
            # Its threads cost more than they gain.
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )
    except subprocess.TimeoutExpired:
        raise UnreadableError(f"has a page that OCR could not read in {_MAX_SECONDS} seconds") from None
    except subprocess.CalledProcessError:
        raise UnreadableError("could not be read by Tesseract; check that it has its English data (eng)") from None
    found = []
    for row in done.stdout.decode(errors="replace").split("\n")[1:]:
        cells = row.split("\t")
        if len(cells) == 12 and cells[11].strip():
            left, top, width, height = map(int, cells[6:10])
            box = (left, top, left + width, top + height)
            found.append(_Found(cells[11].strip(), float(cells[10]), box, tuple(cells[2:5])))
    return found


def _confidence(found: Sequence[_Found]) -> float:
    return sum(each.confidence * len(each.text) for each in found) / max(1, sum(len(each.text) for each in found))


def _placed(found: Sequence[_Found]) -> list[Word]:
    """A word takes its line's level, since its own box depends on its letters."""
    lines: dict[tuple[str, ...], list[_Found]] = {}
    for each in found:
        lines.setdefault(each.line, []).append(each)
    words = []
    for line in lines.values():
        middle = median((each.box[1] + each.box[3]) / 2 for each in line)
        height = 1.5 * median(each.box[3] - each.box[1] for each in line)
        words += [Word(each.text, each.box[0], each.box[2], middle, height) for each in line]
    return words


def _is_doubtful(page: Image.Image, found: Sequence[_Found]) -> bool:
    if _confidence(found) < _LEAST_MEAN_CONFIDENCE or any(map(_is_unsure, found)):
        return True
    # A smudge or handwriting often comes out as a letter or two, or as nothing.
    read = [each for each in found if each.confidence >= _LEAST_WORD_CONFIDENCE and _fits_its_box(each)]
    letter_count = sum(len(each.text) for each in read)
    within, outside = ink.within_and_outside(page, [each.box for each in read])
    return outside * letter_count >= _MOST_LETTERS_UNREAD * within


def _is_unsure(word: _Found) -> bool:
    if any(map(str.isdigit, word.text)):
        return word.confidence < _LEAST_NUMBER_CONFIDENCE
    return sum(map(str.isalpha, word.text)) >= _LEAST_WORD_LETTERS and word.confidence < _LEAST_WORD_CONFIDENCE


def _fits_its_box(word: _Found) -> bool:
    left, top, right, bottom = word.box
    return right - left <= 2 * len(word.text) * max(bottom - top, 12)
