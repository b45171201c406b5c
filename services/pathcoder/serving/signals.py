"""How a process learns that it should stop."""

import os
import signal
import threading
import time

_POLL_SECONDS = 0.05


class StopRequest:
    """Made by SIGTERM or Ctrl-C, or by the death of the supervisor."""

    def __init__(self, supervised: bool = False) -> None:
        self._made = False
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._make)
        if supervised:
            threading.Thread(target=self._await_supervisor, daemon=True).start()

    def came(self) -> bool:
        """Waits a moment for it. A signal that lands on another thread would never wake a blocked main thread."""
        time.sleep(_POLL_SECONDS)
        return self._made

    def _make(self, *_: object) -> None:
        self._made = True

    def _await_supervisor(self) -> None:
        # The supervisor holds the other end of standard input, which closes however it dies.
        os.read(0, 1)
        self._make()
