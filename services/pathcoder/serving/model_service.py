"""A model behind gRPC. The extractor, the coder and the aspirate service are all this."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pathcoder import timing
from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.serving import metrics
from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.handlers import Handler, Handlers, parse
from pathcoder.serving.local import default_workers
from pathcoder.serving.logs import fields
from pathcoder.serving.scheduler import Scheduler
from pathcoder.serving.schema import rpc_of
from pathcoder.serving.settings import Settings
from pathcoder.serving.tasks import ModelKind

MAX_ITEMS = 256
# A report, and room for its questions.
_MAX_ITEM_BYTES = MAX_TEXT_BYTES + 8192

_log = logging.getLogger(__name__)


class ModelService:
    def __init__(self, kind: ModelKind, settings: Settings) -> None:
        self._kind, self._settings = kind, settings
        self._rpc = rpc_of(kind)
        self.name = self._rpc.service
        self.limits = {UNARY: settings.queue_size, BULK: settings.queue_size}
        bundle = Bundle(settings.models)
        model = kind.load(bundle, settings.device, metrics.GPU_BATCH_SIZE.observe)
        self._compute: Callable[[Any], Any] = getattr(model, kind.method)
        self._compute(self._rpc.request_type(**{kind.inputs: [kind.sample]}))
        self._scheduler = Scheduler(settings.workers or default_workers(settings.device))
        timing.observers.append(lambda stage, seconds: metrics.STAGE_SECONDS.labels(stage).observe(seconds))
        about = {"version": bundle.version, "provider": model.provider, "precision": bundle.precision}
        metrics.MODEL.labels(**about).set(1)
        _log.info("loaded and warmed up the model", extra=fields(**about))

    def methods(self, handlers: Handlers) -> "dict[str, Handler[Any, Any]]":
        return {self._rpc.method: handlers.unary(self._rpc.method, self._answer, lane=None)}

    @contextmanager
    def running(self, report_health: Callable[[dict[str, bool]], None]) -> Iterator[None]:
        report_health({"": True})
        yield

    def _answer(self, serialized: bytes, call: Call) -> Any:
        """Each item is computed alone, so its answer never depends on its neighbours."""
        request = parse(self._rpc.request_type, serialized)
        items = getattr(request, self._kind.inputs)
        if len(items) > MAX_ITEMS:
            raise InputError(f"a call may have {MAX_ITEMS} {self._kind.inputs} at most")
        if not items:
            return self._compute(request)
        metrics.BATCH_SIZE.observe(len(items))
        options = {field.name: value for field, value in request.ListFields() if field.name != self._kind.inputs}
        singles = [self._rpc.request_type(**options, **{self._kind.inputs: [item]}) for item in items]
        if any(single.ByteSize() > _MAX_ITEM_BYTES for single in singles):
            raise InputError(f"an item is too long; the limit is {MAX_TEXT_BYTES:,} bytes for one report")
        response, *others = self._scheduler.run([partial(self._compute, single) for single in singles], call)
        for other in others:
            getattr(response, self._kind.outputs).extend(getattr(other, self._kind.outputs))
        return response
