"""Logs as JSON lines on standard error. They never hold report text, and never hold up a call."""

import json
import logging
import os
import queue
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_BACKLOG_LINES = 10_000


def fields(**values: Any) -> dict[str, Any]:
    """A log call's `extra`."""
    return {"fields": values}


def start_logging(service: str, level: str) -> None:
    logging.basicConfig(handlers=[JsonLines(service)], level=logging.WARNING, force=True)
    logging.getLogger("pathcoder").setLevel(level.upper())
    threading.excepthook = lambda crash: logging.getLogger(__name__).error("a thread died of %s", crash.exc_type)


class JsonLines(logging.Handler):
    """Writes from a thread of its own, and drops lines while nobody reads them."""

    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service
        self._lines: queue.Queue[bytes] = queue.Queue(_BACKLOG_LINES)
        threading.Thread(target=self._write, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        # Another library's message may quote what it was given, so only its place is kept.
        ours = record.name.startswith("pathcoder")
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "message": record.getMessage() if ours else f"{record.name} logged at {record.filename}:{record.lineno}",
            **getattr(record, "fields", {}),
        }
        with suppress(queue.Full):
            self._lines.put_nowait(json.dumps(line).encode() + b"\n")

    def flush(self) -> None:
        deadline = time.monotonic() + 0.5
        while self._lines.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.005)

    def _write(self) -> None:
        while True:
            line = self._lines.get()
            with suppress(OSError):
                os.write(2, line)
            self._lines.task_done()
