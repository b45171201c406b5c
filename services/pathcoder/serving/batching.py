"""Batches an encoder's sequences by a token budget, for a GPU. On a CPU one sequence a run is as fast."""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import redirect_stdout
from functools import partial
from typing import NamedTuple

import numpy as np
import onnxruntime

from pathcoder.graph import Array, Batching, Device, Graph, unbatched

TOKEN_BUDGET = 16_384


class _Waiting(NamedTuple):
    # Each of the graph's inputs, with one value a token.
    inputs: dict[str, Array]
    length: int
    hidden: Future[Array]


def plan_batches(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """The places of each batch's sequences, shortest first. Padding counts as cost; an overlong one goes alone."""
    batches: list[list[int]] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[place] > budget:
            batches.append([])
        batches[-1].append(place)
    return batches


class BatchedEncoder:
    """Called like the graph, with one sequence. Those that arrive during a run make the next batches."""

    def __init__(self, graph: Graph, observe_size: Callable[[int], None] | None, budget: int = TOKEN_BUDGET) -> None:
        self._graph, self._observe_size, self._budget = graph, observe_size, budget
        self.input_names = graph.input_names
        self._waiting: list[_Waiting] = []
        self._running = False
        self._changed = threading.Condition()

    def __call__(self, **inputs: Array) -> list[Array]:
        mine = _Waiting({name: rows[0] for name, rows in inputs.items()}, inputs["input_ids"].shape[1], Future())
        with self._changed:
            self._waiting.append(mine)
            self._changed.wait_for(lambda: mine.hidden.done() or not self._running)
            taken = []
            if not mine.hidden.done():
                taken, self._waiting, self._running = self._waiting, [], True
        if taken:
            for places in plan_batches([each.length for each in taken], self._budget):
                self._run([taken[place] for place in places])
            with self._changed:
                self._running = False
                self._changed.notify_all()
        return [mine.hidden.result()[None]]

    def _run(self, batch: list[_Waiting]) -> None:
        try:
            inputs = {name: _padded([each.inputs[name] for each in batch]) for name in self.input_names}
            hidden = self._graph(**inputs)[0]
        except Exception as error:
            for each in batch:
                each.hidden.set_exception(error)
            return
        if self._observe_size:
            self._observe_size(len(batch))
        for each, vectors in zip(batch, hidden, strict=True):
            each.hidden.set_result(vectors[: each.length].copy())


def _padded(rows: Sequence[Array]) -> Array:
    """Filled up with zeros, which in the attention mask hide the filling."""
    padded = np.zeros((len(rows), max(map(len, rows))), dtype=rows[0].dtype)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded


def prepare(device: Device, observe_size: Callable[[int], None] | None = None) -> Batching:
    """Make a device ready, and say how encoders are best run on it."""
    if device == "cpu":
        return unbatched
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        # Finds the CUDA and cuDNN that pip installed. It prints its complaints, and standard output is for results.
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
    return partial(BatchedEncoder, observe_size=observe_size)
