"""CSV that a spreadsheet opens safely: one row for each tumour, and at least one for each input."""

import csv
import io
from collections.abc import Iterator

from pathcoder.findings import FINDING_QUESTIONS
from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse
from pathcoder.writers.results import Format, Response, outcome
from pathcoder.writers.table import printable

_REVIEW = ("needs_review", "review_reasons")
# Histology and behaviour stand apart, since a spreadsheet takes 8140/3 for a month.
_TUMOR = (
    *("tumor_number", "site", "site_name", "histology", "behavior", "histology_name", "reportable"),
    *("laterality", *FINDING_QUESTIONS),
    *("confidence", "site_probability", "histology_probability", "site_evidence", "histology_evidence"),
)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def _render(record: Record, response: Response, number: int) -> str:
    shared = {"id": response.id, "status": outcome(response), "source": record.place}
    shared["medical_record_number"] = record.patient.record_number
    rows: Iterator[dict[str, object]]
    if isinstance(response, CodeReportResponse):
        columns, rows = [*_REVIEW, *_TUMOR], _tumor_rows(response)
    elif isinstance(response, LabelSynopsisResponse):
        columns, rows = [*_REVIEW, "labels", "probabilities", "similar_cases"], _label_rows(response)
    else:
        columns = ["answer", "confidence"]
        rows = iter([{"answer": response.answer.text, "confidence": response.confidence}])
    if response.HasField("error"):
        rows = iter([{"error": response.error.message}])
    if isinstance(response, CodeReportResponse | LabelSynopsisResponse):
        shared["needs_review"] = str(response.needs_review or response.HasField("error")).lower()
        shared["review_reasons"] = "; ".join(response.review_reasons)
    shared["model_version"] = response.model_version
    names = ["id", "status", *columns, "medical_record_number", "source", "model_version", "error"]
    content = io.StringIO()
    # With every cell quoted, a spreadsheet set to another separator cannot find a formula inside one.
    writer = csv.DictWriter(content, names, lineterminator="\n", quoting=csv.QUOTE_ALL, extrasaction="ignore")
    if number == 0:
        content.write(",".join(names) + "\n")
    writer.writerows({name: _cell(value) for name, value in (shared | row).items()} for row in rows)
    return content.getvalue()


def _cell(value: object) -> str:
    text = f"{value:.4f}" if isinstance(value, float) else printable(str(value))
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _tumor_rows(response: CodeReportResponse) -> Iterator[dict[str, object]]:
    if not response.tumors:
        yield {"confidence": response.confidence}
    for number, tumor in enumerate(response.tumors, 1):
        site, histology = tumor.site.candidates[0], tumor.histology.candidates[0]
        morphology, _, behavior = histology.code.partition("/")
        yield {
            "tumor_number": number,
            "site": site.code,
            "site_name": site.name,
            "histology": morphology,
            "behavior": behavior,
            "histology_name": histology.name,
            "reportable": tumor.reportable,
            **{name: finding.value for name, finding in tumor.findings.items()},
            "confidence": response.confidence,
            "site_probability": site.probability,
            "histology_probability": histology.probability,
            "site_evidence": tumor.site.evidence.text,
            "histology_evidence": tumor.histology.evidence.text,
        }


def _label_rows(response: LabelSynopsisResponse) -> Iterator[dict[str, object]]:
    yield {
        "labels": "; ".join(each.name for each in response.labels),
        "probabilities": "; ".join(f"{each.probability:.4f}" for each in response.labels),
        "similar_cases": "; ".join(each.id for each in response.similar_cases),
    }


FORMAT = Format(_render)
