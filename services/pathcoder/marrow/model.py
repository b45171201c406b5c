"""The Aspirate service's model: texts to label probabilities and embeddings."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer

from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.graph import Array, Graph, LoadEncoder, TokenSequence, sigmoid
from pathcoder.marrow.explanation import guessed_promise
from pathcoder.timing import stage
from pathcoder.v1.aspirate_pb2 import Pointer, ScoreRequest, ScoreResponse, TextScore

PART = "marrow"
# In the config of a part with a graph that points at the words which matter.
HAS_POINTER = "has_pointer"
MAX_TEXTS = 256
# Rewriting a synopsis at the gateway's limit can lengthen it.
MAX_TEXT_CHARACTERS = 100_000
_RULED_OUT = 0.02


@dataclass(frozen=True)
class ScoringSettings:
    labels: Sequence[str]
    # In tokens, the special ones included.
    window: int
    threshold: float = 0.5
    # Whether it was trained on texts in which each count has its meaning beside it.
    reads_counts: bool = False


class Output(NamedTuple):
    """Of one window."""

    # One a label, then one for "is a marrow".
    logits: Array
    embedding: Array
    # Each token's vector.
    hidden: Array


class Scorer(ABC):
    """All of scoring but the network, so that a checkpoint in training is judged just as it will be served."""

    def __init__(self, tokenizer: Tokenizer, settings: ScoringSettings, version: str) -> None:
        self.tokenizer, self.settings, self.version = tokenizer, settings, version

    @abstractmethod
    def _run(self, windows: list[list[int]]) -> Iterable[Output]: ...

    @abstractmethod
    def _token_logits(self, hidden: Array) -> Array:
        """What each token would add to the logits if it were the strongest, give or take a constant."""

    @abstractmethod
    def _learned_promise(self, hidden: Array, token_logits: Array) -> Array | None:
        """The pointer's weight for each token and label. None for a model that has no pointer."""

    def Score(self, request: ScoreRequest) -> ScoreResponse:
        if len(request.texts) > MAX_TEXTS or any(len(text) > MAX_TEXT_CHARACTERS for text in request.texts):
            raise InputError(f"send at most {MAX_TEXTS} texts, each of at most {MAX_TEXT_CHARACTERS:,} characters")
        with stage("tokenize"):
            encodings = [self.tokenizer.encode(text) for text in request.texts]
            windows = [self._windows(each.ids) for each in encodings]
        with stage("inference"):
            outputs = iter(list(self._run([window for each in windows for window in each])))
        response = ScoreResponse(
            model_version=self.version,
            labels=self.settings.labels,
            threshold=self.settings.threshold,
            reads_counts=self.settings.reads_counts,
        )
        for each, encoding in zip(windows, encodings, strict=True):
            logits, embeddings, hidden = zip(*(next(outputs) for _ in each), strict=True)
            *probabilities, marrow_probability = sigmoid(np.max(logits, axis=0))
            embedding = np.mean(embeddings, axis=0) if request.embed else None
            response.scores.append(
                TextScore(probabilities=probabilities, marrow_probability=marrow_probability, embedding=embedding)
            )
            if request.point:
                self._point(response.scores[-1], encoding, hidden)
        return response

    def _point(self, score: TextScore, encoding: Encoding, windows: Sequence[Array]) -> None:
        score.token_starts.extend(start for start, _ in encoding.offsets[1:-1])
        hidden = np.concatenate([each[1:-1][self._overlap * bool(place) :] for place, each in enumerate(windows)])
        promise = self._promise(hidden, encoding.tokens[1:-1]).T if len(hidden) else ()
        for column, chance in enumerate(score.probabilities):
            score.pointers.append(Pointer(weights=promise[column] if len(hidden) and chance > _RULED_OUT else None))

    def _promise(self, hidden: Array, tokens: Sequence[str]) -> Array:
        logits = self._token_logits(hidden)
        learned = self._learned_promise(hidden, logits)
        return guessed_promise(logits, hidden, tokens, self.settings.labels) if learned is None else learned

    @property
    def _overlap(self) -> int:
        return (self.settings.window - 2) // 4

    def _windows(self, ids: Sequence[int]) -> list[list[int]]:
        first, *body, last = ids
        size = self.settings.window - 2
        starts = range(0, max(len(body) - self._overlap, 1), size - self._overlap)
        return [[first, *body[start : start + size], last] for start in starts]


class AspirateModel(Scorer):
    """The bundle's model. A call takes one core, and several threads may call at once."""

    def __init__(self, bundle: Bundle, load_encoder: LoadEncoder = Graph.load) -> None:
        tokenizer = Tokenizer.from_buffer(bundle.read(f"{PART}/tokenizer.json"))
        config = bundle.read_json(f"{PART}/config.json")
        super().__init__(tokenizer, ScoringSettings(**config["scoring"]), bundle.version)
        self._encoder = load_encoder(bundle, f"{PART}/encoder")
        self._head = Graph.load(bundle, f"{PART}/head")
        self._pointer = Graph.load(bundle, f"{PART}/pointer") if config.get(HAS_POINTER) else None
        self.provider = self._encoder.provider

    def _run(self, windows: list[list[int]]) -> Iterable[Output]:
        for vectors in self._encoder.encode([TokenSequence(each) for each in windows]):
            hidden = vectors[None]
            logits, embedding = self._head(hidden=hidden, attention_mask=np.ones(hidden.shape[:2], dtype=np.int64))
            yield Output(logits[0], embedding[0], hidden[0])

    def _token_logits(self, hidden: Array) -> Array:
        # Each token is given alone, behind an empty [CLS] vector.
        pairs = np.stack([np.zeros_like(hidden), hidden], axis=1)
        return self._head(hidden=pairs, attention_mask=np.tile(np.array([0, 1], np.int64), (len(hidden), 1)))[0]

    def _learned_promise(self, hidden: Array, token_logits: Array) -> Array | None:
        if not self._pointer:
            return None
        mask = np.ones((1, len(hidden)), dtype=np.int64)
        (promise,) = self._pointer(hidden=hidden[None], attention_mask=mask, token_logits=token_logits[None])
        return np.asarray(promise[0])
