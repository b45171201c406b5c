"""Takes messages from senders. Each is on disk before it is acknowledged."""

import logging
import socket
import socketserver
import ssl
import threading
from contextlib import ExitStack, closing
from typing import Any

from pathcoder.intake import metrics
from pathcoder.intake.acknowledgement import MALFORMED, NOT_STORED, RESENT, STORED, UNSUPPORTED, Header, Outcome
from pathcoder.intake.mllp import FramingError, Link
from pathcoder.intake.settings import Settings
from pathcoder.readers.source import MAX_DOCUMENT_BYTES, MEGABYTE
from pathcoder.serving.logs import fields
from pathcoder.serving.status import safe
from pathcoder.store.feed import Feed

_log = logging.getLogger(__name__)
_HANDSHAKE_SECONDS = 10
# How many messages of over a megabyte are in memory at once. The others wait, unread.
_LARGE_MESSAGES = 4


class Receiver(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, host: str, settings: Settings, tls: ssl.SSLContext | None, feed: Feed) -> None:
        self._feed, self._tls, self._idle_seconds = feed, tls, settings.idle_seconds
        self._connections = threading.Semaphore(settings.max_connections)
        self._large = threading.Semaphore(_LARGE_MESSAGES)
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, settings.mllp_port), socketserver.BaseRequestHandler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if not (has_room := self._connections.acquire(blocking=False)):
            _refuse_connection(client_address[0], "there are as many as --max-connections")
        return has_room

    def finish_request(self, request: Any, client_address: Any) -> None:
        peer = client_address[0]
        with metrics.CONNECTIONS.track_inprogress():
            try:
                with closing(Link(self._secured(request, peer), MAX_DOCUMENT_BYTES)) as link:
                    while self._exchange(link, peer):
                        pass
            except (OSError, EOFError):
                pass
            except Exception as error:
                safe(error)
            finally:
                self._connections.release()

    def _secured(self, connection: socket.socket, peer: str) -> socket.socket:
        if not self._tls:
            return connection
        connection.settimeout(_HANDSHAKE_SECONDS)
        try:
            return self._tls.wrap_socket(connection, server_side=True)
        except ssl.SSLError as error:
            # A probe of the port just connects and leaves.
            if not isinstance(error, ssl.SSLEOFError):
                _refuse_connection(peer, f"TLS failed ({error.reason})")
            raise

    def _exchange(self, link: Link, peer: str) -> bool:
        """One message and its answer. False if the connection cannot go on."""
        with ExitStack() as held:
            is_large = False

            def make_room(size: int) -> None:
                nonlocal is_large
                if size > MEGABYTE and not is_large:
                    is_large = held.enter_context(self._large)

            try:
                content = link.receive(self._idle_seconds, make_room)
            except FramingError as error:
                self._answer(link, peer, Header(error.head), MALFORMED, str(error))
                return bool(error.head)
            with metrics.ACKNOWLEDGEMENT_SECONDS.time():
                header = Header(content)
                self._answer(link, peer, header, *self._store(header, content))
        return True

    def _store(self, header: Header, content: bytes) -> tuple[Outcome, str]:
        """A result is taken however damaged its body is, since a refused one may never be sent again."""
        if not header.is_valid:
            return MALFORMED, "a message must start with a whole MSH segment; batches are not taken"
        if not header.is_result:
            return UNSUPPORTED, "only results (ORU, OUL and MDM) are taken"
        try:
            is_new = self._feed.receive(content, header.digest)
        except Exception as error:
            _log.error("%s", safe(error))
            return NOT_STORED, "the message could not be stored; send it again later"
        if is_new:
            metrics.LAST_MESSAGE.set_to_current_time()
        return STORED if is_new else RESENT, ""

    def _answer(self, link: Link, peer: str, header: Header, outcome: Outcome, reason: str) -> None:
        metrics.MESSAGES.labels(outcome.name).inc()
        if outcome.error:
            _log.warning("refused a message: %s", reason, extra=fields(peer=peer))
        if answer := header.acknowledgement(outcome, reason):
            link.send(answer, self._idle_seconds)


def _refuse_connection(peer: str, reason: str) -> None:
    metrics.REFUSED_CONNECTIONS.inc()
    _log.warning("refused a connection: %s", reason, extra=fields(peer=peer))
