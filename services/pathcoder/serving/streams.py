"""Answers a stream in order, several batches at a time, holding only a bounded window of it."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

import grpc

from pathcoder.errors import UnavailableError
from pathcoder.serving.call import Call

_Response = TypeVar("_Response")
BATCH_SIZE = 8
_BATCH_BYTES = 1 << 20
_DRAIN_CHECK_SECONDS = 0.1


class Stream(Generic[_Response]):
    """Reading pauses while the window is full, and gRPC's flow control then slows the sender.

    A batch is whatever has arrived: nothing waits for company, so a caller may await each answer before sending more.
    """

    def __init__(self, answer: Callable[[list[bytes]], list[_Response]], window: int) -> None:
        self._answer = answer
        self._batch_size = min(BATCH_SIZE, window)
        self._depth = window // self._batch_size
        self._changed = threading.Condition()
        self._arrived: deque[bytes] = deque()
        self._running: deque[Future[list[_Response]]] = deque()
        self._all_read = self._closed = False

    def responses(self, requests: Iterator[bytes], call: Call, draining: threading.Event) -> Iterator[_Response]:
        threading.Thread(target=self._read, args=(requests,), daemon=True).start()
        pool = ThreadPoolExecutor(self._depth, "stream")
        try:
            with call.on_end(self._wake):
                while batch := self._next_done(pool, call, draining):
                    yield from batch.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            self._closed = True
            self._wake()

    def _read(self, requests: Iterator[bytes]) -> None:
        # A stream that breaks also ends its call, which wakes the other side.
        with suppress(grpc.RpcError):
            for request in requests:
                with self._changed:
                    self._arrived.append(request)
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._closed or not self._batch_is_full())
                    if self._closed:
                        return
            self._all_read = True
            self._wake()

    def _batch_is_full(self) -> bool:
        return len(self._arrived) >= self._batch_size or sum(map(len, self._arrived)) >= _BATCH_BYTES

    def _next_done(
        self, pool: ThreadPoolExecutor, call: Call, draining: threading.Event
    ) -> Future[list[_Response]] | None:
        with self._changed:
            while True:
                call.check()
                if self._arrived and len(self._running) < self._depth and not draining.is_set():
                    self._running.append(pool.submit(self._answer, list(self._arrived)))
                    self._running[-1].add_done_callback(lambda _: self._wake())
                    self._arrived.clear()
                    self._changed.notify_all()
                if self._running and self._running[0].done():
                    return self._running.popleft()
                if not self._running and self._all_read and not self._arrived:
                    return None
                if not self._running and draining.is_set():
                    raise UnavailableError("the gateway is stopping; send the unanswered requests again")
                self._changed.wait(_DRAIN_CHECK_SECONDS)

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
