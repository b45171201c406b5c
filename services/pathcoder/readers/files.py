"""Finds the files of an input, and opens them through gzip where needed."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pathcoder.readers.record import UnreadableError
from pathcoder.readers.source import MEGABYTE

STANDARD_INPUT = "-"
HEAD_BYTES = 4096
GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
# Reports compress about 5 times, copies of one report up to 300, and a bomb 1,000.
_MAX_EXPANSION = 500
_HARMLESS_BYTES = 4 * MEGABYTE


def walk(paths: Iterable[str], skip: Path | None = None, above: tuple[Path, ...] = ()) -> Iterator[str]:
    """Each path, with a folder replaced by its files in order of name. Hidden and lock files are left out."""
    for path in paths:
        try:
            within = (*above, Path(path).resolve()) if Path(path).is_dir() else above
            with os.scandir(path) as listing:
                names = sorted(
                    entry.path
                    for entry in listing
                    if not entry.name.startswith((".", "~$"))
                    and (entry.is_file() or entry.is_dir(follow_symlinks=False) or _leads_out(entry, within))
                )
        except OSError:
            # Not a folder, or one that cannot be listed, which opening it will report.
            yield path
        else:
            yield from walk(
                (each for each in names if not (skip and each.endswith(skip.name) and Path(each).samefile(skip))),
                skip,
                within,
            )


def _leads_out(entry: os.DirEntry[str], within: tuple[Path, ...]) -> bool:
    """Whether it is a link to nothing, or to a folder that is not read anyway and would make no loop."""
    if not entry.is_symlink():
        return False
    target = Path(os.path.realpath(entry))
    is_elsewhere = not any(target.is_relative_to(each) or each.is_relative_to(target) for each in within)
    return not target.exists() or (target.is_dir() and is_elsewhere)


@contextmanager
def opened(path: str | bytes, on_bytes: Callable[[int], object] | None = None) -> Iterator[io.BufferedReader]:
    """A file's content, whose first HEAD_BYTES can be peeked at. `on_bytes` is told of each piece of the file read.

    Bytes are the content itself.
    """
    with ExitStack() as stack:
        piped = path == STANDARD_INPUT
        if isinstance(path, bytes):
            stored = _Metered(io.BytesIO(path))
        else:
            stored = _Metered(stack.enter_context(open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped)))
        stored.observe = on_bytes
        stream: io.BufferedReader = io.BufferedReader(stored)
        if stream.peek(2).startswith(b"\x1f\x8b"):
            expanded = _Metered(stack.enter_context(gzip.GzipFile(fileobj=stream)))

            def refuse_bomb(_: int) -> None:
                if expanded.total > max(_HARMLESS_BYTES, _MAX_EXPANSION * stored.total):
                    raise UnreadableError(f"expands to over {_MAX_EXPANSION} times its size, like a compression bomb")

            expanded.observe = refuse_bomb
            stream = io.BufferedReader(expanded)
        yield stream


class _Metered(io.RawIOBase):
    def __init__(self, inner: io.BufferedIOBase) -> None:
        self._inner = inner
        self.total = 0
        self.observe: Callable[[int], object] | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._inner.read1(len(buffer))
        # A pipe may give the head in pieces. A fault met here is met again once the good bytes are used.
        with suppress(EOFError):
            while (
                not self.total and 0 < len(piece) < HEAD_BYTES and (more := self._inner.read1(HEAD_BYTES - len(piece)))
            ):
                piece += more
        buffer[: len(piece)] = piece
        self.total += len(piece)
        if self.observe:
            self.observe(len(piece))
        return len(piece)
