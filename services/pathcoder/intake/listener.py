"""Runs the listener's parts until it is told to stop. All their state is in the database, so a kill loses nothing."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from prometheus_client import start_http_server

from pathcoder.errors import InputError
from pathcoder.intake import metrics
from pathcoder.intake.coding import Coding
from pathcoder.intake.forwarding import Forwarding
from pathcoder.intake.receiver import Receiver
from pathcoder.intake.retention import Retention
from pathcoder.intake.settings import Settings
from pathcoder.serving.logs import fields
from pathcoder.serving.security import listening_host, tls_context
from pathcoder.serving.settings import address
from pathcoder.serving.signals import StopRequest
from pathcoder.serving.status import safe
from pathcoder.store.database import Database
from pathcoder.store.feed import Feed
from pathcoder.writers.results import Answerer

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 30
_DRAIN_SECONDS = 5


def run_listener(settings: Settings, answer: Answerer) -> None:
    stop, stopping = StopRequest(), threading.Event()
    host, feed = listening_host(settings.host), Feed(Database(settings.db, create=True))
    steps = {
        "coding": Coding(feed, answer, settings.encoding).step,
        "erasing": Retention(feed, settings.keep_days).step,
    }
    if settings.target:
        steps["forwarding"] = Forwarding(feed, settings.target, settings.forwarding_tls()).step
    with _alone(settings.db):
        metrics.watch(feed, forwards=bool(settings.target))
        with _port("--mllp-port", settings.mllp_port):
            receiver = Receiver(host, settings, tls_context(settings), feed)
        with _port("--metrics-port", settings.metrics_port):
            http, _ = start_http_server(settings.metrics_port, host, metrics.REGISTRY)
        workers = [threading.Thread(target=_repeat, args=(*each, stopping), daemon=True) for each in steps.items()]
        for thread in (*workers, threading.Thread(target=receiver.serve_forever, daemon=True)):
            thread.start()
        places = {
            "address": address(host, receiver.server_address[1]),
            "metrics": f"http://{address(host, http.server_port)}/metrics",
        }
        _log.info("ready", extra=fields(**places, db=str(settings.db)))
        while not stop.came():
            pass
        stopping.set()
        receiver.shutdown()
        receiver.server_close()
        for worker in workers:
            worker.join(_DRAIN_SECONDS)
    _log.info("stopped")


def _repeat(stage: str, step: Callable[[], bool], stopping: threading.Event) -> None:
    failures = metrics.FAILURES.labels(stage)
    pause = _POLL_SECONDS
    while not stopping.is_set():
        try:
            if not step():
                stopping.wait(_POLL_SECONDS)
            pause = _POLL_SECONDS
        except Exception as error:
            failures.inc()
            _log.warning("%s will be tried again: %s", stage, safe(error))
            stopping.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


@contextmanager
def _alone(database: Path) -> Iterator[None]:
    """Two listeners on one database would forward everything twice. SQLite's lock ends with its process."""
    try:
        lock = sqlite3.connect(f"{database.resolve()}.lock", timeout=0, isolation_level=None)
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        is_taken = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        cause = "is in use by another listener; one takes many senders" if is_taken else "needs a writable folder"
        raise InputError(f"{database} {cause}") from error
    with closing(lock):
        yield


@contextmanager
def _port(option: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{option} {port} cannot be used: {error.strerror}") from error
