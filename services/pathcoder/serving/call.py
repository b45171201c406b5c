"""What travels with a call through every service: its id, its lane, its deadline and its cancellation."""

import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from pathcoder.serving.status import CancelledError, DeadlineError

# Unary work goes ahead of the bulk work of streams.
UNARY, BULK = "unary", "bulk"
REQUEST_ID = "x-request-id"
_LANE = "pathcoder-lane"
_VALID_ID = re.compile(r"[A-Za-z0-9._:-]{1,64}")
# gRPC reports the lack of a deadline as a very distant one.
_NEVER_SECONDS = 1e8


class Call:
    def __init__(self, context: grpc.ServicerContext, lane: str | None) -> None:
        """A `lane` of None leaves the choice to the caller."""
        metadata: dict[str, Any] = dict(context.invocation_metadata())
        given = metadata.get(REQUEST_ID, "")
        self.request_id: str = given if _VALID_ID.fullmatch(given) else secrets.token_hex(8)
        self.lane = lane or (BULK if metadata.get(_LANE) == BULK else UNARY)
        self.authorization: str = metadata.get("authorization", "")
        remaining = context.time_remaining()
        self._deadline = time.monotonic() + remaining if remaining is not None and remaining < _NEVER_SECONDS else None
        self._ended = threading.Event()
        self._watchers: set[Callable[[], object]] = set()
        if not context.add_callback(self.end):
            self.end()

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """For the calls that this one makes."""
        return (REQUEST_ID, self.request_id), (_LANE, self.lane)

    @property
    def remaining_seconds(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def check(self) -> None:
        """Raise if nobody waits for the answer any more."""
        if (remaining := self.remaining_seconds) is not None and remaining <= 0:
            raise DeadlineError("the deadline passed")
        if self._ended.is_set():
            raise CancelledError("the caller left")

    def pause(self, seconds: float) -> None:
        self._ended.wait(seconds)
        self.check()

    @contextmanager
    def on_end(self, action: Callable[[], object]) -> Iterator[None]:
        """Within the block, `action` runs if the call ends. It must be quick, and harmless to repeat."""
        self._watchers.add(action)
        try:
            if self._ended.is_set():
                action()
            yield
        finally:
            self._watchers.discard(action)

    def end(self) -> None:
        self._ended.set()
        for action in self._watchers.copy():
            action()
