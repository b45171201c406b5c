"""The text of a file or attachment that is a PDF, HTML, an SDC checklist or plain text."""

import base64
import re
from collections.abc import Iterator
from typing import NamedTuple

from pathcoder.errors import InputError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.kinds import MARKUP, check_readable
from pathcoder.readers.record import CHECKLIST, Record, UnreadableError
from pathcoder.readers.source import Options, Source
from pathcoder.readers.ticks import without_unticked

_CHARSET = re.compile(r"""charset ?= ?["']?([\w-]{1,40})""", re.IGNORECASE)
_HTML_TAG = re.compile(r"<(?:html|body|div|p|br|pre|table)[\s/>]", re.IGNORECASE)


class Extracted(NamedTuple):
    text: str
    doubts: tuple[str, ...] = ()


def read_document(source: Source) -> Iterator[Record]:
    suffix = source.name.lower().removesuffix(".gz").rpartition(".")[2]
    text, doubts = extract(source.whole(), suffix, source.options)
    yield Record(source.name, text, place=source.name, doubts=doubts)


def extract_base64(data: str, media_type: str, options: Options) -> Extracted:
    try:
        content = base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise UnreadableError("is not valid base64") from None
    return extract(content, media_type, options)


def extract(content: bytes, media_type: str, options: Options) -> Extracted:
    """The content decides where it can, since senders' media types are often wrong."""
    media_type = media_type.lower()
    check_readable(content)
    doubts: tuple[str, ...] = ()
    if b"%PDF-" in content[:1024] or "pdf" in media_type:
        from pathcoder.readers.pdf import pdf_text

        text, doubts = pdf_text(content)
    else:
        text = _decoded(content, media_type, options)
        if "htm" in media_type or "xml" in media_type or MARKUP.match(text):
            text = _markup_text(text, media_type)
    if len(text) > MAX_TEXT_BYTES:
        raise UnreadableError("has more text than the limit of 1 MB for one report")
    if not text.strip():
        raise UnreadableError("has no text")
    ticked = without_unticked(text)
    return Extracted(text, doubts) if ticked is None else Extracted(ticked, (*doubts, CHECKLIST))


def _decoded(content: bytes, media_type: str, options: Options) -> str:
    if declared := _CHARSET.search(media_type):
        try:
            options = Options(declared[1])
        except InputError:
            raise UnreadableError("has an unknown character set") from None
    text = options.decode(content)
    options.check_decoded(text)
    return text


def _markup_text(markup: str, media_type: str) -> str:
    from pathcoder.readers.checklist import checklist_text
    from pathcoder.readers.html import html_text

    if "<!ENTITY" in markup:
        raise UnreadableError("declares XML entities, which are refused")
    if "FormDesign" in markup:
        return checklist_text(markup)
    if "htm" in media_type or ("xml" not in media_type and _HTML_TAG.search(markup)):
        return html_text(markup)
    raise UnreadableError("is XML, of which only SDC checklists are read; send FHIR as JSON")
