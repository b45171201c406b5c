"""NAACCR XML, version 26: one Patient for each report with a reportable tumour, or one to review."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Tumor
from pathcoder.writers.dates import date_parts
from pathcoder.writers.results import Format, Response
from pathcoder.writers.table import printable

_OPENING = """<?xml version="1.0" encoding="UTF-8"?>
<NaaccrData xmlns="http://naaccr.org/naaccrxml" \
baseDictionaryUri="http://naaccr.org/naaccrxml/naaccr-dictionary-260.xml" recordType="A" specificationVersion="1.8">
"""
# SEER's sites that must have a side.
_PAIRED = re.compile(
    r"C07\.9|C08\.[01]|C09|C30|C31\.[02]|C34|C38\.4|C40\.[0-3]|C41\.[34]|C44\.[1-35-7]|C4[79]\.[12]|C50|C56|C57\.0"
    r"|C62|C63\.[01]|C6[4-69]|C70\.0|C71\.[0-4]|C72\.[2-5]|C74|C75\.4"
)
_SIDES = {"right": "1", "left": "2", "bilateral": "4"}
_NOT_PAIRED, _SIDE_UNKNOWN = "0", "9"
_TEXT_CHARS = 4000
_TITLE_CHARS = 100

Items = dict[str, str]


def _render(record: Record, response: Response, number: int) -> str:
    opening = "" if number else _OPENING
    if not isinstance(response, CodeReportResponse):
        raise TypeError("NAACCR XML holds coded reports only")
    tumors = [] if response.HasField("error") else list(_tumors(response))
    if not tumors:
        return opening
    person, report, misfits = _identifiers(record)
    patient = ElementTree.Element("Patient")
    _add_items(patient, person)
    for items in tumors:
        items["textRemarks"] = " ".join([items["textRemarks"], *misfits])[:_TEXT_CHARS]
        _add_items(ElementTree.SubElement(patient, "Tumor"), report | items)
    ElementTree.indent(patient, level=1)
    return f"{opening}  {ElementTree.tostring(patient, encoding='unicode')}\n"


def _tumors(response: CodeReportResponse) -> Iterator[Items]:
    """NAACCR has no item for "unchecked". So codes that need review are only suggested, in the remarks."""
    credit = f"pathcoder model {response.model_version}."
    reasons = ", ".join(response.review_reasons or ["reportability unknown"]).replace("_", " ")
    if response.needs_review and not response.tumors:
        yield {"textRemarks": f"NEEDS REVIEW ({reasons}). No tumour found by {credit}"}
    for tumor in response.tumors:
        codes = _codes(tumor)
        if response.needs_review or tumor.reportable not in ("yes", "no"):
            suggestion = "site {}, histology {}/{}, laterality {}".format(*codes.values())
            remarks = f"NEEDS REVIEW ({reasons}). Suggested: {suggestion}, reportable {tumor.reportable}, by {credit}"
            yield {"textDxProcPath": _evidence(tumor), "textRemarks": remarks}
        elif tumor.reportable == "yes":
            yield codes | {
                "textPrimarySiteTitle": tumor.site.candidates[0].name[:_TITLE_CHARS],
                "textHistologyTitle": tumor.histology.candidates[0].name[:_TITLE_CHARS],
                "textDxProcPath": _evidence(tumor),
                "textRemarks": f"Coded by {credit}",
            }


def _codes(tumor: Tumor) -> Items:
    site = tumor.site.candidates[0].code
    morphology, _, behavior = tumor.histology.candidates[0].code.partition("/")
    side = tumor.findings["laterality"].value if "laterality" in tumor.findings else ""
    return {
        "primarySite": site.replace(".", ""),
        "histologicTypeIcdO3": morphology,
        "behaviorCodeIcdO3": behavior,
        "laterality": _SIDES.get(side, _SIDE_UNKNOWN) if _PAIRED.match(site) else _NOT_PAIRED,
    }


def _evidence(tumor: Tumor) -> str:
    findings = (f"{name} {finding.value}" for name, finding in sorted(tumor.findings.items()))
    return "; ".join(filter(None, [tumor.site.evidence.text, tumor.histology.evidence.text, *findings]))


def _identifiers(record: Record) -> tuple[Items, Items, list[str]]:
    """The Patient's items and the Tumor's. A value that does not fit its item is never cut: it becomes a remark."""
    patient, misfits = record.patient, []

    def item(name: str, given: str, length: int, spelled: str | None = None) -> Items:
        spelled = given if spelled is None else spelled
        if given and not 0 < len(spelled) <= length:
            misfits.append(f"{name} was given as {given}.")
            return {}
        return {name: spelled}

    digits = patient.social_security_number.replace("-", "")
    person = (
        item("nameLast", patient.last_name, 40)
        | item("nameFirst", patient.first_name, 40)
        | item("dateOfBirth", patient.birth_date, 8, "".join(date_parts(patient.birth_date)))
        | item(
            "socialSecurityNumber",
            patient.social_security_number,
            9,
            digits if re.fullmatch("[0-9]{9}", digits) else "",
        )
    )
    report = (
        item("medicalRecordNumber", patient.record_number, 15)
        | item("pathReportNumber1", record.given_id, 20)
        | item("pathDateSpecCollect1", record.collection_date, 8, "".join(date_parts(record.collection_date)))
    )
    if not record.given_id:
        misfits.append(f"Read from {record.place}.")
    if patient.reference and not patient.record_number:
        misfits.append(f"The patient is {patient.reference}.")
    return person, report, misfits


def _add_items(parent: ElementTree.Element, items: Items) -> None:
    for name, value in items.items():
        if text := printable(value):
            ElementTree.SubElement(parent, "Item", naaccrId=name).text = text


FORMAT = Format(_render, "</NaaccrData>\n")
