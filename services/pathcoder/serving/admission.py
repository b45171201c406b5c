"""Bounds the calls in flight and the bytes that they hold."""

import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from pathcoder.errors import UnavailableError
from pathcoder.serving import metrics
from pathcoder.serving.call import Call
from pathcoder.serving.channels import MAX_MESSAGE_BYTES
from pathcoder.serving.memory import MEGABYTE, ByteBudget, return_freed_memory
from pathcoder.serving.status import OverloadError

# Of each lane's requests that are being worked on. With its copies and its response, each takes several times its size.
WORKING_BYTES = 4 * MEGABYTE
# What any call may hold besides: a stream's window of usual reports.
_ALLOWANCE_BYTES = 128 << 10


class Admission:
    """A call past its lane's limit is refused at once, and a message that finds the memory full waits for its turn.

    Each lane has its own bounds, so that bulk work cannot crowd out unary calls. A call that has been idle for
    `idle_seconds` gives way when another needs its place or its memory.
    """

    def __init__(self, limits: Mapping[str, int], receivers: Mapping[str, int], idle_seconds: float) -> None:
        """By lane, `limits` is the most calls, and `receivers` how many of them may be waiting for a message."""
        self.limits, self._idle_seconds = limits, idle_seconds
        self.draining = threading.Event()
        self._calls: dict[str, set[Call]] = {lane: set() for lane in limits}
        self._changed = threading.Condition()
        self._receiving = {
            lane: ByteBudget(f"{lane}_receiving", receivers[lane] * MAX_MESSAGE_BYTES, 0, self._dismiss_idlest)
            for lane in limits
        }
        self._working = {
            lane: ByteBudget(f"{lane}_working", WORKING_BYTES, _ALLOWANCE_BYTES, self._dismiss_idlest)
            for lane in limits
        }
        for lane, limit in limits.items():
            metrics.CALL_LIMIT.labels(lane).set(limit)
            metrics.IN_FLIGHT.labels(lane).set_function(self._calls[lane].__len__)

    @contextmanager
    def admit(self, call: Call) -> Iterator[None]:
        calls, limit = self._calls[call.lane], self.limits[call.lane]
        with self._changed:
            if self.draining.is_set():
                raise UnavailableError("the service is stopping")
            if len(calls) >= limit:
                if not (dismissed := self._dismiss_idlest(calls)):
                    raise OverloadError(f"the service is full, with {limit} {call.lane} calls; try again shortly")
                calls.remove(dismissed)
            calls.add(call)
        try:
            yield
        finally:
            call.end()
            self._receiving[call.lane].clear(call)
            self._working[call.lane].clear(call)
            with self._changed:
                calls.discard(call)
                self._changed.notify_all()

    def receive(self, call: Call, read: Callable[[], bytes | None]) -> bytes | None:
        """Read a message once there is room, and charge it to the call."""
        # A message's size is known only when all of it is in memory.
        self._receiving[call.lane].take(call, MAX_MESSAGE_BYTES)
        if (message := read()) is not None:
            if len(message) > 2 * MEGABYTE:
                # It came in small pieces, which would be kept beside it.
                return_freed_memory()
            self._receiving[call.lane].adjust(call, len(message) - MAX_MESSAGE_BYTES)
            self.reserve(call, len(message))
        self._receiving[call.lane].clear(call)
        return message

    def reserve(self, call: Call, size: int) -> None:
        self._working[call.lane].take(call, size)

    def adjust(self, call: Call, change: int) -> None:
        self._working[call.lane].adjust(call, change)

    def drain(self, seconds: float) -> None:
        """Admit no more, and wait for the calls in flight."""
        with self._changed:
            self.draining.set()
            self._changed.wait_for(lambda: not any(self._calls.values()), seconds)

    def _dismiss_idlest(self, calls: Collection[Call]) -> Call | None:
        now = time.monotonic()
        idle = {call: now - since for call in calls if (since := call.idle_since) is not None}
        idlest = max(idle, key=idle.__getitem__, default=None)
        if idlest is None or idle[idlest] < self._idle_seconds:
            return None
        idlest.dismiss()
        return idlest
