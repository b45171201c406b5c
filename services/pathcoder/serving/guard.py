"""What every call passes through, over gRPC or HTTP: token, admission, status, metrics and a log line."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pathcoder.errors import PathcoderError
from pathcoder.serving import metrics
from pathcoder.serving.admission import Admission
from pathcoder.serving.call import Call
from pathcoder.serving.logs import fields
from pathcoder.serving.security import Tokens
from pathcoder.serving.status import STATUSES, OverloadError, safe

# Threads beyond the admitted calls, for health checks and for refusing.
SPARE_THREADS = 8

_log = logging.getLogger(__name__)


class Guard:
    def __init__(self, admission: Admission, tokens: Tokens) -> None:
        self.admission = admission
        self._tokens = tokens
        self._quiet_until = 0.0

    def declare(self, method: str) -> None:
        """A counter must be seen at zero for its first error to show as an increase."""
        for status in STATUSES:
            metrics.REQUESTS.labels(method, status)

    @contextmanager
    def serving(self, method: str, call: Call, *, timed: bool = True) -> Iterator[None]:
        """Whatever fails within the block leaves it as a `PathcoderError`, which is safe to show."""
        started = time.perf_counter()
        fault: PathcoderError | None = None
        try:
            self._tokens.check(call.authorization)
            with self.admission.admit(call):
                yield
            if timed:
                metrics.REQUEST_SECONDS.labels(method).observe(time.perf_counter() - started)
        except GeneratorExit:
            fault = call.why_ended()
            raise
        except Exception as error:
            fault = safe(error)
            raise fault from None
        finally:
            self._record(method, call, fault, time.perf_counter() - started)
            # Its traceback holds this frame, and the call's messages.
            del fault

    def _record(self, method: str, call: Call, fault: PathcoderError | None, seconds: float) -> None:
        status = fault.status if fault else "OK"
        metrics.REQUESTS.labels(method, status).inc()
        if isinstance(fault, OverloadError):
            # A line for each refusal would add to the overload.
            if time.monotonic() < self._quiet_until:
                return
            self._quiet_until = time.monotonic() + 1
        about = fields(method=method, status=status, request_id=call.request_id, milliseconds=round(1000 * seconds, 1))
        _log.log(logging.WARNING if fault else logging.INFO, "%s", fault or "answered", extra=about)
