"""Tells an input's format from its first bytes and its name."""

import codecs
import re
from pathlib import PurePath

from pathcoder.readers.columns import looks_like_header
from pathcoder.readers.files import HEAD_BYTES
from pathcoder.readers.markup import RTF
from pathcoder.readers.record import UnreadableError
from pathcoder.readers.source import Source

# Named, not imported, so that a format's library is loaded only for a file that needs it.
READERS = {
    "text": "pathcoder.readers.text:read_text",
    "json": "pathcoder.readers.json_values:read_json",
    "hl7": "pathcoder.readers.hl7:read_hl7",
    "csv": "pathcoder.readers.delimited:read_delimited",
    "xlsx": "pathcoder.readers.workbook:read_workbook",
    "document": "pathcoder.readers.documents:read_document",
}
_BY_SUFFIX = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
    **dict.fromkeys((".pdf", ".html", ".htm", ".xhtml", ".xml", ".docx", ".rtf"), "document"),
    ".hl7": "hl7",
    ".xlsx": "xlsx",
}
_NOT_READ = {
    (b"\xd0\xcf\x11\xe0",): "is an old or password-protected Office file; save it as .docx, .xlsx, CSV, PDF or text",
    (b"GIF8", b"RIFF"): "is in a format that is not read; save a scan as TIFF, PNG, JPEG or PDF",
    (b"PAR1",): "is Parquet, which only `pathcoder archive` reads",
}
IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
ZIP = b"PK\x03\x04"
_DOCUMENTS = (b"%PDF-", RTF.encode(), *IMAGES)
_HL7 = re.compile(r"(?:^|[\r\n\x0b])\s?(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{3,5}\1")
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
MARKUP = re.compile(r"\s*<(?:\?xml|!--|!doctype|html|head|body|div|p\b|pre|table|[\w:]+\s+xmlns)", re.IGNORECASE)


def kind_of(source: Source) -> str:
    """A key of READERS."""
    head = source.stream.peek(HEAD_BYTES)[:HEAD_BYTES]
    if not head:
        raise UnreadableError("is empty")
    check_readable(head)
    if head.startswith(ZIP):
        # Only its end tells a workbook from a Word file, and that reader passes the latter on.
        return "xlsx"
    if head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(_DOCUMENTS):
        return "document"
    start = source.options.decode(head)
    by_suffix = _BY_SUFFIX.get(PurePath(source.name.lower().removesuffix(".gz")).suffix)
    if _HL7.match(start.lstrip()) or (not by_suffix and _HL7.search(start)):
        return "hl7"
    if by_suffix:
        return by_suffix
    if _JSON.match(start):
        return "json"
    if MARKUP.match(start):
        return "document"
    return "csv" if looks_like_header(start, source.options) else "text"


def opens_document(head: bytes) -> bool:
    return head.startswith((*_DOCUMENTS, ZIP)) or head.lstrip().lower().startswith((b"<html", b"<!doctype", b"<?xml"))


def check_readable(head: bytes) -> None:
    for signatures, reason in _NOT_READ.items():
        if head.startswith(signatures):
            raise UnreadableError(reason)
