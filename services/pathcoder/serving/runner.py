"""Answers one task's requests at the gateway, whichever transport brought them."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Generic

from pathcoder.errors import BundleError, InputError, UnavailableError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.serving import metrics
from pathcoder.serving.admission import WORKING_BYTES, Admission
from pathcoder.serving.cache import ResultCache, key_of
from pathcoder.serving.call import BULK, UNARY, Call
from pathcoder.serving.crew import Crew
from pathcoder.serving.deduplication import Deduplicator
from pathcoder.serving.payloads import MAX_REPORTS, Part, parts_of, size_of
from pathcoder.serving.replicas import Backend, RemoteModels, agreed_version
from pathcoder.serving.status import OverloadError, from_status, parse
from pathcoder.serving.tasks import Request, Response, Task

# A batch is closed once it has this many requests, or this many bytes.
BATCH_SIZE, BATCH_BYTES = 16, MAX_TEXT_BYTES
# A small payload can unfold into much text, so each counts as this while it is read, and few are read at once.
_READING_BYTES = WORKING_BYTES // 4
# Reading a large one can take fifteen times its size, so they take turns, whatever their lanes.
_READING_LARGE = threading.Lock()
# How long a model service may be missing before the caller is told. A restart takes less than a stream's share.
_PATIENCE_SECONDS = {UNARY: 2.0, BULK: 10.0}


class TaskRunner(Generic[Request, Response]):
    def __init__(
        self,
        task: Task[Request, Response],
        backends: Mapping[str, Backend[Any, Any]],
        cache: ResultCache | None,
        admission: Admission,
        crew: Crew,
    ) -> None:
        self.task, self._backends, self._cache, self._admission = task, backends, cache, admission
        self._crew = crew
        self.is_offered = all(kind.name in backends for kind in task.models)
        # A unary call never waits for a result that is queued as bulk work.
        self._deduplicators = {UNARY: Deduplicator(), BULK: Deduplicator()}
        metrics.declare_task(task.unary)
        # Imports the flow now, and not during the first call.
        task.flow(RemoteModels(backends, "", Call(UNARY, {}), crew))

    def is_ready(self) -> bool:
        try:
            return bool(self._version())
        except UnavailableError:
            return False

    def unpack(self, serialized: bytes, call: Call, most_reports: int = MAX_REPORTS) -> list[Part[Request]]:
        try:
            request = parse(self.task.request_type, serialized)
        except InputError as error:
            self._admission.adjust(call, -len(serialized))
            return [Part(self.task.request_type(), 0, str(error))]
        return self.split(request, len(serialized), call, most_reports)

    def split(
        self, request: Request, held: int, call: Call, most_reports: int = MAX_REPORTS, *, documents: bool = False
    ) -> list[Part[Request]]:
        """One part for each report. The bytes that the call `held` for the message are exchanged for the parts'."""
        if request.HasField("payload") and held < _READING_BYTES:
            self._admission.adjust(call, -held)
            self._admission.reserve(call, held := _READING_BYTES)
        with _READING_LARGE if held > _READING_BYTES and request.HasField("payload") else nullcontext():
            parts = parts_of(request, held, call.check, most_reports, documents)
        self._admission.adjust(call, size_of(parts) - held)
        return parts

    def answer_unary(self, serialized: bytes, call: Call) -> Response:
        (response,) = self.answer_all(self.unpack(serialized, call, most_reports=1), call)
        return response

    def answer_all(self, parts: Sequence[Part[Request]], call: Call) -> list[Response]:
        """For a caller who waits for them all. If none has an answer, the first one's error is raised."""
        responses: list[Response] = []
        for start in range(0, len(parts), BATCH_SIZE):
            responses += self.answer(parts[start : start + BATCH_SIZE], call)
        if all(response.HasField("error") for response in responses):
            raise from_status(responses[0].error.code, responses[0].error.message)
        return responses

    def answer(self, parts: Sequence[Part[Request]], call: Call) -> list[Response]:
        """One response for each part. Only a fault of the service itself is raised."""
        if not self.is_offered:
            raise BundleError(f"this gateway was started without the models for {self.task.unary}")
        accepted = [part.request for part in parts if not part.refusal]
        computed = iter(self._with_retries(accepted, call) if accepted else ())
        responses = []
        for part in parts:
            response = self.task.failure(part.request.id, InputError(part.refusal)) if part.refusal else next(computed)
            part.complete(response)
            metrics.INPUTS.labels(self.task.unary, response.error.code or "OK").inc()
            if not response.HasField("error"):
                metrics.observe_result(self.task.unary, response)
            responses.append(response)
        return responses

    def _version(self) -> str:
        return agreed_version([self._backends[kind.name] for kind in self.task.models])

    def _with_retries(self, requests: Sequence[Request], call: Call) -> list[Response]:
        failing_since = None
        while True:
            try:
                return self._at_version(self._version(), requests, call)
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
            if missing := [key for key in led if key not in found]:
                flow = self.task.flow(RemoteModels(self._backends, version, call, self._crew))
                computed = dict(zip(missing, self.task.run(flow, [distinct[key] for key in missing]), strict=True))
                if self._cache:
                    self._cache.put(distinct, computed)
                found |= computed
            return found

        shared = self._deduplicators[call.lane].share(distinct, compute, call)
        responses = [self.task.response_type() for _ in requests]
        for key, request, response in zip(keys, requests, responses, strict=True):
            response.MergeFromString(shared[key].SerializeToString())
            response.id = request.id
        return responses
