"""What travels with a call through every service: its id, its lane, its deadline and its cancellation."""

import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from pathcoder.errors import PathcoderError, UnavailableError
from pathcoder.serving import metrics
from pathcoder.serving.status import CancelledError, DeadlineError

# Unary work goes ahead of the bulk work of streams.
UNARY, BULK = "unary", "bulk"
REQUEST_ID = "x-request-id"
_LANE = "pathcoder-lane"
_VALID_ID = re.compile(r"[A-Za-z0-9._:-]{1,64}")


class Call:
    def __init__(self, lane: str | None, headers: Mapping[str, str], timeout_seconds: float | None = None) -> None:
        """A `lane` of None leaves the choice to the caller."""
        given = headers.get(REQUEST_ID, "")
        self.request_id: str = given if _VALID_ID.fullmatch(given) else secrets.token_hex(8)
        self.lane = lane or (BULK if headers.get(_LANE) == BULK else UNARY)
        self.authorization = headers.get("authorization", "")
        # Since when nothing has been left to do but wait for the caller to send or to read.
        self.idle_since: float | None = None
        self._deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
        self._ended = threading.Event()
        self._was_dismissed = False
        self._watchers: set[Callable[[], object]] = set()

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
            raise self.why_ended()

    def why_ended(self) -> PathcoderError:
        if self._was_dismissed:
            return UnavailableError("the call was idle while others waited; send the unanswered requests again")
        return CancelledError("the caller left")

    def mark_idle(self, idle: bool) -> None:
        self.idle_since = (self.idle_since or time.monotonic()) if idle else None

    @contextmanager
    def awaiting_caller(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """For a block that waits on the connection, and that `interrupt` breaks off."""
        self.mark_idle(True)
        try:
            with self.on_end(interrupt):
                yield
        finally:
            self.mark_idle(False)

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

    def dismiss(self) -> None:
        """End it to make room for others."""
        if not self._ended.is_set():
            metrics.DISMISSED.inc()
            self._was_dismissed = True
        self.end()

    def end(self) -> None:
        self._ended.set()
        for action in self._watchers.copy():
            action()
