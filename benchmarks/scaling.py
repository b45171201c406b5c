"""How the rate grows with a second core, and what the CPUs could feed a GPU."""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np

import pathcoder
from benchmarks.timing import drain, seconds
from pathcoder.bundle import Bundle
from pathcoder.graph import Array, Graph, TokenSequence
from pathcoder.serving.local import LocalEngine
from pathcoder.serving.local_models import LocalModels
from pathcoder.serving.machine import usable_cores
from scripts.processes import Service

WAYS = ("in process", "through the gateway")


def second_core_gains(texts: Sequence[str], rounds: int) -> dict[str, float]:
    """For each of WAYS, with laterality only. Empty on a machine that cannot show it."""
    if usable_cores() < 2 or not shutil.which("taskset"):
        return {}
    # Far apart, since neighbours in the list may be two threads of one core.
    cores = sorted(os.sched_getaffinity(0))
    first, second = cores[0], cores[max(len(cores) // 4, 1)]
    with ExitStack() as stack:
        one, two = (
            stack.enter_context(
                subprocess.Popen(
                    ["taskset", "-c", each, sys.executable, "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for each in (f"{first}", f"{first},{second}")
        )
        # Helpers start during this.
        _seconds_in(two, WAYS[0], texts)
        return {
            way: statistics.median(_seconds_in(one, way, texts) / _seconds_in(two, way, texts) for _ in range(rounds))
            for way in WAYS
        }


def rate_without_encoders(texts: Sequence[str], findings: Sequence[str], rounds: int) -> float:
    """Of the processes that feed a GPU. The vectors are the true ones, so all that follows is as much work as ever."""
    with pathcoder.Client(LocalEngine(LocalModels(Bundle(), _Remembering))) as client:
        times = [seconds(lambda: drain(client.code_many(texts, findings=findings))) for _ in range(2 + rounds)]
    return len(texts) / statistics.median(times[2:])


class _Remembering:
    """An encoder that takes no time over a sequence that it has seen."""

    def __init__(self, bundle: Bundle, name: str) -> None:
        self._graph = Graph.load(bundle, name)
        self.provider = self._graph.provider
        self._seen: dict[bytes, Array] = {}

    def encode(self, sequences: Sequence[TokenSequence]) -> list[Array]:
        keys = [np.asarray(each.ids).tobytes() for each in sequences]
        new = {key: each for key, each in zip(keys, sequences, strict=True) if key not in self._seen}
        self._seen.update(zip(new, self._graph.encode(list(new.values())), strict=True))
        return [self._seen[key] for key in keys]


def _seconds_in(child: "subprocess.Popen[str]", way: str, texts: Sequence[str]) -> float:
    assert child.stdin and child.stdout
    print(json.dumps([way, texts]), file=child.stdin, flush=True)
    return float(child.stdout.readline())


def _time_each_line() -> None:
    """Under `taskset`, which the services and the helpers inherit."""
    with (
        Service("", "--no-cache") as services,
        pathcoder.connect(services.ready().address) as gateway,
        pathcoder.load() as local,
    ):
        for way, texts in map(json.loads, sys.stdin):
            code = partial((local, gateway)[WAYS.index(way)].code_many, findings=["laterality"])
            drain(code(texts[:4]))
            print(seconds(partial(drain, code(texts))), flush=True)


if __name__ == "__main__":
    _time_each_line()
