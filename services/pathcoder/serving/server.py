"""Runs one service until it is told to stop: ports, health, reflection, metrics and the drain."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, Protocol

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from pathcoder.errors import InputError
from pathcoder.serving import metrics
from pathcoder.serving.admission import Admission
from pathcoder.serving.channels import KEEPALIVE_MS, KEEPALIVE_OPTIONS, MAX_MESSAGE_BYTES
from pathcoder.serving.guard import SPARE_THREADS, Guard
from pathcoder.serving.handlers import Handler
from pathcoder.serving.logs import fields
from pathcoder.serving.memory import Housekeeper
from pathcoder.serving.models import MODELS
from pathcoder.serving.security import Tokens, listening_host, server_credentials
from pathcoder.serving.settings import GATEWAY, Settings, address
from pathcoder.serving.signals import StopRequest

# The health name that is SERVING whenever the process can answer at all.
ALIVE = "alive"
# Calls that may wait for a spare thread. gRPC itself refuses any more.
_SPARE_CALLS = 256
_OPTIONS = [
    *KEEPALIVE_OPTIONS,
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
    # With it, a second process would silently take a share of the calls.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # A fixed flow-control window. A probed one grows with a fast sender, and is filled from our memory.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1 << 19),
]

_Health = health_pb2.HealthCheckResponse
_log = logging.getLogger(__name__)


class Listener(Protocol):
    def start(self, host: str, port: int) -> int:
        """Gives the port that it took."""

    def stop(self) -> None: ...


class Service(Protocol):
    name: str
    admission: Admission

    def grpc_methods(self, guard: Guard) -> "Mapping[str, Handler[Any, Any]]": ...

    def http_listener(self, guard: Guard) -> Listener | None: ...

    def running(self, report_health: Callable[[dict[str, bool]], None]) -> AbstractContextManager[None]:
        """Within the block, it reports its health by name. The name "" stands for the whole service."""


def run_service(name: str, settings: Settings) -> None:
    stop = StopRequest(settings.supervised)
    service = _load(name, settings)
    server = Server(service, settings)
    housekeeper = Housekeeper()
    with service.running(server.set_health):
        while not stop.came():
            housekeeper.tidy()
        server.drain()


def _load(name: str, settings: Settings) -> Service:
    # Each process imports only its own half.
    if name == GATEWAY:
        from pathcoder.serving.gateway import GatewayService

        return GatewayService(settings)
    from pathcoder.serving.model_service import ModelService

    return ModelService(MODELS[name], settings)


class Server:
    """Listens from the moment it is made, which is after its service has loaded and warmed up."""

    def __init__(self, service: Service, settings: Settings) -> None:
        self._service, self._settings = service, settings
        self._host = listening_host(settings.host)
        self._admission = service.admission
        self._health = health.HealthServicer()
        self._health.set("", _Health.NOT_SERVING)
        self._health.set(ALIVE, _Health.SERVING)
        self._health_lock = threading.Lock()
        self._states = {"": False}
        self._was_ready = False

        calls = sum(service.admission.limits.values())
        main = self._grpc_server(calls + SPARE_THREADS)
        guard = Guard(self._admission, Tokens(settings.token))
        methods = dict(service.grpc_methods(guard))
        main.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.name, methods)])
        reflection.enable_server_reflection([service.name, health.SERVICE_NAME, reflection.SERVICE_NAME], main)
        self._address = self._listen(main, settings.port, "--port", server_credentials(settings))
        self._servers = [main]
        if settings.health_port is not None:
            self._servers.append(self._grpc_server(2))
            self._listen(self._servers[-1], settings.health_port, "--health-port", None)
        try:
            http, _ = prometheus_client.start_http_server(settings.metrics_port, self._host)
        except OSError:
            raise self._port_error(settings.metrics_port, "--metrics-port") from None
        self._places = {"address": self._address, "metrics": f"http://{address(self._host, http.server_port)}/metrics"}
        self._http = service.http_listener(guard)
        if self._http:
            self._places["http"] = self._start_http(self._http, settings.http_port or 0)
        for server in self._servers:
            server.start()
        _log.info("listening on %s", self._address, extra=fields(**self._places))

    def drain(self) -> None:
        _log.info("draining")
        self._admission.draining.set()
        self.set_health(self._states)
        self._servers[0].stop(self._settings.drain_seconds + 1)
        self._admission.drain(self._settings.drain_seconds)
        if self._http:
            self._http.stop()
        # Health watchers never leave by themselves. The last answers need only a moment to be sent.
        for stopped in [server.stop(0.2) for server in self._servers]:
            stopped.wait()
        _log.info("stopped")

    def _grpc_server(self, threads: int) -> grpc.Server:
        pool = ThreadPoolExecutor(threads, "call")
        server = grpc.server(pool, options=_OPTIONS, maximum_concurrent_rpcs=threads + _SPARE_CALLS)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        return server

    def _listen(self, server: grpc.Server, port: int, option: str, credentials: grpc.ServerCredentials | None) -> str:
        wanted = address(self._host, port)
        try:
            port = server.add_secure_port(wanted, credentials) if credentials else server.add_insecure_port(wanted)
        except RuntimeError:
            raise self._port_error(port, option) from None
        return address(self._host, port)

    def _start_http(self, listener: Listener, port: int) -> str:
        try:
            port = listener.start(self._host, port)
        except OSError:
            raise self._port_error(port, "--http-port") from None
        return f"{'https' if self._settings.tls_cert else 'http'}://{address(self._host, port)}"

    def _port_error(self, port: int, option: str) -> InputError:
        return InputError(f"{address(self._host, port)} is in use, or is not ours to use; choose another {option}")

    def set_health(self, states: dict[str, bool]) -> None:
        with self._health_lock:
            self._states, admitting = states, not self._admission.draining.is_set()
            ready = states[""] and admitting
            metrics.SERVING.set(ready)
            for name, serving in {**states, self._service.name: ready}.items():
                self._health.set(name, _Health.SERVING if serving and admitting else _Health.NOT_SERVING)
        if ready and not self._was_ready:
            self._was_ready = True
            _log.info("ready", extra=fields(**self._places))
            if self._settings.supervised:
                os.write(1, b"\n")
