"""The shipped models, on reports written for these tests."""

import textwrap
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pathcoder
from pathcoder.bundle import Bundle
from pathcoder.reports.coder import CoderModel
from pathcoder.reports.extractor import ExtractorModel
from pathcoder.reports.passages import LEAST_DIAGNOSIS_TOKENS, MOST_DIAGNOSIS_TOKENS, Window
from pathcoder.v1.coder_pb2 import ClassifyRequest, Description
from pathcoder.v1.extractor_pb2 import ExtractRequest, Inquiry

LUNG = "FINAL DIAGNOSIS: Lung, right lower lobe, lobectomy: Invasive squamous cell carcinoma. Margins are free."
BREAST = (
    "Left breast, upper outer quadrant, mastectomy: Invasive ductal carcinoma, Nottingham grade 2.\n"
    "Estrogen receptor: positive (90%). Progesterone receptor: negative. HER2: negative (score 1+).\n"
    "Metastatic carcinoma in 2 of 14 axillary lymph nodes. Stage: ypT2 ypN1a."
)
GROSS = "Received in formalin is tan soft tissue measuring {} x 1.2 cm, sectioned and submitted in cassette A{}.\n"


@pytest.fixture(scope="module")
def client():
    with pathcoder.load() as loaded:
        yield loaded


def codes(response):
    return [(each.site.candidates[0].code, each.histology.candidates[0].code) for each in response.tumors]


def values(tumor):
    return {name: finding.value for name, finding in tumor.findings.items()}


def filler(characters):
    return "".join(GROSS.format(number % 9 + 1, number) for number in range(characters // len(GROSS) + 1))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (LUNG, [("C34.3", "8070/3")]),
        ("Right breast, 10 o'clock, core biopsy: invasive lobular carcinoma.", [("C50.4", "8520/3")]),
        ("History: mass in the lower inner quadrant.\nDiagnosis: Left breast, core: DCIS.", [("C50.3", "8500/2")]),
        ("Liver, biopsy: metastatic adenocarcinoma, consistent with the known rectal primary.", [("C20.9", "8140/3")]),
        ("Left axillary node: metastatic melanoma. No primary lesion is known.", [("C44.9", "8720/3")]),
        ("Bone marrow, trephine: hairy cell leukaemia.", [("C42.1", "9940/3")]),
        ("Dura, left parietal convexity, resection: fibrous meningioma, WHO grade 1.", [("C70.0", "9532/0")]),
        (
            "A. Caecum, biopsy: adenocarcinoma.\nB. Prostate, needle biopsy: acinar adenocarcinoma, Gleason 3+4=7.",
            [("C18.0", "8140/3"), ("C61.9", "8140/3")],
        ),
        ("History of gastric carcinoma.\nStomach, biopsy: chronic gastritis. Negative for carcinoma.", []),
    ],
)
def test_codes(client, text, wanted):
    assert sorted(codes(client.code(text))) == wanted


def test_a_plain_benign_report_is_cleared(client):
    response = client.code("Gallbladder, cholecystectomy: chronic cholecystitis with cholelithiasis.")
    assert not response.tumors
    assert not response.needs_review


@pytest.mark.parametrize(
    "text", ["Dear customer, your parcel will arrive on Tuesday.", GROSS.format(3, 1), "\u200b", "[SEP] [CLS] [MASK]"]
)
def test_text_with_no_diagnosis_is_not_called_benign(client, text):
    assert client.code(text).needs_review


def test_a_skin_basal_cell_carcinoma_is_coded_but_not_reportable(client):
    (tumor,) = client.code("Skin, nose, shave biopsy: basal cell carcinoma.").tumors
    assert (tumor.histology.candidates[0].code, tumor.reportable) == ("8090/3", "no")


def test_findings(client):
    (tumor,) = client.code(BREAST).tumors
    assert values(tumor) == {
        **{"laterality": "left", "grade": "G2", "pT": "ypT2", "pN": "ypN1a"},
        **{"nodes_positive": "2", "nodes_examined": "14", "er": "positive", "pr": "negative", "her2": "negative"},
        **{"er_percent": "90", "her2_ihc": "1+"},
    }
    assert values(client.code(BREAST, findings=["er"]).tumors[0]) == {"er": "positive"}


def test_what_is_not_stated_is_not_given(client):
    (tumor,) = client.code("Left breast, excision: invasive ductal carcinoma, 2.5 cm. ER and HER2 are pending.").tumors
    assert values(tumor) == {"laterality": "left", "size_mm": "25"}


def test_evidence_offsets_hold_with_accents_emoji_and_crlf(client):
    text = "R\u00e9f\u00e9rence \U0001f52c\U0001f9ec e\u0301 \u0130\r\n\r\n" + LUNG.replace(": ", ":\r\n")
    (tumor,) = client.code(text).tumors
    for coding, words in ((tumor.site, "lower lobe"), (tumor.histology, "squamous cell carcinoma")):
        assert text[coding.evidence.start : coding.evidence.end] == coding.evidence.text
        assert words in coding.evidence.text


def test_a_diagnosis_in_the_last_lines_of_a_long_report_is_found(client):
    response = client.code(filler(51_000) + LUNG)
    assert codes(response) == [("C34.3", "8070/3")]
    assert response.tumors[0].histology.evidence.start > 50_000


def test_one_cancer_among_many_benign_parts_is_found(client):
    parts = [f"{number}. Prostate, core {number}: Benign prostatic tissue. No carcinoma." for number in range(1, 60)]
    parts[41] = "42. Prostate, core 42: Adenocarcinoma, Gleason score 3+3=6."
    assert codes(client.code("\n".join(parts))) == [("C61.9", "8140/3")]


@pytest.mark.parametrize(("diagnosis", "plain"), [(LUNG, True), ("Stomach, biopsy: gastritis. No carcinoma.", False)])
def test_only_a_plain_cancer_is_judged_by_short_passages(client, monkeypatch, diagnosis, plain):
    windows, make = [], Window.of
    monkeypatch.setattr(Window, "of", lambda *given: windows.append(given[2]) or make(*given))
    response = client.code(f"{filler(2000)}{diagnosis}\n{filler(2000)}", findings=["laterality"])
    assert bool(response.tumors) == plain
    assert windows[0].sum() == LEAST_DIAGNOSIS_TOKENS
    if plain:
        assert len(windows) == 1
    else:
        assert windows[1].sum() == MOST_DIAGNOSIS_TOKENS
        assert windows[1][windows[0]].all()


def test_capitals_and_wrapping_give_the_same_answer(client):
    text = filler(3000) + BREAST
    plain, *others = (client.code(each) for each in (text, text.upper(), textwrap.fill(text, 30)))
    for other in others:
        assert (codes(other), other.needs_review) == (codes(plain), plain.needs_review)
        assert values(other.tumors[0]) == values(plain.tumors[0])


def test_a_report_gives_the_same_answer_alone_and_among_others(client):
    _, among, _ = client.code_many([BREAST, pathcoder.Record("", LUNG), filler(4000)])
    alone = client.code(LUNG)
    among.id = alone.id
    assert among == alone


@settings(max_examples=60, deadline=None)
@given(st.text(min_size=1).filter(str.strip), st.text())
def test_any_text_gets_a_well_formed_answer(client, before, after):
    text = f"{before} {LUNG} {after}"
    for tumor in client.code(text).tumors:
        for coding in (tumor.site, tumor.histology):
            chances = [each.probability for each in coding.candidates]
            assert len(chances) == 5
            assert chances == sorted(chances, reverse=True)
            assert text[coding.evidence.start : coding.evidence.end] == coding.evidence.text
    assert client.code(before).model_version


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("Where did the cancer start?", "breast"),
        ("How many nodes had metastases?", "2 of 14"),
        ("What's the tumour's histological grade?", "grade 2"),
    ],
)
def test_a_reworded_question_is_answered(client, question, wanted):
    assert wanted in client.ask(question, BREAST).answer.text


@pytest.mark.parametrize("question", ["What colour was the ink?", "Which anaesthetic was used?", "Is it raining?"])
def test_an_untaught_question_gets_no_answer(client, question):
    assert not client.ask(question, BREAST).HasField("answer")


def test_the_coder_codes_phrases_alone_over_all_of_icd_o():
    coder = CoderModel(Bundle())
    request = ClassifyRequest(descriptions=[Description(site="tail of pancreas", histology="acinar cell carcinoma")])
    (result,) = coder.classify(request).classifications
    assert (result.sites[0].code, result.histologies[0].code) == ("C25.2", "8550/3")
    assert len(coder.sites) == 330
    assert len(coder.histologies) > 1143


def test_a_code_that_its_phrases_rule_out_is_marked():
    (extraction,) = ExtractorModel(Bundle()).extract(ExtractRequest(inquiries=[Inquiry(text=LUNG)])).extractions
    coder = CoderModel(Bundle())
    coder.calibration = replace(coder.calibration, site_weights=(0, 1, 0))
    descriptions = [
        Description(site=site, histology="squamous cell carcinoma", context=extraction.tumors[0].context)
        for site in ("lung, lower lobe", "lung", "uterine cervix")
    ]
    classified = coder.classify(ClassifyRequest(descriptions=descriptions)).classifications
    assert [each.contradicts_phrases for each in classified] == [False, False, True]
