"""The gateway's view of a model service: which replicas exist, which are healthy, and which model each runs."""

import logging
import random
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from pathcoder.errors import InputError, UnavailableError
from pathcoder.serving import metrics
from pathcoder.serving.call import Call
from pathcoder.serving.channels import Dialer, from_rpc
from pathcoder.serving.crew import Crew
from pathcoder.serving.logs import fields
from pathcoder.serving.models import ModelKind, ModelRequest, ModelResponse, Models, Result
from pathcoder.serving.settings import address

LOOKUP_SECONDS = 2.0
_RECONNECT_SECONDS = 0.1

_log = logging.getLogger(__name__)


class Replica(Generic[ModelRequest, ModelResponse]):
    """One process of a model service. Its health is watched, so a death or a drain is known at once."""

    def __init__(
        self,
        kind: ModelKind[ModelRequest, ModelResponse],
        target: str,
        authority: str,
        dialer: Dialer,
        changed: Callable[[], None],
    ):
        self._name, self._target, self._changed = kind.name, target, changed
        self._probe, self._metadata = kind.request_type(), dialer.metadata
        self._channel = dialer.channel(target, authority)
        self._method: Any = self._channel.unary_unary(
            f"/{kind.service}/{kind.method}",
            kind.request_type.SerializeToString,
            kind.response_type.FromString,
        )
        # None unless it is serving.
        self.version: str | None = None
        self.serving_since = 0.0
        self.calls: set[object] = set()
        self._closed = threading.Event()
        self._state = ""

    def start(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._channel.close()

    def call(self, request: ModelRequest, call: Call) -> ModelResponse:
        call.check()
        try:
            future = self._method.future(request, call.remaining_seconds, self._metadata + call.metadata)
        except ValueError:
            raise UnavailableError(f"a replica of the {self._name} has left") from None
        self.calls.add(future)
        try:
            with call.on_end(future.cancel):
                response: ModelResponse = future.result()
                return response
        except (grpc.RpcError, grpc.FutureCancelledError):
            call.check()
            if future.code().name in ("INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED", "INTERNAL"):
                raise from_rpc(future) from None
            raise UnavailableError(f"the {self._name} service did not answer") from None
        finally:
            self.calls.discard(future)

    def _watch(self) -> None:
        health: Any = health_pb2_grpc.HealthStub(self._channel)
        while not self._closed.is_set():
            try:
                for update in health.Watch(health_pb2.HealthCheckRequest()):
                    if update.status != health_pb2.HealthCheckResponse.SERVING:
                        self._set(None, "not serving")
                        continue
                    # An empty request costs nothing, names the model, and proves that our token is taken.
                    probe = self._method(self._probe, 5, self._metadata)
                    self._set(probe.model_version, "serving")
            except grpc.RpcError as error:
                self._set(None, error.code().name, error.details() or "")
            except ValueError:
                return  # The channel was closed.
            self._closed.wait(_RECONNECT_SECONDS)

    def _set(self, version: str | None, state: str, cause: str = "") -> None:
        if (version, state) != (self.version, self._state) and not self._closed.is_set():
            self.version, self._state, self.serving_since = version, state, time.monotonic()
            about = fields(address=self._target, model_version=version, cause=cause)
            _log.info("%s replica: %s", self._name, state.lower(), extra=about)
            self._changed()


class Backend(Generic[ModelRequest, ModelResponse]):
    """All the replicas of one model service: every address of every listed name, looked up again as they change."""

    def __init__(
        self, kind: ModelKind[ModelRequest, ModelResponse], listed: str, dialer: Dialer, changed: Callable[[], None]
    ) -> None:
        self.kind, self._dialer, self._changed = kind, dialer, changed
        self._names = [_split(kind.name, each) for each in listed.replace(",", " ").split()]
        # Replaced whole, never edited, so that readers need no lock.
        self._replicas: dict[str, Replica[ModelRequest, ModelResponse]] = {}
        self._closed = threading.Event()
        self._follower = threading.Thread(target=self._follow_names, daemon=True)
        metrics.REPLICAS.labels(kind.name).set_function(lambda: len(self.serving()))

    def __enter__(self) -> Self:
        self._follower.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._follower.join(1)
        for replica in self._replicas.values():
            replica.close()

    def serving(self) -> list[Replica[ModelRequest, ModelResponse]]:
        return [replica for replica in self._replicas.values() if replica.version]

    def call(self, request: ModelRequest, version: str, call: Call) -> ModelResponse:
        """Call the least busy replica that runs `version`."""
        replicas = [replica for replica in self.serving() if replica.version == version]
        if replicas:
            response = min(replicas, key=lambda each: (len(each.calls), random.random())).call(request, call)
            if response.model_version == version:
                return response
        raise UnavailableError(f"no {self.kind.name} service runs model {version} any more")

    def _follow_names(self) -> None:
        while not self._closed.is_set():
            self._update({target: address(host, port) for host, port in self._names for target in look_up(host, port)})
            self._closed.wait(LOOKUP_SECONDS)

    def _update(self, authorities: dict[str, str]) -> None:
        old = self._replicas
        # One that still serves outlives its name's entry, so that a fault of the name server is no outage.
        kept = {target: each for target, each in old.items() if target in authorities or each.version or each.calls}
        new = {
            target: Replica(self.kind, target, authority, self._dialer, self._changed)
            for target, authority in authorities.items()
            if target not in old
        }
        self._replicas = kept | new
        for replica in new.values():
            replica.start()
        for target in old.keys() - kept.keys():
            old[target].close()


@dataclass(frozen=True)
class RemoteModels(Models):
    """The model services as one call uses them: every step of its flow runs on the same version."""

    backends: Mapping[str, Backend[Any, Any]]
    version: str
    call: Call
    crew: Crew

    def compute(self, job: Callable[[], Result]) -> Result:
        return self.crew.run(job)

    def run(self, kind: ModelKind[ModelRequest, ModelResponse], request: ModelRequest) -> ModelResponse:
        backend: Backend[ModelRequest, ModelResponse] = self.backends[kind.name]
        return backend.call(request, self.version, self.call)


def look_up(host: str, port: int) -> list[str]:
    try:
        return [address(str(each[4][0]), port) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


def agreed_version(backends: Sequence[Backend[Any, Any]]) -> str:
    """The model that all of `backends` can serve. During a roll: the one with most replicas, else the newer."""
    serving = [[(each.version, each.serving_since) for each in backend.serving()] for backend in backends]
    for backend, replicas in zip(backends, serving, strict=True):
        if not replicas:
            raise UnavailableError(f"no {backend.kind.name} service is ready")
    counts = [Counter(version for version, _ in replicas) for replicas in serving]
    shared = [(version, since) for version, since in serving[0] if version and all(each[version] for each in counts)]
    if not shared:
        raise UnavailableError(f"the {' and the '.join(each.kind.name for each in backends)} run different models")
    return max(shared, key=lambda each: (min(count[each[0]] for count in counts), each[1]))[0]


def _split(name: str, listed: str) -> tuple[str, int]:
    host, _, port = listed.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise InputError(f"--{name} takes HOST:PORT, or several with commas between, not {listed!r}")
    return host.strip("[]"), int(port)
