"""Runs the flows on this machine, a batch a core."""

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Generic

from pathcoder.serving.crew import Crew
from pathcoder.serving.local_models import LocalModels
from pathcoder.serving.machine import usable_bytes, usable_cores
from pathcoder.serving.tasks import Request, Response, Task

# A batch is closed once it has this many requests, or this many characters.
_BATCH_SIZE, _BATCH_CHARS = 16, 100_000
# Twice what a helper takes, so that half of the memory is left.
_BYTES_PER_PROCESS = 400 << 20


class LocalEngine:
    def __init__(self, models: LocalModels, workers: int | None = None) -> None:
        self._models, self._workers = models, workers or models.default_workers()
        self._pool = ThreadPoolExecutor(self._workers, "pathcoder")
        processes = int(max(min(self._workers, usable_cores(), usable_bytes() / _BYTES_PER_PROCESS), 1))
        if models.shares_encoders and processes > 1:
            # Feeding the GPU is work enough for this process.
            self._crew = Crew(processes, math.ceil(self._workers / processes), 0, models.encode)
        else:
            threads = math.ceil(self._workers / processes)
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
    """A worker that comes free takes its share of the requests that wait, so none waits for company."""

    def __init__(
        self, answer: Callable[[Sequence[Request]], list[Response]], pool: ThreadPoolExecutor, workers: int
    ) -> None:
        # Spare requests keep the other cores busy while the oldest one, perhaps a long report, is awaited.
        self.window = 3 * _BATCH_SIZE * workers
        self._answer: Callable[[Sequence[Request]], list[Response]] = answer
        self._pool, self._workers = pool, workers
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Request, Future[Response]]] = deque()
        self._unanswered: deque[Future[Response]] = deque()

    def send(self, request: Request) -> None:
        self._unanswered.append(Future())
        self._waiting.append((request, self._unanswered[-1]))
        self._pool.submit(self._answer_some).add_done_callback(self._drop_if_cancelled)

    def receive(self) -> Response:
        return self._unanswered.popleft().result()

    def close(self) -> None:
        with self._lock:
            while self._waiting:
                self._waiting.pop()[1].cancel()

    def _drop_if_cancelled(self, turn: Future[None]) -> None:
        """The client was closed, so nothing that waits will be answered."""
        if turn.cancelled():
            self.close()

    def _answer_some(self) -> None:
        batch: list[tuple[Request, Future[Response]]] = []
        characters = 0
        with self._lock:
            share = min(math.ceil(len(self._waiting) / (2 * self._workers)), _BATCH_SIZE)
            while len(batch) < share and characters < _BATCH_CHARS:
                batch.append(self._waiting.popleft())
                characters += len(batch[-1][0].text)
        try:
            responses = self._answer([request for request, _ in batch]) if batch else []
            for (_, future), response in zip(batch, responses, strict=True):
                future.set_result(response)
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
