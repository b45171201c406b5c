"""How well a model's labels agree with a labelled set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pathcoder.errors import InputError
from pathcoder.marrow.flow import Aspirate, SynopsisLabeler
from pathcoder.marrow.labels import NEOPLASMS
from pathcoder.v1.gateway_pb2 import LabelSynopsisRequest, LabelSynopsisResponse
from pathcoder_training.marrow.case import Case


@dataclass(frozen=True)
class Tally:
    hits: int
    given: int
    wanted: int

    @property
    def precision(self) -> float:
        return self.hits / max(self.given, 1)

    @property
    def recall(self) -> float:
        return self.hits / max(self.wanted, 1)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(self.given + self.wanted, 1)


class Scores:
    """A case's uncertain labels count neither for nor against."""

    def __init__(self, cases: Sequence[Case], responses: Sequence[LabelSynopsisResponse]) -> None:
        hits, given, wanted = Counter[str](), Counter[str](), Counter[str]()
        self._dismissed = []
        for case, response in zip(cases, responses, strict=True):
            names = names_in(response)
            hits.update(names & case.labels)
            given.update(names - case.uncertain)
            wanted.update(case.labels)
            if case.labels & NEOPLASMS:
                self._dismissed.append(not response.needs_review and not names & NEOPLASMS)
        self.by_label = {name: Tally(hits[name], given[name], wanted[name]) for name in sorted(given | wanted)}
        self.micro = Tally(hits.total(), given.total(), wanted.total())
        self._final = [not response.needs_review for response in responses]

    def summary(self) -> dict[str, float]:
        present = [tally.f1 for tally in self.by_label.values() if tally.wanted]
        figures = {
            "micro_f1": self.micro.f1,
            "macro_f1": _mean(present),
            "precision": self.micro.precision,
            "recall": self.micro.recall,
            "auto_labelled": _mean(self._final),
            "neoplasms_dismissed": _mean(self._dismissed),
        }
        return {name: round(value, 3) for name, value in figures.items()}


def names_in(response: LabelSynopsisResponse) -> frozenset[str]:
    return frozenset(label.name for label in response.labels)


def predict(
    model: Aspirate, cases: Sequence[Case], order_count: int = 0, embed: bool = False
) -> list[LabelSynopsisResponse]:
    """The answers that the gateway would give."""
    requests = [
        LabelSynopsisRequest(id=case.id, text=case.text, order_count=order_count, embed=embed) for case in cases
    ]
    responses = SynopsisLabeler(model).label(requests)
    for response in responses:
        if response.HasField("error"):
            raise InputError(f"case {response.id}: {response.error.message}")
    return responses


def score(model: Aspirate, cases: Sequence[Case], order_count: int = 0) -> Scores:
    return Scores(cases, predict(model, cases, order_count))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / max(len(values), 1)
