"""A helper process of a `Crew`. Each of its threads does the jobs that come over one connection."""

import os
import pickle
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from pathcoder import timing

# What it sends back.
DONE, FAILED, ASKS = range(3)
_IDLE_SECONDS = 60

_thread = threading.local()


def ask_parent(*arguments: object) -> Any:
    """For a job to call."""
    _thread.connection.send((ASKS, arguments))
    return _thread.connection.recv()


def main() -> None:
    """It leaves, and so frees its memory, when no work comes."""
    timing.observers.append(lambda *stage: _thread.stages.append(stage))
    has_work = threading.Event()
    for descriptor in sys.argv[1:]:
        threading.Thread(target=_serve, args=(Connection(int(descriptor)), has_work)).start()
    while has_work.wait(_IDLE_SECONDS):
        has_work.clear()
    os._exit(0)


def _serve(connection: Connection, has_work: threading.Event) -> None:
    """Ends the process once its parent has gone, however it went."""
    _thread.connection = connection
    with suppress(Exception):
        while True:
            job, _thread.stages = connection.recv_bytes(), []
            has_work.set()
            try:
                reply = DONE, (pickle.loads(job)(), _thread.stages)
            except Exception:
                reply = FAILED, (None, [])
            connection.send(reply)
    os._exit(0)
