"""Writes the reviewed cases, in the product's formats or as training data."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import click

from pathcoder.errors import InputError
from pathcoder.readers.record import CANCELLED, NO_DIAGNOSIS, POOR_SCAN, TRUNCATED, UNREAD
from pathcoder.store.answer import AXES, Kind, TumorAnswer
from pathcoder.store.patients import Patients
from pathcoder.store.store import Case, Store
from pathcoder.writers import FORMATS, REGISTRY_FORMATS, abstract_format_named, format_named

TRAINING = "training"
EXPORT_FORMATS = {"report": (*FORMATS, *REGISTRY_FORMATS, TRAINING), "synopsis": (*FORMATS, TRAINING)}
TUMORS = "reviewed_tumors"
# "No tumour" in such a report does not make it benign, and the model must go on sending its like to review.
_INCONCLUSIVE = frozenset({NO_DIAGNOSIS, "ambiguous_wording", POOR_SCAN, TRUNCATED, UNREAD})


def export(store: Store, kind: Kind, format: str) -> Iterator[str]:
    """The file's text, a case at a time. What can be refused is refused before the first."""
    if format not in EXPORT_FORMATS[kind]:
        raise InputError(f"a {kind} can be exported as {', '.join(EXPORT_FORMATS[kind])}")
    chunks = _training_lines(store, kind) if format == TRAINING else _rendered(store, kind, format)
    if (first := next(chunks, None)) is None:
        raise InputError(f"there is no reviewed {kind} to export")
    return chain([first], chunks)


def export_patients(store: Store, format: str) -> Iterator[str]:
    """From every report, reviewed or not, as `pathcoder patients --db` gives them."""
    return map(click.unstyle, abstract_format_named(format).pieces(Patients(store).everyone()))


def training_rows(store: Store, kind: Kind) -> Iterator[dict[str, Any]]:
    """A report's row is a labelled file's, for its main tumour. One more cell has all its tumours, as JSON."""
    for case in store.cases(kind, decided=True):
        row, answer = {"id": case.record.id, "text": case.record.text}, case.answer
        if kind == "synopsis":
            yield row | {"labels": list(answer.labels)}
        elif _teaches(case):
            tumors = [_taught(each, case.record.text) for each in answer.diagnosed]
            main = answer.diagnosed[0] if tumors else TumorAnswer()
            yield row | {"site": main.site, "histology": main.histology, **main.findings, TUMORS: json.dumps(tumors)}


def _teaches(case: Case) -> bool:
    answer = case.answer
    if case.record.status == CANCELLED:
        return False
    is_benign = answer.finding == "not_reportable" and _INCONCLUSIVE.isdisjoint(case.said.review_reasons)
    return bool(answer.diagnosed) or is_benign


def _training_lines(store: Store, kind: Kind) -> Iterator[str]:
    return (json.dumps(row) + "\n" for row in training_rows(store, kind))


def _rendered(store: Store, kind: Kind, format: str) -> Iterator[str]:
    chosen, number = format_named(format), -1
    for number, case in enumerate(store.cases(kind, decided=True)):
        yield click.unstyle(chosen.render(*case.result, number))
    if number >= 0:
        yield chosen.closing


def _taught(tumor: TumorAnswer, text: str) -> dict[str, Any]:
    spans = {axis: span for axis, span in tumor.evidence.items() if axis in AXES}
    evidence = {axis: {"start": start, "text": text[start:end]} for axis, (start, end) in spans.items()}
    return {"site": tumor.site, "histology": tumor.histology, "findings": tumor.findings, "evidence": evidence}
