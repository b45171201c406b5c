"""Batches an encoder's sequences by a token budget, for a GPU. On a CPU one sequence a run is as fast."""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import redirect_stdout
from typing import NamedTuple

import onnxruntime

from pathcoder.bundle import Bundle
from pathcoder.graph import Array, Device, Graph, TokenSequence

TOKEN_BUDGET = 16_384
# Sequences are padded to a multiple of this, so that the GPU sees few shapes.
_BUCKET_TOKENS = 32
# One batch runs while the next is padded and copied.
_UNDER_WAY = 2


class _Waiting(NamedTuple):
    sequence: TokenSequence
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
    """The sequences that come from any thread during a run make the next batches."""

    def __init__(self, graph: Graph, observe_size: Callable[[int], None] | None, budget: int = TOKEN_BUDGET) -> None:
        self._graph, self._observe_size, self._budget = graph, observe_size, budget
        self.provider = graph.provider
        self._waiting: list[_Waiting] = []
        self._under_way = 0
        self._changed, self._turn = threading.Condition(), threading.Lock()

    def encode(self, sequences: Sequence[TokenSequence]) -> list[Array]:
        mine = [_Waiting(each, Future()) for each in sequences]
        with self._changed:
            queue = self._waiting
            queue += mine
            self._changed.wait_for(lambda: queue is not self._waiting or self._under_way < _UNDER_WAY)
            # Unless another caller has taken the queue, this one runs it.
            if leads := queue is self._waiting:
                self._waiting, self._under_way = [], self._under_way + 1
        if leads:
            try:
                lengths = [-(-len(each.sequence.ids) // _BUCKET_TOKENS) * _BUCKET_TOKENS for each in queue]
                for places in plan_batches(lengths, self._budget):
                    self._run([queue[place] for place in places], lengths[places[-1]])
            finally:
                with self._changed:
                    self._under_way -= 1
                    self._changed.notify_all()
        return [each.hidden.result() for each in mine]

    def _run(self, batch: list[_Waiting], length: int) -> None:
        try:
            hidden = self._graph.encode_padded([each.sequence for each in batch], length, self._turn)
        except Exception as error:
            for each in batch:
                each.hidden.set_exception(error)
            return
        if self._observe_size:
            self._observe_size(len(batch))
        for each, vectors in zip(batch, hidden, strict=True):
            each.hidden.set_result(vectors[: len(each.sequence.ids)])


def load_batched(
    bundle: Bundle, name: str, device: Device = "cuda", observe_size: Callable[[int], None] | None = None
) -> BatchedEncoder:
    if device == "cuda" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        # Finds the CUDA and cuDNN that pip installed. It prints its complaints, and standard output is for results.
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
    return BatchedEncoder(Graph.load(bundle, name, device), observe_size)
