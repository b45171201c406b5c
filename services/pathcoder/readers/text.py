"""A text file: one report."""

from collections.abc import Iterator
from io import BufferedIOBase

from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.record import Record

# Skips a byte-order mark. Line ends are kept, so that offsets hold in the user's own file.
ENCODING = "utf-8-sig"
NOT_UTF8 = "is not UTF-8 text; save it as UTF-8"


def read_text(stream: BufferedIOBase, name: str) -> Iterator[Record]:
    content = stream.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        yield Record.unreadable(name, f"is over the limit of {MAX_TEXT_BYTES:,} bytes for one report")
        return
    try:
        yield Record(name, content.decode(ENCODING))
    except UnicodeDecodeError:
        yield Record.unreadable(name, NOT_UTF8)
