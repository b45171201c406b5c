"""Batches an encoder's sequences by a token budget, for a GPU. On a CPU one sequence a run is as fast."""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

from pathcoder.bundle import Bundle
from pathcoder.graph import Array, Graph

TOKEN_BUDGET = 16_384


class _Waiting(NamedTuple):
    ids: Array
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
        self.provider, self.input_names = graph.provider, graph.input_names
        self._waiting: list[_Waiting] = []
        self._running = False
        self._changed = threading.Condition()

    def __call__(self, input_ids: Array, attention_mask: Array) -> list[Array]:
        mine = _Waiting(input_ids[0], Future())
        with self._changed:
            self._waiting.append(mine)
            self._changed.wait_for(lambda: mine.hidden.done() or not self._running)
            taken = []
            if not mine.hidden.done():
                taken, self._waiting, self._running = self._waiting, [], True
        if taken:
            for places in plan_batches([len(each.ids) for each in taken], self._budget):
                self._run([taken[place] for place in places])
            with self._changed:
                self._running = False
                self._changed.notify_all()
        return [mine.hidden.result()[None]]

    def _run(self, batch: list[_Waiting]) -> None:
        try:
            lengths = np.array([len(each.ids) for each in batch])
            mask = np.arange(lengths.max()) < lengths[:, None]
            ids = np.zeros(mask.shape, dtype=np.int64)
            ids[mask] = np.concatenate([each.ids for each in batch])
            hidden = self._graph(input_ids=ids, attention_mask=mask.astype(np.int64))[0]
        except Exception as error:
            for each in batch:
                each.hidden.set_exception(error)
            return
        if self._observe_size:
            self._observe_size(len(batch))
        for each, vectors in zip(batch, hidden, strict=True):
            each.hidden.set_result(vectors[: len(each.ids)].copy())


def load_on_gpu(model_class: Callable[..., Any], bundle: Bundle, observe_size: Callable[[int], None] | None) -> Any:
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        # Finds the CUDA and cuDNN that pip installed. It prints its complaints, and standard output is for results.
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
    model = model_class(bundle, "cuda")
    batch_encoders(model, observe_size)
    return model


def batch_encoders(model: object, observe_size: Callable[[int], None] | None = None) -> None:
    """Put each of a model's encoders behind a batcher, so that the model's own code stays one input at a time."""
    for name, value in list(vars(model).items()):
        if isinstance(value, Graph) and set(value.input_names) == {"input_ids", "attention_mask"}:
            setattr(model, name, BatchedEncoder(value, observe_size))
