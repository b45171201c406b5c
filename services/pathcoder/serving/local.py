"""Runs the flows on models in this process, one input a core."""

import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Generic

from pathcoder.bundle import Bundle
from pathcoder.serving.models import LoadedModel, ModelKind, ModelRequest, ModelResponse, Models
from pathcoder.serving.tasks import Request, Response, Task

if TYPE_CHECKING:
    from pathcoder.graph import Device

# A GPU's batches are made of the sequences that wait for it together, so it needs many callers.
_GPU_WORKERS = 32


def default_workers(device: "Device") -> int:
    if device == "cuda":
        return _GPU_WORKERS
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalEngine(Models):
    """Loads each model when it is first needed."""

    def __init__(self, bundle: Bundle, device: "Device", workers: int | None) -> None:
        self._bundle, self._device = bundle, device
        self._workers = workers or default_workers(device)
        self._pool = ThreadPoolExecutor(self._workers, "pathcoder")
        self._loading = threading.Lock()
        self._models: dict[ModelKind[Any, Any], LoadedModel[Any, Any]] = {}

    def call(self, task: Task[Request, Response], request: Request) -> Response:
        # Outside the flow, so that a model that cannot be loaded is not taken for a fault of this request.
        for kind in task.models:
            self._model(kind)
        return task.run(task.flow(self), [request])[0]

    def run(self, kind: ModelKind[ModelRequest, ModelResponse], request: ModelRequest) -> ModelResponse:
        return self._model(kind).compute(request)

    def open(self, task: Task[Request, Response]) -> "_LocalStream[Request, Response]":
        # Spare requests keep the other cores busy while the oldest one, perhaps a long report, is awaited.
        return _LocalStream(lambda request: self._pool.submit(self.call, task, request), window=8 * self._workers)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _model(self, kind: ModelKind[ModelRequest, ModelResponse]) -> LoadedModel[ModelRequest, ModelResponse]:
        with self._loading:
            if kind not in self._models:
                self._models[kind] = kind.load(self._bundle, self._device)
            return self._models[kind]


class _LocalStream(Generic[Request, Response]):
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
