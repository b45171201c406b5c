"""Splits a request into parts, each with one report as plain text.

A payload becomes plain requests before the cache sees it, and all that it gave is added to the responses afterwards.
So the cache holds nothing of it, and the same text is one entry in any wrapper.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic

from pathcoder.errors import InputError
from pathcoder.limits import MAX_ID_CHARS, check_text, encodable
from pathcoder.readers import Record, read_payload
from pathcoder.readers.source import MAX_DOCUMENT_BYTES
from pathcoder.reports.doubts import add_doubts
from pathcoder.serving.status import parse
from pathcoder.serving.tasks import Request, Response
from pathcoder.v1.gateway_pb2 import Origin

MAX_REPORTS = 1000


@dataclass(frozen=True)
class Part(Generic[Request]):
    request: Request
    # The bytes that are charged for it.
    size: int
    # Why it is not sent to the models, if it is not.
    refusal: str = ""
    # Unset for a request that had no payload.
    record: Record | None = None
    origin: Origin | None = None
    return_text: bool = False

    def complete(self, response: Response) -> None:
        """Add what the payload gave."""
        if self.record and self.origin:
            response.origin.CopyFrom(self.origin)
            add_doubts(self.record, response)
            if self.return_text and not self.record.error:
                response.text = self.request.text


def size_of(parts: Iterable[Part[Request]]) -> int:
    return sum(part.size for part in parts)


def parts_of(
    request: Request, size: int, check: Callable[[], None], most_reports: int, documents: bool
) -> list[Part[Request]]:
    """`check` raises if the caller no longer waits. With `documents`, a payload may also be a PDF or plain text."""
    if not request.HasField("payload"):
        return [Part(request, size, _refusal(request.text))]
    try:
        records = _records(request, check, most_reports, documents)
    except InputError as error:
        records = [Record("", error=str(error))]
    return_text = request.payload.return_text
    request.ClearField("payload")
    request.ClearField("text")
    options, parts = request.SerializeToString(), []
    for number, record in enumerate(records, 1):
        plain, text = parse(type(request), options), encodable(record.text)
        report_id = encodable(record.given_id[:MAX_ID_CHARS])
        plain.id, plain.text = request.id or report_id, text
        origin = Origin(report_id=report_id, report_number=number, report_count=len(records))
        refusal = encodable(record.error) or _refusal(text)
        parts.append(Part(plain, plain.ByteSize(), refusal, record, origin, return_text))
    return parts


def _refusal(text: str) -> str:
    try:
        check_text(text)
    except InputError as error:
        return str(error)
    return ""


def _records(request: Request, check: Callable[[], None], most_reports: int, documents: bool) -> list[Record]:
    if request.text:
        raise InputError("a request has a text or a payload, not both")
    content = request.payload.content
    # Each report's request repeats the options, and many reports can refer to one large Observation.
    overhead = request.ByteSize() - len(content)
    records, size = [], 0
    for record in read_payload(content, encoding=request.payload.encoding or None, documents=documents):
        check()
        records.append(record)
        size += len(encodable(record.text).encode()) + overhead
        if len(records) > most_reports or size > MAX_DOCUMENT_BYTES:
            raise InputError(
                "the payload holds too many reports: a unary call takes one, "
                f"and a stream's request or an HTTP body takes {MAX_REPORTS:,}, with 32 MB of text"
            )
    if not records:
        raise InputError("the payload holds no report")
    return records
