"""Runs all four services on one machine, restarts any that dies, and stops them in order."""

import logging
import os
import secrets
import select
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import asdict, replace

from pathcoder.bundle import Bundle
from pathcoder.errors import BundleError, PathcoderError
from pathcoder.serving.logs import fields
from pathcoder.serving.models import MODELS
from pathcoder.serving.settings import GATEWAY, SERVICES, Settings, address
from pathcoder.serving.signals import StopRequest

_LOOPBACK = "127.0.0.1"
# A child that lives for less than this is restarted ever more slowly, up to this.
_STABLE_SECONDS = 10.0

_log = logging.getLogger(__name__)


class _Child:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings
        self._has_served = False
        self._delay_seconds = 0.0
        self._restart_at: float | None = None
        self._start()

    def has_served(self) -> bool:
        """A child writes a line to its standard output once it is ready."""
        assert self._process.stdout
        if not self._has_served and select.select([self._process.stdout], [], [], 0)[0]:
            self._has_served = bool(self._process.stdout.read(1))
        return self._has_served

    def keep_running(self) -> None:
        if self._process.poll() is None:
            return
        if not self.has_served():
            raise PathcoderError(f"the {self.name} service did not start; its reason is above")
        now = time.monotonic()
        if self._restart_at is None:
            stable = now - self._started_at > _STABLE_SECONDS
            self._delay_seconds = 0 if stable else min(2 * self._delay_seconds + 0.1, _STABLE_SECONDS)
            self._restart_at = now + self._delay_seconds
            _log.error("the %s service died; restarting it", self.name, extra=fields(status=self._process.returncode))
        if now >= self._restart_at:
            self._restart_at = None
            self.wait()
            self._start()

    def terminate(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        with self._process:
            try:
                self._process.wait(self.settings.drain_seconds + 5)
            except subprocess.TimeoutExpired:
                self._process.kill()

    def _start(self) -> None:
        # Variables, unlike arguments, keep secrets from the other users of this machine.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PATHCODER_")}
        options = {
            f"PATHCODER_{name.upper()}": str(value)
            for name, value in asdict(self.settings).items()
            if value is not None
        }
        self._started_at = time.monotonic()
        # In a session of its own it does not hear Ctrl-C, so the gateway can be drained before the models stop.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pathcoder", "serve", self.name],
            env=inherited | options,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )


def supervise(settings: Settings) -> None:
    stop = StopRequest()
    children: list[_Child] = []
    try:
        children.extend(_Child(name, each) for name, each in _plan(settings).items())
        announced = False
        while not stop.came():
            for child in children:
                child.keep_running()
            if not announced and all(child.has_served() for child in children):
                announced = True
                where = address(settings.host, children[0].settings.port)
                _log.info(
                    "all services are ready; try: pathcoder code FILE --server %s", where, extra=fields(address=where)
                )
    finally:
        for group in (children[:1], children[1:]):
            for child in group:
                child.terminate()
            for child in group:
                child.wait()


def _plan(settings: Settings) -> dict[str, Settings]:
    """Each service's settings, the gateway's first. Only it is public: the others want a token that only it has."""
    bundle = Bundle(settings.models)
    names = [name for name, kind in MODELS.items() if bundle.has(kind.part)]
    if not names:
        raise BundleError(f"{bundle.folder} holds no models")
    *ports, spare_port = _free_ports(len(names) + 1)
    token = secrets.token_urlsafe()
    shared = replace(settings, supervised=True, backend_ca=None)
    private = replace(
        shared,
        host=_LOOPBACK,
        health_port=None,
        http_port=None,
        redis=None,
        tls_cert=None,
        tls_key=None,
        tls_client_ca=None,
        token=token,
    )
    plan = {
        name: replace(
            private, port=port, metrics_port=settings.metrics_port and settings.metrics_port + SERVICES.index(name)
        )
        for name, port in zip(names, ports, strict=True)
    }
    extractor, coder, aspirate = (address(_LOOPBACK, plan[name].port) if name in plan else "none" for name in MODELS)
    gateway = replace(
        shared,
        port=settings.port or spare_port,
        backend_token=token,
        extractor=extractor,
        coder=coder,
        aspirate=aspirate,
    )
    return {GATEWAY: gateway, **plan}


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((_LOOPBACK, 0))).getsockname()[1] for _ in range(count)]
