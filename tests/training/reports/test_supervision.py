import pytest

from pathcoder.bundle import DEFAULT_FOLDER
from pathcoder_training.reports.evaluation import span_scores
from pathcoder_training.reports.labelled import LabelledReport
from pathcoder_training.reports.phrases import PREFERRED, REORDERED, SUBSET, SYNONYM, Terms
from pathcoder_training.reports.stamps import without_stamps
from pathcoder_training.reports.supervision import Supervisor
from pathcoder_training.terminology.labels import Labels

SUPERVISOR = Supervisor(Labels.load(DEFAULT_FOLDER / "reports"), None)


def locate(text, site, histology):
    example = SUPERVISOR.locate(LabelledReport("r", text, site, histology))
    return example, example.tumors[0]


@pytest.mark.parametrize(
    ("phrase", "kind"),
    [
        ("invasive duct carcinoma", PREFERRED),
        ("mammary carcinoma", SYNONYM),
        ("carcinoma duct invasive", REORDERED),
        ("duct tumor", SUBSET),
        ("invasive tumor", 0),
    ],
)
def test_the_kinds_of_match(phrase, kind):
    assert Terms(["Invasive duct carcinoma, NOS", "Mammary carcinoma"]).match(phrase.split())[0] == kind


def test_the_diagnosis_is_preferred_and_history_and_negation_are_no_mentions():
    text = (
        "Clinical history: adenocarcinoma of lung.\nFinal diagnosis:\nA. Lymph node: negative for adenocarcinoma.\n"
        "B. Lung, left upper lobe, lobectomy: ADENOCARCINOMA."
    )
    _, tumor = locate(text, "C34.1", "8140/3")
    assert [text[start:end] for start, end in tumor.mentions] == ["ADENOCARCINOMA"]
    assert text[slice(*tumor.answers["site"][0])] == "Lung, left upper lobe"


def test_an_organ_level_label_takes_the_subsite_that_the_report_gives():
    _, tumor = locate("Diagnosis: Left breast, upper outer quadrant: invasive ductal carcinoma.", "C50.9", "8500/3")
    assert tumor.sites == ("C50.4",)


def test_an_outdated_label_becomes_todays_code():
    assert locate("Prostate: acinar adenocarcinoma.", "C61.9", "8550/3")[1].histologies == ("8140/3",)
    assert locate("Cervix: non-keratinizing squamous cell carcinoma.", "C53.9", "8070/3")[1].histologies == ("8072/3",)


def test_a_registrys_finding_is_taught_only_where_the_text_bears_it_out():
    text = "Colon: adenocarcinoma, 4.5 cm. Margins: negative. Grade 2."
    labels = {"size_mm": "45", "margins": "negative", "grade": "G3", "pT": "T3"}
    (tumor,) = SUPERVISOR.locate(LabelledReport("r", text, "C18.9", "8140/3", labels)).tumors
    assert [text[slice(*tumor.answers[name][0])] for name in ("size_mm", "margins")] == ["4.5 cm", "Margins: negative"]
    assert (tumor.values["pT"], "grade" in tumor.values) == ("", False)


def test_stamps_are_masked():
    masked = without_stamps("1CD-0-3 carcinoma, NOS 8140/3 Site: lung C34.1\nDiagnosis: 2 of 13 nodes. M-8500/3")
    assert masked.split() == ["Diagnosis:", "2", "of", "13", "nodes."]


def test_span_scores():
    pairs = [("Left lung", ["left lung."]), ("lung", ["left lung"]), ("", []), ("lung", [])]
    assert span_scores(pairs) == {"count": 4, "exact_match": 0.5, "f1": 0.667}
