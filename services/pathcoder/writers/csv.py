"""CSV that a spreadsheet opens safely: one row for each tumour or primary, and at least one for each input."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.marrow.counts.declaration import COUNTS
from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse, Tumor
from pathcoder.writers.abstracts import CLINICAL, PATHOLOGICAL, POST_THERAPY, Abstract, Primary, Report
from pathcoder.writers.results import AbstractFormat, Format, Response, outcome, report_status
from pathcoder.writers.table import printable

Row = dict[str, object]

_REVIEW = ("needs_review", "review_reasons")
# Histology and behaviour stand apart, since a spreadsheet takes 8140/3 for a month.
_CODES = ("site", "site_name", "histology", "behavior", "histology_name")
# Programs may count columns, so these keep their places, and all others come after `error`.
_TUMOR = (
    *("tumor_number", *_CODES, "reportable"),
    *("laterality", "grade", "pT", "pN", "nodes_positive", "nodes_examined", "gleason", "er", "pr", "her2"),
    *("confidence", "site_probability", "histology_probability", "site_evidence", "histology_evidence"),
)
_CASE = (
    *("case_finding", "case_finding_confidence", "case_finding_evidence", "procedure"),
    *(f"known_{each}" for each in _CODES),
    *(each for each in DECLARATIONS if each not in _TUMOR),
)
_GRADES = {f"grade_{phase}": phase for phase in (CLINICAL, PATHOLOGICAL, POST_THERAPY)}
_PRIMARY = (
    *("medical_record_number", "facility", *_REVIEW, "primary_number", *_CODES, "laterality", "date_of_diagnosis"),
    *("reports", "case_finding", "procedure", "report_status", "sources", *_GRADES, *DECLARATIONS),
)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def _render(record: Record, response: Response, number: int) -> str:
    shared: Row = {"id": response.id, "status": outcome(response), "source": record.place}
    shared |= {"medical_record_number": record.patient.record_number, "report_status": report_status(record, response)}
    rows: Iterator[Row]
    later: Sequence[str] = ()
    if isinstance(response, CodeReportResponse):
        columns, later, rows = [*_REVIEW, *_TUMOR], _CASE, _tumor_rows(response)
    elif isinstance(response, LabelSynopsisResponse):
        columns, rows = [*_REVIEW, "labels", "probabilities", "similar_cases"], _label_rows(response)
        later = [*COUNTS, "label_evidence"]
    else:
        columns = ["answer", "confidence"]
        rows = iter([{"answer": response.answer.text, "confidence": response.confidence}])
    if response.HasField("error"):
        rows = iter([{"error": response.error.message}])
    if isinstance(response, CodeReportResponse | LabelSynopsisResponse):
        shared |= _review(response.needs_review or response.HasField("error"), response.review_reasons)
    shared["model_version"] = response.model_version
    names = ["id", "status", *columns, "medical_record_number", "source", "model_version", "error"]
    names += ["report_status", *later]
    return ("" if number else _header(names)) + _lines(names, (shared | row for row in rows))


def _render_abstract(abstract: Abstract) -> str:
    shared: Row = {"medical_record_number": abstract.patient.record_number, "facility": abstract.patient.facility}
    rows = [
        _primary_row(each) | _reports(each.reports) | _review(bool(each.review_reasons), each.review_reasons)
        | {"primary_number": number}
        for number, each in enumerate(abstract.primaries, 1)
    ]  # fmt: skip
    for each in abstract.unplaced:
        cancer = _primary_row(each.cancer) if each.cancer else {}
        rows.append(cancer | _reports([each.report]) | _review(True, each.review_reasons))
    return _lines(_PRIMARY, (shared | row for row in rows))


def _header(names: Sequence[str]) -> str:
    return ",".join(names) + "\n"


def _lines(names: Sequence[str], rows: Iterable[Row]) -> str:
    content = io.StringIO()
    # With every cell quoted, a spreadsheet set to another separator cannot find a formula inside one.
    writer = csv.DictWriter(content, names, lineterminator="\n", quoting=csv.QUOTE_ALL, extrasaction="ignore")
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return content.getvalue()


def _cell(value: object) -> str:
    text = f"{value:.4f}" if isinstance(value, float) else printable(str(value))
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _review(is_needed: bool, reasons: Iterable[str]) -> Row:
    return {"needs_review": str(is_needed).lower(), "review_reasons": "; ".join(reasons)}


def _codes(site: str, site_name: str, histology: str, histology_name: str) -> Row:
    return dict(zip(_CODES, (site, site_name, *histology.split("/"), histology_name), strict=True))


def _tumor_rows(response: CodeReportResponse) -> Iterator[Row]:
    case: Row = {"confidence": response.confidence, "procedure": response.procedure}
    if response.case_finding:
        case["case_finding"] = response.case_finding
        case["case_finding_confidence"] = response.case_finding_confidence
        case["case_finding_evidence"] = response.case_finding_evidence.text
    if not response.tumors and not response.known_cancers:
        yield case
    for number, tumor in enumerate(response.tumors, 1):
        yield {
            **case,
            **_coded(tumor),
            "tumor_number": number,
            "reportable": tumor.reportable,
            "site_probability": tumor.site.candidates[0].probability,
            "histology_probability": tumor.histology.candidates[0].probability,
            "site_evidence": tumor.site.evidence.text,
            "histology_evidence": tumor.histology.evidence.text,
        }
    for tumor in response.known_cancers:
        yield case | _coded(tumor, "known_")


def _coded(tumor: Tumor, prefix: str = "") -> Row:
    site, histology = tumor.site.candidates[0], tumor.histology.candidates[0]
    codes = _codes(site.code, site.name, histology.code, histology.name)
    return {prefix + name: each for name, each in codes.items()} | {k: v.value for k, v in tumor.findings.items()}


def _primary_row(primary: Primary) -> Row:
    site, histology = primary.site, primary.histology
    grades = {name: primary.phases.get(phase, {}).get("grade") for name, phase in _GRADES.items()}
    given = {"laterality": primary.laterality, "date_of_diagnosis": primary.date_of_diagnosis, **grades}
    values = {name: each for name, each in (given | dict(primary.findings)).items() if each}
    sources = (f"{name}: {each.report.id}" for name, each in ({"site": site, "histology": histology} | values).items())
    row = _codes(site.value, site.name, histology.value, histology.name)
    return row | {name: each.value for name, each in values.items()} | {"sources": "; ".join(sources)}


def _reports(reports: Sequence[Report]) -> Row:
    columns = {"reports": "id", "case_finding": "case_finding", "procedure": "procedure", "report_status": "status"}
    cells = {name: [getattr(each, field) for each in reports] for name, field in columns.items()}
    return {name: "; ".join(each) for name, each in cells.items() if any(each)}


def _label_rows(response: LabelSynopsisResponse) -> Iterator[Row]:
    yield {
        "labels": "; ".join(each.name for each in response.labels),
        "probabilities": "; ".join(f"{each.probability:.4f}" for each in response.labels),
        "similar_cases": "; ".join(each.id for each in response.similar_cases),
        "label_evidence": "; ".join(each.evidence.text for each in response.labels if each.evidence.text),
        **{name: count.value for name, count in response.counts.items()},
    }


FORMAT = Format(_render)
ABSTRACTS = AbstractFormat(_render_abstract, _header(_PRIMARY))
