"""Bounds the bytes that calls hold, and gives freed memory back to the system."""

import ctypes
import gc
import threading
import time
from collections import deque
from collections.abc import Callable, Collection

from pathcoder.serving import metrics
from pathcoder.serving.call import Call

MEGABYTE = 1 << 20
_CHECK_SECONDS = 0.05
_TIDY_SECONDS = 1.0
_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "gnu_get_libc_version")
# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class ByteBudget:
    """Calls wait their turn while it is full. The last one in may overdraw it, so that any size gets through.

    A call's first `allowance` bytes are not counted, and so small work never waits behind large work.
    `make_room` is shown the other holders while a call waits, and may end one.
    """

    def __init__(
        self,
        name: str,
        capacity: int,
        allowance: int = 0,
        make_room: Callable[[Collection[Call]], object] = lambda holders: None,
    ) -> None:
        self._capacity, self._allowance, self._make_room = capacity, allowance, make_room
        self._held: dict[Call, int] = {}
        self._used = 0
        self._turns: deque[object] = deque()
        self._changed = threading.Condition()
        metrics.BYTES_IN_FLIGHT.labels(name).set_function(lambda: self._used)
        metrics.BYTE_LIMIT.labels(name).set(capacity)

    def take(self, call: Call, size: int) -> None:
        turn = object()
        with self._changed:
            self._turns.append(turn)
        try:
            while not self._try_to_take(call, size, turn):
                holders = self._held.copy().items()
                self._make_room([other for other, held in holders if other is not call and held > self._allowance])
        finally:
            with self._changed:
                self._turns.remove(turn)
                self._changed.notify_all()

    def adjust(self, call: Call, change: int) -> None:
        """Correct what a call holds, without waiting."""
        with self._changed:
            if call in self._held:
                self._hold(call, self._held[call] + change)

    def clear(self, call: Call) -> None:
        with self._changed:
            self._hold(call, 0)

    def _try_to_take(self, call: Call, size: int, turn: object) -> bool:
        def fits() -> bool:
            has_turn = self._turns[0] is turn and self._used < self._capacity
            return has_turn or self._held.get(call, 0) + size <= self._allowance

        with self._changed:
            ready = self._changed.wait_for(fits, _CHECK_SECONDS)
            # Under the lock, so that a call which has ended and was cleared takes nothing afterwards.
            call.check()
            if ready:
                self._hold(call, self._held.get(call, 0) + size)
            return ready

    def _hold(self, call: Call, size: int) -> None:
        self._used += max(size - self._allowance, 0) - max(self._held.pop(call, 0) - self._allowance, 0)
        if size > 0:
            self._held[call] = size
        self._changed.notify_all()


def return_freed_memory() -> None:
    """glibc keeps what was freed in the middle of its heaps, of which many threads have one each."""
    if _IS_GLIBC:
        _LIBC.malloc_trim(0)


class Housekeeper:
    """Made once a service has loaded. Without it, a process stays as large as it was at its peak."""

    def __init__(self) -> None:
        if _IS_GLIBC:
            # Left alone, it learns to keep freed blocks of up to 32 MB.
            _LIBC.mallopt(_M_MMAP_THRESHOLD, MEGABYTE)
            _LIBC.mallopt(_M_TRIM_THRESHOLD, 4 * MEGABYTE)
        # What is loaded by now stays, so a collection need not look at it.
        gc.freeze()
        self._due = 0.0

    def tidy(self) -> None:
        if time.monotonic() >= self._due:
            # The tracebacks of calls that broke off can hold their messages in cycles.
            gc.collect()
            return_freed_memory()
            self._due = time.monotonic() + _TIDY_SECONDS
