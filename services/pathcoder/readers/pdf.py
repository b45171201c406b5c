"""The text layer of a PDF."""

import io
import itertools
import logging
import unicodedata

import pypdf

from pathcoder.readers.record import UNREAD, UnreadableError
from pathcoder.readers.source import MEGABYTE

MAX_PAGES = 300
# A page of text has a few thousand drawing operations in some tens of kilobytes.
_MAX_STREAM_BYTES = 4 * MEGABYTE
_MAX_OPERATIONS = 500_000
_TOO_COMPLEX = "is a PDF too complex for a report, like a compression bomb"
# A scanned page may carry a stamp or a fax header as text.
_LEAST_PAGE_CHARS = 200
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


def pdf_text(content: bytes) -> tuple[str, tuple[str, ...]]:
    """The text, and the doubts about it."""
    try:
        with pypdf.apply_configuration(_LIMITS):
            return _read(pypdf.PdfReader(io.BytesIO(content)))
    except UnreadableError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise UnreadableError("is a PDF that needs a password") from None
    except pypdf.errors.LimitReachedError:
        raise UnreadableError(_TOO_COMPLEX) from None
    except Exception:
        # pypdf raises many kinds of error for a damaged file.
        raise UnreadableError("is a damaged or truncated PDF") from None


def _read(reader: pypdf.PdfReader) -> tuple[str, tuple[str, ...]]:
    if len(reader.pages) > MAX_PAGES:
        raise UnreadableError(f"is a PDF of over {MAX_PAGES} pages; a PDF must hold one report")
    operations = itertools.count()

    def count_operation(*_: object) -> None:
        if next(operations) > _MAX_OPERATIONS:
            raise UnreadableError(_TOO_COMPLEX)

    pages, size, unread = [], 0, False
    for page in reader.pages:
        contents = page.get_contents()
        size += 0 if contents is None else len(contents.get_data())
        if size > 4 * _MAX_STREAM_BYTES:
            raise UnreadableError(_TOO_COMPLEX)
        pages.append(page.extract_text(visitor_operand_before=count_operation).strip())
        unread |= len(pages[-1]) < _LEAST_PAGE_CHARS and len(page.images) > 0
    if not any(pages):
        raise UnreadableError("is a PDF with no text layer, probably a scan; run OCR on it first")
    # What is typed or ticked in a form is not in the text layer.
    unread |= any(each.field_type in ("/Tx", "/Btn", "/Ch") for each in (reader.get_fields() or {}).values())
    # Ligatures become their letters.
    return unicodedata.normalize("NFKC", "\n".join(pages)), (UNREAD,) if unread else ()
