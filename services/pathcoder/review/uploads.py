"""The files that a browser sends. They stay in memory, so that no stop can leave their text on a disk."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from werkzeug.datastructures import FileStorage

from pathcoder.dates import iso_date
from pathcoder.errors import InputError
from pathcoder.readers import Record, read_held
from pathcoder.readers.files import GZIP_ERRORS, HEAD_BYTES, opened
from pathcoder.readers.kinds import opens_document
from pathcoder.readers.record import UnreadableError
from pathcoder.readers.source import MAX_DOCUMENT_BYTES, Options

_ENCODINGS = {
    "cp1252": "Windows, Western",
    "cp1250": "Windows, Central European",
    "mac_roman": "Macintosh",
    "cp850": "MS-DOS",
    "utf-8": "UTF-8, without the records that are not",
}
_WIDE_ENCODINGS = {"utf-16": "UTF-16"}
_PREVIEW_BYTES = 40
_DAY_OR_MONTH_FIRST = re.compile(r"(0?[1-9]|1[0-2])[-/. ](0?[1-9]|1[0-2])[-/. ]\d{2,4}")


class Choice(NamedTuple):
    title: str
    preview: str
    options: Options


@dataclass(frozen=True)
class Question:
    """None of its file is loaded until it is answered, so that no case comes twice in two readings."""

    wording: str
    choices: dict[str, Choice]
    content: bytes


def contents(files: Sequence[FileStorage]) -> dict[str, bytes]:
    held = {PurePath(each.filename or "").name: each.read() for each in files}
    if len(held) < len(files):
        raise InputError("the files cannot be taken: two have one name")
    return held


def question_on(name: str, content: bytes, options: Options) -> Question | None:
    """What only its sender can say of a file."""
    # A document states its encoding and has no columns, and a scan is slow to read twice.
    if opens_document(content[:HEAD_BYTES]) and not name.lower().endswith(".xlsx"):
        return None
    unclear = None
    for record in read_held({name: content}, options):
        if "--encoding" in record.error and not options.encoding:
            return Question("is not UTF-8. Which reading is right?", _readings(content, options), content)
        unclear = unclear or (None if options.date_order else _unclear_date(record))
    if not unclear:
        return None
    first, second = unclear.groups()
    choices = {
        order: Choice(title, f"{unclear[0]} is month {month}, day {day}", replace(options, date_order=order))
        for order, title, month, day in (("mdy", "Month first", first, second), ("dmy", "Day first", second, first))
    }
    return Question("does not show whether the day or the month comes first in its dates.", choices, content)


def _unclear_date(record: Record) -> re.Match[str] | None:
    dates = (record.collection_date, record.issued, record.patient.birth_date) if record.date_columns else ()
    return next(filter(None, (_DAY_OR_MONTH_FIRST.match(each) for each in dates if not iso_date(each))), None)


def _readings(content: bytes, options: Options) -> dict[str, Choice]:
    """Each shows the text around the first bytes that are not UTF-8."""
    with suppress(UnreadableError, *GZIP_ERRORS), opened(content) as stream:
        content = stream.read(MAX_DOCUMENT_BYTES)
    place, is_wide = 0, b"\0" in content[:_PREVIEW_BYTES]
    try:
        content.decode()
    except UnicodeDecodeError as error:
        place = error.start
    sample = (
        content[: 4 * _PREVIEW_BYTES] if is_wide else content[max(place - _PREVIEW_BYTES, 0) : place + _PREVIEW_BYTES]
    )
    return {
        name: Choice(title, " ".join(sample.decode(name, "replace").split()), replace(options, encoding=name))
        for name, title in (_WIDE_ENCODINGS if is_wide else _ENCODINGS).items()
    }
