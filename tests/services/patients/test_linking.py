import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder.patients import sorting
from pathcoder.readers import Patient
from tests.services.patients.histories import PATIENT, linked, primaries, report, written
from tests.services.writers.samples import bundled, naaccr_patients, tumor

COLON, LUNG, MELANOMA = tumor("C18.7", "8140/3"), tumor("C34.1", "8070/3", "left"), tumor("C44.5", "8720/3", "left")


def colon(id="S1", date="2025-01-06", **fields):
    return report(id, date, "biopsy", COLON, **fields)


def owners(*patients):
    found = linked(*(colon(f"S{number}", patient=each) for number, each in enumerate(patients)))
    return sorted(each["primaries"][0]["reports"] for each in found)


def test_reports_are_linked_by_record_number_and_facility_and_never_by_name():
    renamed = replace(PATIENT, last_name="OTHERNAME", facility=" general ")
    others = replace(PATIENT, facility="OTHER"), replace(PATIENT, record_number="0043")
    assert owners(PATIENT, renamed, *others) == [["S0", "S1"], ["S2"], ["S3"]]


@pytest.mark.parametrize("number", ["", " ", "000000", "UNKNOWN", "N/A", "999999"])
def test_a_report_with_no_record_number_stands_alone(number):
    assert owners(*[replace(PATIENT, record_number=number)] * 2) == [["S0"], ["S1"]]


def test_with_no_record_number_a_resent_report_counts_once_and_a_reused_id_twice():
    first = colon("1", patient=Patient())
    assert len(linked(first, first, report("1", "", "", LUNG, patient=Patient()))) == 2


@pytest.mark.parametrize(("other", "differs"), [("19500203", False), ("1950", False), ("", False), ("19500204", True)])
def test_one_number_with_two_birth_dates_needs_review(other, differs):
    results = [colon(), report("S2", "2025-02-01", "biopsy", patient=replace(PATIENT, birth_date=other))]
    ((patient,), (items,)) = linked(*results), naaccr_patients(written("naaccr", results))
    assert patient["review_reasons"] == ["two_birth_dates"] * differs
    assert ("dateOfBirth" in items, "primarySite" in items["tumors"][0]) == (not differs, not differs)


def test_only_patients_with_a_primary_or_a_doubt_are_given():
    skin = report("S2", "2025", "biopsy", tumor("C44.3", "8090/3", reportable="no"), case_finding="not_reportable")
    assert linked(report("S1", "2025", "biopsy"), skin) == []
    (doubtful,) = linked(report("S1", "", "", case_finding="unsure", needs_review=True, review_reasons=["why"]))
    (failed,) = linked(report("S1", "", "", error={"message": "too long"}))
    assert (doubtful["review_reasons"], failed["review_reasons"]) == (["why"], ["failed_report"])


def test_a_resent_report_counts_once():
    sent = report("S1", "2025-01-06", "resection", tumor("C18.7", "8140/3", nodes_positive="2", nodes_examined="12"))
    (primary,) = primaries(sent, (replace(sent[0], issued="20250301", text=sent[0].text + "\n"), sent[1]))
    assert (len(primary["tumors"]), primary["findings"]["nodes_examined"]["value"]) == (1, "12")


@pytest.mark.parametrize(
    ("first", "second"), [("", ""), ("20250107", "20250109"), ("202501070900-0500", "2025-01-07T15:00Z")]
)
def test_a_correction_replaces_the_earlier_version(first, second):
    (patient,) = linked(
        report("S1", "2025-01-06", "biopsy", LUNG, status="corrected", issued=second), colon(issued=first)
    )
    assert ([each["site"] for each in patient["primaries"]], patient["needs_review"]) == (["C34.1"], False)


def test_the_last_of_several_corrections_holds_and_an_unknown_order_needs_review():
    def corrections(*times):
        return (
            report("S1", "2025", "biopsy", each, status="corrected", issued=time)
            for each, time in zip((LUNG, COLON), times, strict=True)
        )

    assert [each["site"] for each in primaries(*corrections("202502011200+0100", "202502011130+0000"))] == ["C18.7"]
    assert [each["review_reasons"] for each in primaries(*corrections("", ""))] == [["conflicting_versions"]] * 2


def test_a_late_copy_of_a_corrected_report_does_not_undo_the_correction():
    correction = report("S1", "2025-01-06", "biopsy", LUNG, status="corrected", issued="20250109")
    (primary,) = primaries(colon(issued="20250107"), correction, colon(issued="20250120"))
    (doubted,) = primaries(correction, colon(issued="20250120"))
    assert (primary["site"], primary["review_reasons"]) == ("C34.1", [])
    assert (doubted["site"], doubted["review_reasons"]) == ("C34.1", ["conflicting_versions"])


def test_a_final_version_replaces_a_preliminary_one():
    record, response = colon(needs_review=True, review_reasons=["preliminary_report"])
    assert linked((replace(record, doubts=("preliminary_report",)), response), report("S1", "2025-01-06", "")) == []


@pytest.mark.parametrize("status", ["corrected", "cancelled"])
@pytest.mark.parametrize("format", ["table", "jsonl", "csv", "fhir", "naaccr"])
def test_a_retracted_cancer_is_no_primary_and_the_retraction_is_told(status, format):
    results = [report("S1", "2025", "biopsy", MELANOMA), report("S1", "2025", "biopsy", status=status)]
    text = written(format, results)
    assert status in text.lower() and "8720" not in text
    assert linked(results[1])[0]["review_reasons"] == [f"{status}_report"]


def test_a_corrected_benign_report_is_no_news():
    assert linked(report("S1", "2025", "biopsy"), report("S1", "2025", "resection", status="corrected")) == []


def test_an_addendum_sent_as_a_correction_does_not_lose_the_cancer():
    markers = tumor("C18.9", "8140/3", mismatch_repair="intact")
    (primary,) = primaries(colon(), report("S1", "2025-01-06", "", known=[markers], status="corrected"))
    assert (primary["site"], primary["review_reasons"]) == ("C18.7", ["partial_correction"])
    assert primary["findings"]["mismatch_repair"]["value"] == "intact"


def test_a_correction_under_another_record_number_is_told_to_the_first_patient():
    moved = colon(status="corrected", patient=replace(PATIENT, record_number="0043"))
    assert [each["review_reasons"] for each in linked(colon(), moved)] == [["amended_for_another_patient"], []]


def test_a_number_with_too_many_reports_links_none(monkeypatch):
    monkeypatch.setattr(sorting, "MAX_REPORTS", 3)
    found = linked(*(colon(f"S{number}") for number in range(5)))
    assert [each["review_reasons"] for each in found] == [["too_many_reports"]] * 5


def test_with_no_patient_every_format_is_still_whole():
    assert (naaccr_patients(written("naaccr", [])), bundled(written("fhir", []))) == ([], {})
    assert written("csv", []).startswith("medical_record_number,") and not written("jsonl", [])


tumors = st.builds(
    tumor,
    st.sampled_from(["C50.4", "C50.9", "C18.7", "C80.9"]),
    st.sampled_from(["8500/3", "8500/2", "8140/3", "8520/3"]),
    st.sampled_from([None, "left", "right"]),
    st.sampled_from(["yes", "yes", "unknown", "no"]),
    st.sampled_from(["carcinoma", "metastatic carcinoma"]),
    grade=st.sampled_from([None, "G1", "G3"]),
    pT=st.sampled_from([None, None, "T1", "ypT2"]),
    nodes_examined=st.sampled_from([None, "1", "9"]),
    margins=st.sampled_from([None, "positive", "negative"]),
)
results = st.builds(
    lambda tumors, **fields: report(fields.pop("id"), fields.pop("date"), fields.pop("procedure"), *tumors, **fields),
    st.lists(tumors, max_size=2),
    id=st.sampled_from(["S1", "S2", "S3", "S4", "=S\ud7ff"]),
    date=st.sampled_from(["", "2016", "2021-03", "2025-01-06", "2025-02-01", "2025-09-01"]),
    procedure=st.sampled_from(["biopsy", "resection", ""]),
    known=st.lists(tumors, max_size=1),
    status=st.sampled_from(["", "", "", "corrected", "cancelled"]),
    issued=st.sampled_from(["", "20250301", "20250302"]),
    text=st.sampled_from([None, None, "same"]),
    patient=st.sampled_from([PATIENT] * 3 + [replace(PATIENT, city="CITY"), replace(PATIENT, record_number="")]),
)


@settings(max_examples=120)
@given(st.lists(results, min_size=2, max_size=7), st.randoms(use_true_random=False))
def test_neither_the_order_of_the_input_nor_resending_changes_anything(results, random):
    shuffled = random.sample([*results, random.choice(results)], len(results) + 1)
    texts = {each: written(each, results) for each in ("jsonl", "naaccr", "fhir", "csv", "table")}

    assert texts == {each: written(each, shuffled) for each in texts}
    assert len(naaccr_patients(texts["naaccr"])) == len(texts["jsonl"].splitlines())
    assert sum(each["resourceType"] == "Patient" for each in bundled(texts["fhir"]).values()) == len(
        texts["jsonl"].splitlines()
    )
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(texts["csv"])) for cell in row)


@given(st.lists(st.lists(tumors, min_size=1, max_size=2), min_size=1, max_size=5), st.data())
def test_no_collected_tumour_is_lost(reports, data):
    dates = st.sampled_from(["", "2016", "2025-01-06", "2025-09-01"])
    found = linked(*(report(f"S{n}", data.draw(dates), "resection", *each) for n, each in enumerate(reports)))
    cancers = [
        each for patient in found for each in (*patient["primaries"], *(it["cancer"] for it in patient["unplaced"]))
    ]
    kept = sum(len(each["tumors"]) for each in cancers if each)
    assert kept == sum(each["reportable"] != "no" for tumors in reports for each in tumors)
