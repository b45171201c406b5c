"""Computes identical requests once, while they are under way together."""

import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar

from pathcoder.serving import metrics
from pathcoder.serving.call import Call
from pathcoder.serving.status import CancelledError, DeadlineError

_Result = TypeVar("_Result")
_CHECK_SECONDS = 0.05


class Deduplicator:
    """The first caller to want a key computes it, and later ones wait. If it gives up, one of them takes over."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._under_way: dict[str, Future[Any]] = {}

    def share(
        self, keys: Collection[str], compute: Callable[[list[str]], Mapping[str, _Result]], call: Call
    ) -> dict[str, _Result]:
        results: dict[str, _Result] = {}
        while wanted := [key for key in keys if key not in results]:
            outcome: Future[Mapping[str, _Result]] = Future()
            with self._lock:
                leaders = {key: self._under_way.setdefault(key, outcome) for key in wanted}
            metrics.SHARED.inc(sum(each is not outcome for each in leaders.values()))
            # Leading comes before waiting, so two batches can never wait for each other.
            if led := [key for key, each in leaders.items() if each is outcome]:
                results |= self._lead(led, compute, outcome)
            for key, each in leaders.items():
                if each is not outcome and (shared := _wait(each, call)):
                    results[key] = shared[key]
        return results

    def _lead(
        self,
        keys: list[str],
        compute: Callable[[list[str]], Mapping[str, _Result]],
        outcome: Future[Mapping[str, _Result]],
    ) -> Mapping[str, _Result]:
        try:
            try:
                results = compute(keys)
            finally:
                with self._lock:
                    for key in keys:
                        del self._under_way[key]
        except Exception as error:
            outcome.set_exception(error)
            raise
        outcome.set_result(results)
        return results


def _wait(outcome: Future[Mapping[str, _Result]], call: Call) -> Mapping[str, _Result] | None:
    """Another call's results, or None if it gave up."""
    while True:
        call.check()
        try:
            return outcome.result(_CHECK_SECONDS)
        except TimeoutError:
            continue
        except (CancelledError, DeadlineError):
            return None
