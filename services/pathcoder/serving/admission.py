"""Bounds the calls in flight, and refuses at once those past the bound."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pathcoder.errors import UnavailableError
from pathcoder.serving import metrics
from pathcoder.serving.status import OverloadError


class Admission:
    """Each lane has its own bound, so that bulk work cannot crowd out unary calls."""

    def __init__(self, limits: Mapping[str, int]) -> None:
        self.limits = limits
        self.draining = threading.Event()
        self._counts: Counter[str] = Counter()
        self._changed = threading.Condition()
        for lane, limit in limits.items():
            metrics.CALL_LIMIT.labels(lane).set(limit)
            metrics.IN_FLIGHT.labels(lane).set(0)

    @contextmanager
    def admit(self, lane: str) -> Iterator[None]:
        with self._changed:
            if self.draining.is_set():
                raise UnavailableError("the service is stopping")
            if self._counts[lane] >= self.limits[lane]:
                raise OverloadError(f"the service is full, with {self.limits[lane]} {lane} calls; try again shortly")
            self._count(lane, 1)
        try:
            yield
        finally:
            with self._changed:
                self._count(lane, -1)
                self._changed.notify_all()

    def drain(self, seconds: float) -> None:
        """Admit no more, and wait for the calls in flight."""
        with self._changed:
            self.draining.set()
            self._changed.wait_for(lambda: not self._counts.total(), seconds)

    def _count(self, lane: str, change: int) -> None:
        self._counts[lane] += change
        metrics.IN_FLIGHT.labels(lane).set(self._counts[lane])
