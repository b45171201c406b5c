"""Lets a server time the stages of a model's work, without the model knowing of metrics."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

observers: list[Callable[[str, float], None]] = []


@contextmanager
def stage(name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    report(name, time.perf_counter() - started)


def report(name: str, seconds: float) -> None:
    for observer in observers:
        observer(name, seconds)
