"""When messages are erased."""

import time

from pathcoder.intake import metrics
from pathcoder.store.erasure import erase_some, scrub
from pathcoder.store.feed import Feed

_DAY_SECONDS = 86400
# A rewrite holds up acknowledgements, so it may take only this share of the time.
_REWRITING_SHARE = 0.001


class Retention:
    def __init__(self, feed: Feed, keep_days: float) -> None:
        self._feed, self._keep_seconds = feed, keep_days * _DAY_SECONDS
        self._next_rewrite = 0.0

    def step(self) -> bool:
        """Erase a few messages. False if no more are due."""
        count, has_more = erase_some(self._feed, time.time() - self._keep_seconds)
        metrics.ERASED.inc(count)
        started = time.monotonic()
        if not has_more and started >= self._next_rewrite:
            is_rewritten = True
            try:
                is_rewritten = scrub(self._feed)
            finally:
                # One that failed held them up too.
                if is_rewritten:
                    self._next_rewrite = started + min((time.monotonic() - started) / _REWRITING_SHARE, _DAY_SECONDS)
        return has_more
