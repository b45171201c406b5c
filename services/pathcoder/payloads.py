"""HL7 and FHIR as payloads of the gateway's calls.

A payload becomes plain requests before the cache sees it, and all that it gave is added to the responses afterwards.
So the cache holds nothing of it, and the same text is one entry in any wrapper.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Generic, NamedTuple

from google.protobuf.message import DecodeError

from pathcoder.errors import InputError
from pathcoder.limits import MAX_ID_CHARS, encodable
from pathcoder.readers import Record, read_payload
from pathcoder.readers.source import MAX_DOCUMENT_BYTES
from pathcoder.reports.doubts import add_doubts
from pathcoder.serving.status import as_message
from pathcoder.serving.streams import BATCH_SIZE
from pathcoder.serving.tasks import Request, Response, Task
from pathcoder.v1.gateway_pb2 import Origin

MAX_REPORTS = 1000


class _Part(NamedTuple):
    serialized: bytes
    # Unset for a request that had no payload.
    record: Record | None = None
    origin: Origin | None = None
    return_text: bool = False


class Unpacker(Generic[Request, Response]):
    """`answer` takes serialized requests with plain text. `check` raises if the caller no longer waits."""

    def __init__(
        self,
        task: Task[Request, Response],
        answer: Callable[[Sequence[bytes]], list[Response]],
        check: Callable[[], None],
        most_reports: int = MAX_REPORTS,
    ) -> None:
        self._task: Task[Request, Response] = task
        self._answer: Callable[[Sequence[bytes]], list[Response]] = answer
        self._check, self._most_reports = check, most_reports

    def answer(self, batch: Sequence[bytes]) -> list[Response]:
        """One response for each plain request, and one for each report of a payload."""
        parts = [part for serialized in batch for part in self._parts(serialized)]
        responses: list[Response] = []
        for start in range(0, len(parts), BATCH_SIZE):
            responses += self._answer([part.serialized for part in parts[start : start + BATCH_SIZE]])
        for (_, record, origin, return_text), response in zip(parts, responses, strict=True):
            if record and origin:
                response.origin.CopyFrom(origin)
                add_doubts(record, response)
                if record.error:
                    # It was sent on with no text, to be refused and counted like any bad input.
                    response.error.CopyFrom(as_message(InputError(encodable(record.error))))
                elif return_text:
                    response.text = encodable(record.text)
        return responses

    def _parts(self, serialized: bytes) -> Iterator[_Part]:
        request = self._task.request_type()
        with suppress(DecodeError):
            request.MergeFromString(serialized)
        if not request.HasField("payload"):
            yield _Part(serialized)
            return
        try:
            records = self._records(request)
        except InputError as error:
            records = [Record("", error=str(error))]
        id, return_text = request.id, request.payload.return_text
        request.ClearField("payload")
        for number, record in enumerate(records, 1):
            report_id = encodable(record.given_id[:MAX_ID_CHARS])
            request.id, request.text = id or report_id, encodable(record.text)
            origin = Origin(report_id=report_id, report_number=number, report_count=len(records))
            yield _Part(request.SerializeToString(), record, origin, return_text)

    def _records(self, request: Request) -> list[Record]:
        if request.text:
            raise InputError("a request has a text or a payload, not both")
        # Each report's request repeats the options, and many reports can refer to one large Observation.
        overhead = request.ByteSize() - len(request.payload.content)
        records, size = [], 0
        for record in read_payload(request.payload.content, encoding=request.payload.encoding or None):
            self._check()
            records.append(record)
            size += len(record.text) + overhead
            if len(records) > self._most_reports or size > MAX_DOCUMENT_BYTES:
                raise InputError(
                    "the payload holds too many reports: a unary call takes one, "
                    f"and a stream takes {MAX_REPORTS:,}, with 32 MB of text, in each request"
                )
        if not records:
            raise InputError("the payload holds no report")
        return records
