"""The gateway's client. It retries what is transient, and resumes a broken stream."""

import time
from collections import deque
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Generic

import grpc

from pathcoder.errors import UnavailableError
from pathcoder.serving.channels import Dialer, from_rpc
from pathcoder.serving.tasks import GATEWAY_SERVICE, Request, Response, Task

# A stopping server cancels the calls that reach it last.
_TRANSIENT = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.CANCELLED)
# An address that has never answered is more likely wrong than restarting.
_FIRST_CONTACT_SECONDS = 5.0
_WINDOW = 128


class RemoteEngine:
    def __init__(self, address: str, dialer: Dialer, timeout_seconds: float, retry_seconds: float) -> None:
        self._address, self._metadata = address, dialer.metadata
        self._channel = dialer.channel(address)
        self._timeout_seconds, self._retry_seconds = timeout_seconds, retry_seconds
        self.has_answered = False

    def call(self, task: Task[Request, Response], request: Request) -> Response:
        method: Any = self._channel.unary_unary(
            f"/{GATEWAY_SERVICE}/{task.unary}", task.request_type.SerializeToString, task.response_type.FromString
        )
        failing_since = None
        while True:
            try:
                response: Response = method(request, timeout=self._timeout_seconds, metadata=self._metadata)
            except grpc.RpcError as error:
                failing_since = self.pause_or_raise(error, failing_since)
            else:
                self.has_answered = True
                return response

    def open(self, task: Task[Request, Response]) -> "_RemoteStream[Request, Response]":
        return _RemoteStream(self, task)

    def close(self) -> None:
        self._channel.close()

    def start_stream(self, task: Task[Request, Response], outbox: SimpleQueue[Request | None]) -> Any:
        method = self._channel.stream_stream(
            f"/{GATEWAY_SERVICE}/{task.stream}", task.request_type.SerializeToString, task.response_type.FromString
        )
        return method(iter(outbox.get, None), metadata=self._metadata)

    def pause_or_raise(self, error: grpc.RpcError, failing_since: float | None) -> float:
        """Wait before another try, if one is worth making. Returns when the failures began."""
        if error.code() not in _TRANSIENT:
            raise from_rpc(error) from None
        failing_since = failing_since or time.monotonic()
        elapsed = time.monotonic() - failing_since
        unreached = not self.has_answered and error.code() == grpc.StatusCode.UNAVAILABLE
        if elapsed >= min(self._retry_seconds, _FIRST_CONTACT_SECONDS if unreached else self._retry_seconds):
            if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
                raise from_rpc(error) from None
            hint = "; check that `pathcoder serve` runs there, and the TLS options" if unreached else ""
            raise UnavailableError(f"{self._address} is unavailable ({error.details()}){hint}") from None
        time.sleep(min(0.05 + elapsed / 2, 1.0))
        return failing_since


class _RemoteStream(Generic[Request, Response]):
    """A stream answers in order, so after a break it is enough to send again what has no answer yet."""

    window = _WINDOW

    def __init__(self, engine: RemoteEngine, task: Task[Request, Response]) -> None:
        self._engine = engine
        self._task: Task[Request, Response] = task
        self._unanswered: deque[Request] = deque()
        self._start()

    def send(self, request: Request) -> None:
        self._unanswered.append(request)
        self._outbox.put(request)

    def receive(self) -> Response:
        failing_since = None
        while True:
            try:
                response: Response = next(self._stream)
            except grpc.RpcError as error:
                self.close()
                failing_since = self._engine.pause_or_raise(error, failing_since)
                self._start()
            else:
                self._engine.has_answered = True
                self._unanswered.popleft()
                return response

    def close(self) -> None:
        self._outbox.put(None)
        if not self._unanswered:
            # Lets the stream end as a success.
            with suppress(grpc.RpcError):
                next(self._stream, None)
        self._stream.cancel()

    def _start(self) -> None:
        self._outbox: SimpleQueue[Request | None] = SimpleQueue()
        for request in self._unanswered:
            self._outbox.put(request)
        self._stream = self._engine.start_stream(self._task, self._outbox)
