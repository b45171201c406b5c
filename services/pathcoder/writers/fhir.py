"""One FHIR R4 Bundle: a DiagnosticReport for each report, and mCODE's resources for each tumour or primary."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pathcoder.dates import iso_date
from pathcoder.readers import Patient, Record
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Coding, Tumor
from pathcoder.writers.abstracts import Abstract, Report
from pathcoder.writers.demographics import demographic_code
from pathcoder.writers.diagnoses import diagnoses_of, report_of
from pathcoder.writers.mcode import Entry, Json, concept, observation_status, primary_entries, profile, url
from pathcoder.writers.results import AbstractFormat, Format, Response
from pathcoder.writers.table import printable, review_warning

_OPENING = '{"resourceType": "Bundle", "type": "collection", "entry": [\n'
_CLOSING = "\n]}\n"
_PATHOLOGY_STUDY, _HISTOLOGY, _PRIMARY_SITE = "loinc 11526-1", "loinc 59847-4", "loinc 21855-2"
_GENDERS = {"1": "male", "2": "female"}


def _render(record: Record, response: Response, number: int) -> str:
    if not isinstance(response, CodeReportResponse):
        raise TypeError("FHIR output holds coded reports only")
    # Two jobs' reports do not share an id.
    seed = hashlib.sha256(ascii((number, record.id, record.text)).encode()).hexdigest()
    return (",\n" if number else _OPENING) + _lines(_report_entries(record, response, seed))


def _render_abstract(abstract: Abstract) -> str:
    return _lines(_abstract_entries(abstract))


def _lines(entries: Iterable[Entry]) -> str:
    return ",\n".join(json.dumps({"fullUrl": name, "resource": _without_empties(each)}) for name, each in entries)


def _report_entries(record: Record, response: CodeReportResponse, seed: str) -> Iterator[Entry]:
    report, report_url = report_of(record, response), url(seed)
    if response.HasField("error"):
        kind = "invalid" if response.error.code == "INVALID_ARGUMENT" else "exception"
        issue = {"severity": "error", "code": kind, "details": {"text": response.id}}
        issue["diagnostics"] = response.error.message
        yield report_url, {"resourceType": "OperationOutcome", "meta": _tags(report, ()), "issue": [issue]}
        return
    patient = record.patient
    subject = {"reference": patient.reference, "identifier": _record_number(patient)}
    concepts = [(_concept(tumor.site), _concept(tumor.histology)) for tumor in response.tumors]
    summary = " ".join(f"{histology['text']}; {site['text']}." for site, histology in concepts) or "No tumour found."
    for each in response.known_cancers:
        summary += f" Known cancer: {_concept(each.histology)['text']}; {_concept(each.site)['text']}."
    results = [url(seed, "tumor", place) for place in range(len(concepts))]
    yield (
        report_url,
        _diagnostic_report(report, subject, report.review_reasons, summary)
        | {
            "result": [{"reference": each} for each in results],
            "conclusionCode": [code for pair in concepts for code in pair],
        },
    )
    shared = {
        "status": observation_status(report, not response.needs_review),
        "subject": subject,
        "effectiveDateTime": report.date,
        "note": [{"text": review_warning(report.review_reasons)}],
    }
    for name, tumor in zip(results, response.tumors, strict=True):
        yield name, _observation(tumor, response.model_version) | shared
    # A Condition must have a subject.
    subject = _without_empties(subject) or {"display": f"The patient of report {report.id}"}
    for place, diagnosis in enumerate(diagnoses_of(record, response, report)):
        yield from primary_entries(diagnosis.alone(), subject, {report: report_url}, f"{seed}/{place}")


def _abstract_entries(abstract: Abstract) -> Iterator[Entry]:
    cancers = [*abstract.primaries, *(each.cancer for each in abstract.unplaced if each.cancer)]
    reasons = {report: report.review_reasons for each in cancers for report in each.reports}
    reasons |= {each.report: each.review_reasons for each in abstract.unplaced}
    patient = abstract.patient
    seed = url(patient, list(reasons))
    subject = {"reference": seed}
    yield seed, _patient(patient)
    urls = {report: url(seed, "report", place) for place, report in enumerate(reasons)}
    for report, name in urls.items():
        yield name, _diagnostic_report(report, subject, reasons[report], "")
    for place, each in enumerate(cancers):
        yield from primary_entries(each, subject, urls, f"{seed}/{place}")


def _patient(patient: Patient) -> Json:
    address = {"line": [patient.street], "city": patient.city, "state": patient.state, "country": patient.country}
    name = _without_empties({"family": patient.last_name, "given": [patient.first_name]})
    return {
        "resourceType": "Patient",
        # The profile requires both.
        "meta": profile("cancer-patient" if name and patient.record_number else ""),
        "identifier": [_record_number(patient)],
        "name": [name],
        "gender": _GENDERS.get(demographic_code("sex", patient.sex), "unknown"),
        "birthDate": iso_date(patient.birth_date),
        "address": [address | {"postalCode": patient.postal_code}],
    }


def _diagnostic_report(report: Report, subject: Json, reasons: Sequence[str], summary: str) -> Json:
    change = f"{report.status.upper()} REPORT." if report.status else ""
    return {
        "resourceType": "DiagnosticReport",
        "meta": _tags(report, reasons),
        "identifier": [_identifier("ACSN", report.id) if report.has_number else {"value": report.id}],
        "status": report.status or ("preliminary" if reasons else "final"),
        "code": concept(_PATHOLOGY_STUDY, "Pathology study"),
        "subject": subject,
        "effectiveDateTime": report.date,
        "conclusion": f"{review_warning(reasons)} {change} {summary}",
    }


def _tags(report: Report, reasons: Sequence[str]) -> Json:
    tags = {"case_finding": report.case_finding, "procedure": report.procedure, "report_status": report.status}
    pairs = [*tags.items(), *(("review_reason", each) for each in reasons)]
    return {"tag": [{"system": f"urn:pathcoder:{name}", "code": code} for name, code in pairs if code]}


def _observation(tumor: Tumor, model_version: str) -> Json:
    findings = {name: finding.value for name, finding in sorted(tumor.findings.items())}
    return {
        "resourceType": "Observation",
        "code": concept(_HISTOLOGY, "Histology and behaviour (ICD-O-3)"),
        "valueCodeableConcept": _concept(tumor.histology),
        "bodySite": _concept(tumor.site),
        "method": {"text": f"pathcoder model {model_version}"},
        "component": [
            {"code": concept(_PRIMARY_SITE, "Primary site"), "valueCodeableConcept": _concept(tumor.site)},
            *(
                {"code": {"text": name}, "valueString": value}
                for name, value in (findings | {"reportable": tumor.reportable}).items()
            ),
        ],
    }


def _record_number(patient: Patient) -> Json:
    identifier = _identifier("MR", patient.record_number)
    return identifier and identifier | {"assigner": {"display": patient.facility}}


def _identifier(kind: str, value: str) -> Json:
    return {"type": concept(f"v2-0203 {kind}"), "value": value} if value else {}


def _concept(coding: Coding) -> Json:
    best = coding.candidates[0]
    return concept(f"icdo {best.code}", best.name)


def _without_empties(value: Any) -> Any:
    """FHIR allows no empty string, array or object, and no control character."""
    if isinstance(value, dict):
        return {name: kept for name, each in value.items() if (kept := _without_empties(each)) or kept == 0}
    if isinstance(value, list):
        return [kept for each in value if (kept := _without_empties(each))]
    return printable(value) if isinstance(value, str) else value


FORMAT = Format(_render, _CLOSING)
# FHIR allows no empty `entry`.
ABSTRACTS = AbstractFormat(
    _render_abstract, _OPENING, ",\n", _CLOSING, empty='{"resourceType": "Bundle", "type": "collection"}\n'
)
