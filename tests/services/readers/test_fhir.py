import json
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.wrappers import attachment, fhir_report
from pathcoder import read
from pathcoder.readers import Patient
from tests.services.readers.pdfs import SCAN, pdf

DIAGNOSIS = "Colon, biopsy: adenocarcinoma."
PATIENT = {
    "resourceType": "Patient",
    "id": "p",
    "identifier": [{"system": "http://hl7.org/fhir/sid/us-ssn", "value": "900000001"}, {"value": "0042"}],
    "name": [{"family": "LASTNAME", "given": ["FIRSTNAME"]}],
    "birthDate": "1950-02-03",
}


def observation(id, code, label="", **elements):
    return {"resourceType": "Observation", "id": id, "code": {"coding": [{"code": code, "display": label}]}, **elements}


def refer(*names):
    return [{"reference": each} for each in names]


def bundle(*resources):
    entries = [{"fullUrl": f"urn:uuid:{each.get('id')}", "resource": each} for each in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def lines(*resources):
    return "".join(json.dumps(each) + "\n" for each in resources)


@pytest.fixture
def record_of(records_of):
    def read_one(**elements):
        (record,) = records_of("a.json", json.dumps(fhir_report("r", **elements), indent=2))
        return record

    return read_one


LINKED = [
    observation("h", "22636-5", valueString="Lymphoma in 2019."),
    observation("s", "1", "Tumor", hasMember=refer("Observation/t", "Observation/s")),
    observation(
        "t",
        "2",
        "Histologic type",
        valueCodeableConcept={"coding": [{"display": "Adenocarcinoma"}]},
        component=[{"code": {"text": "Size"}, "valueQuantity": {"value": 2.50, "unit": "cm"}}],
    ),
    observation("w", "3", "Grade", valueString="G4", status="entered-in-error"),
    PATIENT,
]
REPORT = fhir_report(
    "other",
    conclusion=DIAGNOSIS,
    subject={"reference": "Patient/p"},
    result=refer("Observation/h", "https://ehr.example/fhir/Observation/s/_history/2", "Observation/w"),
)
REPORT["identifier"].append({"type": {"coding": [{"code": "ACSN"}]}, "value": "S25-007"})


@pytest.mark.parametrize(
    "files",
    [
        [json.dumps(bundle(REPORT, *LINKED), indent=1)],
        [lines(bundle(bundle(*LINKED, REPORT)))],
        [lines(*LINKED, REPORT)],
        [lines(REPORT, *LINKED)],
        [lines(REPORT), lines(*LINKED[:4]), lines(PATIENT)],
    ],
    ids=["bundle", "nested", "behind", "ahead", "bulk export"],
)
def test_observations_are_found_wherever_they_are(tmp_path, files):
    for number, content in enumerate(files):
        (tmp_path / f"{number}.ndjson").write_text(content)

    (record,) = read(tmp_path)

    assert record.text == (
        "CLINICAL HISTORY:\nLymphoma in 2019.\n\nSYNOPTIC REPORT:\nHistologic type: Adenocarcinoma\nSize: 2.5 cm\n\n"
        f"FINAL DIAGNOSIS:\n{DIAGNOSIS}"
    )
    assert (record.id, record.doubts) == ("S25-007", ())
    assert record.patient == Patient("0042", "900000001", "LASTNAME", "FIRSTNAME", "1950-02-03", "Patient/p")


@pytest.mark.parametrize(
    "elements",
    [
        {"conclusion": DIAGNOSIS},
        {"text": {"status": "generated", "div": f"<div><p>{DIAGNOSIS}</p></div>"}},
        {"contained": [observation("d", "22637-3", valueString=DIAGNOSIS)], "result": refer("#d")},
        {"presentedForm": [attachment(DIAGNOSIS.encode("utf-16"), "text/plain; charset=UTF-16")]},
        {"presentedForm": [attachment(f"<b>{DIAGNOSIS}</b>".encode(), "text/html")]},
        {"presentedForm": [attachment(pdf(DIAGNOSIS), "application/octet-stream")]},
        {
            "presentedForm": [{"url": "#b"}],
            "contained": [{"resourceType": "Binary", "id": "b", **attachment(DIAGNOSIS.encode(), "text/plain")}],
        },
        {
            "conclusion": DIAGNOSIS.upper(),
            "text": {"status": "generated", "div": "<div>Generated narrative</div>"},
            "presentedForm": [
                attachment(DIAGNOSIS.encode(), "text/plain"),
                attachment(pdf(DIAGNOSIS), "application/pdf"),
            ],
        },
    ],
    ids=["conclusion", "narrative", "contained", "text", "html", "pdf", "binary", "all"],
)
def test_the_text_is_read_once_from_wherever_it_is(record_of, elements):
    record = record_of(**elements)
    assert (record.text, record.doubts) == (DIAGNOSIS, ())


def test_an_id_that_two_exports_use_never_gives_a_report_anothers_observation(tmp_path):
    report = fhir_report("r", result=refer("Observation/1"))
    for name in "ab":
        (tmp_path / f"{name}.ndjson").write_text(lines(report, observation("1", "22637-3", valueString=name)))
    (tmp_path / "c.ndjson").write_text(lines(report))
    assert [each.text for each in read(tmp_path)] == ["a", "b", ""]


def test_a_url_is_never_fetched(record_of):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/Observation/1"
        page = f'<!DOCTYPE html SYSTEM "{url}"><html><img src="{url}">Colon</html>'

        assert "never fetched" in record_of(presentedForm=[{"url": url}], result=refer(url)).error
        assert record_of(presentedForm=[attachment(page.encode(), "text/html")]).text == "Colon"

        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("elements", "doubts"),
    [
        (
            {"conclusion": "See attached.", "presentedForm": [attachment(pdf(SCAN), "application/pdf")]},
            "unread_content",
        ),
        ({"conclusion": "See attached.", "presentedForm": [{"data": "not base64!"}]}, "unread_content"),
        ({"contained": LINKED[2:3], "result": refer("#t", "Observation/elsewhere")}, "unread_content"),
        ({"conclusion": DIAGNOSIS, "status": "preliminary"}, "preliminary_report"),
    ],
)
def test_a_report_that_is_not_whole_or_final_is_doubted(record_of, elements, doubts):
    assert record_of(**elements).doubts == (doubts,)


def test_a_bad_entry_is_named_and_costs_no_other(records_of):
    bad = [
        fhir_report("b", conclusion=["secret"]),
        fhir_report("c"),
        {},
    ]

    *failed, good = records_of("a.json", json.dumps(bundle(*bad, fhir_report("d", conclusion=DIAGNOSIS))))

    assert [f"a.json:1 entry {number} " in each.error for number, each in enumerate(failed, 1)] == [True] * 3
    assert not any("secret" in each.error for each in failed)
    assert good.text == DIAGNOSIS


@pytest.mark.parametrize("indent", [None, 2])
def test_a_truncated_bundle_keeps_its_whole_entries(records_of, indent):
    content = json.dumps(bundle(*(fhir_report(each, conclusion=DIAGNOSIS) for each in "abc")), indent=indent)
    *whole, last = records_of("a.json", content[:-40])
    assert [each.id for each in whole] == ["a", "b"] and "truncated" in last.error


def test_input_without_a_diagnostic_report_says_so(records_of):
    assert "no DiagnosticReport" in records_of("a.json", json.dumps(bundle(PATIENT)))[0].error
    assert "DocumentReference" in records_of("a.json", '{"resourceType": "DocumentReference"}')[0].error


def test_a_correction_or_cancellation_says_so(record_of):
    amended = record_of(status="amended", conclusion=DIAGNOSIS, issued="2025-01-07T12:00:00Z")
    assert (amended.status, amended.issued) == ("corrected", "2025-01-07T12:00:00Z")
    assert (record_of(status="entered-in-error").status, record_of(status="cancelled").error) == ("cancelled", "")


@pytest.mark.parametrize(
    "social",
    [
        {"system": "urn:oid:2.16.840.1.113883.4.1", "value": "900000001"},
        {"system": "https://ehr.example/ssn", "value": "900000001"},
        {"type": {"text": "Social Security Number"}, "value": "900000001"},
        {"value": "900-00-0001"},
    ],
)
def test_a_social_security_number_is_never_the_record_number(record_of, social):
    patient = PATIENT | {"identifier": [social, social | {"use": "old"}]}
    found = record_of(conclusion=DIAGNOSIS, contained=[patient], subject={"reference": "#p"}).patient
    assert (found.record_number, found.social_security_number) == ("", social["value"])


def test_what_a_registry_keeps_of_the_patient_and_the_specimen(records_of):
    race = {"url": "http://hl7.org/fhir/us/core/StructureDefinition/us-core-race"}
    race["extension"] = [{"url": "ombCategory", "valueCoding": {"code": "2106-3"}}, {"valueString": "White"}]
    patient = PATIENT | {"gender": "female", "extension": [race], "address": [{"use": "old"}, {"city": "TOWN"}]}
    patient["identifier"] = [{"value": "7", "assigner": {"display": "GENERAL"}}]
    specimen = {"resourceType": "Specimen", "id": "s", "accessionIdentifier": {"value": "S25-7"}}
    report = fhir_report("r", conclusion=DIAGNOSIS, subject={"reference": "Patient/p"}, specimen=refer("Specimen/s"))

    (record,) = records_of("a.ndjson", lines(patient, specimen, report))

    found = record.patient
    assert (record.id, found.facility, found.sex, found.race, found.city) == (
        "S25-7",
        "GENERAL",
        "female",
        "2106-3",
        "TOWN",
    )


NAMES = "text div status data url reference coding code value type display contained id given name identifier".split()  # noqa: SIM905
JSON = st.recursive(
    st.sampled_from([None, True, 1, "", "#h", "Patient/p", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=3),
    max_leaves=5,
)


@given(st.sampled_from([*REPORT, "text", "presentedForm", "contained", "specimen", "conclusionCode"]), JSON)
def test_any_value_in_any_element_costs_only_its_report(records_of, element, value):
    records = records_of("a.ndjson", lines(*LINKED, REPORT | {element: value}, REPORT))
    assert records[-1].id == "S25-007" and not records[-1].error
