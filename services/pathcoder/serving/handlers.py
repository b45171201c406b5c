"""What every call to every service passes through: token, admission, status, metrics and a log line."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from pathcoder.errors import InputError, PathcoderError
from pathcoder.serving import metrics
from pathcoder.serving.admission import Admission
from pathcoder.serving.call import BULK, REQUEST_ID, Call
from pathcoder.serving.logs import fields
from pathcoder.serving.security import Tokens
from pathcoder.serving.status import STATUSES, CancelledError, OverloadError, safe

_log = logging.getLogger(__name__)
_Message = TypeVar("_Message", bound=Message)

Handler = grpc.RpcMethodHandler


def parse(kind: type[_Message], serialized: bytes) -> _Message:
    """Handlers parse for themselves, since gRPC would end a whole stream for one bad message."""
    try:
        return kind.FromString(serialized)
    except DecodeError:
        raise InputError(f"the message is no valid {kind.__name__}; its strings must be UTF-8") from None


class Handlers:
    def __init__(self, admission: Admission, tokens: Tokens) -> None:
        self.admission = admission
        self._tokens = tokens
        self._quiet_until = 0.0

    def unary(self, method: str, answer: Callable[[bytes, Call], Message], lane: str | None) -> "Handler[Any, Any]":
        _declare(method)
        seconds = metrics.REQUEST_SECONDS.labels(method)

        def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            with self._serving(method, context, lane) as call:
                started = time.perf_counter()
                response = answer(_only(requests), call).SerializeToString()
                seconds.observe(time.perf_counter() - started)
                return response

        # On the wire this is a unary call. Taking it as a stream lets it be refused before its message is read.
        return grpc.stream_unary_rpc_method_handler(handle)

    def stream(self, method: str, answer: Callable[[Iterator[bytes], Call], Iterator[Message]]) -> "Handler[Any, Any]":
        _declare(method)

        def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            with self._serving(method, context, BULK) as call:
                for response in answer(requests, call):
                    yield response.SerializeToString()

        return grpc.stream_stream_rpc_method_handler(handle)

    @contextmanager
    def _serving(self, method: str, context: grpc.ServicerContext, lane: str | None) -> Iterator[Call]:
        started = time.perf_counter()
        call = Call(context, lane)
        context.set_trailing_metadata(((REQUEST_ID, call.request_id),))
        fault: PathcoderError | None = None
        try:
            self._tokens.check(call.authorization)
            with self.admission.admit(call.lane):
                yield call
        except GeneratorExit:
            fault = CancelledError("the caller left")
            raise
        except Exception as error:
            fault = safe(error)
        finally:
            call.end()
            self._record(method, call, fault, time.perf_counter() - started)
        if fault:
            context.abort(grpc.StatusCode[fault.status], str(fault))

    def _record(self, method: str, call: Call, fault: PathcoderError | None, seconds: float) -> None:
        status = fault.status if fault else "OK"
        metrics.REQUESTS.labels(method, status).inc()
        if isinstance(fault, OverloadError):
            # A line for each refusal would add to the overload.
            if time.monotonic() < self._quiet_until:
                return
            self._quiet_until = time.monotonic() + 1
        about = fields(method=method, status=status, request_id=call.request_id, milliseconds=round(1000 * seconds, 1))
        _log.log(logging.WARNING if fault else logging.INFO, "%s", fault or "answered", extra=about)


def _only(requests: Iterator[bytes]) -> bytes:
    try:
        return next(requests)
    except StopIteration:
        raise InputError("the call has no message") from None
    except grpc.RpcError:
        raise CancelledError("the caller left") from None


def _declare(method: str) -> None:
    """A counter must be seen at zero for its first error to show as an increase."""
    for status in STATUSES:
        metrics.REQUESTS.labels(method, status)
