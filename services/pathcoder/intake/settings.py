"""How the listener is to run: the options of `pathcoder listen`, and the checks on them."""

import ipaddress
import ssl
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pathcoder.errors import InputError
from pathcoder.readers.source import Options
from pathcoder.serving.security import check_tls, listening_host


@dataclass(frozen=True)
class Settings:
    host: str
    mllp_port: int
    metrics_port: int
    db: Path
    keep_days: float
    encoding: str | None
    max_connections: int
    idle_seconds: float

    tls_cert: Path | None
    tls_key: Path | None
    tls_client_ca: Path | None
    insecure: bool

    forward: str | None
    forward_tls: bool
    forward_ca: Path | None
    forward_cert: Path | None
    forward_key: Path | None

    def __post_init__(self) -> None:
        """Refuse what contradicts itself, or would put reports on a network unprotected."""
        Options(self.encoding)
        check_tls(self)
        if not (self.tls_client_ca or self.insecure or _is_loopback(listening_host(self.host))):
            raise InputError(
                f"listening on {self.host} needs TLS with client certificates (--tls-cert, --tls-key and "
                "--tls-client-ca). Pass --insecure only if something else protects the port"
            )
        if self.target:
            host, port = self.target
            if not (self.forwarding_tls() or self.insecure or _is_loopback(host)):
                raise InputError(
                    f"forwarding to {host} needs TLS (--forward-ca or --forward-tls). "
                    "Pass --insecure only if something else protects the way there"
                )
            if port == self.mllp_port and (_is_loopback(host) or host == self.host):
                raise InputError("--forward names this listener itself")

    @property
    def target(self) -> tuple[str, int] | None:
        if not self.forward:
            return None
        with suppress(ValueError):
            parts = urlsplit(f"//{self.forward}")
            if parts.hostname and parts.port:
                return parts.hostname, parts.port
        raise InputError("--forward must be HOST:PORT")

    def forwarding_tls(self) -> ssl.SSLContext | None:
        if not (self.forward_tls or self.forward_ca or self.forward_cert):
            return None
        cert, key = (self.forward_cert, self.forward_key) if self.forward_cert else (self.tls_cert, self.tls_key)
        try:
            context = ssl.create_default_context(cafile=self.forward_ca)
            if cert:
                context.load_cert_chain(cert, key, password="")
        except OSError as error:
            raise InputError(
                "--forward-ca must be a certificate, and --forward-cert and --forward-key a certificate and its key"
            ) from error
        return context


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
