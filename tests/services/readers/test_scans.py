import io
import shutil
import struct
import subprocess
import sys
import zlib
from random import Random

import pytest
from PIL import Image, ImageDraw, ImageFilter
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from benchmarks.faxes import faxed, printed, tiff
from tests.services.readers.pdfs import SCAN, pdf

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
TEXT = "FINAL DIAGNOSIS:\nStomach, antrum, biopsy:\nPoorly differentiated adenocarcinoma."


def slip(text=TEXT):
    """The top of a page, which is quicker to read than a whole one."""
    return printed(text)[0].crop((50, 50, 1050, 450))


def saved(picture, format, **options):
    picture.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


def scanned_pdf(picture, typed="", *, is_hidden=False):
    canvas = Canvas(content := io.BytesIO(), pagesize=(400, 300))
    canvas.drawImage(ImageReader(picture), 20, 60, 360, 144)
    text = canvas.beginText(20, 280)
    text.setTextRenderMode(3 * is_hidden)
    text.textLines(typed)
    canvas.drawText(text)
    canvas.save()
    return content.getvalue()


def transparent(picture):
    return Image.merge("LA", [Image.new("L", picture.size), picture.point(lambda value: 255 - value)])


@needs_tesseract
@pytest.mark.parametrize(
    "make",
    [
        lambda: saved(slip().rotate(90, expand=True), "PNG"),
        lambda: saved(slip().rotate(184, Image.Resampling.BICUBIC, expand=True, fillcolor=255), "JPEG"),
        lambda: saved(transparent(slip()), "PNG"),
        lambda: tiff([slip().resize((1000, 200)).point(lambda value: 255 * (value > 160), "1")], dpi=(200, 100)),
        lambda: scanned_pdf(slip()),
    ],
    ids=["turned", "upside down and skewed", "transparent", "standard fax", "pdf"],
)
def test_a_scan_is_read_however_it_lies(records_of, make):
    (record,) = records_of("scan", make())
    assert (record.text, record.doubts) == (TEXT, ())


@needs_tesseract
def test_a_faxs_pages_are_one_report_and_a_blank_one_casts_no_doubt(records_of):
    pages = [faxed(slip(each), Random(0)) for each in (TEXT, " ", "The margins are free of tumor")]
    (record,) = records_of("a.tif", tiff(pages))
    assert "differentiated adenocarcinoma" in record.text and record.text.endswith("free of tumor")
    assert record.doubts == ()


@needs_tesseract
def test_a_picture_within_a_typed_page_is_read_and_a_scanners_own_text_is_not_read_twice(records_of):
    assert records_of("a.pdf", scanned_pdf(slip(), "Received by fax"))[0].text == f"Received by fax\n{TEXT}"
    assert records_of("a.pdf", scanned_pdf(slip(), f"{TEXT}\n" * 3, is_hidden=True))[0].text == "\n".join([TEXT] * 3)


@needs_tesseract
@pytest.mark.parametrize("damage", ["smudge", "blot", "scrawl"])
def test_a_diagnosis_that_cannot_be_made_out_needs_review(records_of, damage):
    page, word = slip(), (385, 168, 640, 210)
    if damage == "smudge":
        page.paste(page.crop(word).filter(ImageFilter.GaussianBlur(5)), word)
    elif damage == "blot":
        ImageDraw.Draw(page).rectangle(word, 0)
    else:
        random = Random(0)
        ImageDraw.Draw(page).line([(x, random.randint(280, 330)) for x in range(100, 500, 9)], 0, 3)
    assert records_of("a.png", saved(page, "PNG"))[0].doubts == ("poor_scan",)


@needs_tesseract
def test_a_ruled_table_keeps_its_headings(records_of):
    page = Image.new("L", (1000, 400), 255)
    for column, text in enumerate(["Estrogen\n\nPositive", "Progesterone\n\nNegative"]):
        page.paste(slip(text).crop((90, 90, 400, 220)), (110 + 400 * column, 110))
        for row in range(2):
            ImageDraw.Draw(page).rectangle(
                (100 + 400 * column, 100 + 72 * row, 500 + 400 * column, 172 + 72 * row), None, 0, 2
            )
    (record,) = records_of("a.png", saved(page, "PNG"))
    assert (record.text, record.doubts) == ("Estrogen: Positive\nProgesterone: Negative", ())


def huge_png():
    content = saved(Image.new("1", (8, 8)), "PNG")
    header = b"IHDR" + struct.pack(">II", 9000, 9000) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@needs_tesseract
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (huge_png, "40 million pixels"),
        (lambda: tiff([Image.new("1", (8, 8))] * 51), "50 scanned pages"),
        (lambda: pdf(*[SCAN] * 51), "50 scanned pages"),
        (lambda: saved(slip(), "PNG")[:500], "truncated"),
        (lambda: saved(slip(" "), "PNG"), "blank"),
    ],
)
def test_a_scan_that_cannot_be_read_says_why(records_of, make, cause):
    assert cause in records_of("a", make())[0].error


def test_without_ocr_the_message_says_what_to_install(records_of, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for content in (saved(slip(), "PNG"), pdf(SCAN)):
        error = records_of("a", content)[0].error
        assert ".[ocr]" in error and "tesseract-ocr" in error


@needs_tesseract
def test_ocr_leaves_no_file_behind(tmp_path, monkeypatch):
    (tmp_path / "a.pdf").write_bytes(scanned_pdf(slip()))
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    script = "import sys, pathcoder; print(next(pathcoder.read(sys.argv[1])).text)"
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.pdf"], text=True).strip() == TEXT
    assert [each.name for each in tmp_path.iterdir()] == ["a.pdf"]
