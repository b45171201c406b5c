"""An open input, and the ways in which readers take bytes and text from it."""

import codecs
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pathcoder.errors import InputError
from pathcoder.readers.links import Links
from pathcoder.readers.record import UnreadableError

MEGABYTE = 1 << 20
# For one HL7 message, JSON value, row or PDF, with its attachments.
MAX_DOCUMENT_BYTES = 32 * MEGABYTE
TOO_LONG = f"is too long; the limit is {MAX_DOCUMENT_BYTES // MEGABYTE} MB"
DATE_ORDERS = ("mdy", "dmy")

# Stands for bytes that are not text, so that they cost only the record that they are in.
_UNDECODED = "\udcff"
_MARKING = "pathcoder.mark"
codecs.register_error(_MARKING, lambda error: (_UNDECODED, getattr(error, "end")))  # noqa: B009


@dataclass(frozen=True)
class Options:
    encoding: str | None = None
    text_columns: Sequence[str] = ()
    id_column: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"the date order must be {' or '.join(DATE_ORDERS)}")
        try:
            b"text".decode(self.codec, _MARKING)
        except (LookupError, ValueError):
            raise InputError("the encoding is unknown; usual ones are utf-8, cp1252 and utf-16") from None

    @property
    def codec(self) -> str:
        name = codecs.lookup(self.encoding or "utf-8").name
        # Skips a byte-order mark.
        return "utf-8-sig" if name == "utf-8" else name

    def decode(self, content: bytes) -> str:
        return content.decode(self.codec, _MARKING)

    def check_decoded(self, text: str) -> None:
        # UTF-16 read as UTF-8 is half NULs. A few, or some at the end, are an export's padding.
        if _UNDECODED in text or 4 * text.rstrip("\0").count("\0") > len(text.rstrip("\0")):
            raise UnreadableError(
                f"is not {self.encoding or 'UTF-8'} text; name its encoding, as in --encoding cp1252 or utf-16"
            )


@dataclass(frozen=True)
class Source:
    stream: io.BufferedReader
    name: str
    options: Options
    links: Links

    def whole(self, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
        content = self.stream.read(limit + 1)
        if len(content) > limit:
            raise UnreadableError(f"is over the limit of {limit:,} bytes ({limit // MEGABYTE} MB) for its format")
        return content

    def lines(self, codec: str | None = None) -> Iterator[str]:
        """Lines with their own ends. One that is over MAX_DOCUMENT_BYTES is cut just past that."""
        text = io.TextIOWrapper(self.stream, codec or self.options.codec, _MARKING, newline="")
        while line := text.readline(MAX_DOCUMENT_BYTES + 1):
            yield line
            while len(line) > MAX_DOCUMENT_BYTES and line[-1] not in "\r\n":
                line = text.readline(MAX_DOCUMENT_BYTES + 1)
