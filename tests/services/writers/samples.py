"""Results made up for tests, and readers of the output that check it as they go."""

import io
import json
import re
from xml.etree import ElementTree

from fhir.resources.R4B.bundle import Bundle

from pathcoder import Record, write
from pathcoder.readers import Patient
from pathcoder.v1.gateway_pb2 import CodeReportResponse

PATIENT = Patient("0042", "900-00-0001", "LASTNAME", "FIRSTNAME", "1950-02-03")

_NAACCR = "{http://naaccr.org/naaccrxml}"
_DATE = r"(18|19|20)\d\d(\d\d){,2}"
_ADDRESS = {
    "NoStreet": ".{1,60}",
    "City": ".{1,50}",
    "State": "[A-Z]{2}",
    "PostalCode": ".{1,9}",
    "Country": "[A-Z]{3}",
}
# What dictionary 260 and the general code lists allow at each level, by a pattern of the items' ids.
_SHAPES = {
    "Patient": {
        "name(Last|First)": ".{1,40}",
        "dateOfBirth": _DATE,
        "socialSecurityNumber": r"\d{9}",
        "sexAssignedAtBirth": "[12]",
        "race[1-5]": r"0[1-8]|1[0-7]|2[0-25-8]|3[0-2]|88|9[6-8]",
        "spanishHispanicOrigin": "[0-8]",
        **{f"addrCurrent{name}": shape for name, shape in _ADDRESS.items()},
    },
    "Tumor": {
        **{f"addrAtDx{name}": shape for name, shape in _ADDRESS.items()},
        "medicalRecordNumber|ajccTnm(Path|PostTherapy)[TNM]": ".{1,15}",
        "reportingFacility": ".{1,10}",
        "pathReportNumber[1-5]": ".{1,20}",
        "pathDateSpecCollect[1-5]": r"\d{4}(-\d\d){,2}",
        "pathReportType[1-5]": "0[125]",
        "primarySite": r"C\d{3}",
        "histologicTypeIcdO3": r"\d{4}",
        "behaviorCodeIcdO3|rxSummSurgicalMargins|lymphVascularInvasion|diagnosticConfirmation": "[0-3]",
        "laterality": "[0-59]",
        "dateOfDiagnosis": _DATE,
        "schemaId": r"\d{5}",
        "grade(Clinical|Pathological|PostTherapy)": "[1-58A-ELMH]",
        "tumorSizePathologic": r"(?!99)\d{3}",
        "regionalNodes(Positive|Examined)": r"[0-8]\d|90",
        "(estrogenReceptor|progesteroneRecep|her2Overall|her2Ihc)Summary|perineuralInvasion|ulceration|p16": r"\d",
        "visceralParietalPleuralInvasion|microsatelliteInstability|extranodalExtensionPath|schemaDiscriminator2": r"\d",
        "chromosome(1p|19q)LossHeterozygosity": r"\d",
        "gleason(Score|Patterns)(Clinical|Pathological)|numberOfCores(Positive|Examined)": r"\d\d",
        "tumorDeposits|brainMolecularMarkers": r"[\dX]\d",
        "(estrogenReceptorPercnt|progesteroneRecepPrcnt)PosOrRange|extranodalExtensionHeadNeckPath": "...",
        "breslowTumorThickness": r"\d\d?\.\d",
        "ki67": r"\d{1,3}\.\d",
        "text(PrimarySite|Histology)Title": ".{1,100}",
        "text(DxProcPath|Remarks)": ".{1,4000}",
    },
}


def tumor(site, histology, side=None, reportable="yes", evidence="words", **findings):
    site, histology = (
        {"candidates": [{"code": code, "name": "Name", "probability": 0.9}], "evidence": {"text": evidence}}
        for code in (site, histology)
    )
    findings = {name: {"value": value} for name, value in (findings | {"laterality": side}).items() if value}
    return {"site": site, "histology": histology, "reportable": reportable, "findings": findings}


def result(id, *tumors, patient=PATIENT, date="202501020930", status="", issued="", text=None, **fields):
    text = repr((id, tumors, fields)) if text is None else text
    record = Record(id, text, place="a.hl7:1", patient=patient, collection_date=date, status=status, issued=issued)
    return record, CodeReportResponse(id=id, model_version="v", tumors=tumors, **fields)


def written(format, results):
    write(results, output := io.StringIO(), format)
    return output.getvalue()


def bundled(text):
    """A valid Bundle's resources, by their URLs."""
    Bundle.model_validate_json(text)
    entries = json.loads(text).get("entry", [])
    by_url = {entry["fullUrl"]: entry["resource"] for entry in entries}
    assert len(by_url) == len(entries) and set(re.findall(r'"reference": "(urn:uuid:.*?)"', text)) <= by_url.keys()
    return by_url


def naaccr_patients(text):
    """Each Patient's items, with a list of its Tumors' items under "tumors"."""
    root = ElementTree.fromstring(text)
    assert root.keys() == ["baseDictionaryUri", "recordType", "specificationVersion"]
    return [_items(each) | {"tumors": list(map(_items, each.findall(f"{_NAACCR}Tumor")))} for each in root]


def _items(element):
    items = {each.get("naaccrId"): each.text for each in element.findall(f"{_NAACCR}Item")}
    shapes = _SHAPES[element.tag.removeprefix(_NAACCR)]
    for name, value in items.items():
        (shape,) = (shape for names, shape in shapes.items() if re.fullmatch(names, name))
        assert re.fullmatch(shape, value), (name, value)
    return items
