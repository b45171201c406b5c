"""The gateway's flow for a synopsis: clean, shuffle, score, max-pool, decide, explain."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from pathcoder.errors import InputError
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.marrow.decision import decide
from pathcoder.marrow.guard import doubts_of_screen
from pathcoder.marrow.synopsis import Synopsis
from pathcoder.phrase import Span
from pathcoder.v1.aspirate_pb2 import ScoreRequest, ScoreResponse, TextScore
from pathcoder.v1.common_pb2 import Error, Evidence
from pathcoder.v1.gateway_pb2 import Influence, Label, LabelSynopsisRequest, LabelSynopsisResponse

DEFAULT_ORDERS = 3
MAX_ORDERS = 16
MAX_CHARACTERS = 20_000
# Knockout reads the synopsis once for each word, so its cost is the square of the length.
MAX_EXPLAINED_CHARACTERS = 3_000
INFLUENCES_PER_LABEL = 5

_TEXTS_PER_CALL = 48


class Aspirate(Protocol):
    """The local model, or a gRPC stub of the service."""

    def Score(self, request: ScoreRequest, /) -> ScoreResponse: ...


class SynopsisLabeler:
    def __init__(self, aspirate: Aspirate) -> None:
        self._aspirate = aspirate

    def label(self, requests: Iterable[LabelSynopsisRequest]) -> list[LabelSynopsisResponse]:
        """One response for each request, in order. A bad request gets an `error`; a failing model raises."""
        responses, accepted = [], []
        for request in requests:
            responses.append(LabelSynopsisResponse(id=request.id))
            try:
                synopsis = _read(request)
            except InputError as error:
                responses[-1].error.CopyFrom(Error(code=error.status, message=str(error)))
                responses[-1].needs_review = True
                continue
            texts = [synopsis.render(order) for order in synopsis.orders(request.order_count or DEFAULT_ORDERS)]
            accepted.append((request, responses[-1], synopsis, texts))
        embed = any(request.embed for request, *_ in accepted)
        scored = self._score([text for *_, texts in accepted for text in texts], embed)
        remaining = iter(scored.scores)
        for request, response, synopsis, texts in accepted:
            scores = [next(remaining) for _ in texts]
            _fill(response, request.text, scored, scores)
            if request.embed:
                embedding = np.mean([score.embedding for score in scores], axis=0)
                response.embedding.extend(embedding / np.linalg.norm(embedding))
            if request.explain and response.labels:
                self._explain(response, request.text, synopsis)
        return responses

    def knockout(self, synopsis: Synopsis) -> tuple[list[Span], dict[str, np.typing.NDArray[np.float64]]]:
        """The words, and for each label how far its log-odds fall when each word is left out.

        Probabilities would show nothing where two words each suffice, since they stay close to 1.
        """
        words, (order,) = synopsis.words(), synopsis.orders(1)
        scored = self._score([synopsis.render(order, without) for without in (None, *words)])
        chances = np.clip([score.probabilities for score in scored.scores], 1e-12, 1 - 1e-12)
        log_odds = np.log(chances / (1 - chances))
        return words, dict(zip(scored.labels, (log_odds[0] - log_odds[1:]).T, strict=True))

    def _explain(self, response: LabelSynopsisResponse, text: str, synopsis: Synopsis) -> None:
        words, falls = self.knockout(synopsis)
        for label in response.labels:
            for index in np.argsort(-falls[label.name], kind="stable")[:INFLUENCES_PER_LABEL]:
                start, end = words[index]
                end = min(end, start + MAX_EVIDENCE_CHARS)
                if (fall := falls[label.name][index]) > 0:
                    word = Evidence(start=start, end=end, text=text[start:end])
                    label.influences.append(Influence(word=word, score=fall))

    def _score(self, texts: Sequence[str], embed: bool = False) -> ScoreResponse:
        merged = ScoreResponse()
        for start in range(0, len(texts), _TEXTS_PER_CALL):
            merged.ClearField("labels")
            merged.MergeFrom(
                self._aspirate.Score(ScoreRequest(texts=texts[start : start + _TEXTS_PER_CALL], embed=embed))
            )
        return merged


def _read(request: LabelSynopsisRequest) -> Synopsis:
    if not request.text.strip():
        raise InputError("the synopsis is empty")
    if len(request.text) > MAX_CHARACTERS:
        raise InputError(f"the synopsis has {len(request.text):,} characters; the limit is {MAX_CHARACTERS:,}")
    if request.explain and len(request.text) > MAX_EXPLAINED_CHARACTERS:
        raise InputError(f"only a synopsis of up to {MAX_EXPLAINED_CHARACTERS:,} characters can be explained")
    if request.order_count > MAX_ORDERS:
        raise InputError(f"order_count is {request.order_count}; the limit is {MAX_ORDERS}")
    return Synopsis(request.text)


def _fill(response: LabelSynopsisResponse, text: str, model: ScoreResponse, orders: Sequence[TextScore]) -> None:
    pooled = np.max([order.probabilities for order in orders], axis=0)
    marrow_probability = max(order.marrow_probability for order in orders)
    decision = decide(dict(zip(model.labels, pooled, strict=True)), marrow_probability, model.threshold)
    response.model_version = model.model_version
    response.review_reasons.extend([*decision.review_reasons, *doubts_of_screen(text, decision.labels)])
    response.needs_review = bool(response.review_reasons)
    response.labels.extend(Label(name=name, probability=chance) for name, chance in decision.labels.items())
    response.possible_labels.extend(Label(name=name, probability=chance) for name, chance in decision.possible.items())
