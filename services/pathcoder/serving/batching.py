"""Batches an encoder's sequences by a token budget, for a GPU. On a CPU one sequence a run is as fast."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field

import onnxruntime

from pathcoder.bundle import Bundle
from pathcoder.graph import Array, Device, Graph, TokenSequence

TOKEN_BUDGET = 16_384
# Sequences are padded to a multiple of this, so that the GPU sees few shapes.
_BUCKET_TOKENS = 32
# One batch runs while the next is padded and copied.
_UNDER_WAY = 2


@dataclass
class _Round:
    """The sequences that wait together, and then their vectors or the fault of their run."""

    sequences: list[TokenSequence] = field(default_factory=list)
    outcomes: dict[int, Array | Exception] = field(default_factory=dict)
    done: threading.Event = field(default_factory=threading.Event)

    def vectors(self, place: int) -> Array:
        self.done.wait()
        if isinstance(outcome := self.outcomes[place], Exception):
            raise outcome
        return outcome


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
        self._waiting = _Round()
        self._under_way = 0
        self._changed, self._turn = threading.Condition(), threading.Lock()

    def encode(self, sequences: Sequence[TokenSequence]) -> list[Array]:
        with self._changed:
            mine = self._waiting
            places = range(len(mine.sequences), len(mine.sequences) + len(sequences))
            mine.sequences += sequences
            # The first to come runs the round, so the others are woken only once.
            if leads := bool(places) and not places.start:
                self._changed.wait_for(lambda: self._under_way < _UNDER_WAY)
                self._waiting, self._under_way = _Round(), self._under_way + 1
        if leads:
            try:
                self._run(mine)
            finally:
                mine.done.set()
                with self._changed:
                    self._under_way -= 1
                    self._changed.notify()
        return [mine.vectors(place) for place in places]

    def _run(self, round: _Round) -> None:
        lengths = [-(-len(each.ids) // _BUCKET_TOKENS) * _BUCKET_TOKENS for each in round.sequences]
        for places in plan_batches(lengths, self._budget):
            batch = [round.sequences[place] for place in places]
            try:
                hidden = self._graph.encode_padded(batch, lengths[places[-1]], self._turn)
            except Exception as error:
                round.outcomes |= dict.fromkeys(places, error)
                continue
            if self._observe_size:
                self._observe_size(len(batch))
            for place, sequence, vectors in zip(places, batch, hidden, strict=True):
                round.outcomes[place] = vectors[: len(sequence.ids)]


def load_batched(
    bundle: Bundle, name: str, device: Device = "cuda", observe_size: Callable[[int], None] | None = None
) -> BatchedEncoder:
    if device == "cuda" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        # Finds the CUDA and cuDNN that pip installed. It prints its complaints, and standard output is for results.
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
    return BatchedEncoder(Graph.load(bundle, name, device), observe_size)
