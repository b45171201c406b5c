import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder import Record, paired
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.readers import Patient
from pathcoder.v1.gateway_pb2 import AskQuestionResponse, LabelSynopsisResponse
from tests.services.writers.samples import bundled, naaccr_patients, result, tumor, written

LUNG = tumor("C34.1", "8140/3", "left")
RESULTS = [
    result("two", LUNG, tumor("C61.9", "8140/3")),
    result("none"),
    result("unsure", LUNG, needs_review=True, review_reasons=["low_confidence"]),
    result("unsure-none", needs_review=True, review_reasons=["no_diagnosis"]),
    result("failed", error={"code": "INVALID_ARGUMENT", "message": "the text is empty"}),
]


def rows(results):
    return list(csv.DictReader(io.StringIO(written("csv", results))))


def resources(results):
    return bundled(written("fhir", results))


def tumors(results):
    return [each for patient in naaccr_patients(written("naaccr", results)) for each in patient["tumors"]]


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


def test_csv_of_counts():
    labels = [{"name": "other abnormality", "evidence": {"text": "Granulomas"}}]
    (row,) = rows([(Record("m"), LabelSynopsisResponse(labels=labels, counts={"blasts": {"value": "3"}}))])
    assert (row["blasts"], row["me_ratio"], row["label_evidence"]) == ("3", "", "Granulomas")
    assert list(row).index("blasts") > list(row).index("error")


def test_csv_of_labels_and_answers():
    labels = [{"name": "normal", "probability": 0.5}, {"name": "iron deficiency", "probability": 1}]
    (labelled,) = rows([(Record("m"), LabelSynopsisResponse(id="m", labels=labels, needs_review=True))])
    (answered,) = rows([(Record("q"), AskQuestionResponse(id="q", answer={"text": "-1 cm"}))])
    assert (labelled["labels"], labelled["status"]) == ("normal; iron deficiency", "to review")
    assert answered["answer"] == "'-1 cm"


def test_fhir_is_valid_and_final_only_where_no_review_is_needed():
    by_url = resources(RESULTS)
    *reports, failure = (each for each in by_url.values() if each["resourceType"] not in ("Observation", "Condition"))
    observations = [[by_url[each["reference"]] for each in report.get("result", [])] for report in reports]

    assert [each["status"] for each in reports] == ["final", "final", "preliminary", "preliminary"]
    assert [[each["status"] for each in found] for found in observations] == [["final"] * 2, [], ["preliminary"], []]
    assert failure["resourceType"] == "OperationOutcome"
    assert (reports[0]["identifier"][0]["value"], reports[0]["subject"]["identifier"]["value"]) == ("two", "0042")
    assert [observations[0][0][name]["coding"] for name in ("bodySite", "valueCodeableConcept")] == [
        [{"system": "http://terminology.hl7.org/CodeSystem/icd-o-3", "code": code}] for code in ("C34.1", "8140/3")
    ]


def test_csv_keeps_the_released_columns_in_their_places():
    header = written("csv", RESULTS).splitlines()[0]
    assert header.startswith(
        "id,status,needs_review,review_reasons,tumor_number,site,site_name,histology,behavior,histology_name,reportable,"
        "laterality,grade,pT,pN,nodes_positive,nodes_examined,gleason,er,pr,her2,confidence,site_probability,"
        "histology_probability,site_evidence,histology_evidence,medical_record_number,source,model_version,error,"
    )
    assert sorted(each for each in header.split(",") if each in DECLARATIONS) == sorted(DECLARATIONS)


@pytest.mark.parametrize("format", ["table", "jsonl", "csv", "fhir", "naaccr"])
@pytest.mark.parametrize("status", ["corrected", "cancelled"])
@pytest.mark.parametrize("said", [{"case_finding": "not_reportable"}, {"error": {"message": "too long"}}])
def test_a_correction_or_cancellation_with_no_tumour_left_says_so(format, status, said):
    assert status in written(format, [result("a", status=status, **said)]).lower()


@pytest.mark.parametrize("format", ["table", "jsonl", "csv", "fhir", "naaccr"])
def test_every_format_carries_the_case_finding_the_procedure_and_the_known_cancer(format):
    known = [tumor("C50.9", "8500/3", pT="ypT0")]
    text = written(format, [result("a", case_finding="known_cancer", procedure="resection", known_cancers=known)])
    assert all(each in text.replace("known cancer", "known_cancer") for each in ("known_cancer", "resection", "ypT0"))
    assert "8500" in text


def test_a_known_cancer_is_never_written_as_a_diagnosis():
    results = [result("a", case_finding="known_cancer", known_cancers=[tumor("C50.9", "8500/3", er="positive")])]
    ((row,), (items,)) = rows(results), tumors(results)
    report, condition, _ = resources(results).values()

    assert (row["site"], row["known_site"], row["known_behavior"], row["er"]) == ("", "C50.9", "3", "positive")
    assert "primarySite" not in items and "Known cancer: site C509" in items["textRemarks"]
    assert "result" not in report and "onsetDateTime" not in condition


def test_fhir_follows_mcode():
    findings = {"pT": "T2", "pN": "ypN0", "grade": "G2", "size_mm": "23.5", "er": "positive", "nodes_positive": "0"}
    by_url = resources([result("a", tumor("C50.4", "8500/3", "left", **findings), procedure="resection")])
    by_profile = {
        each["meta"]["profile"][0].split("/mcode-")[1]: each
        for each in by_url.values()
        if "profile" in each.get("meta", ())
    }

    def code(concept):
        return concept["coding"][0]["code"]

    condition, size = by_profile.pop("primary-cancer-condition"), by_profile.pop("tumor-size")
    assert code(condition["extension"][0]["valueCodeableConcept"]) == "8500/3"
    assert (code(condition["bodySite"][0]), code(condition["bodySite"][0]["extension"][0]["valueCodeableConcept"])) == (
        "C50.4",
        "7771000",
    )
    assert {name: (code(each["code"]), code(each["valueCodeableConcept"])) for name, each in by_profile.items()} == {
        "tnm-primary-tumor-category": ("384625004", "pT2"),
        "tnm-regional-nodes-category": ("371494008", "ypN0"),
        "histologic-grade": ("C18000", "1155703007"),
        "tumor-marker-test": ("16112-5", "LA6576-8"),
    }
    assert all(by_url[each["focus"][0]["reference"]] is condition for each in by_profile.values())
    assert (size["component"][0]["valueQuantity"]["value"], "focus" in size) == (23.5, False)
    assert by_url[size["specimen"]["reference"]]["resourceType"] == "Specimen"
    assert [each["valueInteger"] for each in by_url.values() if "valueInteger" in each] == [0]


def test_fhir_withdraws_all_that_a_cancelled_report_said():
    found = resources([result("a", tumor("C44.5", "8720/3", breslow_mm="1"), status="cancelled", needs_review=True)])
    assert [each.get("status") or each["verificationStatus"]["coding"][0]["code"] for each in found.values()] == [
        *("cancelled", "cancelled", "entered-in-error", "cancelled")
    ]


def test_naaccr_has_codes_and_identifiers_in_its_own_spelling():
    (patient,) = naaccr_patients(written("naaccr", RESULTS[:2]))
    lung, prostate = patient.pop("tumors")

    assert list(patient.values()) == ["LASTNAME", "FIRSTNAME", "19500203", "900000001"]
    assert prostate["primarySite"] == "C619"
    assert list(lung.items())[:8] == [
        ("medicalRecordNumber", "0042"),
        ("pathReportNumber1", "two"),
        ("pathDateSpecCollect1", "2025-01-02"),
        ("primarySite", "C341"),
        ("histologicTypeIcdO3", "8140"),
        ("behaviorCodeIcdO3", "3"),
        ("laterality", "2"),
        ("dateOfDiagnosis", "20250102"),
    ]


def test_naaccr_keeps_every_report_but_those_that_are_not_reportable():
    kinds = ("reportable", "known_cancer", "unsure", "not_reportable")
    found = tumors([result(each, case_finding=each) for each in kinds])
    assert [each["pathReportNumber1"] for each in found] == list(kinds[:3])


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
    results = [result(words, tumor("C34.1", "8140/3", evidence=words), patient=Patient(*[words] * 15))]

    (row,) = rows(results)

    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row.values())
    assert len(resources(results)) == 3 and len(tumors(results)) == 1
    assert "\x1b" not in written("table", results)
