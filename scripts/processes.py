"""Starts real services on loopback, for the demo, the tests and the benchmarks."""

import itertools
import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self
from urllib.request import ProxyHandler, Request, build_opener

from prometheus_client.parser import text_string_to_metric_families

HOST = "127.0.0.1"
PATHCODER = (sys.executable, "-m", "pathcoder")
# Below the ports that the system gives to outgoing connections.
_BLOCKS = itertools.count(random.randrange(10_000, 28_000, 4), 4)


def free_port() -> int:
    """The first of four free ports, none of which this process has handed out before."""
    while True:
        first = next(_BLOCKS)
        with suppress(OSError), ExitStack() as held:
            for port in range(first, first + 4):
                held.enter_context(socket.create_server((HOST, port)))
            return first


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(0.02)


def fetch(url: str | Request) -> str:
    with build_opener(ProxyHandler({})).open(url, timeout=10) as response:
        return str(response.read().decode())


class Process:
    """A program that starts at once, and can be killed and started again. It is ready once it prints `ready_text`."""

    def __init__(self, command: Sequence[object], ready_text: str, env: Mapping[str, str] | None = None) -> None:
        self.command, self._ready_text = [str(each) for each in command], ready_text
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PATHCODER_")}
        self._env = {**inherited, **(env or {})}
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self._log.touch()
        self.start()

    def start(self) -> Self:
        self._log_start = len(self.output())
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self._env, cwd=self._folder.name)
        return self

    def ready(self) -> Self:
        wait_until(lambda: self._ready_text in self.output()[self._log_start :] or self.process.poll() is not None)
        if self.process.poll() is not None:
            raise RuntimeError(f"{' '.join(self.command)} ended:\n{self.output()}")
        return self

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(40)
        finally:
            self.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()


class Redis(Process):
    def __init__(self, *options: object, tls: bool = False) -> None:
        self.port = free_port()
        self.url = f"redis://{HOST}:{self.port}"
        ports = ["--port", 0, "--tls-port", self.port] if tls else ["--port", self.port]
        super().__init__(["redis-server", "--bind", HOST, *ports, "--save", "", *options], "Ready to accept")


class Monitored(Process):
    """A program with JSON logs and metrics."""

    metrics_port: int

    def logs(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.output().split("\n")[:-1]]

    def metrics(self, offset: int = 0) -> str:
        return fetch(f"http://{HOST}:{self.metrics_port + offset}/metrics")

    def metric(self, name: str, offset: int = 0, **labels: str) -> float:
        """The sum of the samples of pathcoder_NAME that have these labels."""
        families = text_string_to_metric_families(self.metrics(offset))
        samples = [sample for family in families for sample in family.samples if sample.name == f"pathcoder_{name}"]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


class Service(Monitored):
    """`pathcoder serve NAME`, or all four services if `name` is empty."""

    def __init__(
        self,
        name: str,
        *options: object,
        port: int = 0,
        env: Mapping[str, str] | None = None,
        program: Sequence[object] = PATHCODER,
    ) -> None:
        self.port, self.metrics_port, self.http_port = port or free_port(), free_port(), free_port()
        self.address = f"{HOST}:{self.port}"
        ports = ["--port", self.port, "--metrics-port", self.metrics_port]
        if name in ("", "gateway"):
            ports += ["--http-port", self.http_port]
        command = [*program, "serve", *name.split(), *ports, *options]
        super().__init__(command, '"message": "ready"' if name else "all services are ready", env)


class Listener(Monitored):
    """`pathcoder listen`."""

    def __init__(self, database: Path, *options: object) -> None:
        self.port, self.metrics_port = free_port(), free_port()
        ports = ["--mllp-port", self.port, "--metrics-port", self.metrics_port]
        super().__init__([*PATHCODER, "listen", "--db", database, *ports, *options], '"message": "ready"')


class ReviewPage(Process):
    """`pathcoder review`."""

    def __init__(self, database: Path, *options: object) -> None:
        super().__init__([*PATHCODER, "review", "--db", database, *options], "http://")

    @property
    def address(self) -> str:
        return str(re.findall(r"http://\S+", self.ready().output())[-1])


def gateway(*options: object, env: Mapping[str, str] | None = None, **backends: Sequence[Service]) -> Service:
    """A gateway in front of the given replicas, as in `extractor=[first, second]`."""
    listed = {name: [each.address for each in backends.get(name, ())] for name in ("extractor", "coder", "aspirate")}
    addresses = [f"--{name}={','.join(each) or 'none'}" for name, each in listed.items()]
    return Service("gateway", *addresses, *options, env=env)
