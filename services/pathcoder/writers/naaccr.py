"""NAACCR XML, version 26: a Patient for each abstract, with a Tumor for each primary and for each report to look at."""

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from pathcoder.writers.abstracts import Abstract, Primary, Report, Unplaced
from pathcoder.writers.diagnoses import KNOWN_CANCER, diagnoses_of, is_cleared, report_of
from pathcoder.writers.naaccr_identifiers import Identifiers
from pathcoder.writers.naaccr_items import Items, coded_items, codes
from pathcoder.writers.results import AbstractFormat, Format, Response
from pathcoder.writers.table import printable, review_warning

_OPENING = """<?xml version="1.0" encoding="UTF-8"?>
<NaaccrData xmlns="http://naaccr.org/naaccrxml" \
baseDictionaryUri="http://naaccr.org/naaccrxml/naaccr-dictionary-260.xml" recordType="A" specificationVersion="1.8">
"""
_CLOSING = "</NaaccrData>\n"
_TEXT_CHARS = 4000
_TITLE_CHARS = 100


def _render(record: Record, response: Response, number: int) -> str:
    if not isinstance(response, CodeReportResponse):
        raise TypeError("NAACCR XML holds coded reports only")
    opening = "" if number else _OPENING
    report = report_of(record, response)
    diagnoses = list(diagnoses_of(record, response, report))
    if is_cleared(report, diagnoses) or (response.HasField("error") and not report.status):
        return opening
    primaries = tuple(each.alone() for each in diagnoses if each.reportable != "no" or report.review_reasons)
    unplaced = () if primaries else (Unplaced(report, report.review_reasons),)
    return opening + _patient(Abstract(record.patient, primaries, unplaced))


def _patient(abstract: Abstract) -> str:
    person = Identifiers()
    person.add_person(abstract.patient)
    patient = ElementTree.Element("Patient")
    _add_items(patient, person.items)
    for items, remarks in _tumors(abstract):
        items["textRemarks"] = " ".join(filter(None, [*remarks, *person.remarks]))[:_TEXT_CHARS]
        _add_items(ElementTree.SubElement(patient, "Tumor"), items)
    ElementTree.indent(patient, level=1)
    return f"  {ElementTree.tostring(patient, encoding='unicode')}\n"


def _tumors(abstract: Abstract) -> Iterator[tuple[Items, list[str]]]:
    for primary in abstract.primaries:
        yield _tumor(primary.reports, primary.review_reasons, primary, abstract.patient.sex, primary.is_settled)
    for each in abstract.unplaced:
        yield _tumor([each.report], each.review_reasons, each.cancer, abstract.patient.sex, is_coded=False)


def _tumor(
    reports: Sequence[Report], reasons: Sequence[str], primary: Primary | None, sex: str, is_coded: bool
) -> tuple[Items, list[str]]:
    """NAACCR has no item for "unchecked". So codes that need review are only suggested, in the remarks."""
    given = Identifiers()
    sources = [primary.histology, primary.site, *primary.findings.values()] if primary else []
    given.add_reports(reports, [each.report for each in sources])
    credit = f"pathcoder model {', '.join(sorted({each.model_version for each in reports} - {''}))}".strip() + "."
    items = given.items
    if not primary:
        said = f"No reportable tumour found by {credit}"
    elif is_coded:
        said = f"Coded by {credit}"
        items |= coded_items(primary, sex)
        items["textPrimarySiteTitle"] = primary.site.name[:_TITLE_CHARS]
        items["textHistologyTitle"] = primary.histology.name[:_TITLE_CHARS]
    else:
        is_known = all(each.role == KNOWN_CANCER for each in primary.members)
        suggestion = "site {}, histology {}/{}, laterality {}".format(*codes(primary.tumor).values())
        said = f"{'Known cancer' if is_known else 'Suggested'}: {suggestion}, by {credit}"
    if primary:
        items["textDxProcPath"] = _evidence(primary)[:_TEXT_CHARS]
    changes = (f"Report {each.id} was {each.status.upper()}." for each in reports if each.status)
    return items, [review_warning(reasons), *changes, said, *given.remarks, *map(_kind, reports)]


def _kind(report: Report) -> str:
    known = ", ".join(filter(None, [report.case_finding, report.procedure]))
    return known and f"{report.id}: {known}."


def _evidence(primary: Primary) -> str:
    values = {"laterality": primary.laterality, **primary.findings}
    several = len(primary.reports) > 1
    findings = (f"{name} {it.value}" + f" ({it.report.id})" * several for name, it in values.items() if it)
    return "; ".join(filter(None, [primary.site.evidence, primary.histology.evidence, *findings]))


def _add_items(parent: ElementTree.Element, items: Items) -> None:
    for name, value in items.items():
        if text := printable(value):
            ElementTree.SubElement(parent, "Item", naaccrId=name).text = text


FORMAT = Format(_render, _CLOSING)
ABSTRACTS = AbstractFormat(_patient, _OPENING, closing=_CLOSING)
