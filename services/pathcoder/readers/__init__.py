"""Reads files into records, one at a time. A fault costs only the record that it is in."""

import gzip
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from io import BufferedIOBase, BufferedReader
from os import PathLike, fspath
from pathlib import PurePath

from pathcoder.readers.jsonl import read_jsonl
from pathcoder.readers.record import Record
from pathcoder.readers.text import ENCODING, read_text

__all__ = ["Record", "read"]

STANDARD_INPUT = "-"

Reader = Callable[[BufferedIOBase, str], Iterator[Record]]
_BY_SUFFIX: dict[str, Reader] = {".jsonl": read_jsonl, ".ndjson": read_jsonl, ".json": read_jsonl, ".txt": read_text}


def read(*paths: str | PathLike[str]) -> Iterator[Record]:
    """The records of text and JSON Lines files, plain or .gz, in order. "-" is standard input."""
    for path in (fspath(each) for each in paths):
        try:
            yield from _read_file(path)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            yield Record.unreadable(path, "is a damaged or truncated gzip file")
        except OSError as error:
            yield Record.unreadable(path, f"cannot be read: {error.strerror}")


def _read_file(path: str) -> Iterator[Record]:
    with ExitStack() as stack:
        piped = path == STANDARD_INPUT
        stream: BufferedReader | gzip.GzipFile
        stream = stack.enter_context(open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped))
        name = path.lower()
        if name.endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        reader = _BY_SUFFIX.get(PurePath(name.removesuffix(".gz")).suffix) or _by_content(stream.peek(64))
        yield from reader(stream, "stdin" if piped else path)


def _by_content(start: bytes) -> Reader:
    opening = "".join(start[:256].decode(ENCODING, "replace").split())
    return read_jsonl if opening.startswith(('{"', '[{"')) else read_text
