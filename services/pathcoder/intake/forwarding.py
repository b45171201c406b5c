"""Passes messages on to a registry's listener, one at a time."""

import logging
import socket
import ssl
import time

from pathcoder.errors import UnavailableError
from pathcoder.intake import metrics
from pathcoder.intake.acknowledgement import STORED, Header
from pathcoder.intake.mllp import FramingError, Link
from pathcoder.readers.source import MEGABYTE
from pathcoder.serving.logs import fields
from pathcoder.store.feed import Feed

_log = logging.getLogger(__name__)
_CONNECT_SECONDS = 10
_ANSWER_SECONDS = 60
# How long a message that asks for no acknowledgement waits for a refusal.
_SILENCE_SECONDS = 2
# One message that the registry will never take must not hold back every cancer after it.
_PATIENCE_SECONDS = 600
_ASIDE_SECONDS = 3600


class Forwarding:
    def __init__(
        self, feed: Feed, target: tuple[str, int], tls: ssl.SSLContext | None, patience: float = _PATIENCE_SECONDS
    ) -> None:
        self._feed, self._target, self._tls, self._patience = feed, target, tls, patience
        self._link: Link | None = None
        self._refused_since: dict[int, float] = {}

    def step(self) -> bool:
        """Forward one message. False if none was due."""
        if not (message := self._feed.next_due()):
            self.close()
            return False
        if self._is_accepted(message.content):
            self._feed.forwarded(message.number)
            self._refused_since.pop(message.number, None)
            metrics.FORWARDED.inc()
            return True
        now = time.monotonic()
        if now - self._refused_since.setdefault(message.number, now) < self._patience:
            # Its reason may quote the report.
            raise UnavailableError(f"the registry refused message {message.number}; its own log says why")
        self._feed.set_aside(message.number, _ASIDE_SECONDS)
        _log.error("set aside a message that the registry keeps refusing", extra=fields(number=message.number))
        return True

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _is_accepted(self, content: bytes) -> bool:
        was_open = self._link is not None
        try:
            self._link = self._link or self._connect()
            return _deliver(self._link, content)
        except (OSError, EOFError, FramingError) as error:
            self.close()
            # Some receivers hang up after each message.
            if was_open and isinstance(error, EOFError | ConnectionError | ssl.SSLEOFError):
                return self._is_accepted(content)
            cause = getattr(error, "reason", None) or type(error).__name__
            raise UnavailableError(f"the registry at {self._target[0]} did not acknowledge ({cause})") from error

    def _connect(self) -> Link:
        connection = socket.create_connection(self._target, _CONNECT_SECONDS)
        if self._tls:
            connection = self._tls.wrap_socket(connection, server_hostname=self._target[0])
        return Link(connection, MEGABYTE)


def _deliver(link: Link, content: bytes) -> bool:
    header = Header(content)
    is_awaited = header.code_for(STORED) is not None
    link.send(content, _ANSWER_SECONDS)
    deadline = time.monotonic() + (_ANSWER_SECONDS if is_awaited else _SILENCE_SECONDS)
    try:
        while (verdict := header.verdict_in(link.receive(deadline - time.monotonic()))) is None:
            pass
    except TimeoutError:
        if is_awaited:
            raise
        return True
    return verdict
