"""Shares a model's workers between calls, a few items at a time."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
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
# A long turn keeps each step's code and weights in the CPU's caches, which saves a tenth of the time.
_LONGEST_TURN, _TURN_BYTES = 16, 96 << 10
# A unary call waits for a turn to end, so turns are short for this long after one.
_WATCHFUL_SECONDS = 10.0
# So many of a call's items count as one later arrival. A stream's batches should end one by one, and not all at once.
_ITEMS_PER_ARRIVAL = {UNARY: 1, BULK: 32}


class Work(NamedTuple, Generic[_Result]):
    """A call's items, of which `compute` is given a turn's."""

    compute: Callable[[slice], _Result]
    # Of each item, in bytes.
    sizes: Sequence[int]
    # How many make the shortest turn.
    step: int = 1


@dataclass(eq=False)
class _Job:
    work: Work[Any]
    call: Call
    arrival: int
    queued_at: float = field(default_factory=time.perf_counter)
    taken: int = 0
    turns: list[Future[Any]] = field(default_factory=list)
    left_queue: threading.Event = field(default_factory=threading.Event)

    @property
    def waiting(self) -> int:
        return len(self.work.sizes) - self.taken

    def rank(self) -> int:
        """Its later items count as later arrivals, so that a long call does not hold up the short ones behind it."""
        return self.arrival + self.taken // _ITEMS_PER_ARRIVAL[self.call.lane]


class Scheduler:
    """The queue is bounded by admission, which lets only so many calls wait here."""

    def __init__(self, workers: int, longest_at_once: int = 2) -> None:
        """A model takes up to 300 times a text's size in memory, so few of the longest reports are computed at once."""
        self._workers = workers
        self._lanes: dict[str, list[_Job]] = {UNARY: [], BULK: []}
        self._changed = threading.Condition()
        self._arrivals, self._contests = itertools.count(), itertools.count(1)
        self._watchful_until = 0.0
        capacity = int((longest_at_once - 0.75) * MAX_TEXT_BYTES)
        self._computing = ByteBudget("computing", capacity, _ALLOWANCE_BYTES)
        # Every worker's turn must fit at once.
        self._turn_bytes = min(max(capacity // workers, _ALLOWANCE_BYTES), _TURN_BYTES)
        self._queue_seconds = metrics.STAGE_SECONDS.labels("queue")
        metrics.QUEUED.set_function(self.queued)
        for _ in range(workers):
            threading.Thread(target=self._work, daemon=True).start()

    def queued(self) -> int:
        with self._changed:
            return sum(job.waiting for lane in self._lanes.values() for job in lane)

    def run(self, work: Work[_Result], call: Call) -> list[_Result]:
        """The result of each turn, in order."""
        with self._changed:
            job = _Job(work, call, next(self._arrivals))
            self._lanes[call.lane].append(job)
            self._changed.notify(math.ceil(job.waiting / work.step))
        with call.on_end(lambda: self._withdraw(job)):
            job.left_queue.wait()
            return [turn.result() for turn in job.turns]

    def _withdraw(self, job: _Job) -> None:
        """Drop a call's items at once, so that it does not keep its place until a worker comes to them."""
        with self._changed:
            if dropped := job.waiting:
                metrics.DROPPED.inc(dropped)
                self._take(job, dropped)[1].set_exception(job.call.why_ended())

    def _work(self) -> None:
        while True:
            self._compute(*self._next())

    def _next(self) -> tuple[_Job, slice, Future[Any]]:
        unary, bulk = self._lanes[UNARY], self._lanes[BULK]
        with self._changed:
            self._changed.wait_for(lambda: unary or bulk)
            if unary:
                self._watchful_until = time.monotonic() + _WATCHFUL_SECONDS
            bulks_turn = not unary or (bulk and next(self._contests) % _BULK_EVERY == 0)
            job = min(bulk if bulks_turn else unary, key=_Job.rank)
            return job, *self._take(job, self._turn_size(job))

    def _turn_size(self, job: _Job) -> int:
        """A worker's share of the queue. So turns shorten as it does, and the workers finish together."""
        share = self.queued() / (self._workers * job.work.step) if time.monotonic() > self._watchful_until else 1
        sizes = job.work.sizes[job.taken : job.taken + min(math.ceil(share), _LONGEST_TURN) * job.work.step]
        return max(sum(total <= self._turn_bytes for total in itertools.accumulate(sizes)), 1)

    def _take(self, job: _Job, count: int) -> tuple[slice, Future[Any]]:
        job.taken += count
        job.turns.append(Future())
        if not job.waiting:
            self._lanes[job.call.lane].remove(job)
            job.left_queue.set()
        return slice(job.taken - count, job.taken), job.turns[-1]

    def _compute(self, job: _Job, items: slice, turn: Future[Any]) -> None:
        size = sum(job.work.sizes[items])
        try:
            self._computing.take(job.call, size)
        except PathcoderError as abandoned:
            metrics.DROPPED.inc(items.stop - items.start)
            turn.set_exception(abandoned)
            return
        self._queue_seconds.observe(time.perf_counter() - job.queued_at)
        try:
            with stage("compute"):
                result = job.work.compute(items)
        except Exception as error:
            turn.set_exception(error)
        else:
            turn.set_result(result)
        finally:
            self._computing.adjust(job.call, -size)
