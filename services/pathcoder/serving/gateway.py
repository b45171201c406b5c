"""The gateway: runs each task's flow over the model services, behind the cache."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from types import SimpleNamespace
from typing import Any, Generic

from pathcoder.errors import BundleError, InputError, UnavailableError
from pathcoder.limits import check_text
from pathcoder.payloads import Unpacker
from pathcoder.serving import metrics
from pathcoder.serving.cache import ResultCache, key_of
from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.flights import Flights
from pathcoder.serving.handlers import Handler, Handlers, parse
from pathcoder.serving.replicas import Backend, agreed_version
from pathcoder.serving.security import backend_dialer
from pathcoder.serving.settings import Settings
from pathcoder.serving.status import OverloadError, from_status
from pathcoder.serving.stores import MemoryStore, RedisStore
from pathcoder.serving.streams import Stream
from pathcoder.serving.tasks import GATEWAY_SERVICE, MODELS, TASKS, Request, Response, Task

# How long a model service may be missing before the caller is told. A restart takes less than a stream's share.
_PATIENCE_SECONDS = {UNARY: 2.0, BULK: 10.0}

_log = logging.getLogger(__name__)
# The call that a flow is running for, and the model version that all its steps must use.
_current: ContextVar[tuple[str, Call]] = ContextVar("current")


class GatewayService:
    name = GATEWAY_SERVICE

    def __init__(self, settings: Settings) -> None:
        self.limits = {UNARY: settings.queue_size, BULK: settings.max_streams}
        self._window = settings.stream_window
        dialer = backend_dialer(settings)
        self._backends = {
            name: Backend(kind, listed, dialer, self._update_health)
            for name, kind in MODELS.items()
            if (listed := getattr(settings, name)) != "none"
        }
        if not any(all(kind.name in self._backends for kind in task.models) for task in TASKS):
            raise InputError("the gateway needs both --extractor and --coder, or --aspirate")
        cache = None
        if not settings.no_cache:
            seconds = settings.cache_seconds
            cache = ResultCache(RedisStore(settings.redis, seconds) if settings.redis else MemoryStore(seconds))
        self._desks: list[Desk[Any, Any]] = [Desk(task, self._backends, cache) for task in TASKS]
        self._health_lock = threading.Lock()

    def methods(self, handlers: Handlers) -> "dict[str, Handler[Any, Any]]":
        methods = {}
        for desk in self._desks:
            stream = partial(self._stream, desk, handlers.admission.draining)
            methods[desk.task.unary] = handlers.unary(desk.task.unary, desk.answer_one, UNARY)
            methods[desk.task.stream] = handlers.stream(desk.task.stream, stream)
        return methods

    @contextmanager
    def running(self, report_health: Callable[[dict[str, bool]], None]) -> Iterator[None]:
        self._report_health = report_health
        self._update_health()
        with ExitStack() as stack:
            for backend in self._backends.values():
                stack.enter_context(backend)
            yield

    def _stream(
        self, desk: "Desk[Any, Any]", draining: threading.Event, requests: Iterator[bytes], call: Call
    ) -> Iterator[Any]:
        unpacker = Unpacker(desk.task, partial(desk.answer, call=call), call.check)
        return Stream(unpacker.answer, self._window).responses(requests, call, draining)

    def _update_health(self) -> None:
        with self._health_lock:
            parts = {desk.task.models[0].part: desk.is_ready() for desk in self._desks if desk.backends}
            self._report_health({"": all(parts.values()), **parts})


class Desk(Generic[Request, Response]):
    """Answers one task's requests."""

    def __init__(self, task: Task[Request, Response], backends: Mapping[str, Backend], cache: ResultCache | None):
        self.task, self._cache = task, cache
        offered = all(kind.name in backends for kind in task.models)
        self.backends = [backends[kind.name] for kind in task.models] if offered else []
        self._flow = task.flow([_stub(backend) for backend in self.backends]) if offered else None
        # A unary call never waits for a result that is queued as bulk work.
        self._flights = {UNARY: Flights(), BULK: Flights()}
        metrics.REVIEWS.labels(task.unary)
        for status in ("OK", InputError.status, "INTERNAL"):
            metrics.INPUTS.labels(task.unary, status)

    def is_ready(self) -> bool:
        try:
            return bool(agreed_version(self.backends))
        except UnavailableError:
            return False

    def answer_one(self, serialized: bytes, call: Call) -> Response:
        (response,) = Unpacker(self.task, partial(self.answer, call=call), call.check, 1).answer([serialized])
        if response.HasField("error"):
            raise from_status(response.error.code, response.error.message)
        return response

    def answer(self, batch: Sequence[bytes], call: Call) -> list[Response]:
        """One response for each serialized request. Only a fault of the service itself is raised."""
        if not self.backends:
            raise BundleError(f"this gateway was started without the models for {self.task.unary}")
        accepted: dict[int, Request] = {}
        responses: dict[int, Response] = {}
        for place, serialized in enumerate(batch):
            request = self.task.request_type()
            try:
                request = parse(self.task.request_type, serialized)
                check_text(request.text)
                accepted[place] = request
            except InputError as error:
                responses[place] = self.task.failure(request.id, error)
        if accepted:
            responses.update(zip(accepted, self._with_retries(list(accepted.values()), call), strict=True))
        for response in responses.values():
            metrics.INPUTS.labels(self.task.unary, response.error.code or "OK").inc()
            if not response.HasField("error"):
                metrics.observe_result(self.task.unary, response)
        return [responses[place] for place in range(len(batch))]

    def _with_retries(self, requests: Sequence[Request], call: Call) -> list[Response]:
        failing_since = None
        while True:
            try:
                return self._at_version(agreed_version(self.backends), requests, call)
            except OverloadError:
                # A stream is slowed instead of refused.
                if call.lane == UNARY:
                    raise
                call.pause(0.1)
            except UnavailableError:
                failing_since = failing_since or time.monotonic()
                elapsed = time.monotonic() - failing_since
                if elapsed > _PATIENCE_SECONDS[call.lane]:
                    raise
                call.pause(min(0.005 + elapsed / 2, 0.1))
            metrics.RETRIES.inc()

    def _at_version(self, version: str, requests: Sequence[Request], call: Call) -> list[Response]:
        keys = [key_of(self.task, request, version) for request in requests]
        distinct = dict(zip(keys, requests, strict=True))
        metrics.SHARED.inc(len(keys) - len(distinct))

        def compute(led: list[str]) -> dict[str, Response]:
            found = self._cache.get(self.task, {key: distinct[key] for key in led}) if self._cache else {}
            if self._flow and (missing := [key for key in led if key not in found]):
                _current.set((version, call))
                computed = dict(
                    zip(missing, self.task.run(self._flow, [distinct[key] for key in missing]), strict=True)
                )
                if self._cache:
                    self._cache.put(distinct, computed)
                found |= computed
            return found

        shared = self._flights[call.lane].share(distinct, compute, call)
        responses = [self.task.response_type() for _ in requests]
        for key, request, response in zip(keys, requests, responses, strict=True):
            response.MergeFromString(shared[key].SerializeToString())
            response.id = request.id
        return responses


def _stub(backend: Backend) -> object:
    """Stands in a flow for the model that `backend` serves."""
    return SimpleNamespace(**{backend.kind.method: lambda request: backend.call(request, *_current.get())})
