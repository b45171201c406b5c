"""Finds the cases most like a synopsis among a user's own."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pathcoder.errors import InputError
from pathcoder.v1.gateway_pb2 import LabelSynopsisResponse


class Match(NamedTuple):
    id: str
    # The cosine of the two embeddings, from -1 to 1.
    similarity: float
    labels: tuple[str, ...]


class CaseIndex:
    """Holds the responses to requests with `embed` set, but none of their text. Failed ones are passed over."""

    def __init__(self, responses: Iterable[LabelSynopsisResponse]) -> None:
        self._cases: list[tuple[str, tuple[str, ...]]] = []
        self._versions: set[str] = set()
        embeddings = []
        for response in responses:
            if not response.HasField("error"):
                embeddings.append(_embedding(response))
                self._cases.append((response.id, tuple(label.name for label in response.labels)))
                self._versions.add(response.model_version)
        if not embeddings:
            raise InputError("there is no synopsis to search among")
        if len(self._versions) > 1:
            raise InputError("the cases were embedded by different models; embed them again with one")
        self._embeddings = np.stack(embeddings)

    def __len__(self) -> int:
        return len(self._cases)

    def nearest(self, query: LabelSynopsisResponse, count: int = 5) -> list[Match]:
        """The `count` most similar cases, best first."""
        if count < 1:
            raise InputError("ask for at least one similar case")
        embedding = _embedding(query)
        if query.model_version not in self._versions:
            raise InputError("the synopsis and the cases were embedded by different models; embed them with one")
        similarities = np.clip(self._embeddings @ embedding, -1, 1)
        # Only the best are sorted. Of equal ones, the earlier case comes first.
        rank = min(count, len(similarities))
        close = np.flatnonzero(similarities >= np.partition(similarities, -rank)[-rank])
        best = close[np.argsort(-similarities[close], kind="stable")[:count]]
        return [Match(self._cases[index][0], float(similarities[index]), self._cases[index][1]) for index in best]


def _embedding(response: LabelSynopsisResponse) -> np.typing.NDArray[np.float32]:
    if not response.embedding:
        raise InputError("the response has no embedding; set `embed` in its request")
    return np.array(response.embedding, dtype=np.float32)
