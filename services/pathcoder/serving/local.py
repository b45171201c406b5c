"""Runs the flows on models in this process, one input a core."""

import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Generic

from pathcoder.bundle import Bundle
from pathcoder.serving.tasks import Flow, ModelKind, Request, Response, Task

if TYPE_CHECKING:
    from pathcoder.graph import Device

# A GPU's batches are made of the sequences that wait for it together, so it needs many callers.
_GPU_WORKERS = 32


def default_workers(device: "Device") -> int:
    if device == "cuda":
        return _GPU_WORKERS
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalEngine:
    """Loads each model when it is first needed."""

    def __init__(self, bundle: Bundle, device: "Device", workers: int | None) -> None:
        self._bundle, self._device = bundle, device
        self._workers = workers or default_workers(device)
        self._pool = ThreadPoolExecutor(self._workers, "pathcoder")
        self._loading = threading.Lock()
        self._models: dict[ModelKind, Any] = {}
        self._flows: dict[Task[Any, Any], Any] = {}

    def call(self, task: Task[Request, Response], request: Request) -> Response:
        return task.run(self._flow(task), [request])[0]

    def open(self, task: Task[Request, Response]) -> "_LocalLine[Request, Response]":
        # Spare requests keep the other cores busy while the oldest one, perhaps a long report, is awaited.
        return _LocalLine(lambda request: self._pool.submit(self.call, task, request), window=8 * self._workers)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _flow(self, task: Task[Request, Response]) -> Flow[Request, Response]:
        with self._loading:
            if task not in self._flows:
                for kind in task.models:
                    if kind not in self._models:
                        self._models[kind] = kind.load(self._bundle, self._device)
                self._flows[task] = task.flow([self._models[kind] for kind in task.models])
            flow: Flow[Request, Response] = self._flows[task]
            return flow


class _LocalLine(Generic[Request, Response]):
    def __init__(self, submit: Callable[[Request], Future[Response]], window: int) -> None:
        self.window = window
        self._submit: Callable[[Request], Future[Response]] = submit
        self._running: deque[Future[Response]] = deque()

    def send(self, request: Request) -> None:
        self._running.append(self._submit(request))

    def receive(self) -> Response:
        return self._running.popleft().result()

    def close(self) -> None:
        for future in self._running:
            future.cancel()
