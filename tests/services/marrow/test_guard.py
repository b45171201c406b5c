import pytest

import pathcoder
from pathcoder.marrow.guard import doubts_of_witnesses
from pathcoder.marrow.synopsis import Synopsis

NORMAL = "Particles: adequate. Cellularity: normal. Erythropoiesis: normoblastic. Granulopoiesis: orderly. "


def doubts(text, *labels):
    return doubts_of_witnesses(text, Synopsis(text), labels)


def has_excess_blasts(text):
    return "excess_blasts" in doubts(text, "normal")


@pytest.mark.parametrize(
    "count",
    [
        "Blasts: 32%", "BLASTS 32", "Blasts: 0.32", "Blasts: 0,32", "Blasts: .32", "Blasts (%): 7.5",
        "Myeloblasts\t12.0", "Blasts:\n  28 %", "Blast count: 160/500", "Blasts: 30 of 200 cells", "Blasts: 10-15%",
        "Blasts: >20%", "Blasts: <20%", "Blasts make up about 40 per cent", "There are 22% blasts",
        "22% CD34+ blasts, 3% monocytes", "Blasts: thirty-two percent", "Half of the nucleated cells are blasts",
        "Sheets of blasts", "Blasts: markedly increased", "Blasts 18% (ref 0-3%)", "Bands 2% blasts 31%",
        "Blasts by CD34: 14%", "Blasts: 5%", "Blasts (ref 0-3%): 41%", "Blasts and promonocytes: 35%",
    ],
)  # fmt: skip
def test_excess_blasts(count):
    assert has_excess_blasts(NORMAL + count)


@pytest.mark.parametrize(
    "count",
    [
        "Blasts: 1%", "Blasts: 0.5%", "Blasts: 0.02", "Blasts (%): 0.8", "Blasts: <5%",
        "Blasts: less than five percent", "Blasts 2", "Blasts: 6/500", "Blasts: 2% (0-5%)", "Bands 22% blasts 1%",
        "2% blasts, 45% neutrophils", "Erythroblasts: 25%", "Ring sideroblasts: none in 100",
        "Blasts: not increased. Lymphocytes: 14%", "No sheets of blasts", "CD34 blasts: 1-2%",
        "Blasts: not increased\nLymphocytes: 14%", "Blasts are rare and lymphocytes are 12%", "Blasts (ref 0-5%): 1%",
        "Cellularity is 50% with no increase in blasts", "Blasts: 1% of 500 cells",
    ],
)  # fmt: skip
def test_normal_counts(count):
    assert not has_excess_blasts(NORMAL + count)


@pytest.mark.parametrize(
    ("comment", "label", "reasons"),
    [
        ("No evidence of lymphoma or increased blasts.", "normal", []),
        ("Steroids: no\nRelapsed acute lymphoblastic leukaemia", "normal", ["unexplained_term"]),
        ("A few atypical cells.", "normal", ["unexplained_term"]),
        ("A few atypical cells.", "hypercellular", []),
        ("Flow cytometry finds lambda-restricted B cells.", "inadequate", ["unexplained_term"]),
        ("JAK2 V617F: not detected.", "normal", []),
        ("Involved by myeloma.", "hypercellular", ["unexplained_term"]),
        ("Involved by myeloma.", "plasma cell neoplasm", []),
        ("Blasts: 0.6", "normal", ["excess_blasts"]),
        ("Plasma cells: 03", "normal", []),
        ("Plasma cells: 34", "normal", ["unexplained_count"]),
        ("Plasma cells: 34", "plasma cell neoplasm", []),
        ("Plasma cells: 34. Blasts: 30.", "plasma cell neoplasm", ["unexplained_count"]),
        ("Blasts: 30.", "myelodysplastic syndrome", ["unexplained_count"]),
        ("Erythroblasts: 1%", "normal", ["unexplained_count"]),
        ("Erythroblasts: 1%", "other abnormality", []),
        ("Eosinophils: >20%", "hypercellular", ["unexplained_count"]),
        ("Lymphocytes: <50%", "normal", []),
        ("The previous marrow had 80% blasts. Blasts are now 1%.", "normal", []),
        ("The previous marrow had 80% blasts.", "normal", ["excess_blasts"]),
        ("Blasts: 1%.\nBlood film: 12% blasts.", "normal", ["excess_blasts"]),
    ],
)
def test_a_marrow_without_a_neoplasm_needs_both_witnesses(comment, label, reasons):
    assert doubts(NORMAL + comment, label) == reasons


def test_the_flow_never_passes_such_a_marrow_as_normal():
    texts = [NORMAL + each for each in ("Blasts: 0.38", "Transfused: no\nChronic myelomonocytic leukemia")]
    with pathcoder.load(workers=1) as client:
        for response in client.label_many(texts):
            names = " ".join(label.name for label in response.labels)
            assert response.needs_review or "leukemia" in names or "myelo" in names
