"""Runs the flows on this machine, a batch a core."""

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice
from typing import Generic

from pathcoder.serving.crew import Crew
from pathcoder.serving.local_models import LocalModels
from pathcoder.serving.machine import usable_bytes, usable_cores
from pathcoder.serving.tasks import Request, Response, Task

# A batch is closed once it has this many requests, or this many characters.
_BATCH_SIZE, _BATCH_CHARS = 16, 100_000
# Twice what a helper takes, so that half of the memory is left.
_BYTES_PER_PROCESS = 400 << 20
# From this many processes, the first only feeds the others, which would wait for its GIL while it did a batch.
_MANY_PROCESSES = 8


class LocalEngine:
    def __init__(self, models: LocalModels, workers: int | None = None) -> None:
        self._models, self._workers = models, workers or models.default_workers()
        self._pool = ThreadPoolExecutor(self._workers, "pathcoder")
        processes = int(max(min(self._workers, usable_cores(), usable_bytes() / _BYTES_PER_PROCESS), 1))
        threads = math.ceil(self._workers / processes)
        if processes >= (2 if models.shares_encoders else _MANY_PROCESSES):
            self._crew = Crew(processes, threads, own=0, answer=models.encode)
        else:
            self._crew = Crew(processes - 1, threads, own=threads)

    def call(self, task: Task[Request, Response], request: Request) -> Response:
        return self._answer(task, [request])[0]

    def open(self, task: Task[Request, Response]) -> "_LocalStream[Request, Response]":
        return _LocalStream(partial(self._answer, task), self._pool, self._workers)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._crew.close()

    def _answer(self, task: Task[Request, Response], requests: Sequence[Request]) -> list[Response]:
        # Outside the flow, so that a model that cannot be loaded is not taken for a fault of these requests.
        for kind in task.models:
            self._models.load(kind)
        return task.run(lambda some: self._crew.run(partial(self._models.answer, task.unary, some)), requests)


class _LocalStream(Generic[Request, Response]):
    """Batches grow as a stream gets going and shrink as it ends, so that the workers start and finish together."""

    def __init__(
        self, answer: Callable[[Sequence[Request]], list[Response]], pool: ThreadPoolExecutor, workers: int
    ) -> None:
        # Spare requests keep the other cores busy while the oldest one, perhaps a long report, is awaited.
        self.window = 3 * _BATCH_SIZE * workers
        self._answer: Callable[[Sequence[Request]], list[Response]] = answer
        self._pool, self._workers = pool, workers
        # A batch that is done before its callback is added calls it at once.
        self._lock = threading.RLock()
        self._waiting: deque[Request] = deque()
        self._batches: deque[Future[list[Response]]] = deque()
        self._answered: deque[Response] = deque()
        self._sent = self._received = self._running = 0
        self._is_ending = False

    def send(self, request: Request) -> None:
        with self._lock:
            self._waiting.append(request)
            self._sent += 1
            self._start_batches()

    def receive(self) -> Response:
        if not self._answered:
            with self._lock:
                self._is_ending = self._sent - self._received < self.window
                self._start_batches()
                oldest = self._batches.popleft()
            self._answered.extend(oldest.result())
        self._received += 1
        return self._answered.popleft()

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
            for batch in self._batches:
                batch.cancel()

    def _start_batches(self) -> None:
        while self._waiting and (self._running < self._workers or not self._batches):
            share = math.ceil((len(self._waiting) if self._is_ending else self._sent) / (2 * self._workers))
            if len(self._waiting) < (size := min(share, _BATCH_SIZE)):
                return
            totals = accumulate(len(each.text) for each in islice(self._waiting, size - 1))
            batch = list(islice(self._waiting, 1 + sum(total < _BATCH_CHARS for total in totals)))
            self._batches.append(self._pool.submit(self._answer, batch))
            self._running += 1
            for _ in batch:
                self._waiting.popleft()
            self._batches[-1].add_done_callback(self._note_done)

    def _note_done(self, batch: Future[list[Response]]) -> None:
        # The pool cancels under a lock of its own, and refuses work once the client is closed.
        if not batch.cancelled():
            with self._lock, suppress(RuntimeError):
                self._running -= 1
                self._start_batches()
