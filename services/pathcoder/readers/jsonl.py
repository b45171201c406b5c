"""JSON Lines: one object a line, with `text` and perhaps `id`."""

import json
from collections.abc import Iterator
from io import BufferedIOBase

from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.record import Record
from pathcoder.readers.text import ENCODING, NOT_UTF8

# An escape takes up to six bytes for one, and a line has other fields.
MAX_LINE_BYTES = 8 * MAX_TEXT_BYTES


def read_jsonl(stream: BufferedIOBase, name: str) -> Iterator[Record]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), 1):
        place = f"{name}:{number}"
        if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            yield Record.unreadable(place, f"is too long; the limit is {MAX_TEXT_BYTES:,} bytes for one report")
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_LINE_BYTES)
        elif line.strip():
            yield _parse(line, place)


def _parse(line: bytes, place: str) -> Record:
    try:
        value = json.loads(line.decode(ENCODING), parse_int=str, parse_float=str, strict=False)
    except UnicodeDecodeError:
        return Record.unreadable(place, NOT_UTF8)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        return Record.unreadable(
            place, 'is not a JSON object; each line must hold one, as in {"id": "1", "text": "..."}'
        )
    fields = {key.strip().lower(): each for key, each in value.items()} | value
    id, text = fields.get("id") or place, fields.get("text")
    if not isinstance(id, str):
        return Record.unreadable(place, 'has an "id" that is neither a string nor a number')
    if not isinstance(text, str):
        return Record.unreadable(place, 'has no "text" string', id)
    return Record(id, text)
