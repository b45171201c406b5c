"""JSON Lines and JSON documents. A value is a FHIR resource, or a row with a report's text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from pathcoder.readers.columns import row_record
from pathcoder.readers.dates import with_iso_dates
from pathcoder.readers.links import Resource
from pathcoder.readers.record import Record, UnreadableError
from pathcoder.readers.source import MAX_DOCUMENT_BYTES, TOO_LONG, Source

# Numbers keep their spelling, since they may be ids.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_NOT_AN_OBJECT = 'is not a JSON object; each line must hold one, as in {"id": "1", "text": "..."}'
_FIRST_ITEM = re.compile(r'\A\s*\[\s*|"entry"\s*:\s*\[\s*')
_NEXT_ITEM = re.compile(r"\s*,\s*")


def read_json(source: Source) -> Iterator[Record]:
    return with_iso_dates(_records(source), source)


def _records(source: Source) -> Iterator[Record]:
    for place, value in _values(source):
        if isinstance(value, UnreadableError):
            yield Record.unreadable(place, value)
        elif not isinstance(value, dict):
            yield Record.unreadable(place, _NOT_AN_OBJECT)
        elif "resourceType" in value:
            from pathcoder.readers.fhir import fhir_records

            yield from fhir_records(value, place, source)
        else:
            yield row_record(value, place, source.options)


def resources_in(source: Source) -> Iterator[Resource]:
    for _, value in _values(source):
        if isinstance(value, dict):
            if "resourceType" not in value:
                return
            yield value


def _values(source: Source) -> Iterator[tuple[str, object]]:
    """Each value with its place, or why it cannot be read."""
    numbered = ((number, line) for number, line in enumerate(source.lines(), 1) if not line.isspace())
    opening = list(islice(numbered, 1))
    if opening and not opening[0][1].rstrip().endswith("}"):
        opening += islice(numbered, 1)
    if opening and _opens_document(*(line.strip() for _, line in opening)):
        yield from _document(source, chain(opening, numbered))
        return
    for number, line in chain(opening, numbered):
        yield f"{source.name}:{number}", _line(source, line)


def _opens_document(first: str, second: str = "") -> bool:
    """Otherwise the input is JSON Lines, perhaps with a damaged first line."""
    if first.startswith("["):
        return not (first.endswith("]") and second)
    return first.startswith("{") and not first.endswith("}") and (first.endswith("[") or not second.startswith("{"))


def _line(source: Source, line: str) -> object:
    if len(line) > MAX_DOCUMENT_BYTES:
        return UnreadableError(TOO_LONG)
    try:
        source.options.check_decoded(line)
        return _DECODER.decode(line.lstrip("\ufeff"))
    except UnreadableError as error:
        return error
    except (ValueError, RecursionError):
        return UnreadableError(_NOT_AN_OBJECT)


def _document(source: Source, numbered: Iterator[tuple[int, str]]) -> Iterator[tuple[str, object]]:
    lines: list[str] = []
    length = 0
    for number, line in numbered:
        lines += ["\n"] * (number - 1 - len(lines)) + [line]
        length += len(line)
        if length + number > MAX_DOCUMENT_BYTES:
            raise UnreadableError(f"{TOO_LONG} for a JSON document, and there is none for JSON Lines or NDJSON")
    text = "".join(lines)
    source.options.check_decoded(text)
    damaged_line = 0
    try:
        value = _DECODER.decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        value, damaged_line = _before_damage(text), getattr(error, "lineno", 1)
    if isinstance(value, list):
        yield from ((f"{source.name} item {number}", item) for number, item in enumerate(value, 1))
    else:
        yield source.name, value
    if damaged_line:
        yield f"{source.name}:{damaged_line}", UnreadableError("is malformed or truncated JSON; the rest was not read")


def _before_damage(text: str) -> object:
    """The whole items at the start of a damaged array or Bundle."""
    items, gap = [], _FIRST_ITEM.search(text)
    with suppress(ValueError, RecursionError):
        while gap:
            item, end = _DECODER.raw_decode(text, gap.end())
            items.append(item)
            gap = _NEXT_ITEM.match(text, end)
    return items if not items or text.lstrip().startswith("[") else {"resourceType": "Bundle", "entry": items}
