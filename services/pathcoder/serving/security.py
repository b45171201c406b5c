"""Who may call a service."""

import hmac
import ipaddress
import socket
import ssl
from pathlib import Path
from typing import Protocol

import grpc

from pathcoder.errors import InputError
from pathcoder.serving.channels import Dialer, read_pem
from pathcoder.serving.settings import Settings
from pathcoder.serving.status import AccessError


class Certificates(Protocol):
    @property
    def tls_cert(self) -> Path | None: ...
    @property
    def tls_key(self) -> Path | None: ...
    @property
    def tls_client_ca(self) -> Path | None: ...


def check_tls(settings: Certificates) -> None:
    if bool(settings.tls_cert) != bool(settings.tls_key):
        raise InputError("--tls-cert and --tls-key must be given together")
    if settings.tls_client_ca and not settings.tls_cert:
        raise InputError("--tls-client-ca needs --tls-cert and --tls-key")
    try:
        tls_context(settings)
    except OSError as error:
        raise InputError(
            f"{settings.tls_cert} and {settings.tls_key} are no certificate and its key"
            + (f", or {settings.tls_client_ca} is no certificate" if settings.tls_client_ca else "")
        ) from error


def check_security(settings: Settings) -> None:
    """Refuse options that contradict each other, or that would open the service to the network unawares."""
    check_tls(settings)
    Tokens(settings.token)
    protected = settings.tls_cert and (settings.tls_client_ca or settings.token)
    if not (protected or settings.insecure or ipaddress.ip_address(listening_host(settings.host)).is_loopback):
        raise InputError(
            f"listening on {settings.host} needs TLS (--tls-cert, --tls-key) and a check of callers "
            "(--token or --tls-client-ca). Pass --insecure only if something else protects the service"
        )


def listening_host(host: str) -> str:
    """One address. Given a name with two, gRPC would settle for whichever is free, and share the port."""
    try:
        return str(min(socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM))[4][0])
    except (OSError, UnicodeError) as error:
        raise InputError(f"--host {host} is no address or known name") from error


def server_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    key, cert, client_ca = map(read_pem, (settings.tls_key, settings.tls_cert, settings.tls_client_ca))
    if not (key and cert):
        return None
    return grpc.ssl_server_credentials([(key, cert)], client_ca, require_client_auth=client_ca is not None)


def tls_context(settings: Certificates) -> ssl.SSLContext | None:
    """The same certificate, and the same check of callers, as `server_credentials` gives gRPC."""
    if not settings.tls_cert:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    if settings.tls_client_ca:
        context.load_verify_locations(settings.tls_client_ca)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def backend_dialer(settings: Settings) -> Dialer:
    """The gateway shows the model services its own certificate."""
    ca, cert, key = map(read_pem, (settings.backend_ca, settings.tls_cert, settings.tls_key))
    return Dialer(ca is not None, ca, cert, key, settings.backend_token)


class Tokens:
    """The bearer tokens that are accepted: several, so that one can be replaced without downtime."""

    def __init__(self, listed: str | None) -> None:
        self._tokens = [token.encode() for token in (listed or "").replace(",", " ").split()]
        if listed is not None and not self._tokens:
            raise InputError("--token is empty")

    def check(self, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        known = any(hmac.compare_digest(token.encode(errors="surrogatepass"), each) for each in self._tokens)
        if self._tokens and not (known and scheme.lower() == "bearer"):
            raise AccessError("a valid token is needed, as the header `authorization: Bearer TOKEN`")
