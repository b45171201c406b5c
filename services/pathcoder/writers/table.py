"""A table for people: a heading for each input, then a row for each code, finding or label, with its evidence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from pathcoder.marrow.counts.declaration import COUNTS
from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import AskQuestionResponse, CodeReportResponse, LabelSynopsisResponse, Tumor
from pathcoder.writers.abstracts import Abstract, Primary, Report
from pathcoder.writers.results import AbstractFormat, Format, Response, report_status

# A runner-up is shown from this probability.
_LIKELY = 0.1
_WORDS_SHOWN = 5


class _Row(NamedTuple):
    field: str
    value: str
    probability: float | None = None
    evidence: str = ""


def _render(record: Record, response: Response, number: int) -> str:
    status = report_status(record, response).upper()
    heading = [click.style(printable(response.id), bold=True), status and click.style(status, fg="red")]
    lines = ["  ".join(filter(None, [*heading, _state(response)]))]
    if not response.HasField("error"):
        lines += _aligned(list(_rows(response)))
    return "\n".join(lines) + "\n\n"


def _render_abstract(abstract: Abstract) -> str:
    patient = abstract.patient
    name = " at ".join(filter(None, [patient.record_number or "no record number", patient.facility]))
    rows: list[_Row] = []
    for number, primary in enumerate(abstract.primaries, 1):
        rows += [_Row(f"primary {number}", _spoken(primary.review_reasons)), *_primary_rows(primary)]
        rows += (_Row("  report", _described(each.report, each.role, each.rule)) for each in primary.members)
    for each in abstract.unplaced:
        rows += [_Row("unplaced", _spoken(each.review_reasons)), *(_primary_rows(each.cancer) if each.cancer else ())]
        rows.append(_Row("  report", _described(each.report, each.report.case_finding, "")))
    heading = f"{click.style(printable(name), bold=True)}  {_review(abstract.needs_review, abstract.review_reasons)}"
    width = max(len(row.field) for row in rows)
    return "\n".join([heading, *(f"  {row.field:{width}}  {row.value}".rstrip() for row in rows)]) + "\n\n"


FORMAT = Format(_render)
ABSTRACTS = AbstractFormat(_render_abstract)


def printable(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    line = " ".join(text.split())
    return line if line.isprintable() else "".join(each if each.isprintable() else "\ufffd" for each in line)


def review_warning(reasons: Sequence[str]) -> str:
    return f"NEEDS REVIEW ({_spoken(reasons)})." if reasons else ""


def _spoken(names: Sequence[str]) -> str:
    return ", ".join(names).replace("_", " ")


def _state(response: Response) -> str:
    if response.HasField("error"):
        return click.style(f"FAILED: {printable(response.error.message)}", fg="red")
    if isinstance(response, AskQuestionResponse):
        return ""
    return _review(response.needs_review, response.review_reasons)


def _review(is_needed: bool, reasons: Sequence[str]) -> str:
    if is_needed:
        return click.style(f"NEEDS REVIEW: {_spoken(reasons)}".removesuffix(": "), fg="yellow")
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
        yield from _report_rows(response)
    elif isinstance(response, LabelSynopsisResponse):
        yield from _label_rows(response)
    elif response.HasField("answer"):
        yield _Row("answer", printable(response.answer.text), response.confidence)
    else:
        yield _Row("answer", "none found")


def _report_rows(response: CodeReportResponse) -> Iterator[_Row]:
    if not response.tumors:
        yield _Row("tumour", "none found", response.confidence)
    for number, tumor in enumerate(response.tumors, 1):
        if len(response.tumors) > 1:
            yield _Row(f"tumour {number}", "")
        yield from _tumor_rows(tumor)
        yield _Row("reportable", tumor.reportable)
    for tumor in response.known_cancers:
        yield _Row("known cancer", "")
        yield from _tumor_rows(tumor)
    if response.procedure:
        yield _Row("procedure", response.procedure)
    if response.case_finding:
        category = _spoken([response.case_finding])
        yield _Row("case finding", category, response.case_finding_confidence, response.case_finding_evidence.text)


def _tumor_rows(tumor: Tumor) -> Iterator[_Row]:
    for field, coding in (("site", tumor.site), ("histology", tumor.histology)):
        for rank, candidate in enumerate(coding.candidates):
            value = f"{candidate.code:6}  {candidate.name}"
            if rank == 0:
                yield _Row(field, value, candidate.probability, coding.evidence.text)
            elif candidate.probability >= _LIKELY:
                yield _Row("  or", value, candidate.probability)
    for name, finding in sorted(tumor.findings.items(), key=lambda item: item[0].lower()):
        yield _Row(name, finding.value, finding.confidence, finding.evidence.text)


def _primary_rows(primary: Primary) -> Iterator[_Row]:
    values = {"site": primary.site, "histology": primary.histology, "laterality": primary.laterality}
    values |= {"diagnosed": primary.date_of_diagnosis, **primary.findings}
    for phase, kept in primary.phases.items():
        others = {name: each for name, each in kept.items() if name != "histology" and each != values.get(name)}
        values |= {f"{name}, {_spoken([phase])}": each for name, each in others.items()}
    for name, each in values.items():
        if each:
            sources = " + ".join(report.id for report in (each.report, *each.added))
            yield _Row(f"  {name}", printable(f"{each.value} {each.name} ({sources})"))


def _described(report: Report, role: str, rule: str) -> str:
    details = ", ".join(filter(None, [report.status.upper(), report.date, report.procedure, _spoken([role])]))
    return printable(f"{report.id}: {details}" + f" ({rule})" * bool(rule))


def _label_rows(response: LabelSynopsisResponse) -> Iterator[_Row]:
    if not response.labels:
        yield _Row("label", "none")
    for label in response.labels:
        words = ", ".join(each.word.text for each in label.influences[:_WORDS_SHOWN])
        yield _Row("label", label.name, label.probability, label.evidence.text or words)
        if label.evidence.text and words:
            yield _Row("  words", "", None, words)
    for name, declaration in COUNTS.items():
        if count := response.counts.get(name):
            yield _Row(name, count.value + declaration.unit, None, count.evidence.text)
    for case in response.similar_cases:
        yield _Row("similar", f"{printable(case.id)} (cosine {case.similarity:.2f}): {', '.join(case.labels)}")
