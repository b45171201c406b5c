"""The gateway's flow for a synopsis: clean, read the counts, shuffle, score, max-pool, decide, explain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from pathcoder.errors import InputError
from pathcoder.findings.numbers import spelled
from pathcoder.graph import Array
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.marrow.decision import decide, is_clear
from pathcoder.marrow.explanation import falls_of, strongest_falls, word_chances
from pathcoder.marrow.guard import doubts_of_witnesses
from pathcoder.marrow.labels import OTHER
from pathcoder.marrow.synopsis import Synopsis
from pathcoder.marrow.wording import ABNORMAL
from pathcoder.phrase import Span
from pathcoder.v1.aspirate_pb2 import ScoreRequest, ScoreResponse, TextScore
from pathcoder.v1.common_pb2 import Error, Evidence
from pathcoder.v1.gateway_pb2 import Count, Influence, Label, LabelSynopsisRequest, LabelSynopsisResponse

DEFAULT_ORDERS = 3
MAX_ORDERS = 16
MAX_CHARACTERS = 20_000
MAX_EXPLAINED_CHARACTERS = 3_000
INFLUENCES_PER_LABEL = 5

_TEXTS_PER_CALL = 48
# With this chance that a clause has the strongest word, no word need be left out to make sure.
_SURELY_THE_CLAUSE = 0.85


class Aspirate(Protocol):
    """The local model, or a gRPC stub of the service."""

    def Score(self, request: ScoreRequest, /) -> ScoreResponse: ...


@dataclass
class _Case:
    request: LabelSynopsisRequest
    response: LabelSynopsisResponse
    synopsis: Synopsis
    # One for each order that has been scored.
    scores: list[TextScore] = field(default_factory=list)

    def texts(self, count: int) -> list[str]:
        """Those of the first `count` orders that are not yet scored."""
        return [self.synopsis.render(order) for order in self.synopsis.orders(count)[len(self.scores) :]]


class SynopsisLabeler:
    def __init__(self, aspirate: Aspirate) -> None:
        self._aspirate = aspirate

    def label(self, requests: Iterable[LabelSynopsisRequest]) -> list[LabelSynopsisResponse]:
        """One response for each request, in order. A bad request gets an `error`; a failing model raises."""
        responses, cases = [], []
        for request in requests:
            responses.append(LabelSynopsisResponse(id=request.id))
            try:
                cases.append(_Case(request, responses[-1], _read(request)))
            except InputError as error:
                responses[-1].error.CopyFrom(Error(code=error.status, message=str(error)))
                responses[-1].needs_review = True
        model = self._score_first_orders(cases)
        pooled = [case.request.order_count or (1 if _is_clear(case, model) else DEFAULT_ORDERS) for case in cases]
        # An embedding takes all the orders, and asking for one changes no label.
        counts = [
            case.request.order_count or (DEFAULT_ORDERS if case.request.embed else count)
            for case, count in zip(cases, pooled, strict=True)
        ]
        self._score_orders([(case, count) for case, count in zip(cases, counts, strict=True) if count > 1])
        for case, count in zip(cases, pooled, strict=True):
            self._fill(case, model, case.scores[:count])
            if case.request.embed:
                embedding = np.mean([score.embedding for score in case.scores], axis=0)
                case.response.embedding.extend(embedding / np.linalg.norm(embedding))
            if case.request.explain and case.response.labels:
                self._explain(case, model)
        return responses

    def knockout(self, text: str) -> tuple[list[Span], dict[str, Array]]:
        """Every word, and for each label how far its log-odds fall when the word is left out.

        This reads the synopsis once for each word.
        """
        case = _Case(LabelSynopsisRequest(text=text), LabelSynopsisResponse(), Synopsis(text, reads_counts=True))
        model = self._score_first_orders([case])
        words = case.synopsis.words()
        return words, dict(zip(model.labels, self._falls(case, words).T, strict=True))

    def _score_first_orders(self, cases: Sequence[_Case]) -> ScoreResponse:
        """Only its answer says whether the model reads counts. One that does not is asked again, without them."""
        model = self._score_orders([(case, 1) for case in cases])
        stale = [] if model.reads_counts else [case for case in cases if case.synopsis.is_reworded]
        for case in stale:
            case.synopsis, case.scores = Synopsis(case.request.text), []
        self._score_orders([(case, 1) for case in stale])
        return model

    def _score_orders(self, wanted: Sequence[tuple[_Case, int]]) -> ScoreResponse:
        texts = [(case, text) for case, count in wanted for text in case.texts(count)]
        embed = any(case.request.embed for case, _ in wanted)
        point = all(case.request.explain and not case.scores for case, _ in wanted)
        scored = self._score([text for _, text in texts], embed, point)
        for (case, _), score in zip(texts, scored.scores, strict=True):
            case.scores.append(score)
        return scored

    def _fill(self, case: _Case, model: ScoreResponse, orders: Sequence[TextScore]) -> None:
        text, response, synopsis = case.request.text, case.response, case.synopsis
        pooled = dict(zip(model.labels, np.max([order.probabilities for order in orders], axis=0), strict=True))
        marrow_probability = max(order.marrow_probability for order in orders)
        abnormality = synopsis.wording.affirmed(ABNORMAL)
        decision = decide(pooled, marrow_probability, model.threshold, synopsis.wording.supports, bool(abnormality))
        response.model_version = model.model_version
        reasons = [*decision.review_reasons, *doubts_of_witnesses(text, synopsis, decision.labels)]
        response.review_reasons.extend(reasons)
        response.needs_review = bool(reasons)
        for name, chance in decision.labels.items():
            phrase = (abnormality or self._pointed_phrase(case, model)) if name == OTHER else None
            response.labels.append(Label(name=name, probability=chance, evidence=phrase and _evidence(text, phrase)))
        response.possible_labels.extend(Label(name=name, probability=each) for name, each in decision.possible.items())
        for name, count in synopsis.differential.counts.items() if decision.labels else ():
            response.counts[name].CopyFrom(Count(value=spelled(count.least), evidence=_evidence(text, count.evidence)))

    def _pointed_phrase(self, case: _Case, model: ScoreResponse) -> Span | None:
        """The clause whose word does most for `other abnormality`."""
        words, chances = self._word_chances(case, model, [OTHER])
        if not words:
            return None
        start, end = case.synopsis.wording.clause(words[chances.argmax()])
        if chances[0, [start <= first < end for first, _ in words]].sum() >= _SURELY_THE_CLAUSE:
            return start, end
        falls = self._strongest_falls(case, model, [OTHER], words, chances)[OTHER]
        return case.synopsis.wording.clause(max(falls, key=falls.__getitem__))

    def _explain(self, case: _Case, model: ScoreResponse) -> None:
        labels = [label for label in case.response.labels if label.name in model.labels]
        names = [label.name for label in labels]
        words, chances = self._word_chances(case, model, names)
        if not (words and names):
            return
        falls = self._strongest_falls(case, model, names, words, chances)
        for label in labels:
            for word, fall in sorted(falls[label.name].items(), key=lambda each: -each[1])[:INFLUENCES_PER_LABEL]:
                if fall > 0:
                    label.influences.append(Influence(word=_evidence(case.request.text, word), score=fall))

    def _word_chances(self, case: _Case, model: ScoreResponse, names: Sequence[str]) -> tuple[list[Span], Array]:
        """The words, and the chance that each is a label's strongest, [label, word]."""
        (order,), first = case.synopsis.orders(1), case.scores[0]
        if not (places := case.synopsis.places(order)):
            return [], np.empty((len(names), 0))
        if not first.pointers:
            (first,) = self._score([case.synopsis.render(order)], point=True).scores
        return list(places), np.array([word_chances(places, first, column) for column in _columns(model, names)])

    def _strongest_falls(
        self, case: _Case, model: ScoreResponse, names: Sequence[str], words: Sequence[Span], chances: Array
    ) -> dict[str, dict[Span, float]]:
        columns = _columns(model, names)
        tried = strongest_falls(chances, lambda some: self._falls(case, [words[i] for i in some])[:, columns])
        return {name: {words[word]: falls[row] for word, falls in tried.items()} for row, name in enumerate(names)}

    def _falls(self, case: _Case, words: Sequence[Span]) -> Array:
        (order,) = case.synopsis.orders(1)
        return falls_of(case.scores[0], self._score([case.synopsis.render(order, word) for word in words]).scores)

    def _score(self, texts: Sequence[str], embed: bool = False, point: bool = False) -> ScoreResponse:
        merged = ScoreResponse()
        for start in range(0, len(texts), _TEXTS_PER_CALL):
            merged.ClearField("labels")
            request = ScoreRequest(texts=texts[start : start + _TEXTS_PER_CALL], embed=embed, point=point)
            merged.MergeFrom(self._aspirate.Score(request))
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
    return Synopsis(request.text, reads_counts=True)


def _columns(model: ScoreResponse, names: Sequence[str]) -> list[int]:
    return [list(model.labels).index(name) for name in names]


def _is_clear(case: _Case, model: ScoreResponse) -> bool:
    first = case.scores[0]
    return is_clear(
        dict(zip(model.labels, first.probabilities, strict=True)), first.marrow_probability, model.threshold
    )


def _evidence(text: str, span: Span) -> Evidence:
    start, end = span[0], min(span[1], span[0] + MAX_EVIDENCE_CHARS)
    return Evidence(start=start, end=end, text=text[start:end])
