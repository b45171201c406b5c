"""A helper process of a `Crew`. Each of its threads does the jobs that come over one pipe."""

import os
import pickle
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

from pathcoder import timing
from pathcoder.serving import pipes

# What it sends back.
DONE, FAILED, ASKS = range(3)
_IDLE_SECONDS = 60

_thread = threading.local()


def ask_parent(*arguments: object) -> Any:
    """For a job to call. Another job has its core meanwhile."""
    _thread.cores.release()
    try:
        pipes.send(_thread.pipe, (ASKS, arguments))
        return pipes.receive(_thread.pipe)
    finally:
        _thread.cores.acquire()


def main() -> None:
    """It leaves, and so frees its memory, when no work comes."""
    timing.observers.append(lambda *stage: _thread.stages.append(stage))
    has_work = threading.Event()
    count, *descriptors = map(int, sys.argv[1:])
    cores = threading.Semaphore(count)
    for descriptor in descriptors:
        threading.Thread(target=_serve, args=(socket.socket(fileno=descriptor), cores, has_work)).start()
    while has_work.wait(_IDLE_SECONDS):
        has_work.clear()
    os._exit(0)


def _serve(pipe: socket.socket, cores: threading.Semaphore, has_work: threading.Event) -> None:
    """Ends the process once its parent has gone, however it went."""
    _thread.pipe, _thread.cores = pipe, cores
    with suppress(Exception):
        while True:
            job, _thread.stages = pipes.receive(pipe), []
            has_work.set()
            try:
                with cores:
                    reply = DONE, (pickle.loads(job)(), _thread.stages)
            except Exception:
                reply = FAILED, (None, [])
            pipes.send(pipe, reply)
    os._exit(0)
