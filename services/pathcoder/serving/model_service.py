"""A model behind gRPC. The extractor, the coder and the aspirate service are all this."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic

from pathcoder import timing
from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.serving import metrics
from pathcoder.serving.admission import Admission
from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.crew import Crew, service_processes
from pathcoder.serving.guard import Guard
from pathcoder.serving.handlers import Handler, unary_handler
from pathcoder.serving.local_models import LocalModels
from pathcoder.serving.logs import fields
from pathcoder.serving.models import ModelKind, ModelRequest, ModelResponse
from pathcoder.serving.scheduler import Scheduler, Work
from pathcoder.serving.settings import Settings
from pathcoder.serving.status import parse

MAX_ITEMS = 256
# A report, and room for its questions.
_MAX_ITEM_BYTES = MAX_TEXT_BYTES + 8192
_RECEIVERS = {UNARY: 6, BULK: 6}

_log = logging.getLogger(__name__)


class ModelService(Generic[ModelRequest, ModelResponse]):
    def __init__(self, kind: ModelKind[ModelRequest, ModelResponse], settings: Settings) -> None:
        self._kind: ModelKind[ModelRequest, ModelResponse] = kind
        self.name = kind.service
        limits = {UNARY: settings.queue_size, BULK: settings.queue_size}
        self.admission = Admission(limits, _RECEIVERS, settings.idle_seconds)
        bundle = Bundle(settings.models)
        self._models = LocalModels.on(settings.device, bundle, metrics.GPU_BATCH_SIZE.observe)
        model = self._models.load(kind)
        model.compute(kind.warm_up)
        workers = settings.workers or self._models.default_workers()
        processes = service_processes(workers, kind.is_heavy)
        threads = math.ceil(workers / processes)
        self._crew = Crew(processes - 1, threads, threads, self._models.encode)
        # Helpers take the memory of one of the longest reports.
        self._scheduler = Scheduler(workers, longest_at_once=2 if processes == 1 else 1)
        timing.observers.append(lambda stage, seconds: metrics.STAGE_SECONDS.labels(stage).observe(seconds))
        about = {"version": bundle.version, "provider": model.provider, "precision": bundle.precision}
        metrics.MODEL.labels(**about).set(1)
        _log.info("loaded and warmed up the model", extra=fields(**about))

    def grpc_methods(self, guard: Guard) -> "dict[str, Handler[Any, Any]]":
        return {self._kind.method: unary_handler(guard, self._kind.method, self._answer, lane=None)}

    def http_listener(self, guard: Guard) -> None:
        return None

    @contextmanager
    def running(self, report_health: Callable[[dict[str, bool]], None]) -> Iterator[None]:
        report_health({"": True})
        yield

    def _answer(self, serialized: bytes, call: Call) -> ModelResponse:
        request = parse(self._kind.request_type, serialized)
        count = len(self._kind.inputs(request))
        if count > MAX_ITEMS:
            raise InputError(f"a call may have {MAX_ITEMS} items at most")
        if not count:
            return self._models.run(self._kind, request)
        metrics.BATCH_SIZE.observe(count)
        response, *others = self._scheduler.run(self._work(request), call)
        for other in others:
            self._kind.outputs(response).extend(self._kind.outputs(other))
        return response

    def _work(self, request: ModelRequest) -> Work[ModelResponse]:
        items = list(self._kind.inputs(request))
        del self._kind.inputs(request)[:]
        request.DiscardUnknownFields()
        options = request.SerializeToString()
        sizes = [len(options) + (len(each.encode()) if isinstance(each, str) else each.ByteSize()) for each in items]
        if max(sizes) > _MAX_ITEM_BYTES:
            raise InputError(f"an item is too long; the limit is {MAX_TEXT_BYTES:,} bytes for one report")

        def compute(some: slice) -> ModelResponse:
            turn = parse(self._kind.request_type, options)
            self._kind.inputs(turn).extend(items[some])
            response: ModelResponse = self._crew.run(partial(self._models.run_named, self._kind.name, turn))
            return response

        return Work(compute, sizes, self._kind.turn_size)
