"""One FHIR R4 Bundle: a DiagnosticReport for each report, with an Observation for each tumour."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from typing import Any

from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Coding, Tumor
from pathcoder.writers.dates import date_parts
from pathcoder.writers.results import Format, Response
from pathcoder.writers.table import printable

_OPENING = '{"resourceType": "Bundle", "type": "collection", "entry": [\n'
_ICD_O_3 = "http://terminology.hl7.org/CodeSystem/icd-o-3"
_LOINC = "http://loinc.org"
_IDENTIFIER_TYPES = "http://terminology.hl7.org/CodeSystem/v2-0203"
_PATHOLOGY_STUDY, _HISTOLOGY, _PRIMARY_SITE = "11526-1", "59847-4", "21855-2"

Json = dict[str, Any]


def _render(record: Record, response: Response, number: int) -> str:
    if not isinstance(response, CodeReportResponse):
        raise TypeError("FHIR output holds coded reports only")
    # The same input gives the same ids, and two jobs' reports do not share one.
    seed = hashlib.sha256(ascii((number, record.id, record.text)).encode()).hexdigest()
    entries = (
        json.dumps({"fullUrl": _url(seed, place), "resource": _without_empties(resource)})
        for place, resource in enumerate(_resources(record, response, seed))
    )
    return (",\n" if number else _OPENING) + ",\n".join(entries)


def _url(seed: str, place: int) -> str:
    return uuid.uuid5(uuid.NAMESPACE_OID, f"{seed}/{place}").urn


def _resources(record: Record, response: CodeReportResponse, seed: str) -> Iterator[Json]:
    if response.HasField("error"):
        kind = "invalid" if response.error.code == "INVALID_ARGUMENT" else "exception"
        issue = {"severity": "error", "code": kind, "details": {"text": response.id}}
        yield {"resourceType": "OperationOutcome", "issue": [issue | {"diagnostics": response.error.message}]}
        return
    reasons = ", ".join(response.review_reasons).replace("_", " ")
    warning = f"NEEDS REVIEW ({reasons}). " if response.needs_review else ""
    shared = {
        "status": "preliminary" if response.needs_review else "final",
        "subject": _subject(record),
        "effectiveDateTime": "-".join(date_parts(record.collection_date)),
    }
    concepts = [(_concept(tumor.site), _concept(tumor.histology)) for tumor in response.tumors]
    summary = " ".join(f"{histology['text']}; {site['text']}." for site, histology in concepts)
    yield {
        "resourceType": "DiagnosticReport",
        "identifier": [_identifier("ACSN", record.given_id) or {"value": response.id}],
        "code": _loinc(_PATHOLOGY_STUDY, "Pathology study"),
        **shared,
        "result": [{"reference": _url(seed, place)} for place in range(1, len(concepts) + 1)],
        "conclusion": warning + (summary or "No tumour found."),
        "conclusionCode": [concept for pair in concepts for concept in pair],
    }
    for tumor in response.tumors:
        yield _observation(tumor, response.model_version) | shared | {"note": [{"text": warning}]}


def _observation(tumor: Tumor, model_version: str) -> Json:
    findings = {name: finding.value for name, finding in sorted(tumor.findings.items())}
    return {
        "resourceType": "Observation",
        "code": _loinc(_HISTOLOGY, "Histology and behaviour (ICD-O-3)"),
        "valueCodeableConcept": _concept(tumor.histology),
        "bodySite": _concept(tumor.site),
        "method": {"text": f"pathcoder model {model_version}"},
        "component": [
            {"code": _loinc(_PRIMARY_SITE, "Primary site"), "valueCodeableConcept": _concept(tumor.site)},
            *(
                {"code": {"text": name}, "valueString": value}
                for name, value in (findings | {"reportable": tumor.reportable}).items()
            ),
        ],
    }


def _subject(record: Record) -> Json:
    patient = record.patient
    return {"reference": patient.reference, "identifier": _identifier("MR", patient.record_number)}


def _identifier(kind: str, value: str) -> Json:
    return {"type": {"coding": [{"system": _IDENTIFIER_TYPES, "code": kind}]}, "value": value} if value else {}


def _loinc(code: str, text: str) -> Json:
    return {"coding": [{"system": _LOINC, "code": code}], "text": text}


def _concept(coding: Coding) -> Json:
    # The name is not the code system's own wording, so it is no `display`.
    best = coding.candidates[0]
    return {"coding": [{"system": _ICD_O_3, "code": best.code}], "text": best.name}


def _without_empties(value: Any) -> Any:
    """FHIR allows no empty string, array or object, and no control character."""
    if isinstance(value, dict):
        return {name: kept for name, each in value.items() if (kept := _without_empties(each))}
    if isinstance(value, list):
        return [kept for each in value if (kept := _without_empties(each))]
    return printable(value)


FORMAT = Format(_render, "\n]}\n")
