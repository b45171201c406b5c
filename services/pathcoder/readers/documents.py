"""The text of a file or attachment that is a PDF, a scan, Word, RTF, HTML, an SDC checklist or plain text."""

import base64
import re
from collections.abc import Iterator

from pathcoder.errors import InputError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.grid import TOO_MUCH_TEXT
from pathcoder.readers.kinds import IMAGES, MARKUP, ZIP, check_readable
from pathcoder.readers.markup import RTF, field_text
from pathcoder.readers.record import CHECKLIST, Extracted, Record, UnreadableError
from pathcoder.readers.source import Options, Source
from pathcoder.readers.ticks import without_unticked

_CHARSET = re.compile(r"""charset ?= ?["']?([\w-]{1,40})""", re.IGNORECASE)
_PADDED = re.compile(r"[^=]+=*")
_HTML_TAG = re.compile(r"<(?:html|body|div|p|br|pre|table)[\s/>]", re.IGNORECASE)


def read_document(source: Source) -> Iterator[Record]:
    yield document_record(source.whole(), source)


def document_record(content: bytes, source: Source) -> Record:
    suffix = source.name.lower().removesuffix(".gz").rpartition(".")[2]
    text, doubts = extract(content, suffix, source.options)
    return Record(source.name, text, place=source.name, doubts=doubts)


def decoded_base64(data: str) -> bytes:
    """Pieces that were encoded one by one have padding between them."""
    try:
        return b"".join(base64.b64decode(each, validate=True) for each in _PADDED.findall("".join(data.split())))
    except ValueError:
        raise UnreadableError("is not valid base64") from None


def extract(content: bytes, media_type: str, options: Options) -> Extracted:
    text, doubts = _extracted(content, media_type.lower(), options)
    if len(text) > MAX_TEXT_BYTES:
        raise UnreadableError(TOO_MUCH_TEXT)
    if not text.strip():
        is_scan = content.startswith((*IMAGES, b"%PDF-"))
        raise UnreadableError("is blank, or a scan in which OCR found no text" if is_scan else "has no text")
    ticked = without_unticked(text)
    return Extracted(text, doubts) if ticked is None else Extracted(ticked, (*doubts, CHECKLIST))


def _extracted(content: bytes, media_type: str, options: Options) -> Extracted:
    """The content decides where it can, since senders' media types are often wrong."""
    check_readable(content)
    if content.startswith(IMAGES):
        from pathcoder.readers.scans import scan_text

        return scan_text(content)
    if content.startswith(ZIP):
        from pathcoder.readers.word import word_text

        return word_text(content)
    if RTF.encode() in content[:16]:
        # Its own header names the code page, and one byte must stay one character for its binary runs.
        return field_text([content[content.index(RTF.encode()) :].decode("cp1252", "replace")])
    if b"%PDF-" in content[:1024] or "pdf" in media_type:
        from pathcoder.readers.pdf import pdf_text

        return pdf_text(content)
    text = _decoded(content, media_type, options)
    if "htm" in media_type or "xml" in media_type or MARKUP.match(text):
        return _markup_text(text, media_type)
    return field_text([text])


def _decoded(content: bytes, media_type: str, options: Options) -> str:
    if declared := _CHARSET.search(media_type):
        try:
            options = Options(declared[1])
        except InputError:
            raise UnreadableError("has an unknown character set") from None
    text = options.decode(content)
    options.check_decoded(text)
    return text


def _markup_text(markup: str, media_type: str) -> Extracted:
    from pathcoder.readers.checklist import checklist_text
    from pathcoder.readers.html import html_text

    if "<!ENTITY" in markup:
        raise UnreadableError("declares XML entities, which are refused")
    if "FormDesign" in markup:
        return Extracted(checklist_text(markup))
    if "htm" in media_type or ("xml" not in media_type and _HTML_TAG.search(markup)):
        return html_text(markup)
    raise UnreadableError("is XML, of which only SDC checklists are read; send FHIR as JSON")
