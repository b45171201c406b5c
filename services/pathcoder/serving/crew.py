"""Helper processes that take work off this one, since an interpreter runs Python on one core at a time.

multiprocessing would import the user's script again in each, which few scripts are guarded against.
"""

import logging
import math
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pathcoder import timing
from pathcoder.serving import pipes
from pathcoder.serving.helper import ASKS, DONE, FAILED
from pathcoder.serving.machine import usable_cores

Result = TypeVar("Result")

# Helpers start once work has been crowded for about as long as starting one takes.
_CROWDED_SECONDS = 0.5
# A larger job stays here, so that no helper grows large.
_LARGEST_JOB_BYTES = 256 << 10
_HELPER = "from pathcoder.serving.helper import main; main()"
# In a frozen program, `sys.executable` is the program itself.
_CAN_START = os.name == "posix" and bool(sys.executable) and not hasattr(sys, "frozen")

_log = logging.getLogger(__name__)


class Crew:
    """Runs jobs that can be pickled and can safely be run twice. Whatever a helper fails at is done here instead.

    This process runs `own` jobs at once before it turns to its `count` helpers, which each run `threads`.
    """

    def __init__(self, count: int, threads: int, own: int, answer: Callable[..., object] | None = None) -> None:
        """`answer` is what a job in a helper reaches with `ask_parent`."""
        self._count, self._threads, self._own, self._answer = count * _CAN_START, threads, own, answer
        self._lock, self._pid = threading.Lock(), os.getpid()
        self._processes: list[subprocess.Popen[bytes]] = []
        # One for each free thread of a helper.
        self._free: list[socket.socket] = []
        self._running_here = 0
        self._crowded_seconds = 0.0

    def run(self, job: Callable[[], Result]) -> Result:
        # A fork shares its parent's connections, and could be given the answer to one of its jobs.
        if os.getpid() != self._pid:
            return job()
        with self._lock:
            connection = self._free.pop(0) if self._free and self._running_here >= self._own else None
        if connection:
            with suppress(_DeclinedError):
                result: Result = self._run_there(job, connection)
                return result
        return self._run_here(job)

    def close(self) -> None:
        with self._lock:
            self._count, processes = 0, list(self._processes)
            while self._free:
                self._free.pop().close()
        for process in processes:
            process.kill()
            process.wait()

    def _run_here(self, job: Callable[[], Result]) -> Result:
        with self._lock:
            is_crowded = self._running_here >= max(self._own, 1)
            self._running_here += 1
        started = time.perf_counter()
        try:
            result = job()
        finally:
            with self._lock:
                self._running_here -= 1
        if is_crowded and len(self._processes) < self._count:
            self._note_crowding(time.perf_counter() - started, job)
        return result

    def _run_there(self, job: Callable[[], object], connection: socket.socket) -> Any:
        pickled, outcome = pickle.dumps(job), FAILED
        try:
            if len(pickled) <= _LARGEST_JOB_BYTES:
                outcome, (result, stages) = self._exchange(pickled, connection)
        except BaseException as error:
            # Midway through an exchange, the connection is of no more use.
            connection.close()
            raise _DeclinedError if isinstance(error, Exception) else error from None
        with self._lock:
            self._free.append(connection)
        if outcome == FAILED:
            raise _DeclinedError
        for stage in stages:
            timing.report(*stage)
        return result

    def _exchange(self, job: bytes, connection: socket.socket) -> tuple[int, Any]:
        pipes.send(connection, job)
        while (reply := pipes.receive(connection))[0] == ASKS:
            assert self._answer
            pipes.send(connection, self._answer(*reply[1]))
        return reply[0], reply[1]

    def _note_crowding(self, seconds: float, job: Callable[[], object]) -> None:
        with self._lock:
            self._crowded_seconds += seconds
            if self._crowded_seconds < _CROWDED_SECONDS or len(warm_up := pickle.dumps(job)) > _LARGEST_JOB_BYTES:
                return
            self._crowded_seconds = 0
            try:
                while len(self._processes) < self._count:
                    self._start(warm_up)
            except OSError:
                self._give_up()

    def _start(self, warm_up: bytes) -> None:
        ours, theirs = zip(*(pipes.pair() for _ in range(self._threads)), strict=True)
        descriptors = [each.fileno() for each in theirs]
        # Threads beyond its share of the cores would only take the GIL from each other.
        cores = math.ceil(usable_cores() / (self._count + bool(self._own)))
        # Another library's complaint may quote a report, so none is shown. In its own session it does not hear Ctrl-C.
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _HELPER, *map(str, (cores, *descriptors))],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,
        )
        for each in theirs:
            each.close()
        self._processes.append(process)
        threading.Thread(target=self._keep, args=(process, ours, warm_up), daemon=True).start()

    def _keep(self, process: "subprocess.Popen[bytes]", connections: Sequence[socket.socket], warm_up: bytes) -> None:
        """A helper gets no work until it has done a job once, and so has loaded all that it needs."""
        is_ready = False
        with suppress(Exception):
            is_ready = self._exchange(warm_up, connections[0])[0] == DONE
        with self._lock:
            if is_ready:
                self._free += connections
            else:
                process.kill()
                self._give_up()
        process.wait()
        with self._lock:
            self._processes.remove(process)
            for each in connections:
                if each in self._free or not is_ready:
                    each.close()
            self._free = [each for each in self._free if each not in connections]

    def _give_up(self) -> None:
        if self._count:
            self._count = 0
            _log.warning("a helper process did not start, so pathcoder may not use every core")


def service_processes(workers: int, is_heavy: bool = False) -> int:
    """One for each four cores, or for each two if most of the work is this service's. More could pass 1 GB."""
    return min(max(math.ceil(workers / 4), math.ceil(min(workers, usable_cores()) / 2) * is_heavy), 4)


class _DeclinedError(Exception):
    """The job is to be done here."""
