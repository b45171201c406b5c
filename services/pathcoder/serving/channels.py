"""gRPC channels and calls, for clients and between services."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from pathcoder.errors import InputError, PathcoderError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.serving.status import from_status

# Well above a report's limit, so that a report which is too long is refused by itself and its stream goes on.
MAX_MESSAGE_BYTES = 16 * MAX_TEXT_BYTES
# A peer that stops answering pings is given up after twice this time.
KEEPALIVE_MS = 5000

KEEPALIVE_OPTIONS: list[tuple[str, Any]] = [
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.keepalive_timeout_ms", KEEPALIVE_MS),
    ("grpc.http2.ping_timeout_ms", KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
]
_OPTIONS = [
    *KEEPALIVE_OPTIONS,
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.use_local_subchannel_pool", 1),
    # Reports must not pass through a web proxy only because http_proxy is set.
    ("grpc.enable_http_proxy", 0),
]


def read_pem(path: Path | str | None) -> bytes | None:
    if path is None:
        return None
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    if b"-----BEGIN" not in content:
        raise InputError(f"{path} is not a PEM file")
    return content


@dataclass(frozen=True)
class Dialer:
    """How a caller checks a service, and proves itself to it."""

    tls: bool = False
    ca: bytes | None = field(default=None, repr=False)
    cert: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None):
            raise InputError("a TLS certificate and its key must be given together")
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise InputError("a token must be printable ASCII, with no line end")

    def channel(self, target: str, authority: str | None = None) -> grpc.Channel:
        """`authority` is the name that the certificate must bear, where `target` is one of its addresses."""
        options = _OPTIONS + ([("grpc.default_authority", authority)] if authority else [])
        if not self.tls:
            return grpc.insecure_channel(target, options)
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(self.ca, self.key, self.cert), options)

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()


def from_rpc(error: grpc.RpcError) -> PathcoderError:
    return from_status(error.code().name, error.details() or error.code().name)
