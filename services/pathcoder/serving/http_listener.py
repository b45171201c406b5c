"""Puts the gateway on HTTP. An event loop holds the connections, and each call takes gRPC's path on a thread."""

import asyncio
import json
import threading
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent import futures
from functools import partial
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.http import HttpProcessingError

from pathcoder.errors import InputError, PathcoderError
from pathcoder.serving.call import REQUEST_ID, UNARY, Call
from pathcoder.serving.channels import MAX_MESSAGE_BYTES
from pathcoder.serving.guard import SPARE_THREADS, Guard
from pathcoder.serving.http_messages import (
    DOCUMENT_TYPES,
    JSON,
    MediaTypeError,
    TooLargeError,
    document_request,
    error_body,
    fill_from_json,
    http_status,
    timeout_seconds,
)
from pathcoder.serving.openapi import openapi_document
from pathcoder.serving.runner import TaskRunner
from pathcoder.serving.security import tls_context
from pathcoder.serving.settings import Settings
from pathcoder.serving.tasks import CODE
from pathcoder.writers.jsonl import as_json

_Result = TypeVar("_Result")
# A connection holds this much of a body that is not yet read, or of a response that is not yet sent.
_BUFFER_BYTES = 64 << 10
_TOO_LARGE = f"the body is over the limit of {MAX_MESSAGE_BYTES:,} bytes (16 MB)"


class HttpListener:
    def __init__(self, guard: Guard, runners: Sequence[TaskRunner[Any, Any]], settings: Settings) -> None:
        self._guard, self._runners, self._tls = guard, runners, tls_context(settings)
        self._loop = asyncio.new_event_loop()
        self._pool = futures.ThreadPoolExecutor(guard.admission.limits[UNARY] + SPARE_THREADS, "http")
        self._openapi = openapi_document()
        application = web.Application(middlewares=[_errors_as_json])
        application.add_routes([web.post(runner.task.http_path, partial(self._handle, runner)) for runner in runners])
        application.add_routes([web.get("/openapi.json", self._describe), web.get("/health", self._health)])
        self._server = web.AppRunner(
            application,
            access_log=None,
            handler_cancellation=True,
            auto_decompress=False,
            read_bufsize=_BUFFER_BYTES,
            shutdown_timeout=1,
        )

    def start(self, host: str, port: int) -> int:
        self._loop.run_until_complete(self._server.setup())
        self._loop.run_until_complete(web.TCPSite(self._server, host, port, ssl_context=self._tls).start())
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return int(self._server.addresses[0][1])

    def stop(self) -> None:
        asyncio.run_coroutine_threadsafe(self._server.cleanup(), self._loop).result()

    async def _describe(self, _: web.Request) -> web.Response:
        return web.json_response(self._openapi)

    async def _health(self, _: web.Request) -> web.Response:
        ready = all(runner.is_ready() for runner in self._runners if runner.is_offered)
        if ready and not self._guard.admission.draining.is_set():
            return web.json_response({"status": "SERVING"})
        return web.json_response({"status": "NOT_SERVING"}, status=503)

    async def _handle(self, runner: TaskRunner[Any, Any], request: web.Request) -> web.StreamResponse:
        try:
            seconds = timeout_seconds(request.headers)
        except InputError as error:
            return _failure(error, Call(UNARY, request.headers))
        call = Call(UNARY, request.headers, seconds)
        deadline = self._loop.call_later(seconds, call.end) if seconds else None
        try:
            return await self._loop.run_in_executor(self._pool, self._serve, runner, request, call)
        except PathcoderError as error:
            return _failure(error, call)
        finally:
            # This is also reached when the caller hangs up.
            call.end()
            if deadline:
                deadline.cancel()

    def _serve(self, runner: TaskRunner[Any, Any], request: web.Request, call: Call) -> web.StreamResponse:
        with self._guard.serving(runner.task.unary, call):
            _check_headers(request, takes_documents=runner.task is CODE)
            body = self._guard.admission.receive(call, lambda: self._await_caller(_read(request), call)) or b""
            if request.content_type == JSON:
                message = runner.task.request_type()
                fill_from_json(message, body)
                (result,) = runner.answer_all(runner.split(message, len(body), call, most_reports=1), call)
                content = json.dumps(as_json(result)).encode()
            else:
                message = document_request(body, request.charset, list(request.query.items()))
                results = runner.answer_all(runner.split(message, len(body), call, documents=True), call)
                content = json.dumps(list(map(as_json, results))).encode()
            if len(content) <= _BUFFER_BYTES:
                return web.Response(body=content, content_type=JSON, headers=_headers(call))
            # A long response keeps its call's place and memory until the caller has taken it.
            return self._await_caller(_send(request, content, call), call)

    def _await_caller(self, transfer: Coroutine[Any, Any, _Result], call: Call) -> _Result:
        future = asyncio.run_coroutine_threadsafe(transfer, self._loop)
        try:
            with call.awaiting_caller(future.cancel):
                return future.result()
        except (futures.CancelledError, ConnectionError):
            call.check()
            raise call.why_ended() from None


def _check_headers(request: web.Request, *, takes_documents: bool) -> None:
    types = (JSON, *DOCUMENT_TYPES) if takes_documents else (JSON,)
    if request.content_type not in types:
        raise MediaTypeError(f"the Content-Type must be one of: {', '.join(types)}")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise MediaTypeError("the body must not be compressed")
    if (request.content_length or 0) > MAX_MESSAGE_BYTES:
        raise TooLargeError(_TOO_LARGE)
    if request.content_type == JSON and request.query:
        raise InputError("with a JSON body, the options go in the body and not in the query")


async def _read(request: web.Request) -> bytes:
    """Unlike `request.read`, this keeps no copy for as long as the connection lasts."""
    body = bytearray()
    try:
        async for chunk in request.content.iter_any():
            body += chunk
            if len(body) > MAX_MESSAGE_BYTES:
                raise TooLargeError(_TOO_LARGE)
    except (web.RequestPayloadError, HttpProcessingError):
        raise InputError("the body is cut short, or wrongly chunked") from None
    return bytes(body)


async def _send(request: web.Request, content: bytes, call: Call) -> web.StreamResponse:
    response = web.StreamResponse(headers={"content-type": JSON, **_headers(call)})
    response.content_length = len(content)
    try:
        await response.prepare(request)
        for start in range(0, len(content), _BUFFER_BYTES):
            await response.write(content[start : start + _BUFFER_BYTES])
    except asyncio.CancelledError:
        # An error can no longer be sent, and half an answer must not look whole.
        if request.transport:
            request.transport.abort()
        raise
    return response


def _headers(call: Call) -> dict[str, str]:
    return {REQUEST_ID: call.request_id, "cache-control": "no-store"}


def _failure(error: PathcoderError, call: Call) -> web.Response:
    status, headers = http_status(error), _headers(call)
    if status in (429, 503):
        headers["retry-after"] = "1"
    if status == 401:
        headers["www-authenticate"] = "Bearer"
    return web.json_response(error_body(error.status, str(error)), status=status, headers=headers)


@web.middleware
async def _errors_as_json(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPNotFound:
        return web.json_response(error_body("NOT_FOUND", "no such path; /openapi.json lists them"), status=404)
    except web.HTTPMethodNotAllowed as refusal:
        allowed = refusal.headers["allow"]
        return web.json_response(error_body("UNIMPLEMENTED", f"use {allowed}"), status=405, headers={"allow": allowed})
