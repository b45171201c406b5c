"""The Aspirate service's model: texts to label probabilities and embeddings."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.graph import Array, Batching, Device, Graph, encode, sigmoid, unbatched
from pathcoder.timing import stage
from pathcoder.v1.aspirate_pb2 import ScoreRequest, ScoreResponse, TextScore

PART = "marrow"
MAX_TEXTS = 256
# Rewriting a synopsis at the gateway's limit can lengthen it.
MAX_TEXT_CHARACTERS = 100_000


@dataclass(frozen=True)
class ScoringSettings:
    labels: Sequence[str]
    # In tokens, the special ones included.
    window: int
    threshold: float = 0.5
    # Whether it was trained on texts in which each count has its meaning beside it.
    reads_counts: bool = False


class Scorer(ABC):
    """All of scoring but the network, so that a checkpoint in training is judged just as it will be served."""

    def __init__(self, tokenizer: Tokenizer, settings: ScoringSettings, version: str) -> None:
        self.tokenizer, self.settings, self.version = tokenizer, settings, version

    @abstractmethod
    def _run(self, windows: list[list[int]]) -> Iterable[tuple[Array, Array]]:
        """Each window's logits (one a label, then one for "is a marrow") and embedding."""

    def Score(self, request: ScoreRequest) -> ScoreResponse:
        if len(request.texts) > MAX_TEXTS or any(len(text) > MAX_TEXT_CHARACTERS for text in request.texts):
            raise InputError(f"send at most {MAX_TEXTS} texts, each of at most {MAX_TEXT_CHARACTERS:,} characters")
        with stage("tokenize"):
            windows = [self._windows(text) for text in request.texts]
        with stage("inference"):
            outputs = iter(list(self._run([window for each in windows for window in each])))
        response = ScoreResponse(
            model_version=self.version,
            labels=self.settings.labels,
            threshold=self.settings.threshold,
            reads_counts=self.settings.reads_counts,
        )
        for each in windows:
            logits, embeddings = zip(*(next(outputs) for _ in each), strict=True)
            *probabilities, marrow_probability = sigmoid(np.max(logits, axis=0))
            embedding = np.mean(embeddings, axis=0) if request.embed else None
            response.scores.append(
                TextScore(probabilities=probabilities, marrow_probability=marrow_probability, embedding=embedding)
            )
        return response

    def _windows(self, text: str) -> list[list[int]]:
        first, *body, last = self.tokenizer.encode(text).ids
        size = self.settings.window - 2
        overlap = size // 4
        starts = range(0, max(len(body) - overlap, 1), size - overlap)
        return [[first, *body[start : start + size], last] for start in starts]


class AspirateModel(Scorer):
    """The bundle's model. A call takes one core, and several threads may call at once."""

    def __init__(self, bundle: Bundle, device: Device = "cpu", batching: Batching = unbatched) -> None:
        tokenizer = Tokenizer.from_buffer(bundle.read(f"{PART}/tokenizer.json"))
        settings = ScoringSettings(**bundle.read_json(f"{PART}/config.json")["scoring"])
        super().__init__(tokenizer, settings, bundle.version)
        self._encoder = batching(Graph.load(bundle, f"{PART}/encoder", device))
        self._head = Graph.load(bundle, f"{PART}/head", device)
        self.provider = self._head.provider

    def _run(self, windows: list[list[int]]) -> Iterable[tuple[Array, Array]]:
        for window in windows:
            hidden = encode(self._encoder, window)[None]
            logits, embedding = self._head(hidden=hidden, attention_mask=np.ones(hidden.shape[:2], dtype=np.int64))
            yield logits[0], embedding[0]
