"""How a service is to run: the options of `pathcoder serve`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

GATEWAY = "gateway"
# In the order of their default ports.
SERVICES = (GATEWAY, "extractor", "coder", "aspirate")
GATEWAY_PORT = 50051


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    metrics_port: int
    health_port: int | None
    http_port: int | None
    log_level: str
    queue_size: int
    max_streams: int
    stream_window: int
    idle_seconds: float
    drain_seconds: float

    models: Path | None
    device: Literal["cpu", "cuda"]
    workers: int | None

    # Each is a comma-separated list of HOST:PORT.
    extractor: str
    coder: str
    aspirate: str
    no_cache: bool
    cache_seconds: int
    redis: str | None = field(repr=False)

    tls_cert: Path | None
    tls_key: Path | None
    tls_client_ca: Path | None
    token: str | None = field(repr=False)
    backend_ca: Path | None
    backend_token: str | None = field(repr=False)
    insecure: bool

    # Whether this is a child of `pathcoder serve`.
    supervised: bool

    @property
    def backends(self) -> dict[str, str]:
        """The replicas of each model service that is in use."""
        listed = {"extractor": self.extractor, "coder": self.coder, "aspirate": self.aspirate}
        return {name: replicas for name, replicas in listed.items() if replicas != "none"}


def default_port(service: str) -> int:
    return GATEWAY_PORT + SERVICES.index(service)


def default_metrics_port(port: int) -> int:
    """It follows the port, so that a second replica on the same host needs only another --port."""
    return port + 1000 if 0 < port < 64000 else 0


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
