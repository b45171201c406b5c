import pytest

from pathcoder_training.findings.locate import locate_findings, locate_size


def quoted(text, located):
    return {key: [text[start:end] for start, end in spans] for key, spans in located.items()}


def test_plain_statements_are_found_without_labels():
    text = (
        "DIAGNOSIS:\n  Carcinoma,   poorly\n differentiated. Stage: pT2N1.\n  ER: positive. PR: negative. HER2: 3+.\n"
        "B. Lymph nodes, excision: metastasis in one of six lymph nodes (1/6)."
    )
    assert quoted(text, locate_findings(text, {})) == {
        "grade": ["poorly\n differentiated"],
        "pT": ["pT2N1"],
        "pN": ["pT2N1"],
        "gleason": [],
        "er": ["ER: positive"],
        "pr": ["PR: negative"],
        "her2": ["HER2: 3+"],
        "nodes_total": [],
        "nodes_part": ["1/6"],
    }


@pytest.mark.parametrize(
    ("text", "key", "phrase"),
    [
        ("Sentinel node is clear, pNO (i-).", "pN", "pNO (i-)"),
        ("[AJCC pT2bNO]", "pN", "pT2bNO"),
        ("pT3, L1, V0, pN1 (2/19)", "pN", "pN1"),
        ("Classification: pT2N1aL1V0R0", "pN", "pT2N1aL1V0R0"),
        ("pT: 2a. pN: 0.", "pT", "pT: 2a"),
        ("There is no expression of ER.", "er", "no expression of ER"),
        ("PR: strong expression throughout.", "pr", "PR: strong expression"),
        ("Negative for c-erb B-2.", "her2", "Negative for c-erb B-2"),
    ],
)
def test_less_common_spellings_are_taught(text, key, phrase):
    assert quoted(text, locate_findings(text, {}))[key] == [phrase]


def test_a_pending_marker_with_an_unread_addendum_teaches_nothing():
    assert "her2" not in locate_findings("HER2 is pending. Addendum: HER2 shows a complete ring of stain.", {})


def test_the_label_picks_between_two_tumors():
    text = "Bladder: pT3a. Prostate: pT2c."
    assert quoted(text, locate_findings(text, {"pT": "T3a"}))["pT"] == ["pT3a"]
    assert "pT" not in locate_findings(text, {})


@pytest.mark.parametrize(
    ("text", "labels", "key"),
    [("Carcinoma, grade 1.", {"grade": "G3"}, "grade"), ("Nodes (0/4).", {"nodes_examined": "9"}, "nodes_part")],
)
def test_text_that_disagrees_with_its_label_teaches_nothing(text, labels, key):
    assert key not in locate_findings(text, labels)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("Tumor size 3 cm.", "pT"),
        ("Stage: pT1 pT2 pT3 pT4", "pT"),
        ("Clinical stage T2 N1.", "pT"),
        ("History of a pT2 carcinoma.", "pT"),
        ("ER: [ ] positive [ ] negative", "er"),
        ("Estrogen receptor is pending.", "er"),
        ("Estrogen receptors: performed on another specimen.", "er"),
        ("Blocks G1 and G2: tumor.", "grade"),
    ],
)
def test_traps_are_taught_as_not_stated(text, key):
    assert locate_findings(text, {})[key] == []


@pytest.mark.parametrize(
    "text", ["Internal controls are positive for ER.", "DCIS, grade 3.", "High-grade dysplasia.", "L0, V0, Pn0"]
)
def test_lookalikes_are_never_answers(text):
    assert not any(locate_findings(text, {}).values())


def test_size():
    text = "Specimen 9 x 4 cm. Tumor size: 2.5 x 1 cm. Margin 3 mm."
    assert quoted(text, locate_size(text)) == {"size": ["2.5 x 1 cm"]}
    assert locate_size("Carcinoma.") == {"size": []}
    assert locate_size("Tumor size: 2 cm. Tumor size: 5 cm.") == {}
