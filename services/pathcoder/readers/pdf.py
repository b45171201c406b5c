"""A PDF. pypdf checks it against the limits first, since PDFium, which reads its pages, has none."""

import io
import itertools
import logging
from dataclasses import replace

import pypdf
from pypdf.generic import IndirectObject, StreamObject

from pathcoder.readers.pdf_pages import pages_text
from pathcoder.readers.record import UNREAD, Extracted, UnreadableError
from pathcoder.readers.source import MEGABYTE

MAX_PAGES = 300
# A page of text has a few thousand drawing operations in some tens of kilobytes.
_MAX_STREAM_BYTES = 4 * MEGABYTE
_MAX_OPERATIONS = 500_000
_TOO_COMPLEX = "is a PDF too complex for a report, like a compression bomb"
# A whole embedded font may be this large.
_MAX_FONT_BYTES = 32 * MEGABYTE
# Any other annotation may add to the text or take from it.
_HARMLESS_ANNOTATIONS = ("/Link", "/Highlight", "/Underline", "/Popup", "/Widget")
_LIMITS = pypdf.Configuration(
    zlib_maximum_output_length=_MAX_STREAM_BYTES,
    lzw_maximum_output_length=_MAX_STREAM_BYTES,
    brotli_maximum_output_length=_MAX_STREAM_BYTES,
    run_length_maximum_output_length=_MAX_STREAM_BYTES,
    array_based_stream_maximum_output_length=_MAX_STREAM_BYTES,
    stream_parsing_work_maximum_count=_MAX_OPERATIONS,
    jbig2dec_binary=None,
    disable_legacy_handling=True,
)

# Its warnings quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL + 1)


def pdf_text(content: bytes) -> Extracted:
    try:
        with pypdf.apply_configuration(_LIMITS):
            reader = pypdf.PdfReader(io.BytesIO(content))
            _check_pages(reader)
            has_unread = _has_more_than_pages(reader)
        _check_streams(reader)
        return Extracted.joined([pages_text(content), Extracted("", (UNREAD,) * has_unread)])
    except UnreadableError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise UnreadableError("is a PDF that needs a password") from None
    except pypdf.errors.LimitReachedError:
        raise UnreadableError(_TOO_COMPLEX) from None
    except Exception:
        # Both raise many kinds of error for a damaged file.
        raise UnreadableError("is a damaged or truncated PDF") from None


def _check_pages(reader: pypdf.PdfReader) -> None:
    if len(reader.pages) > MAX_PAGES:
        raise UnreadableError(f"is a PDF of over {MAX_PAGES} pages; a PDF must hold one report")
    operations = itertools.count()

    def count_operation(*_: object) -> None:
        if next(operations) > _MAX_OPERATIONS:
            raise UnreadableError(_TOO_COMPLEX)

    size = 0
    for page in reader.pages:
        contents = page.get_contents()
        size += 0 if contents is None else len(contents.get_data())
        if size > 4 * _MAX_STREAM_BYTES:
            raise UnreadableError(_TOO_COMPLEX)
        # This follows the drawings that a page includes, which may include each other many times over.
        page.extract_text(visitor_operand_before=count_operation)


def _check_streams(reader: pypdf.PdfReader) -> None:
    """Fonts and the like. A picture is limited by its pixels."""
    size = 0
    with pypdf.apply_configuration(replace(_LIMITS, zlib_maximum_output_length=_MAX_FONT_BYTES)):
        for generation, numbers in reader.xref.items():
            for number in list(numbers):
                item = reader.get_object(IndirectObject(number, generation, reader))
                if isinstance(item, StreamObject) and item.get("/Subtype") != "/Image":
                    size += len(item.get_data())
                if size > 2 * _MAX_FONT_BYTES:
                    raise UnreadableError(_TOO_COMPLEX)


def _has_more_than_pages(reader: pypdf.PdfReader) -> bool:
    """What is typed in a form, noted on a page or attached is not in the text layer."""
    notes = (each.get_object() for page in reader.pages for each in page.annotations or ())
    return (
        any(each.field_type in ("/Tx", "/Btn", "/Ch") for each in (reader.get_fields() or {}).values())
        or any(isinstance(each, dict) and each.get("/Subtype") not in _HARMLESS_ANNOTATIONS for each in notes)
        or any(True for _ in reader.attachment_list)
        or bool(reader.xfa)
    )
