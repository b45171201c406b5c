"""Reads files into records, one at a time. A fault costs only the record that it is in."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from os import PathLike, fspath
from pathlib import Path
from pkgutil import resolve_name

from pathcoder.errors import InputError
from pathcoder.limits import check_json_size
from pathcoder.readers.files import GZIP_ERRORS, STANDARD_INPUT, opened, walk
from pathcoder.readers.kinds import READERS, kind_of
from pathcoder.readers.links import Filed, Links
from pathcoder.readers.record import Patient, Record, UnreadableError
from pathcoder.readers.source import Options, Source

__all__ = ["Patient", "Record", "read", "read_held", "read_payload"]


def read(
    *paths: str | PathLike[str],
    encoding: str | None = None,
    text_columns: Sequence[str] = (),
    id_column: str | None = None,
    input_format: str | None = None,
    date_order: str | None = None,
    skip: Path | None = None,
    on_bytes: Callable[[int], object] | None = None,
) -> Iterator[Record]:
    """The records of files and folders, in order. "-" is standard input.

    Text, JSON Lines, HL7 v2, FHIR, CSV, TSV, xlsx, documents and scans are told apart by content and name, plain or
    gzipped. `date_order` is "mdy" or "dmy", for a table whose dates do not show it.
    `skip` is a file to leave out of folders, and `on_bytes` is told of each piece read.
    """
    if input_format not in (None, *READERS):
        raise InputError(f"the input format must be one of {', '.join(READERS)}")
    text_columns = (text_columns,) if isinstance(text_columns, str) else tuple(text_columns)
    options = Options(encoding, text_columns, id_column, date_order)
    names = [fspath(each) for each in paths]

    def resources() -> Iterator[Filed]:
        # A pipe cannot be read twice.
        for path in (each for each in walk(names, skip) if each != STANDARD_INPUT and Path(each).is_file()):
            with suppress(UnreadableError, OSError, *GZIP_ERRORS), opened(path) as stream:
                yield from _resources(Source(stream, path, options, links))

    with closing(Links(resources)) as links:
        for path in walk(names, skip):
            name = "stdin" if path == STANDARD_INPUT else path
            try:
                with opened(path, on_bytes) as stream:
                    yield from _records(Source(stream, name, options, links), input_format)
            except OSError as error:
                yield Record.unreadable(name, f"cannot be read: {error.strerror}")


def read_held(files: Mapping[str, bytes], options: Options) -> Iterator[Record]:
    """As `read`, for files that are held in memory, by name. Nothing is written to disk."""

    def resources() -> Iterator[Filed]:
        for name, content in files.items():
            with suppress(UnreadableError, *GZIP_ERRORS), opened(content) as stream:
                yield from _resources(Source(stream, name, options, links))

    with closing(Links(resources, in_memory=True)) as links:
        for name, content in files.items():
            with opened(content) as stream:
                yield from _records(Source(stream, name, options, links), None)


def read_payload(
    content: bytes, name: str = "payload", *, encoding: str | None = None, documents: bool = False
) -> Iterator[Record]:
    """The records of HL7 v2 messages or FHIR JSON that are held in memory. Nothing is written to disk.

    With `documents`, it may also be one report as a PDF, HTML or plain text.
    """
    options = Options(encoding)

    def source() -> Source:
        return Source(io.BufferedReader(io.BytesIO(content)), name, options, links)

    with closing(Links(lambda: _resources(source()), in_memory=True)) as links:
        kind = None
        with suppress(UnreadableError):
            kind = kind_of(source())
        if kind == "json":
            check_json_size(content)
        if kind in ("hl7", "json") or documents:
            yield from _records(source(), "text" if kind in ("csv", "xlsx") else kind)
        else:
            yield Record.unreadable(name, "is neither HL7 v2 nor FHIR JSON")


def _records(source: Source, kind: str | None) -> Iterator[Record]:
    count = 0
    try:
        for record in resolve_name(READERS[kind or kind_of(source)])(source):
            count += 1
            yield record
        return
    except UnreadableError as error:
        reason = str(error)
    except GZIP_ERRORS:
        reason = "is a damaged or truncated gzip file"
    except UnicodeError:
        reason = f"is not {source.options.encoding} text"
    except OSError as error:
        reason = f"cannot be read: {error.strerror}"
    except Exception as error:
        # A fault of a reader must not end a long job, and its message may quote the report.
        reason = f"met an internal error ({type(error).__name__})"
    yield Record.unreadable(source.name, reason + (f"; nothing was read after record {count:,}" if count else ""))


def _resources(source: Source) -> Iterator[Filed]:
    from pathcoder.readers.json_values import resources_in

    if kind_of(source) == "json":
        yield from ((source.name, each) for each in resources_in(source))
