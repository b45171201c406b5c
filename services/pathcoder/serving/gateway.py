"""The gateway: runs each task's flow over the model services, behind the cache."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from pathcoder.errors import InputError
from pathcoder.serving.admission import Admission
from pathcoder.serving.cache import ResultCache
from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.crew import Crew, service_processes
from pathcoder.serving.guard import Guard
from pathcoder.serving.handlers import Handler, stream_handler, unary_handler
from pathcoder.serving.http_listener import HttpListener
from pathcoder.serving.machine import usable_cores
from pathcoder.serving.models import MODELS
from pathcoder.serving.replicas import Backend
from pathcoder.serving.runner import TaskRunner
from pathcoder.serving.security import backend_dialer
from pathcoder.serving.settings import Settings
from pathcoder.serving.stores import MemoryStore, RedisStore
from pathcoder.serving.streams import Stream
from pathcoder.serving.tasks import GATEWAY_SERVICE, TASKS, Request, Response

# Each of these may be sent 16 MB at any moment. With the work in hand, that keeps the gateway under 1 GB.
_UNARY_RECEIVERS, _STREAM_RECEIVERS = 6, 16


class GatewayService:
    name = GATEWAY_SERVICE

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        limits = {UNARY: settings.queue_size, BULK: settings.max_streams}
        receivers = {UNARY: _UNARY_RECEIVERS, BULK: max(_STREAM_RECEIVERS, settings.max_streams // 2)}
        self.admission = Admission(limits, receivers, settings.idle_seconds)
        dialer = backend_dialer(settings)
        self._backends = {
            name: Backend(MODELS[name], listed, dialer, self._update_health)
            for name, listed in settings.backends.items()
        }
        cache = None
        if not settings.no_cache:
            seconds = settings.cache_seconds
            cache = ResultCache(RedisStore(settings.redis, seconds) if settings.redis else MemoryStore(seconds))
        # Its helpers screen the reports and put their answers together, which leaves this process to the transports.
        crew = Crew(service_processes(settings.workers or usable_cores()) // 2, threads=3, own=0)
        self._runners = [TaskRunner(task, self._backends, cache, self.admission, crew) for task in TASKS]
        if not any(runner.is_offered for runner in self._runners):
            raise InputError("the gateway needs both --extractor and --coder, or --aspirate")
        self._health_lock = threading.Lock()

    def grpc_methods(self, guard: Guard) -> "dict[str, Handler[Any, Any]]":
        methods = {}
        for runner in self._runners:
            methods[runner.task.unary] = unary_handler(guard, runner.task.unary, runner.answer_unary, UNARY)
            methods[runner.task.stream] = stream_handler(guard, runner.task.stream, partial(self._stream, runner))
        return methods

    def http_listener(self, guard: Guard) -> HttpListener | None:
        return None if self._settings.http_port is None else HttpListener(guard, self._runners, self._settings)

    @contextmanager
    def running(self, report_health: Callable[[dict[str, bool]], None]) -> Iterator[None]:
        self._report_health = report_health
        self._update_health()
        with ExitStack() as stack:
            for backend in self._backends.values():
                stack.enter_context(backend)
            yield

    def _stream(
        self, runner: TaskRunner[Request, Response], receive: Callable[[], bytes | None], call: Call
    ) -> Iterator[Response]:
        return Stream(runner, self.admission, call, self._settings.stream_window).responses(receive)

    def _update_health(self) -> None:
        with self._health_lock:
            parts = {each.task.models[0].part: each.is_ready() for each in self._runners if each.is_offered}
            self._report_health({"": all(parts.values()), **parts})
