"""A table for people: a heading for each input, then a row for each code, finding or label, with its evidence."""

from collections.abc import Iterator
from typing import NamedTuple

import click

from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import AskQuestionResponse, CodeReportResponse, LabelSynopsisResponse
from pathcoder.writers.results import Format, Response

# A runner-up is shown from this probability.
_LIKELY = 0.1
_WORDS_SHOWN = 5


class _Row(NamedTuple):
    field: str
    value: str
    probability: float | None = None
    evidence: str = ""


def _render(record: Record, response: Response, number: int) -> str:
    lines = [f"{click.style(printable(response.id), bold=True)}  {_state(response)}".rstrip()]
    if not response.HasField("error"):
        lines += _aligned(list(_rows(response)))
    return "\n".join(lines) + "\n\n"


FORMAT = Format(_render)


def printable(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    return "".join(each if each.isprintable() else "\ufffd" for each in " ".join(text.split()))


def _state(response: Response) -> str:
    if response.HasField("error"):
        return click.style(f"FAILED: {printable(response.error.message)}", fg="red")
    if isinstance(response, AskQuestionResponse):
        return ""
    if response.needs_review:
        reasons = ", ".join(response.review_reasons).replace("_", " ")
        return click.style(f"NEEDS REVIEW: {reasons}".removesuffix(": "), fg="yellow")
    return click.style("no review needed", fg="green")


def _aligned(rows: list[_Row]) -> Iterator[str]:
    field_width = max(len(row.field) for row in rows)
    value_width = max(len(row.value) for row in rows)
    for row in rows:
        share = "" if row.probability is None else f"{row.probability:.0%}"
        quote = f'"{printable(row.evidence)}"' if row.evidence else ""
        yield f"  {row.field:{field_width}}  {row.value:{value_width}}  {share:>4}  {quote}".rstrip()


def _rows(response: Response) -> Iterator[_Row]:
    if isinstance(response, CodeReportResponse):
        yield from _tumor_rows(response)
    elif isinstance(response, LabelSynopsisResponse):
        yield from _label_rows(response)
    elif response.HasField("answer"):
        yield _Row("answer", printable(response.answer.text), response.confidence)
    else:
        yield _Row("answer", "none found")


def _tumor_rows(response: CodeReportResponse) -> Iterator[_Row]:
    if not response.tumors:
        yield _Row("tumour", "none found", response.confidence)
    for number, tumor in enumerate(response.tumors, 1):
        if len(response.tumors) > 1:
            yield _Row(f"tumour {number}", "")
        for field, coding in (("site", tumor.site), ("histology", tumor.histology)):
            for rank, candidate in enumerate(coding.candidates):
                value = f"{candidate.code:6}  {candidate.name}"
                if rank == 0:
                    yield _Row(field, value, candidate.probability, coding.evidence.text)
                elif candidate.probability >= _LIKELY:
                    yield _Row("  or", value, candidate.probability)
        for name, finding in sorted(tumor.findings.items(), key=lambda item: item[0].lower()):
            yield _Row(name, finding.value, finding.confidence, finding.evidence.text)
        yield _Row("reportable", tumor.reportable)


def _label_rows(response: LabelSynopsisResponse) -> Iterator[_Row]:
    if not response.labels:
        yield _Row("label", "none")
    for label in response.labels:
        words = ", ".join(each.word.text for each in label.influences[:_WORDS_SHOWN])
        yield _Row("label", label.name, label.probability, words)
    for case in response.similar_cases:
        yield _Row("similar", f"{printable(case.id)} (cosine {case.similarity:.2f}): {', '.join(case.labels)}")
