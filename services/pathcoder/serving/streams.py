"""Answers a stream in order, several batches at a time, holding only a bounded window of it."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic

from pathcoder.errors import UnavailableError
from pathcoder.serving.admission import Admission
from pathcoder.serving.call import Call
from pathcoder.serving.payloads import Part, size_of
from pathcoder.serving.runner import BATCH_BYTES, BATCH_SIZE, TaskRunner
from pathcoder.serving.tasks import Request, Response

_CHECK_SECONDS = 0.1
# So that each model has work while the others have theirs.
_BATCHES_AT_ONCE = 6
# How long a batch may take to fill, while the models have others of its stream to work on.
_FILLING_SECONDS = 0.02


class Stream(Generic[Request, Response]):
    """Reading pauses while the window or the memory is full, and gRPC's flow control then slows the sender.

    A request waits for company only behind others, so a caller may await each answer before sending more.
    """

    def __init__(self, runner: TaskRunner[Request, Response], admission: Admission, call: Call, window: int) -> None:
        self._runner: TaskRunner[Request, Response] = runner
        self._admission, self._call = admission, call
        self._batch_size = min(BATCH_SIZE, math.ceil(window / _BATCHES_AT_ONCE))
        self._depth = window // self._batch_size
        self._changed = threading.Condition()
        self._arrived: list[Part[Request]] = []
        self._filled_by = 0.0
        # Each batch, with the bytes that it holds until its responses are sent.
        self._running: deque[tuple[Future[list[Response]], int]] = deque()
        self._reading: Future[None] = Future()
        self._awaits_message = self._closed = False

    def responses(self, receive: Callable[[], bytes | None]) -> Iterator[Response]:
        """`receive` waits for the next message, and gives None after the last."""
        threading.Thread(target=self._read, args=(receive,), daemon=True).start()
        pool = ThreadPoolExecutor(self._depth, "stream")
        try:
            with self._call.on_end(self._wake):
                while self._await_batch(pool):
                    batch, size = self._running.popleft()
                    yield from batch.result()
                    self._admission.adjust(self._call, -size)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            self._closed = True
            self._wake()

    def _read(self, receive: Callable[[], bytes | None]) -> None:
        try:
            # Parts are let go as they are handed on, so that an idle stream holds none.
            while parts := self._next_parts(receive):
                while parts:
                    self._hand_on(parts.popleft())
            self._reading.set_result(None)
        except Exception as error:
            self._reading.set_exception(error)
        self._wake()

    def _next_parts(self, receive: Callable[[], bytes | None]) -> deque[Part[Request]]:
        def awaited() -> bytes | None:
            self._awaits_message = True
            message = receive()
            self._awaits_message = False
            return message

        message = self._admission.receive(self._call, awaited)
        return deque(() if message is None else self._runner.unpack(message, self._call))

    def _hand_on(self, part: Part[Request]) -> None:
        with self._changed:
            if is_first := not self._arrived:
                self._filled_by = time.monotonic() + _FILLING_SECONDS
            self._arrived.append(part)
            if is_first or self._batch_is_full():
                self._changed.notify_all()
            self._changed.wait_for(lambda: self._closed or not self._batch_is_full())
        if self._closed:
            raise self._call.why_ended()

    def _batch_is_full(self) -> bool:
        return len(self._arrived) >= self._batch_size or size_of(self._arrived) >= BATCH_BYTES

    def _await_batch(self, pool: ThreadPoolExecutor) -> bool:
        """Wait until the oldest batch is done. False once all is answered."""
        draining = self._admission.draining
        with self._changed:
            while True:
                self._call.check()
                pause = _CHECK_SECONDS
                if self._arrived and len(self._running) < self._depth and not draining.is_set():
                    if (filling := self._filling_seconds()) > 0:
                        pause = filling
                    else:
                        self._submit(pool)
                self._call.mark_idle(self._awaits_message and not self._running)
                if self._running and self._running[0][0].done():
                    return True
                if not self._running and not self._arrived and self._reading.done():
                    self._reading.result()
                    return False
                if not self._running and draining.is_set():
                    raise UnavailableError("the gateway is stopping; send the unanswered requests again")
                self._changed.wait(pause)

    def _filling_seconds(self) -> float:
        """How much longer the requests that have arrived wait for more."""
        if self._batch_is_full() or self._reading.done() or all(batch.done() for batch, _ in self._running):
            return 0
        return self._filled_by - time.monotonic()

    def _submit(self, pool: ThreadPoolExecutor) -> None:
        parts, self._arrived = self._arrived, []
        batch = pool.submit(self._runner.answer, parts, self._call)
        self._running.append((batch, size_of(parts)))
        batch.add_done_callback(lambda _: self._wake())
        self._changed.notify_all()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
