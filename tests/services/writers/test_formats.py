import csv
import io
import json
from xml.etree import ElementTree

import pytest
from fhir.resources.R4B.bundle import Bundle
from hypothesis import given
from hypothesis import strategies as st

from pathcoder import Record, paired, write
from pathcoder.readers import Patient
from pathcoder.v1.gateway_pb2 import AskQuestionResponse, CodeReportResponse, LabelSynopsisResponse

PATIENT = Patient("0042", "900-00-0001", "LASTNAME", "FIRSTNAME", "1950-02-03")
NAACCR = "{http://naaccr.org/naaccrxml}"


def tumor(site, histology, side=None, reportable="yes", evidence="words"):
    site, histology = (
        {"candidates": [{"code": code, "name": "Name", "probability": 0.9}], "evidence": {"text": evidence}}
        for code in (site, histology)
    )
    findings = {"laterality": {"value": side}} if side else {}
    return {"site": site, "histology": histology, "reportable": reportable, "findings": findings}


def result(id, *tumors, patient=PATIENT, **fields):
    record = Record(id, "text", place="a.hl7:1", patient=patient, collection_date="202501020930")
    return record, CodeReportResponse(id=id, model_version="v", tumors=tumors, **fields)


LUNG = tumor("C34.1", "8140/3", "left")
RESULTS = [
    result("two", LUNG, tumor("C61.9", "8140/3")),
    result("none"),
    result("unsure", LUNG, needs_review=True, review_reasons=["low_confidence"]),
    result("unsure-none", needs_review=True, review_reasons=["no_diagnosis"]),
    result("failed", error={"code": "INVALID_ARGUMENT", "message": "the text is empty"}),
]


def written(format, results):
    write(results, output := io.StringIO(), format)
    return output.getvalue()


def rows(results):
    return list(csv.DictReader(io.StringIO(written("csv", results))))


def resources(results):
    text = written("fhir", results)
    Bundle.model_validate_json(text)
    return {entry["fullUrl"]: entry["resource"] for entry in json.loads(text)["entry"]}


def items(element):
    return {each.get("naaccrId"): each.text for each in element.findall(f"{NAACCR}Item")}


def tumors(results):
    return [items(each) for each in ElementTree.fromstring(written("naaccr", results)).iter(f"{NAACCR}Tumor")]


def test_csv_has_a_row_for_each_tumour_and_for_each_input_without_one():
    names = ("id", "status", "needs_review", "site", "histology", "behavior", "laterality", "error")
    assert [tuple(row[name] for name in names) for row in rows(RESULTS)] == [
        ("two", "coded", "false", "C34.1", "8140", "3", "left", ""),
        ("two", "coded", "false", "C61.9", "8140", "3", "", ""),
        ("none", "no tumour", "false", "", "", "", "", ""),
        ("unsure", "to review", "true", "C34.1", "8140", "3", "left", ""),
        ("unsure-none", "to review", "true", "", "", "", "", ""),
        ("failed", "failed", "true", "", "", "", "", "the text is empty"),
    ]


def test_csv_of_labels_and_answers():
    labels = [{"name": "normal", "probability": 0.5}, {"name": "iron deficiency", "probability": 1}]
    (labelled,) = rows([(Record("m"), LabelSynopsisResponse(id="m", labels=labels, needs_review=True))])
    (answered,) = rows([(Record("q"), AskQuestionResponse(id="q", answer={"text": "-1 cm"}))])
    assert (labelled["labels"], labelled["status"]) == ("normal; iron deficiency", "to review")
    assert answered["answer"] == "'-1 cm"


def test_fhir_is_valid_and_final_only_where_no_review_is_needed():
    by_url = resources(RESULTS)
    *reports, failure = (each for each in by_url.values() if each["resourceType"] != "Observation")
    observations = [[by_url[each["reference"]] for each in report.get("result", [])] for report in reports]

    assert [each["status"] for each in reports] == ["final", "final", "preliminary", "preliminary"]
    assert [[each["status"] for each in found] for found in observations] == [["final"] * 2, [], ["preliminary"], []]
    assert failure["resourceType"] == "OperationOutcome"
    assert (reports[0]["identifier"][0]["value"], reports[0]["subject"]["identifier"]["value"]) == ("two", "0042")
    assert [observations[0][0][name]["coding"] for name in ("bodySite", "valueCodeableConcept")] == [
        [{"system": "http://terminology.hl7.org/CodeSystem/icd-o-3", "code": code}] for code in ("C34.1", "8140/3")
    ]


def test_naaccr_has_codes_and_identifiers_in_its_own_spelling():
    root = ElementTree.fromstring(written("naaccr", RESULTS[:2]))
    (patient,) = root

    assert root.keys() == ["baseDictionaryUri", "recordType", "specificationVersion"]
    assert [each.tag.removeprefix(NAACCR) for each in patient] == ["Item"] * 4 + ["Tumor"] * 2
    assert list(items(patient).values()) == ["LASTNAME", "FIRSTNAME", "19500203", "900000001"]
    assert list(items(patient[4]).items())[:7] == [
        ("medicalRecordNumber", "0042"),
        ("pathReportNumber1", "two"),
        ("pathDateSpecCollect1", "20250102"),
        ("primarySite", "C341"),
        ("histologicTypeIcdO3", "8140"),
        ("behaviorCodeIcdO3", "3"),
        ("laterality", "2"),
    ]


@pytest.mark.parametrize(
    ("site", "side", "digit"),
    [
        ("C50.4", "right", "1"),
        ("C56.9", "bilateral", "4"),
        ("C64.9", None, "9"),
        ("C18.7", "left", "0"),
        ("C67.9", None, "0"),
    ],
)
def test_naaccr_laterality(site, side, digit):
    assert tumors([result("a", tumor(site, "8140/3", side))])[0]["laterality"] == digit


def test_naaccr_leaves_out_what_is_not_reportable_and_codes_nothing_that_needs_review():
    skin, unknown = (result(each, tumor("C44.3", "8090/3", reportable=each)) for each in ("no", "unknown"))

    found = tumors([skin, unknown, *RESULTS[1:]])

    assert [each["pathReportNumber1"] for each in found] == ["unknown", "unsure", "unsure-none"]
    assert all("primarySite" not in each and each["textRemarks"].startswith("NEEDS REVIEW") for each in found)
    assert "site C341, histology 8140/3" in found[1]["textRemarks"]


def test_naaccr_never_cuts_an_identifier_or_guesses_a_date():
    text = written("naaccr", [result("S" * 21, LUNG, patient=Patient(birth_date="01/02/1950"))])
    assert 'naaccrId="pathReportNumber1"' not in text and 'naaccrId="dateOfBirth"' not in text
    assert "S" * 21 in text and "01/02/1950" in text


def test_a_readers_doubt_forces_review(local):
    record = Record("a", "Sigmoid colon, biopsy: adenocarcinoma.", doubts=("unread_content",))
    ((_, among_many),) = paired(lambda given: local.code_many(given, review_threshold=0), [record])
    for response in (among_many, local.code(record, review_threshold=0)):
        assert (response.needs_review, list(response.review_reasons)) == (True, ["unread_content"])


@given(st.text("=+-@ \t\r\n\",;<>&'\x00\x1b\ufffeaé", min_size=1))
def test_the_inputs_words_stay_text_in_every_format(words):
    results = [result(words, tumor("C34.1", "8140/3", evidence=words), patient=Patient(*[words] * 5))]

    (row,) = rows(results)

    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row.values())
    assert len(resources(results)) == 2 and len(tumors(results)) == 1
    assert "\x1b" not in written("table", results)
