import pytest

from pathcoder.reports.answer import compose
from pathcoder.v1.coder_pb2 import Classification
from pathcoder.v1.common_pb2 import Candidate
from pathcoder.v1.extractor_pb2 import ExtractedTumor, Extraction, Span, Value, Verdict
from pathcoder.v1.gateway_pb2 import CodeReportRequest


def tumor(site, histology, *, affirmed=1.0, evidence=1.0, impossible=False, contradicts=False, findings=None):
    span = Span(start=0, end=4, confidence=evidence)
    codes = Classification(
        sites=[Candidate(code=site, probability=1)],
        histologies=[Candidate(code=histology, probability=1)],
        confidence=0.99,
        review_threshold=0.9,
        impossible=impossible,
        contradicts_phrases=contradicts,
    )
    values = {name: Value(value=value, span=span) for name, value in (findings or {}).items()}
    return ExtractedTumor(confidence=affirmed, site=span, histology=span, findings=values), codes


def answer(*tumors, verdict=None, unread=False, **options):
    extraction = Extraction(
        verdict=verdict or Verdict(tumor=1), tumors=[each for each, _ in tumors], unread_diagnoses=unread
    )
    return compose(
        CodeReportRequest(text="Bladder: urothelial carcinoma.", **options),
        extraction,
        [each for _, each in tumors],
    )


def histologies(response):
    return [each.histology.candidates[0].code for each in response.tumors]


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (answer(tumor("C61.9", "8550/3", impossible=True), review_threshold=0), "impossible_pair"),
        (answer(tumor("C61.9", "8140/3", evidence=0.01), review_threshold=0), "no_evidence"),
        (answer(tumor("C20.9", "8140/3", contradicts=True), review_threshold=0), "evidence_conflict"),
        (answer(tumor("C50.9", "8500/3"), tumor("C50.9", "8520/3"), review_threshold=0), "unsure_primaries"),
        (answer(tumor("C61.9", "8140/3"), unread=True, review_threshold=0), "unread_diagnoses"),
        (answer(tumor("C61.9", "8140/3"), verdict=Verdict(doubtful=1), review_threshold=0), "ambiguous_wording"),
        (answer(tumor("C61.9", "8140/3", affirmed=0), verdict=Verdict(no_diagnosis=1)), "no_diagnosis"),
        (answer(tumor("C56.9", "8631/1", affirmed=0.2), verdict=Verdict(benign=1)), "possible_tumor"),
        (
            answer(tumor("C61.9", "8140/3", affirmed=0.3), verdict=Verdict(benign=1), review_threshold=0),
            "low_confidence",
        ),
    ],
)
def test_doubts_that_no_threshold_lets_pass(response, reason):
    assert response.needs_review
    assert reason in response.review_reasons


def test_invasive_wins_over_in_situ_within_one_primary():
    response = answer(tumor("C50.9", "8500/2"), tumor("C50.9", "8500/3"))
    assert histologies(response) == ["8500/3"]


def test_a_possible_second_primary_is_left_out_but_sends_the_report_to_review():
    response = answer(tumor("C67.9", "8120/3"), tumor("C61.9", "8140/3", affirmed=0.3))
    assert histologies(response) == ["8120/3"]
    assert response.needs_review


def test_a_faint_repeat_of_the_same_primary_casts_no_doubt():
    assert not answer(tumor("C67.9", "8120/3"), tumor("C67.9", "8010/3", affirmed=0.3)).needs_review


def test_a_mention_that_is_coded_as_benign_is_no_tumor_and_is_not_cleared():
    response = answer(tumor("C49.1", "8850/0"))
    assert not response.tumors
    assert response.needs_review


@pytest.mark.parametrize(("site", "types"), [("C64.9", ["8310/3", "8317/3"]), ("C34.1", ["8140/3", "8240/3"])])
def test_types_that_seer_keeps_apart_are_two_primaries(site, types):
    assert histologies(answer(*(tumor(site, each) for each in types))) == types


def test_the_more_specific_of_one_primarys_codes_are_given():
    (given,) = answer(tumor("C80.9", "8010/3"), tumor("C67.9", "8120/3")).tumors
    assert (given.site.candidates[0].code, given.histology.candidates[0].code) == ("C67.9", "8120/3")


def test_findings_that_do_not_apply_or_contradict_each_other_are_left_out():
    findings = {"gleason": "7", "grade": "high", "nodes_positive": "9", "nodes_examined": "4"}
    assert set(answer(tumor("C67.9", "8120/3", findings=findings)).tumors[0].findings) == {"grade"}


def test_a_known_cancer_keeps_its_codes_and_findings_beside_no_tumor():
    response = answer(tumor("C67.9", "8120/3", affirmed=0, findings={"pT": "ypT0"}), verdict=Verdict(known_cancer=1))
    assert (response.case_finding, list(response.tumors)) == ("known_cancer", [])
    assert response.known_cancers[0].findings["pT"].value == "ypT0"


def test_one_count_of_nodes_goes_to_one_tumour():
    nodes = {"nodes_examined": "7"}
    response = answer(tumor("C67.9", "8120/3", findings=nodes), tumor("C18.7", "8140/3", findings=nodes))
    assert ["nodes_examined" in each.findings for each in response.tumors] == [True, False]


def test_a_side_that_the_report_contradicts_is_not_given():
    extracted, codes = tumor("C64.9", "8260/3")
    extracted.MergeFrom(
        ExtractedTumor(site=Span(end=11), histology=Span(start=13, end=22), side="left", side_confidence=1)
    )
    request = CodeReportRequest(text="Left kidney: carcinoma.\nRight kidney: carcinoma.")
    response = compose(request, Extraction(verdict=Verdict(tumor=1), tumors=[extracted]), [codes])
    assert list(response.review_reasons) == ["side_conflict"]
    assert not response.tumors[0].findings


@pytest.mark.parametrize(("again", "given"), [("8500/3", {"grade": "G2", "pT": "T2"}), ("8500/2", {"grade": "G2"})])
def test_a_tumour_named_twice_keeps_the_findings_of_both_but_not_an_in_situ_parts(again, given):
    first = tumor("C50.9", "8500/3", findings={"grade": "G2"})
    (only,) = answer(first, tumor("C50.9", again, findings={"grade": "G3", "pT": "T2"})).tumors
    assert {name: each.value for name, each in only.findings.items()} == given
