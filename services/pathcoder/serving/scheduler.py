"""Shares a model's workers between calls, an item at a time."""

import heapq
import itertools
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from pathcoder.errors import PathcoderError
from pathcoder.serving import metrics
from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.timing import stage

_Result = TypeVar("_Result")
# While both lanes wait, bulk work gets one turn in this many.
_BULK_EVERY = 5


class _Item(NamedTuple):
    # A call's later items count as later arrivals, so that a long call does not hold up the short ones behind it.
    turn: int
    serial: int
    queued_at: float
    work: Callable[[], Any]
    call: Call
    result: Future[Any]


class Scheduler:
    """The queue is bounded by admission, which lets only so many calls wait here."""

    def __init__(self, workers: int) -> None:
        self._lanes: dict[str, list[_Item]] = {UNARY: [], BULK: []}
        self._changed = threading.Condition()
        self._arrivals, self._serials, self._contests = itertools.count(), itertools.count(), itertools.count(1)
        self._queue_seconds = metrics.STAGE_SECONDS.labels("queue")
        for _ in range(workers):
            threading.Thread(target=self._work, daemon=True).start()

    def run(self, works: Sequence[Callable[[], _Result]], call: Call) -> list[_Result]:
        results: list[Future[_Result]] = [Future() for _ in works]
        with self._changed:
            arrival, now = next(self._arrivals), time.perf_counter()
            for place, (work, result) in enumerate(zip(works, results, strict=True)):
                heapq.heappush(
                    self._lanes[call.lane], _Item(arrival + place, next(self._serials), now, work, call, result)
                )
            self._changed.notify(len(works))
        return [result.result() for result in results]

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
            item.call.check()
        except PathcoderError as abandoned:
            metrics.DROPPED.inc()
            item.result.set_exception(abandoned)
            return
        self._queue_seconds.observe(time.perf_counter() - item.queued_at)
        try:
            with stage("compute"):
                result = item.work()
        except Exception as error:
            item.result.set_exception(error)
        else:
            item.result.set_result(result)
