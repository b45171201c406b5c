"""Puts a service's calls on gRPC."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import Message

from pathcoder.errors import InputError, PathcoderError
from pathcoder.serving.call import BULK, REQUEST_ID, Call
from pathcoder.serving.guard import Guard

Handler = grpc.RpcMethodHandler
# gRPC reports the lack of a deadline as a very distant one.
_NEVER_SECONDS = 1e8


def unary_handler(
    guard: Guard, method: str, answer: Callable[[bytes, Call], Message], lane: str | None
) -> "Handler[Any, Any]":
    guard.declare(method)

    def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        def receive() -> bytes | None:
            with call.awaiting_caller(context.cancel):
                return _next_message(requests, call)

        with _call_of(context, lane) as call, guard.serving(method, call):
            if (message := guard.admission.receive(call, receive)) is None:
                raise InputError("the call has no message")
            return answer(message, call).SerializeToString()

    # On the wire this is a unary call. Taking it as a stream lets it be refused before its message is read.
    return grpc.stream_unary_rpc_method_handler(handle)


def stream_handler(
    guard: Guard, method: str, answer: Callable[[Callable[[], bytes | None], Call], Iterator[Message]]
) -> "Handler[Any, Any]":
    guard.declare(method)

    def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        with _call_of(context, BULK) as call, guard.serving(method, call, timed=False):
            for response in answer(partial(_next_message, requests, call), call):
                # This blocks while the caller does not read.
                with call.awaiting_caller(context.cancel):
                    yield response.SerializeToString()

    return grpc.stream_stream_rpc_method_handler(handle)


@contextmanager
def _call_of(context: grpc.ServicerContext, lane: str | None) -> Iterator[Call]:
    """A fault within the block becomes the call's status."""
    remaining = context.time_remaining()
    metadata: dict[str, Any] = dict(context.invocation_metadata())
    call = Call(lane, metadata, remaining if remaining is not None and remaining < _NEVER_SECONDS else None)
    if not context.add_callback(call.end):
        call.end()
    context.set_trailing_metadata(((REQUEST_ID, call.request_id),))
    try:
        yield call
    except PathcoderError as fault:
        context.abort(grpc.StatusCode[fault.status], str(fault))


def _next_message(requests: Iterator[bytes], call: Call) -> bytes | None:
    try:
        return next(requests, None)
    except grpc.RpcError:
        raise call.why_ended() from None
