"""A text file: one report."""

from collections.abc import Iterator

from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.record import Record
from pathcoder.readers.source import Source


def read_text(source: Source) -> Iterator[Record]:
    # Line ends are kept, so that offsets hold in the user's own file.
    text = source.options.decode(source.whole(MAX_TEXT_BYTES))
    source.options.check_decoded(text)
    yield Record(source.name, text, place=source.name)
