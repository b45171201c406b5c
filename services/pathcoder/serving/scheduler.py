"""Shares a model's workers between calls, an item at a time."""

import heapq
import itertools
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Generic, NamedTuple, TypeVar

from pathcoder.errors import PathcoderError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.serving import metrics
from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.memory import ByteBudget
from pathcoder.timing import stage

_Result = TypeVar("_Result")
# While both lanes wait, bulk work gets one turn in this many.
_BULK_EVERY = 5
_ALLOWANCE_BYTES = 16 << 10


class Work(NamedTuple, Generic[_Result]):
    compute: Callable[[], _Result]
    # Of its input, in bytes.
    size: int


class _Item(NamedTuple):
    # A call's later items count as later arrivals, so that a long call does not hold up the short ones behind it.
    turn: int
    serial: int
    queued_at: float
    work: Work[Any]
    call: Call
    result: Future[Any]


class Scheduler:
    """The queue is bounded by admission, which lets only so many calls wait here."""

    def __init__(self, workers: int, longest_at_once: int = 2) -> None:
        """A model takes up to 300 times a text's size in memory, so few of the longest reports are computed at once."""
        self._lanes: dict[str, list[_Item]] = {UNARY: [], BULK: []}
        self._changed = threading.Condition()
        self._arrivals, self._serials, self._contests = itertools.count(), itertools.count(), itertools.count(1)
        self._computing = ByteBudget("computing", int((longest_at_once - 0.75) * MAX_TEXT_BYTES), _ALLOWANCE_BYTES)
        self._queue_seconds = metrics.STAGE_SECONDS.labels("queue")
        metrics.QUEUED.set_function(lambda: sum(map(len, self._lanes.values())))
        for _ in range(workers):
            threading.Thread(target=self._work, daemon=True).start()

    def run(self, works: Sequence[Work[_Result]], call: Call) -> list[_Result]:
        results: list[Future[_Result]] = [Future() for _ in works]
        with self._changed:
            arrival, now = next(self._arrivals), time.perf_counter()
            for place, (work, result) in enumerate(zip(works, results, strict=True)):
                heapq.heappush(
                    self._lanes[call.lane], _Item(arrival + place, next(self._serials), now, work, call, result)
                )
            self._changed.notify(len(works))
        with call.on_end(lambda: self._withdraw(call)):
            return [result.result() for result in results]

    def _withdraw(self, call: Call) -> None:
        """Drop a call's items at once, so that it does not keep its place until a worker comes to them."""
        with self._changed:
            lane = self._lanes[call.lane]
            dropped = [item for item in lane if item.call is call]
            lane[:] = sorted(item for item in lane if item.call is not call)
        metrics.DROPPED.inc(len(dropped))
        for item in dropped:
            item.result.set_exception(call.why_ended())

    def _work(self) -> None:
        while True:
            self._compute(self._next())

    def _next(self) -> _Item:
        unary, bulk = self._lanes[UNARY], self._lanes[BULK]
        with self._changed:
            self._changed.wait_for(lambda: unary or bulk)
            bulks_turn = not unary or (bulk and next(self._contests) % _BULK_EVERY == 0)
            return heapq.heappop(bulk if bulks_turn else unary)

    def _compute(self, item: _Item) -> None:
        try:
            self._computing.take(item.call, item.work.size)
        except PathcoderError as abandoned:
            metrics.DROPPED.inc()
            item.result.set_exception(abandoned)
            return
        self._queue_seconds.observe(time.perf_counter() - item.queued_at)
        try:
            with stage("compute"):
                result = item.work.compute()
        except Exception as error:
            item.result.set_exception(error)
        else:
            item.result.set_result(result)
        finally:
            self._computing.adjust(item.call, -item.work.size)
