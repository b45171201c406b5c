"""A primary as FHIR resources, by mCODE's profiles. Each finding's codes are declared with it."""

import uuid
from collections.abc import Iterator
from typing import Any

from pathcoder.findings.declaration import DECLARATIONS, Declaration
from pathcoder.writers.abstracts import RECURRENCE, Primary, Report, Value
from pathcoder.writers.table import review_warning

Json = dict[str, Any]
# A resource, after the URL that it has in its Bundle.
Entry = tuple[str, Json]

_MCODE = "http://hl7.org/fhir/us/mcode/StructureDefinition/mcode-"
_HL7 = "http://terminology.hl7.org/CodeSystem/"
_SYSTEMS = {
    "ajcc": "http://cancerstaging.org",
    "icdo": f"{_HL7}icd-o-3",
    "loinc": "http://loinc.org",
    "ncit": "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl",
    "sct": "http://snomed.info/sct",
}
_SIDES = {"left": "sct 7771000", "right": "sct 24028007", "bilateral": "sct 51440002", "midline": "sct 399488007"}
# Malignant neoplastic disease, and neoplastic disease. ICD-O-3's codes say which.
_MALIGNANT, _NEOPLASM = "sct 363346000", "sct 55342001"
_ANSWERS = {
    "positive": "loinc LA6576-8",
    "negative": "loinc LA6577-6",
    "equivocal": "loinc LA11885-3",
    "present": "sct 52101004",
    "absent": "sct 2667000",
}
_LONGEST_DIMENSION = "loinc 33728-7"


def concept(code: str, text: str = "") -> Json:
    """`code` is a system and a code, as "loinc 21889-1". `text` is not the system's own wording, so no `display`."""
    system, _, code = code.partition(" ")
    return {"coding": [{"system": _SYSTEMS.get(system, _HL7 + system), "code": code}] if code else [], "text": text}


def profile(name: str) -> Json:
    return {"profile": [_MCODE + name] if name else []}


def url(*names: object) -> str:
    """The same input gives the same ids."""
    return uuid.uuid5(uuid.NAMESPACE_OID, ascii(names)).urn


def observation_status(report: Report, is_sure: bool) -> str:
    return "cancelled" if report.status == "cancelled" else (report.status or "final") if is_sure else "preliminary"


def primary_entries(primary: Primary, subject: Json, report_urls: dict[Report, str], seed: str) -> Iterator[Entry]:
    """The Condition, and then an Observation for each finding."""
    condition = url(seed, "condition")
    yield condition, _condition(primary, subject, [report_urls[each] for each in primary.reports])
    values = [
        *primary.findings.items(),
        *((name, each) for kept in primary.phases.values() for name, each in kept.items() if name in DECLARATIONS),
    ]
    for number, (name, value) in enumerate(dict.fromkeys(values)):
        declared = DECLARATIONS[name]
        observation = _observation(declared, value, {"reference": condition}) | {"subject": subject}
        if declared.fhir.get("profile") == "tumor-size":
            specimen = url(seed, "specimen", number)
            yield specimen, {"resourceType": "Specimen", "type": concept("v2-0487 TUMOR"), "subject": subject}
            component = {"code": concept(_LONGEST_DIMENSION), "valueQuantity": observation.pop("valueQuantity")}
            # The profile allows a specimen or a focus, and not both.
            observation |= {"specimen": {"reference": specimen}, "component": [component], "focus": []}
        yield url(seed, "finding", number), observation


def _condition(primary: Primary, subject: Json, report_urls: list[str]) -> Json:
    site, histology, side, date = primary.site, primary.histology, primary.laterality, primary.date_of_diagnosis
    is_withdrawn = all(each.status == "cancelled" for each in primary.reports)
    verification = "entered-in-error" if is_withdrawn else "confirmed" if primary.is_settled else "provisional"
    laterality = [_extension("laterality-qualifier", concept(_SIDES[side.value], side.value))] if side else []
    return {
        "resourceType": "Condition",
        "meta": profile("primary-cancer-condition"),
        "extension": [_extension("histology-morphology-behavior", concept(f"icdo {histology.value}", histology.name))],
        "verificationStatus": concept(f"condition-ver-status {verification}"),
        "category": [concept("condition-category encounter-diagnosis")],
        "code": concept(_MALIGNANT if histology.value.endswith("3") else _NEOPLASM, f"{histology.name}; {site.name}"),
        "bodySite": [concept(f"icdo {site.value}", site.name) | {"extension": laterality}],
        "subject": subject,
        "onsetDateTime": date.value if date else "",
        "evidence": [{"detail": [{"reference": each} for each in report_urls]}],
        "note": [{"text": review_warning(primary.review_reasons)}],
    }


def _observation(declared: Declaration, value: Value, condition: Json) -> Json:
    sources = ", ".join(each.id for each in (value.report, *value.added))
    is_laboratory_profile = declared.fhir.get("profile") in ("histologic-grade", "tumor-marker-test", "tumor-size")
    return {
        "resourceType": "Observation",
        "meta": profile(declared.fhir.get("profile", "")),
        "extension": [{"url": f"{_MCODE}related-condition", "valueReference": condition}] * is_laboratory_profile,
        "status": observation_status(value.report, value.is_sure),
        "category": [concept("observation-category laboratory")],
        "code": concept(declared.fhir.get("code", ""), declared.label),
        "focus": [condition],
        "effectiveDateTime": value.report.date,
        **_value(declared, value),
        # The profiles ask for the manual's edition, which is not read.
        "method": {"text": "TNM, as the pathologist states it" * declared.is_stage},
        "note": [{"text": f"From {sources}" + f", {value.phase.replace('_', '-')}" * bool(value.phase) + "."}],
    }


def _value(declared: Declaration, value: Value) -> Json:
    if declared.is_stage:
        category = value.value if value.value[0] in "yr" else f"p{value.value}"
        return {"valueCodeableConcept": concept("" if value.phase == RECURRENCE else f"ajcc {category}", category)}
    if declared.kind == "category":
        code = declared.fhir.get("values", _ANSWERS).get(value.value, "")
        return {"valueCodeableConcept": concept(code, value.value)}
    if not declared.unit:
        return {"valueInteger": int(value.value)}
    unit = {"unit": declared.unit, "system": "http://unitsofmeasure.org", "code": declared.unit}
    return {"valueQuantity": {"value": float(value.value) if "." in value.value else int(value.value), **unit}}


def _extension(name: str, value: Json) -> Json:
    return {"url": _MCODE + name, "valueCodeableConcept": value}
