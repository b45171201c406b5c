"""Turns stored messages into cases, in the order in which they came."""

import logging
import time
from dataclasses import replace

from pathcoder.errors import InputError, PathcoderError
from pathcoder.intake import metrics
from pathcoder.intake.acknowledgement import Header
from pathcoder.limits import MAX_ID_CHARS, MAX_TEXT_BYTES
from pathcoder.readers import Record, read_payload
from pathcoder.readers.record import UNREAD
from pathcoder.serving.logs import fields
from pathcoder.serving.status import from_status
from pathcoder.store.feed import Coded, Feed, Stored
from pathcoder.store.store import storable
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from pathcoder.writers.results import Answerer

_log = logging.getLogger(__name__)
# So that a message that crashes a reader cannot stop the feed for good.
MAX_ATTEMPTS = 3
# The statuses that another try would only repeat.
_LASTING = (InputError.status, PathcoderError.status)
# Messages this close together are a sender emptying its queue. Storing them comes first, but coding keeps a share.
_BURST_SECONDS = 0.02
_SHARE_IN_A_BURST = 0.2


class Coding:
    def __init__(self, feed: Feed, answer: Answerer, encoding: str | None = None) -> None:
        self._feed, self._answer, self._encoding = feed, answer, encoding
        self._give_way_until = 0.0

    def step(self) -> bool:
        """Code a few messages. False if none was waiting."""
        while time.monotonic() < min(self._give_way_until, self._feed.last_arrival + _BURST_SECONDS):
            time.sleep(_BURST_SECONDS)
        started = time.monotonic()
        if batch := self._feed.uncoded():
            self._code(batch)
            self._give_way_until = started + (time.monotonic() - started) / _SHARE_IN_A_BURST
        return bool(batch)

    def _code(self, batch: list[Stored]) -> None:
        with self._feed.attempt(batch):
            read = [(message, record) for message in batch for record in self._records(message)]
        responses = list(self._answer(record for _, record in read))
        reports = []
        for (message, record), said in zip(read, responses, strict=True):
            assert isinstance(said, CodeReportResponse)
            header = Header(message.content)
            accession = "" if record.id == header.control_id else record.given_id
            if said.HasField("error"):
                record, said = _unread(message, record, said)
            reports.append(Coded(message.number, header.sender, accession, record, said))
        self._feed.settle(reports)
        for report in reports:
            metrics.REPORTS.labels(report.said.case_finding).inc()

    def _records(self, message: Stored) -> list[Record]:
        sender = Header(message.content).sender
        if message.attempts >= MAX_ATTEMPTS:
            return [Record.unreadable(sender, f"sent a message that stopped the listener {MAX_ATTEMPTS} times")]
        records = list(map(storable, read_payload(message.content, sender, encoding=self._encoding)))
        return records or [Record.unreadable(sender, "sent a message with no report")]


def _unread(message: Stored, record: Record, failed: CodeReportResponse) -> tuple[Record, CodeReportResponse]:
    """A case that shows a reviewer the cause, and what came."""
    if failed.error.code not in _LASTING:
        raise from_status(failed.error.code, failed.error.message)
    metrics.UNREAD.inc()
    # The cause names the sender, which is the message's own text.
    _log.warning("a report could not be read; it is in the work list", extra=fields(number=message.number))
    received = message.content[:MAX_TEXT_BYTES].decode(errors="replace").replace("\r", "\n")
    record = replace(
        record,
        id=(record.given_id or Header(message.content).control_id or record.id)[:MAX_ID_CHARS],
        text=record.text.strip() or f"Not read: {failed.error.message}\n\n{received}",
        error="",
        doubts=tuple(sorted({*record.doubts, UNREAD})),
    )
    said = CodeReportResponse(id=record.id, needs_review=True, review_reasons=record.doubts, case_finding="unsure")
    said.report_status = record.status
    return record, said
